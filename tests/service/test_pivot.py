"""German to French through English, on published weights: flan-t5-small, and then t5-small."""

import pytest

from dragoman import InputError, Translator
from tests.support.bundles import relabelled
from tests.support.server import serve

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def models(zoo, tmp_path_factory):
    folder, flan = tmp_path_factory.mktemp("models"), zoo.bundle("flan-t5-small")
    (folder / "t5-small").symlink_to(zoo.bundle("t5-small", "int8"))
    pair = {"source": "de", "target": "en", "prefix": "translate German to English: "}
    relabelled(flan, folder / "german", [pair], {"de": "German", "en": "English"})
    return folder


@pytest.fixture(scope="module")
def translator(models):
    with Translator(models) as loaded:
        yield loaded


@pytest.mark.parametrize("raw", [False, True])
def test_a_pivot_is_the_two_translations_in_turn(translator, raw):
    english = translator.translate("Das Haus ist klein.", "de", "en", raw=raw).text
    translation = translator.translate("Das Haus ist klein.", "de", "fr", raw=raw)
    assert translation.text == translator.translate(english, "en", "fr", raw=raw).text
    assert "maison" in translation.text and translation.source == "de"


def test_markup_placeholders_and_terms_come_through_both_models(translator):
    html = "<p>Das <b>Haus</b> von {name} hat einen Garten.</p>"
    translation = translator.translate(html, "de", "fr", format="html", glossary={"Garten": "potager"}, alternatives=2)
    assert translation.alternatives
    for text in (translation.text, *translation.alternatives):
        assert [text.count(kept) for kept in ("<p>", "<b>", "</b>", "{name}", "potager")] == [1] * 5
    assert "maison" in translation.text.lower()


def test_each_string_of_a_batch_takes_its_own_way(translator):
    q = ["Das Haus ist klein.", "The house is small.", "La maison est petite.", "Der Garten ist schön."]
    translations = translator.translate(q, target="fr")
    assert [one.source for one in translations] == ["de", "en", "fr", "de"]
    assert [one.text for one in translations] == [
        translator.translate(text, one.source, "fr").text for text, one in zip(q, translations, strict=True)
    ]
    assert all("maison" in one.text for one in translations[:3])


@pytest.mark.parametrize(("source", "target"), [("de", "de"), ("en", "en-GB"), ("fra", "FR")])
def test_the_same_language_gives_the_text_back(translator, source, target):
    translation = translator.translate("Das  <b>Haus", source, target)
    assert (translation.text, translation.warnings) == ("Das  <b>Haus", [])


def test_what_never_pivots(translator):
    english = translator.translate("Das Haus ist klein.", "de", "en").text
    assert "house" in english and translator.translate("Das Haus ist klein.", "de").text == english
    with pytest.raises(InputError, match="german does not translate de to fr"):
        translator.translate("Haus", "de", "fr", model="german")
    with pytest.raises(InputError, match="does not translate de to fr"):
        translator.score("Haus", ["maison"], "de", "fr")


def test_the_pair_is_listed(models):
    with serve(models) as server:
        targets = {entry["code"]: entry["targets"] for entry in server.get("/languages").json()}
    assert (targets["de"], targets["fr"]) == (["de", "en", "fr", "ro"], ["fr"])


def test_a_target_term_that_is_also_an_english_word_is_not_frozen(translator):
    q, glossary = "Das Haus hat einen Garten.", {"Garten": "house"}
    assert "house" in translator.translate("Das Haus ist klein.", "de", "en").text
    translation = translator.translate(q, "de", "fr", glossary=glossary)
    assert (translation.text.count("house"), translation.text.count("maison")) == (1, 1)
