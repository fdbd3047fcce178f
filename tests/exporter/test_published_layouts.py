"""Traps in published checkpoints, each on a tiny one that is stored in the same way."""

import shutil

import pytest
import torch

from dragoman import InputError, Translator
from dragoman.bundle.files import open_bundle
from dragoman.engine.model import load_model
from dragoman.languages import canonical, matches
from dragoman_export.sources.huggingface.families import FAMILIES
from dragoman_export.sources.huggingface.loading import load_checkpoint
from tests.support.checkpoints import (
    edit_json,
    edit_weights,
    load_tokenizer,
    make_untrained_madlad,
    make_untrained_marian,
    phrases,
    read_weights,
)
from tests.support.reference import Reference
from tests.support.zoo import SPECIMENS, export

FP32 = ("--precision", "fp32")
TEXTS = phrases(8)
TRADITIONAL = "這個問題我們明天開會的時候再討論。"
CHINESE_TAGS = ["cjy_Hans", "cjy_Hant", "cmn", "cmn_Hans", "cmn_Hant", "gan", "wuu", "yue", "yue_Hans", "yue_Hant"]
ARABIC_TAGS = ["acm", "afb", "apc", "apc_Latn", "ara", "ara_Latn", "arb", "arq", "arq_Latn", "ary", "arz"]


@pytest.fixture
def checkpoint(tmp_path):
    (tmp_path / "checkpoint").mkdir()
    return tmp_path / "checkpoint"


def tags_used(checkpoint, bundle, codes):
    """The tag that the model gets when each code is the target."""
    spell = load_tokenizer(checkpoint).convert_ids_to_tokens
    tags = {pair.target: spell(pair.before[0]).strip("<>") for pair in open_bundle(bundle).manifest.pairs}
    return {code: tags[matches(canonical(code), tags)[0]] for code in codes}


@pytest.mark.parametrize(
    ("group", "tags", "special"),
    [
        (
            "zho",
            CHINESE_TAGS,
            dict.fromkeys(["zh", "zh-Hans", "zh-CN", "cmn"], "cmn_Hans")
            | dict.fromkeys(["zh-Hant", "zh-TW", "zt"], "cmn_Hant")
            | {"yue": "yue_Hant"},
        ),
        ("ara", ARABIC_TAGS, {"ar": "ara", "arb": "ara", "acm-Arab": "acm"}),
        # Old Russian is in Cyrillic, but to CLDR, which doesn't know that, the two tags are one code.
        ("zle", ["orv", "orv_Latn"], {"orv_Latn": "orv"}),
    ],
    ids=["zh", "ar", "transliteration"],
)
def test_each_target_gets_its_tag(checkpoint, tmp_path, group, tags, special):
    make_untrained_marian(checkpoint, "eng", group, [f">>{tag}<<" for tag in tags])
    assert export(checkpoint, tmp_path / "bundle", *FP32, "--skip_test") == 0
    expected = {tag: tag for tag in tags} | special
    assert tags_used(checkpoint, tmp_path / "bundle", expected) == expected


@pytest.mark.parametrize(("target", "tag"), [("zh", "cmn_Hans"), ("zh-CN", "cmn_Hans"), ("zh-TW", "cmn_Hant")])
def test_a_named_chinese_target_gets_the_tag_with_its_script(checkpoint, tmp_path, target, tag):
    make_untrained_marian(checkpoint, "eng", "zho", [f">>{tag}<<" for tag in CHINESE_TAGS])
    assert export(checkpoint, tmp_path / "bundle", *FP32, "--skip_test", "--pair", f"en-{target}") == 0
    assert tags_used(checkpoint, tmp_path / "bundle", [target]) == {target: tag}


@pytest.mark.parametrize("with_the_way_back", [False, True])
def test_a_model_of_chinese_reads_both_scripts(checkpoint, tmp_path, with_the_way_back):
    models = tmp_path / "models"
    make_untrained_marian(checkpoint, "zho", "eng")
    assert export(checkpoint, models / "zh-en", *FP32, "--skip_test") == 0
    if with_the_way_back:  # which lists zh-Hant, as a target
        make_untrained_marian(checkpoint, "eng", "zho", [">>cmn_Hans<<", ">>cmn_Hant<<"])
        assert export(checkpoint, models / "en-zh", *FP32, "--skip_test") == 0
    with Translator(models) as translator:
        expected = translator.translate(TRADITIONAL, "zh", "en", raw=True, max_tokens=5).text
        assert expected != TRADITIONAL
        for source in ("zh-Hant", "zh-TW", "zt", "auto"):
            assert translator.translate(TRADITIONAL, source, "en", raw=True, max_tokens=5).text == expected
        if with_the_way_back:
            unchanged = translator.translate(TRADITIONAL, "auto", "zh-Hant")
            assert (unchanged.text, unchanged.source, unchanged.warnings) == (TRADITIONAL, "zh-Hant", [])


@pytest.mark.parametrize("name", ["m2m100", "mbart"])
def test_traditional_chinese_is_a_source_and_never_a_target(zoo, tmp_path, capsys, name):
    with Translator(zoo.bundle(name)) as translator:
        expected = translator.translate(TEXTS, "zh", "en", raw=True)
        assert translator.translate(TEXTS, "zh-TW", "en", raw=True) == expected
        assert translator.translate(TRADITIONAL, "auto", "en").source == "zh"
        for source in ("en", "zh"):
            with pytest.raises(InputError, match="does not translate"):
                translator.translate("Hello", source, "zh-Hant")
        # Handing it back in silence would pass it off as simplified.
        (warning,) = translator.translate(TRADITIONAL, "auto", "zh").warnings
        assert warning.code == "untranslated"
    assert export(zoo.checkpoint(name), tmp_path / "from", *FP32, "--skip_test", "--pair", "zh-Hant-en") == 0
    assert export(zoo.checkpoint(name), tmp_path / "to", "--pair", "zh-Hant-en", "--pair", "en-zh-Hant") == 1
    assert "no language token for zh-Hant" in capsys.readouterr().err


def translations(bundle, name):
    with Translator(bundle) as translator:
        return [one.text for one in translator.translate(TEXTS, "en", SPECIMENS[name].target, raw=True, max_tokens=20)]


@pytest.mark.parametrize(
    ("name", "embedding", "dropped"),
    [
        ("marian", "model.shared.weight", []),
        # A conversion to safetensors keeps one name of those that share a tensor.
        ("marian", "model.shared.weight", ["model.shared.weight", "model.encoder.embed_tokens.weight"]),
        ("marian-separate", "model.decoder.embed_tokens.weight", []),
    ],
)
def test_an_output_layer_that_was_never_filled_in_is_tied(zoo, tmp_path, capsys, name, embedding, dropped):
    checkpoint = shutil.copytree(zoo.checkpoint(name), tmp_path / "checkpoint")
    stale = torch.randn_like(read_weights(checkpoint)[embedding]) * 0.02
    edit_weights(checkpoint, {"lm_head.weight": stale} | dict.fromkeys(dropped))
    expected, prompt = translations(zoo.bundle(name), name), SPECIMENS[name].prompt
    assert Reference(checkpoint).text(prompt + TEXTS[0], 20) != expected[0], "Transformers must be misled"

    assert export(checkpoint, tmp_path / "tied", *FP32) == 0
    assert "lm_head.weight, which differs, is not used" in capsys.readouterr().out
    assert translations(tmp_path / "tied", name) == expected

    edit_json(checkpoint / "config.json", tie_word_embeddings=False)
    assert torch.equal(load_checkpoint(str(checkpoint), None, FAMILIES).model.lm_head.weight, stale.float())


def test_a_t5_that_is_saved_as_tied_keeps_its_own_output_layer(zoo, tmp_path):
    checkpoint = shutil.copytree(zoo.checkpoint("mt5"), tmp_path / "checkpoint")
    edit_json(checkpoint / "config.json", tie_word_embeddings=True)
    assert export(checkpoint, tmp_path / "bundle", *FP32, *SPECIMENS["mt5"].flags) == 0
    assert translations(tmp_path / "bundle", "mt5") == translations(zoo.bundle("mt5"), "mt5")


def test_a_checkpoint_without_any_embedding_is_refused(zoo, tmp_path, capsys):
    checkpoint = shutil.copytree(zoo.checkpoint("m2m100"), tmp_path / "checkpoint")
    edit_weights(checkpoint, {"model.shared.weight": None})
    assert export(checkpoint, tmp_path / "bundle") == 1
    assert "missing the weight encoder.embed_tokens.weight" in capsys.readouterr().err


def test_madlad_reads_an_unknown_character_as_its_unknown_token(checkpoint, tmp_path):
    make_untrained_madlad(checkpoint)
    text = "the ☃ report"
    assert load_tokenizer(checkpoint)(text).input_ids.count(2) == 2, "Transformers must be misled"
    flags = ["--pair", "en-de", "--prefix", "<2de> ", "--test_sentence", text]
    assert export(checkpoint, tmp_path / "bundle", *FP32, *flags) == 0
    model = load_model(open_bundle(tmp_path / "bundle"), 1)
    *ids, end = model.source_ids(text, model.manifest.pairs[0])
    assert (ids.count(0), ids.count(2), end) == (1, 0, 2)
    assert model.manifest.tokens.source_unknown == 0
    assert "<2de>" in model.tokenizer.spellings(ids)


def test_madlad_has_one_embedding_for_both_sides_and_its_own_output_layer(checkpoint):
    make_untrained_madlad(checkpoint)
    stored, model = read_weights(checkpoint), load_checkpoint(str(checkpoint), None, FAMILIES).model
    assert torch.equal(model.encoder.embed_tokens.weight, stored["decoder.embed_tokens.weight"])
    assert torch.equal(model.lm_head.weight, stored["lm_head.weight"])
