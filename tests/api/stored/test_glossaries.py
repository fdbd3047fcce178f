"""Stored glossaries, through the real `deepl` package."""

import re

import deepl
import pytest
from deepl.api_data import MultilingualGlossaryDictionaryEntries as Entries

SENTENCE = "I sold my bicycle."
TERMS = {"bicycle": "Drahtesel"}


def test_version_2(client):
    made = client.create_glossary('Räder "1"', "EN", "DE", TERMS | {'a, "b"': "c"})
    assert (made.name, made.source_lang, made.target_lang, made.entry_count, made.ready) == (
        'Räder "1"',
        "EN",
        "DE",
        2,
        True,
    )
    assert vars(client.get_glossary(made.glossary_id)) == vars(made)
    assert made.glossary_id in [one.glossary_id for one in client.list_glossaries()]
    assert client.get_glossary_entries(made) == TERMS | {'a, "b"': "c"}
    assert "Drahtesel verkauft" in client.translate_text_with_glossary(SENTENCE, made).text
    client.delete_glossary(made)
    for call in (client.get_glossary, client.delete_glossary, client.get_glossary_entries):
        with pytest.raises(deepl.GlossaryNotFoundException):
            call(made.glossary_id)


def test_version_3(client):
    def entries(target):
        (dictionary,) = client.get_multilingual_glossary_entries(made, "en", target).dictionaries
        return deepl.convert_tsv_to_dict(dictionary.entries)

    made = client.create_multilingual_glossary("Bikes", [Entries("en", "de", TERMS), Entries("en", "fr", {"a": "b"})])
    assert [(one.target_lang, one.entry_count) for one in made.dictionaries] == [("DE", 1), ("FR", 1)]
    assert made.glossary_id not in [one.glossary_id for one in client.list_glossaries()]
    client.update_multilingual_glossary_dictionary(made, Entries("en", "de", {"bell": "Klingel"}))
    assert (
        client.replace_multilingual_glossary_dictionary(made, Entries("en", "fr", {"bicycle": "bécane"})).entry_count
        == 1
    )
    assert (entries("de"), entries("fr")) == (TERMS | {"bell": "Klingel"}, {"bicycle": "bécane"})
    french = client.translate_text(SENTENCE, source_lang="EN", target_lang="FR", glossary=made).text
    assert "vendu" in french and "bécane" in french
    assert client.update_multilingual_glossary_name(made, "Cycles").name == "Cycles"
    client.delete_multilingual_glossary_dictionary(made, source_lang="en", target_lang="fr")
    assert len(client.get_multilingual_glossary(made.glossary_id).dictionaries) == 1
    with pytest.raises(deepl.DeepLException, match="No dictionary found"):
        client.translate_text(SENTENCE, source_lang="EN", target_lang="FR", glossary=made.glossary_id)
    client.delete_multilingual_glossary(made)
    assert made.glossary_id not in [one.glossary_id for one in client.list_multilingual_glossaries()]


def test_csv_and_the_form_that_the_node_client_sends(client, keyed_server):
    made = client.create_glossary_from_csv("CSV", "EN", "DE", '\ufeff"a, b","c ""d""",en,de\r\n\r\ne,f\r\ng,h,en,fr')
    assert client.get_glossary_entries(made) == {"a, b": 'c "d"', "e": "f"}
    fields = {
        f"dictionaries[0].{name}": value
        for name, value in [("source_lang", "en"), ("target_lang", "de"), ("entries", "a\tb")]
    }
    answer = keyed_server.post("/v3/glossaries", data=fields | {"name": "Form"})
    assert (answer.status_code, answer.json()["dictionaries"][0]["entry_count"]) == (201, 1)


def test_a_row_whose_languages_are_blank_is_kept(client):
    made = client.create_glossary_from_csv("Blanks", "EN", "DE", "a,b,,\nc,d,\ne,f,en,\ng,h,,de,\ni,j,,fr")
    assert client.get_glossary_entries(made) == {"a": "b", "c": "d", "e": "f", "g": "h"}


def test_terms_as_long_as_deepls(client, keyed_server):
    source, target = "very " * 204 + "long", "ü" * 512
    made = client.create_glossary("Long", "EN", "DE", {source: target})
    assert client.get_glossary_entries(made) == {source: target}
    text = f"The road is {source}."
    stored = client.translate_text_with_glossary(text, made).text
    assert "Straße" in stored and target in stored
    assert keyed_server.translate(text, target="de", glossary={source: target}).json()["translatedText"] == stored
    assert "1024 bytes" in keyed_server.translate(text, target="de", glossary={source + "r": target}).json()["error"]


def test_our_own_routes_take_one_and_the_requests_terms_win(client, keyed_server):
    made = client.create_glossary("Bikes", "EN", "DE", TERMS | {"bell": "Bimmel"})
    fields = {"source": "en", "target": "de-AT", "glossary_id": made.glossary_id}
    answer = keyed_server.translate("The bicycle has a bell.", glossary={"bell": "Schelle"}, **fields).text
    assert "Drahtesel hat" in answer and "Schelle" in answer
    document = keyed_server.post("/documents", files={"file": ("a.txt", SENTENCE)}, data=fields)
    assert "Drahtesel verkauft" in document.text
    assert "needs the source" in keyed_server.translate(SENTENCE, **fields | {"source": "auto"}).json()["error"]


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"name": " "}, "name"),
        ({"name": "a\0"}, "name"),
        ({"target_lang": "xx"}, "target_lang.*not supported"),
        ({"target_lang": "en"}, "must differ"),
        ({"entries": "a\tb\nc"}, "line 2"),
        ({"entries": "a\tb\na\tc"}, "line 2 repeats"),
        ({"entries": "a\t" + "ü" * 512 + "b"}, "1024 bytes"),
        ({"entries": "a\tb\tc"}, "line 1"),
        ({"entries": "a,b\nred, white, and blue,bunt", "entries_format": "csv"}, "line 2.*language codes"),
        ({"entries": "a,b\nyes,no,de", "entries_format": "csv"}, "line 2.*language codes"),
        ({"entries": "\n"}, "none"),
    ],
)
def test_bad_input(keyed_server, fields, words):
    good = {"name": "A", "source_lang": "en", "target_lang": "de", "entries": "a\tb", "entries_format": "tsv"}
    answer = keyed_server.post("/v2/glossaries", json=good | fields)
    assert answer.status_code == 400 and re.search(words, answer.json()["message"])


def test_a_key_sees_only_its_own(client, connect, keyed_server):
    made, other = client.create_glossary("Mine", "EN", "DE", TERMS), connect(keyed_server, "other")
    assert other.list_glossaries() == other.list_multilingual_glossaries() == []
    for call in (
        other.get_glossary,
        other.delete_glossary,
        lambda glossary: other.update_multilingual_glossary_name(glossary, "Theirs"),
        lambda glossary: other.translate_text(SENTENCE, source_lang="EN", target_lang="DE", glossary=glossary),
    ):
        with pytest.raises(deepl.DeepLException, match="Glossary not found"):
            call(made.glossary_id)
    with pytest.raises(deepl.AuthorizationException):
        connect(keyed_server, "wrong").list_glossaries()
    assert client.get_glossary(made.glossary_id).name == "Mine"
