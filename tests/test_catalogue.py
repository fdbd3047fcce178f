import pytest
from transformers.models.m2m_100.tokenization_m2m_100 import FAIRSEQ_LANGUAGE_CODES

from dragoman.catalogue import entries, entries_for
from dragoman.languages import canonical
from dragoman_export.pairs import PairOption, parse_pairs


def legs(source, target):
    return [entry.pair for entry in entries_for(source, target)]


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
def test_the_entries_that_a_pair_needs(source, target, expected):
    assert legs(source, target) == expected


def test_thirty_languages_go_to_and_from_english():
    assert all("en" in (entry.source, entry.target) for entry in entries())
    languages = {code for entry in entries() for code in (entry.source, entry.target)} - {"en"}
    assert len({code.partition("-")[0] for code in languages}) >= 30
    assert [code for code in languages if not (legs(code, "en") and legs("en", code))] == []


def test_the_command_reads_each_pair_back_as_its_own_entry():
    assert len({entry.pair for entry in entries()}) == len(entries())
    for entry in entries():
        assert parse_pairs([entry.pair], []) == [PairOption(entry.source, entry.target)]
        assert legs(entry.source, entry.target) == [entry.pair]


def test_each_checkpoint_is_for_its_pair_and_allows_commercial_use():
    m2m100 = {canonical(code) for code in FAIRSEQ_LANGUAGE_CODES["m2m100"]}
    for entry in entries():
        source, target = entry.source.partition("-")[0], entry.target.partition("-")[0]
        if entry.checkpoint == "facebook/m2m100_418M":
            assert {source, target} <= m2m100
            assert entry.licence == "MIT"
        else:
            names = {f"{source}-{target}", f"tc-big-{source}-{target}"}
            if source in ("pt", "ro"):
                names.add("roa-en")
            assert entry.checkpoint in {f"Helsinki-NLP/opus-mt-{name}" for name in names}
            assert entry.licence == "CC-BY-4.0"
