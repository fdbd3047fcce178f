import pytest
from transformers.models.m2m_100.tokenization_m2m_100 import FAIRSEQ_LANGUAGE_CODES

from dragoman.languages import canonical
from dragoman.recommended import recommendations, recommendations_for
from dragoman_export.pairs import PairOption, parse_pairs


def legs(source, target):
    return [leg.pair for leg in recommendations_for(source, target)]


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
    assert all("en" in (leg.source, leg.target) for leg in recommendations())
    languages = {code for leg in recommendations() for code in (leg.source, leg.target)} - {"en"}
    assert len({code.partition("-")[0] for code in languages}) >= 30
    assert [code for code in languages if not (legs(code, "en") and legs("en", code))] == []


def test_the_command_reads_each_pair_back_as_its_own_recommendation():
    assert len({leg.pair for leg in recommendations()}) == len(recommendations())
    for leg in recommendations():
        assert parse_pairs([leg.pair], []) == [PairOption(leg.source, leg.target)]
        assert legs(leg.source, leg.target) == [leg.pair]


def test_each_checkpoint_is_for_its_pair_and_allows_commercial_use():
    m2m100 = {canonical(code) for code in FAIRSEQ_LANGUAGE_CODES["m2m100"]}
    for leg in recommendations():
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
