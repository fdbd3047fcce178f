import tempfile

import pytest

from dragoman.service.detection import LISTED_PRIOR, Detector
from tests.support.server import SPANISH

T5 = {"en": 1.0} | dict.fromkeys(["de", "fr", "ro"], LISTED_PRIOR)


@pytest.fixture(scope="module")
def detector():
    return Detector()


@pytest.mark.parametrize(
    ("text", "language"),
    [
        *[(text, "en") for text in ("Save", "OK", "Cancel", "test", "Log in", "SAVE FILE", "Question")],
        ("Guten Morgen", "de"),
        (SPANISH, "es"),
        ("Vi har besluttet at udskyde mødet til næste uge, fordi flere af deltagerne er syge.", "da"),
        ("今日は天気がいいですね。", "ja"),
        ("Danke schön! https://example.org/the/quick/brown/fox-with-the-news `return the value of this thing`", "de"),
        (" " * 3000 + SPANISH * 100, "es"),
    ],
    ids=lambda value: value.strip()[:20],
)
def test_languages(detector, text, language):
    assert detector.detect([text], T5).language == language


def test_no_language_gets_the_prior_for_another_script(detector):
    assert detector.detect(["Да"], T5).language not in T5


def test_a_language_is_named_as_it_is_served(detector):
    assert detector.detect(["Não sei onde ficam as estações."], {"pt-BR": 1.0}).language == "pt-BR"


@pytest.mark.parametrize("text", ["", "12:30", "👍", "https://example.org"])
def test_without_words_there_is_no_confidence(detector, text):
    assert detector.detect([text], T5) == ("en", 0)
    assert detector.detect([text], {"en": 0.5, "de": 1.0}) == ("de", 0)


def test_loading_needs_no_folder_to_write_in(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    assert Detector().detect([SPANISH], T5).language == "es"


def test_short_strings_that_other_languages_share_are_translated(t5):
    translations = t5.translate(["Question", "Minimum version", "Important message"], "auto", "fr")
    assert [one.source for one in translations] == ["en"] * 3
    assert [one.text for one in translations[1:]] == ["Version minimale", "Message important"]


@pytest.mark.parametrize(("kind", "text"), [("text", "Good morning!"), ("html", "Good <b>morning</b>!")])
def test_repeated_strings_each_get_their_own_answer(t5, kind, text):
    (alone,) = t5.translate([text], "auto", "de", format=kind)
    translations = t5.translate([text, SPANISH, text, SPANISH], "auto", "de", format=kind)
    assert "Morgen" in alone.text
    assert [one.text for one in translations] == [alone.text, SPANISH] * 2
    assert [warning.index for one in translations for warning in one.warnings] == [1, 3]
