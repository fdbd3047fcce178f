"""`dragoman-export --model_name DIR`, where DIR has Marian's own files."""

import gzip
import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dragoman.bundle.files import open_bundle
from dragoman_export.errors import ExportError
from dragoman_export.sources.firefox import files, network
from dragoman_export.sources.firefox.files import File, read_folder
from dragoman_export.sources.firefox.settings import read_settings
from dragoman_export.sources.firefox.tensors import read_model
from tests.support import firefox
from tests.support.firefox import SMALL, model_file, random_tensors, settings_for
from tests.support.zoo import export, needs_native, shared_data

MODEL, VOCABULARY = "model.ende.intgemm.alphas.bin", "vocab.ende.spm"
CONTENT = model_file(random_tensors(SMALL), settings_for(SMALL))


@pytest.fixture
def folder(zoo, tmp_path):
    return shutil.copytree(zoo.checkpoint("firefox"), tmp_path / "model")


@pytest.fixture
def refusal(folder, tmp_path, capsys):
    """Exports the folder, and gives the one line of its failure, which must have left nothing behind."""

    def run(flags=("--pair", "en-de")):
        capsys.readouterr()
        assert export(folder, tmp_path / "out" / "bundle", *flags) == 1
        assert list((tmp_path / "out").glob("*")) == []
        (line,) = capsys.readouterr().err.splitlines()
        return line

    return run


def pack(path, keep=False):
    path.with_name(f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes()))
    if not keep:
        path.unlink()


def test_an_export_needs_neither_torch_nor_transformers(folder, tmp_path):
    program = (
        "import sys; sys.modules.update(dict.fromkeys(['torch', 'transformers', 'huggingface_hub', 'safetensors']));"
        "from dragoman_export.cli import main; sys.exit(main())"
    )
    flags = ["--model_name", folder, "--pair", "en-de", "--output_dir", tmp_path / "bundle"]
    output = subprocess.check_output([sys.executable, "-c", program, *flags], text=True)
    assert "outputs identical to NumPy's" in output
    manifest = open_bundle(tmp_path / "bundle").manifest
    assert (manifest.format_version, manifest.verification.status) == (2, "passed")
    assert (manifest.source.name, manifest.source.licence) == ("model", None)


@pytest.mark.parametrize("way", ["packed", "both", "unpacked by a browser", "from a Mac's archive"])
def test_files_are_read_as_people_keep_them(folder, way):
    expected = read_folder(folder)
    for path in list(folder.iterdir()):
        if way == "unpacked by a browser":
            path.rename(f"{path}.gz")
        elif way == "from a Mac's archive":
            path.with_name(f"._{path.name}").write_bytes(b"\0\5\26\7")
        else:
            pack(path, keep=way == "both")
    found = read_folder(folder)
    assert found.model.content == expected.model.content
    assert found.source_vocabulary.content == found.target_vocabulary.content == expected.source_vocabulary.content


@pytest.mark.parametrize("matrix_type", [0x404, 0x4101], ids=["float32", "int8"])
def test_tensors_come_back_as_they_were_written(matrix_type):
    tensors = random_tensors(firefox.SMALL_SEPARATE)
    found = read_model(File("model", model_file(tensors, {}, matrix_type))).tensors
    assert found.keys() == tensors.keys()
    for name, values in tensors.items():
        np.testing.assert_allclose(found[name], values, atol=np.abs(values).max() / 250, strict=True)


def test_our_shapes_have_the_sizes_of_mozillas_files():
    listed = json.loads(shared_data("firefox-registry/models.json").read_text())["models"]
    for pair, shape in zip(["en-da", "en-pt", "en-ja", "ja-en"], firefox.PUBLISHED.values(), strict=True):
        (size,) = [
            entry["files"]["model"]["uncompressedSize"]
            for entry in listed[pair]
            if entry["releaseStatus"] in ("Release", "Release Desktop")
        ]
        # The settings that don't matter take a kilobyte.
        assert len(model_file(random_tensors(shape), settings_for(shape))) == pytest.approx(size, abs=2000), pair


@settings(max_examples=60)
@given(st.integers(0, len(CONTENT) - 1))
def test_a_file_that_is_cut_off_anywhere_is_refused(length):
    with pytest.raises(ExportError, match="is cut off"):
        read_model(File("model", CONTENT[:length]))


@given(st.integers(0, 9000), st.integers(0, 255))
def test_a_changed_byte_in_the_header_is_refused_or_harmless(place, value):
    try:
        model = read_model(File("model", CONTENT[:place] + bytes([value]) + CONTENT[place + 1 :]))
        described, _ = network.describe(model.tensors, read_settings(model.settings))
    except ExportError:
        return
    assert described.architecture.width == SMALL.width


@pytest.mark.parametrize("name", [MODEL, VOCABULARY])
@pytest.mark.parametrize("packed", [False, True])
def test_a_truncated_file_is_named(folder, refusal, name, packed):
    if packed:
        pack(folder / name)
    (path,) = folder.glob(f"{name}*")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    assert f"{path} is cut off" in refusal()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (VOCABULARY, lambda: firefox.vocabulary(808), "has 808 pieces, and the model 800"),
        (VOCABULARY, lambda: b"", "is not a SentencePiece model"),
        (VOCABULARY, None, "has no vocabulary"),
        (MODEL, None, "has no model"),
        (MODEL, lambda: b"<!DOCTYPE html><title>Not found</title>", "is not a model in Marian's binary format"),
        (MODEL, lambda: b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (MODEL, lambda: b"\x1f\x8b" + bytes(99), "can't be unpacked"),
        (MODEL, lambda: model_file(random_tensors(SMALL), settings_for(SMALL), 0x4102), "as type 0x4102"),
        ("model.enfr.bin", lambda: CONTENT, "more than one model"),
        ("other.spm", lambda: b"", "has no source vocabulary"),
    ],
)
def test_a_wrong_file_is_named(folder, refusal, name, content, message):
    if content:
        (folder / name).write_bytes(content())
    else:
        (folder / name).unlink()
    assert message in refusal()


def test_a_file_that_unpacks_to_too_much_is_refused(folder, refusal, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 2**20)
    (folder / MODEL).write_bytes(gzip.compress(bytes(2**21)))
    assert "holds more than 1 MiB" in refusal()


@pytest.mark.parametrize(
    "setting",
    [
        {"type": "s2s"},
        {"transformer-decoder-autoreg": "self-attention"},
        {"dec-cell": "sru"},
        {"transformer-ffn-activation": "swish"},
        {"transformer-preprocess": "n"},
        {"transformer-postprocess": "da"},
        {"transformer-tied-layers": [1, 1]},
        {"right-left": True},
        {"transformer-guided-alignment-layer": 3},
        {"enc-depth": "six"},
    ],
    ids=lambda setting: next(iter(setting)),
)
def test_a_setting_that_is_not_implemented_is_named(folder, refusal, setting):
    (folder / MODEL).write_bytes(model_file(random_tensors(SMALL), settings_for(SMALL) | setting))
    ((name, value),) = setting.items()
    assert f"{name}: {value!r}, which is not implemented" in refusal()


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("decoder_l1_rnn_Wo", np.ones((64, 64)), "a kind of layer that is not implemented"),
        ("encoder_l2_ffn_b1", None, "lacks the tensor encoder_l2_ffn_b1"),
        ("encoder_l1_self_Wq", np.ones((64, 32)), "has the shape (64, 32), and not (64, 64)"),
        ("decoder_l1_rnn_bf", np.full((1, 64), np.nan), "not finite"),
    ],
)
def test_a_wrong_tensor_is_named(folder, refusal, name, values, message):
    tensors = {key: found for key, found in random_tensors(SMALL).items() if key != name}
    tensors |= {} if values is None else {name: np.float32(values)}
    (folder / MODEL).write_bytes(model_file(tensors, settings_for(SMALL)))
    assert message in refusal()


def test_the_model_file_is_not_taken_for_its_folder(folder, tmp_path, capsys):
    assert export(folder / MODEL, tmp_path / "bundle", "--pair", "en-de") == 1
    assert "name the folder" in capsys.readouterr().err


def test_one_vocabulary_is_not_taken_for_two(folder, refusal):
    shape = replace(SMALL, vocabularies=(800, 800))
    (folder / MODEL).write_bytes(model_file(random_tensors(shape), settings_for(shape)))
    assert "a vocabulary for each side" in refusal()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "add --pair"),
        ("--pair en-de --pair en-fr", "keep one --pair"),
        ("--pair en-de --prefix x", "--prefix is for T5"),
        ("--pair en-de --revision main", "is a folder"),
        ("--pair en-de --portable", "leave out --portable"),
    ],
)
def test_flags_that_do_not_fit(refusal, flags, message):
    assert message in refusal(flags.split())


def test_verification_catches_the_positions_of_transformers_port(refusal, monkeypatch):
    def ported(width):
        angles = np.outer(np.arange(512), 1e-4 ** (np.arange(width // 2) / (width // 2)))
        return np.float32(np.hstack([np.sin(angles), np.cos(angles)]))

    monkeypatch.setattr(network, "_sinusoids", ported)
    assert "verification failed" in refusal(["--pair", "en-de", "--precision", "fp32"])


@needs_native
@pytest.mark.parametrize("pair", ["en-pt", "pt-en"])
def test_a_real_model_gets_a_checked_screen_whatever_its_source_language(zoo, pair):
    fused = open_bundle(zoo.bundle(f"firefox-{pair}", "int8")).manifest.fused
    assert fused.screen.steps > 5000 and fused.screen.misses <= fused.screen.steps / 2000
    assert fused.verification.measures["sentence_divergence"] < 0.02
