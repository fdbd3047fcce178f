"""`dragoman-export --pair` from --registry huggingface: the real command, and tiny checkpoints on a mock hub."""

import os
import subprocess

import pytest

from dragoman import InputError, Translator
from dragoman.bundle.files import open_bundle
from dragoman.recommended import recommendations
from dragoman_export.cli import main
from tests.support.bundles import pair_flags, place_bundle, served
from tests.support.checkpoints import phrases
from tests.support.hub import Hub
from tests.support.reference import Reference
from tests.support.zoo import ROOT

DE_EN = "Helsinki-NLP/opus-mt-de-en"
EN_PT = "Helsinki-NLP/opus-mt-tc-big-en-pt"
M2M100 = "facebook/m2m100_418M"


@pytest.fixture
def hub(zoo, tmp_path):
    with Hub(tmp_path / "hub-cache") as hub:
        for name, specimen in ((DE_EN, "marian-separate"), (EN_PT, "marian"), (M2M100, "m2m100")):
            hub.publish(name, zoo.checkpoint(specimen))
        yield hub


@pytest.fixture
def models(tmp_path):
    return tmp_path / "models"


def translations(models, source, target):
    with Translator(models) as translator:
        return [one.text for one in translator.translate(phrases(6), source, target, raw=True, max_tokens=20)]


def expected(reference, tag=""):
    return [reference.text(tag + text, 20) for text in phrases(6)]


def test_from_pairs_to_translations(zoo, hub, models):
    flags = [*pair_flags("de-ja en-pt en-pt-BR en-ko en-ja"), "--models", models, "--precision", "fp32"]
    result = hub.export(*flags)
    assert result.returncode == 0, result.stderr
    assert served(models) == {
        "m2m100_418M": ["en-ja", "en-ko"],
        "opus-mt-de-en": ["de-en"],
        "opus-mt-tc-big-en-pt": ["en-pt", "en-pt-BR"],
    }
    assert result.stdout.count("verification passed") == 3
    assert len(set(hub.downloads)) == len(hub.downloads)

    assert translations(models, "de", "en") == expected(zoo.reference("marian-separate"))
    assert translations(models, "en", "pt") == expected(zoo.reference("marian"), ">>por<< ")
    assert translations(models, "en", "pt-BR") == expected(zoo.reference("marian"), ">>pob<< ")
    assert translations(models, "en", "ko") == expected(Reference(zoo.checkpoint("m2m100"), "__ko__"))
    with Translator(models) as translator:
        text = phrases(1)[0]
        english = translator.translate(text, "de", "en").text
        assert translator.translate(text, "de", "ja").text == translator.translate(english, "en", "ja").text
        with pytest.raises(InputError, match="does not translate"):
            translator.translate(text, "en", "fr")  # which M2M100 knows

    hub.requests.clear()
    again = hub.export_in_new_process(*flags, python_flags=["-X", "importtime"])
    assert (again.returncode, again.stdout.count("already in"), hub.requests) == (0, 3, [])
    assert "dragoman.errors" in again.stderr
    assert "torch" not in again.stderr


def test_a_later_pair_joins_the_bundle_and_changes_nothing_else(zoo, hub, models):
    assert hub.export("--pair", "en-ja", "--models", models, "--precision", "fp32").returncode == 0
    before = open_bundle(models / "m2m100_418M").manifest
    (models / "m2m100_418M").rename(models / "renamed")
    latest = hub.publish(M2M100, zoo.checkpoint("m2m100"))
    hub.downloads.clear()

    result = hub.export("--pair", "ja-en", "--models", models)
    assert result.returncode == 0, result.stderr
    assert served(models) == {"renamed": ["en-ja", "ja-en"]}
    after = open_bundle(models / "renamed").manifest
    assert (after.source, after.precision, hub.downloads) == (before.source, "fp32", [])
    reference = Reference(zoo.checkpoint("m2m100"), "__en__")
    reference.tokenizer.src_lang = "ja"
    assert translations(models, "ja", "en") == expected(reference)

    assert hub.export("--pair", "ja-en", "--models", models, "--force", "--skip_test").returncode == 0
    forced = open_bundle(models / "renamed").manifest
    assert (forced.source.revision, forced.verification.status) == (latest, "skipped")
    assert served(models) == {"renamed": ["en-ja", "ja-en"]}


@pytest.mark.slow
def test_failures_are_all_named_and_stop_no_other_export(hub, models):
    hub.environment["DRAGOMAN_MODELS"] = str(models)
    result = hub.export_in_new_process(*pair_flags("en-es de-en en-fr"), "--skip_test")
    assert result.returncode == 1
    assert served(models) == {"opus-mt-de-en": ["de-en"]}
    assert open_bundle(models / "opus-mt-de-en").manifest.precision == "int8"
    for pair in ("en-es", "en-fr"):
        assert f"{pair}: Helsinki-NLP/opus-mt-{pair} is not a folder, and could not be downloaded" in result.stderr
    assert result.stderr.endswith("error: en-es, en-fr could not be exported\n")


def test_unknown_pairs_are_named_before_anything_is_downloaded(hub, models):
    result = hub.export(*pair_flags("de-en en-tlh yo-de"), "--models", models)
    assert (result.returncode, hub.requests, models.exists()) == (1, [], False)
    assert "no model is recommended for en-tlh, yo-de; --list" in result.stderr


@pytest.mark.parametrize(
    ("checkpoint", "flags", "message"),
    [
        (EN_PT, ["--precision", "int8"], "is in fp32; add --force"),
        (EN_PT, ["--opset_version", "18"], "has no portable graphs; add --force"),
        ("my-fine-tune", [], "was made from my-fine-tune; rename it"),
    ],
)
def test_a_bundle_unlike_the_one_asked_for_is_neither_skipped_nor_replaced(
    zoo, hub, models, checkpoint, flags, message
):
    place_bundle(zoo, models / "opus-mt-tc-big-en-pt", checkpoint)
    result = hub.export("--pair", "en-pt", "--models", models, *flags)
    assert (result.returncode, hub.requests) == (1, [])
    assert message in result.stderr


def test_a_damaged_neighbour_is_no_obstacle(zoo, hub, models):
    place_bundle(zoo, models / "portuguese", EN_PT)
    (models / "damaged").mkdir()
    (models / "damaged" / "manifest.json").write_text("{")
    result = hub.export("--pair", "en-pt-PT", "--models", models)
    assert (result.returncode, result.stdout) == (0, f"en-pt: already in {models / 'portuguese'}\n")


def test_a_damaged_bundle_is_replaced_only_with_force(zoo, hub, models):
    place_bundle(zoo, models / "opus-mt-tc-big-en-pt", EN_PT)
    (models / "opus-mt-tc-big-en-pt" / "manifest.json").write_text("{")
    flags = ["--pair", "en-pt", "--models", models, "--precision", "fp32", "--skip_test"]
    result = hub.export(*flags)
    assert (result.returncode, hub.requests) == (1, [])
    assert "can't be read; add --force" in result.stderr
    assert hub.export(*flags, "--force").returncode == 0
    assert served(models) == {"opus-mt-tc-big-en-pt": ["en-pt"]}


def test_models_must_be_a_folder_of_bundles(hub, bundle_copy):
    for path, message in ((bundle_copy, "is one bundle"), (bundle_copy / "manifest.json", "is a file")):
        result = hub.export("--pair", "de-en", "--models", path)
        assert (result.returncode, hub.requests) == (1, [])
        assert message in result.stderr


def test_list(hub):
    result = hub.export_in_new_process("--list", python_flags=["-X", "importtime"])
    assert (result.returncode, hub.requests) == (0, [])
    lines = [line.split() for line in result.stdout.splitlines()]
    assert [words[0] for words in lines] == [leg.pair for leg in recommendations("huggingface")]
    assert ["en-pt-BR", EN_PT, "CC-BY-4.0", ">>pob<<"] in lines
    assert "dragoman.errors" in result.stderr
    assert "torch" not in result.stderr


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("", "give --pair"),
        ("--output_dir out", "give --pair"),
        ("--model_name ./in", "needs --output_dir"),
        ("--model_name ./in --output_dir out --models out", "takes no --models"),
        ("--pair en-tlh --output_dir out", "--output_dir needs --model_name"),
        ("--pair en-tlh --revision main", "--revision needs --model_name"),
        ("--pair en-tlh --prefix translate", "--prefix needs --model_name"),
        ("--model_name ./in --output_dir out --registry firefox", "doesn't go with --model_name"),
        ("--pair en-tlh --list", "--list exports nothing"),
    ],
)
def test_flags_that_do_not_go_together(capsys, command, message):
    with pytest.raises(SystemExit, match="2"):
        main(command.split())
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("variables", "extra", "exports"),
    [
        ([], "export", ["--model_name google-t5/t5-small --output_dir models/t5-small"]),
        (["PAIRS=en-es de-en"], "firefox", ["--pair en-es --pair de-en --models models"]),
        (["PAIRS=en-es", "REGISTRY=huggingface"], "export", ["--pair en-es --registry huggingface --models models"]),
        (
            ["PAIRS=en-es", "MODEL=my/own"],
            "export",
            ["--model_name my/own --output_dir models/own", "--pair en-es --models models"],
        ),
    ],
)
def test_what_make_run_exports(tmp_path, variables, extra, exports):
    """Only `extra` counts as installed, and here make can install no other."""
    for name in ("dragoman", "dragoman-export"):
        (tmp_path / name).write_text(f'#!/bin/sh\necho {name} "$@"\n')
        (tmp_path / name).chmod(0o755)
    installed = [f"--old-file=.venv/.{name}" for name in ("installed", "installed-without-kernels", f"extra-{extra}")]
    command = ["make", "--silent", "--file", ROOT / "Makefile", *installed, "run", "BIN=.", *variables]
    output = subprocess.check_output(command, cwd=tmp_path, env={"PATH": os.environ["PATH"]}, text=True)
    assert output.splitlines() == [*(f"dragoman-export {flags}" for flags in exports), "dragoman serve --models models"]
