"""Windows refuses to move, delete or overwrite a file that is open or mapped. These tests have Linux refuse it too."""

import gc
import os
import shutil
from pathlib import Path

import pytest

import dragoman_export
from dragoman_export.calibration import shortlist
from dragoman_export.graph import builder, packing, portable
from dragoman_export.sources.huggingface import portable as portable_files
from tests.support.zoo import export, needs_native

pytestmark = pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="only Linux lists a process's files")


def in_use(path):
    mapped = [line.split(maxsplit=5)[-1] for line in Path("/proc/self/maps").read_text().splitlines()]
    opened = [os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()]
    return {name for name in mapped + opened if Path(name).is_relative_to(Path(path).resolve())}


@pytest.fixture
def as_on_windows(monkeypatch):
    def refuse_in_use(owner, name):
        original = getattr(owner, name)

        def checked(path, *arguments, **options):
            assert not in_use(path)
            return original(path, *arguments, **options)

        monkeypatch.setattr(owner, name, checked)

    for owner, name in ((Path, "rename"), (Path, "replace"), (Path, "write_bytes"), (shutil, "rmtree")):
        refuse_in_use(owner, name)
    # Tiny weights would stay in their graphs, and there would be no file to map.
    monkeypatch.setattr(builder, "_INLINE_BYTES", 1024)
    monkeypatch.setattr(portable, "_MAX_INLINE_BYTES", 0)
    gc.disable()  # a file must not wait for the collector
    yield
    gc.enable()


@pytest.mark.parametrize("flags", [("--precision", "fp32", "--portable"), ("--precision", "int8")], ids=" ".join)
def test_an_export(zoo, tmp_path, as_on_windows, flags):
    assert export(zoo.checkpoint("marian"), tmp_path / "bundle", *flags) == 0


@needs_native
def test_checking_a_screen(zoo, tmp_path, monkeypatch, capsys, as_on_windows):
    monkeypatch.setattr(shortlist, "_MIN_VOCABULARY", 0)
    monkeypatch.setattr(shortlist, "_FITTING_PHRASES", 200)
    assert export(zoo.checkpoint("marian"), tmp_path / "bundle") == 0
    assert "finds the best token" in capsys.readouterr().out


@needs_native
def test_leaving_out_the_fused_graphs(zoo, tmp_path, monkeypatch, capsys, as_on_windows):
    monkeypatch.setattr(packing, "_FOUR_WEIGHTS_LIMIT", 2)
    assert export(zoo.checkpoint("marian"), tmp_path / "bundle") == 0
    assert "not faithful enough" in capsys.readouterr().out


def test_a_portable_graph_that_fails_its_check(zoo, tmp_path, monkeypatch, capsys, as_on_windows):
    monkeypatch.setattr(portable_files, "_TOLERANCE", -1)
    assert export(zoo.checkpoint("marian"), tmp_path / "bundle", "--portable") == 1
    assert "verification failed" in capsys.readouterr().err


def test_writing_one_portable_graph(zoo, tmp_path, as_on_windows):
    reference = zoo.reference("marian")
    dragoman_export.export_marian_decoder_to_onnx(reference.model, reference.tokenizer, tmp_path / "decoder.onnx")
    assert (tmp_path / "decoder.onnx.data").exists()
