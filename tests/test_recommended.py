import pytest
from transformers.models.m2m_100.tokenization_m2m_100 import FAIRSEQ_LANGUAGE_CODES

from dragoman.languages import canonical
from dragoman.recommended import firefox_recommendations, recommendations
from dragoman_export.pairs import PairOption, parse_pairs


def legs(source, target, registry="huggingface"):
    return [leg.pair for leg in recommendations(registry).legs(source, target)]


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("en", "es", ["en-es"]),
        ("de", "ja", ["de-en", "en-ja"]),
        ("en-GB", "es-MX", ["en-es"]),
        ("pt-BR", "en-US", ["pt-en"]),
        ("en", "pt-BR", ["en-pt-BR"]),
        ("en", "pt-PT", ["en-pt"]),
        ("en", "zh-CN", ["en-zh"]),
        ("zh-TW", "zh-Hans", ["zh-Hant-en", "en-zh"]),
        ("en", "ru-Latn", []),
        ("en", "tlh", []),
        ("de", "tlh", []),
        ("tlh", "de", []),
        ("de", "de-AT", []),
        ("en", "en", []),
    ],
)
def test_the_recommendations_that_a_pair_needs(source, target, expected):
    assert legs(source, target) == expected


def test_thirty_languages_go_to_and_from_english():
    assert all("en" in (leg.source, leg.target) for leg in recommendations("huggingface"))
    languages = {code for leg in recommendations("huggingface") for code in (leg.source, leg.target)} - {"en"}
    assert len({code.partition("-")[0] for code in languages}) >= 30
    assert [code for code in languages if not (legs(code, "en") and legs("en", code))] == []


@pytest.mark.parametrize("registry", ["firefox", "huggingface"])
def test_the_command_reads_each_pair_back_as_its_own_recommendation(registry):
    for leg in recommendations(registry):
        assert parse_pairs([leg.pair], []) == [PairOption(leg.source, leg.target)]
        assert legs(leg.source, leg.target, registry) == [leg.pair]


@pytest.mark.parametrize(
    ("pair", "expected"),
    [
        *[(f"en:{code}", "en-zh") for code in ("zh", "zh-CN", "zh-Hans", "ZH_hans")],
        *[(f"en:{code}", "en-zh_hant") for code in ("zh-Hant", "zh-TW", "zh-HK", "zt", "zh_hant")],
        *[(f"en:{code}", "en-pt") for code in ("pt", "pt-BR", "pt-PT", "pb")],
        *[(f"{code}:en-GB", "nb-en") for code in ("nb", "no", "nb-NO")],
        *[(f"{code}:en", "hbs-en") for code in ("bs", "hr", "sr", "sr-Latn", "hbs")],
        ("iw:in", "he-en en-id"),
        ("zh-TW:zh", "zh_hant-en en-zh"),
        ("nn:en", ""),
    ],
)
def test_clients_codes_find_their_firefox_model(pair, expected):
    (wanted,) = parse_pairs([pair], [])
    found = recommendations("firefox").legs(wanted.source, wanted.target)
    assert [leg.checkpoint for leg in found] == [f"firefox-{name}" for name in expected.split()]


def test_a_languages_own_firefox_model_goes_before_its_groups_and_odd_names_are_passed_over():
    found = firefox_recommendations(["hbs-en", "hr-en", "no-en", "nb-en", "../x-en", "en"])
    names = {leg.source: leg.checkpoint.removeprefix("firefox-") for leg in found}
    assert names == {"bs": "hbs-en", "hr": "hr-en", "nb": "nb-en", "sr": "hbs-en", "sr-Latn": "hbs-en"}


def test_each_checkpoint_is_for_its_pair_and_allows_commercial_use():
    m2m100 = {canonical(code) for code in FAIRSEQ_LANGUAGE_CODES["m2m100"]}
    for leg in recommendations("huggingface"):
        source, target = leg.source.partition("-")[0], leg.target.partition("-")[0]
        if leg.checkpoint == "facebook/m2m100_418M":
            assert {source, target} <= m2m100
            assert leg.licence == "MIT"
        else:
            names = {f"{source}-{target}", f"tc-big-{source}-{target}"}
            if source in ("pt", "ro"):
                names.add("roa-en")
            assert leg.checkpoint in {f"Helsinki-NLP/opus-mt-{name}" for name in names}
            assert leg.licence == "CC-BY-4.0"
