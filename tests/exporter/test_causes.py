"""When the hub refuses or a disk is full, the export says so, and blames nothing else."""

import tempfile

import pytest

from tests.support.disks import small_disk
from tests.support.hub import Hub
from tests.support.zoo import export

NAME = "someone/model"
GATED = {"X-Error-Code": "GatedRepo"}


@pytest.fixture
def hub(zoo, tmp_path):
    with Hub(tmp_path / "hub-cache") as hub:
        hub.publish(NAME, zoo.checkpoint("marian"))
        yield hub


def failure(result):
    assert result.returncode == 1
    return result.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("refusal", "words"),
    [
        ((401, GATED), "is gated; accept its terms"),
        ((403, GATED), "is gated, and the token's account has not been let in"),
        ((403, {"X-Error-Message": "This token can't read gated models"}), "can't read gated models); check HF_TOKEN"),
    ],
    ids=["no token", "not let in", "token without the right"],
)
def test_a_gated_model(hub, tmp_path, refusal, words):
    hub.refusals[NAME] = refusal
    message = failure(hub.export("--model_name", NAME, "--output_dir", tmp_path / "bundle"))
    assert words in message and "network" not in message and "not a folder" not in message


@pytest.mark.parametrize("revision", ["v2", "0" * 40])
def test_a_revision_that_does_not_exist(hub, tmp_path, revision):
    message = failure(hub.export("--model_name", NAME, "--revision", revision, "--output_dir", tmp_path / "bundle"))
    assert f"{NAME} has no revision '{revision}'" in message and "HF_TOKEN" not in message


@pytest.mark.parametrize(("name", "words"), [("someone/else", "no such model"), ("a/b/c", "nor a hub id")])
def test_a_wrong_name(hub, tmp_path, name, words):
    assert words in failure(hub.export("--model_name", name, "--output_dir", tmp_path / "bundle"))


def test_a_cache_that_cannot_be_written(hub, tmp_path):
    (tmp_path / "hub-cache").touch()
    assert "cache can't be written" in failure(hub.export("--model_name", NAME, "--output_dir", tmp_path / "bundle"))


@pytest.mark.slow
def test_no_room_for_the_download(hub, tmp_path):
    with small_disk(tmp_path / "hub-cache", 100) as disk:
        message = failure(hub.export_in_new_process("--model_name", NAME, "--output_dir", tmp_path / "bundle"))
    assert f"{disk}/hub, is full" in message and "HF_HOME" in message and "network" not in message


@pytest.mark.slow
@pytest.mark.parametrize("name", ["marian", "firefox"])
def test_no_room_for_the_bundle(zoo, tmp_path, capsys, name):
    flags = ("--pair", "en-de") if name == "firefox" else ()
    with small_disk(tmp_path / "disk", 50) as disk:
        assert export(zoo.checkpoint(name), disk / "bundle", "--precision", "fp32", *flags) == 1
        assert not list(disk.iterdir())
    assert f"the disk of {disk / 'bundle'} is full" in capsys.readouterr().err


def test_no_folder_for_temporary_files(zoo, tmp_path, monkeypatch, capsys):
    checkpoint = zoo.checkpoint("marian")
    monkeypatch.setattr(tempfile, "tempdir", None)
    monkeypatch.setattr(tempfile, "_candidate_tempdir_list", lambda: [str(tmp_path / "absent")])
    assert export(checkpoint, tmp_path / "bundle") == 1
    assert "no temporary file can be written" in capsys.readouterr().err
