"""Glossaries as spreadsheets save them."""

import pytest

from dragoman import InputError
from dragoman.formats.glossary import read_glossary

TERMS = {"gate": "Tür, groß", "old garden": "Park"}
SPELLINGS = {
    "commas": 'gate,"Tür, groß"\nold garden,Park',
    "semicolons": "gate;Tür, groß\r\nold garden;Park\r\n",
    "tabs": "gate\tTür, groß\rold garden\tPark\r",
    "named delimiter": "sep=;\ngate;Tür, groß\nold garden;Park",
    "spaces": ' gate , "Tür, groß"\n\n,\nold\u00a0 garden,Park ,',
    "headings": "Source term;Target term;Note\ngate;Tür, groß;a noun\nold garden;Park",
    "target first": "Target;Source\nTür, groß;gate\nPark;old garden",
    "title": "Our terms;\n;\nEnglish;Deutsch\ngate;Tür, groß\nold garden;Park",
    "columns by code": "fr;de-DE;EN\nporte;Tür, groß;gate\nparc;Park;old garden",
    "empty last columns": 'gate,"Tür, groß",,\nold garden,Park,,',
    "as DeepL saves it": 'gate,"Tür, groß",EN,DE\ngate,porte,EN,FR\nold garden,Park,,',
    "the same, with headings": 'Source,Target,From,To\ngate,"Tür, groß",en,de\nold garden,Park,en,de\na,b,fr,de',
    "the same, in part": 'gate,"Tür, groß"\nold garden,Park,en,de',
    "languages after other columns": 'id,note,en,de\n1,,gate,"Tür, groß"\n2,,old garden,Park',
    "columns still to fill": 'de,en,fr,it\n"Tür, groß",gate,,\nPark,old garden,,',
    "empty first column": ";gate;Tür, groß\n;old garden;Park",
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", SPELLINGS.values(), ids=SPELLINGS)
def test_each_gives_the_same_terms(text, encoding):
    assert read_glossary(text.encode(encoding), "en", "de") == (TERMS, [])


@pytest.mark.parametrize(("target", "term"), [("pt-BR", "c"), ("zh-Hant", "e"), ("zh", "d")])
def test_the_column_of_the_targets_own_region_or_script(target, term):
    assert read_glossary(b"en,pt-PT,pt-BR,zh-CN,zh-TW\na,b,c,d,e", "en", target).terms == {"a": term}


def test_a_row_without_a_translation_is_named():
    terms, notes = read_glossary(b"gate,Tor\ngarden,\n", "en", "de")
    assert terms == {"gate": "Tor"} and notes[0].startswith("line 2 ")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"gate,Tor\nbread, white,Brot", "line 2 has more cells"),
        (b"gate,Tor\ngate,Pforte", "line 2 gives 'gate' a second"),
        (b"English,French\ngate,porte", "no column for de"),
        (b"gate,porte,en,fr", "none of its rows is for en to de"),
        (b"gate Tor", "no row has two terms"),
        (b"PK\x03\x04", "save its sheet as CSV"),
    ],
)
def test_what_is_ambiguous_is_refused(content, words):
    with pytest.raises(InputError, match=words):
        read_glossary(content, "en", "de")
