"""What each format of messages translates and keeps. `shouting` puts what it translates in capitals."""

import json

import pytest

from dragoman import InputError
from tests.support.fake_models import shouting, translate_file, translating
from tests.support.samples import SAMPLES, changes


def test_yaml():
    assert changes("locale.yml") == [
        "de:",
        "  greeting: HÉLLO %{name}, WÉLCOMÉ TO THÉ CAFÉ.  # So does this one.",
        '  closed: &closed "THÉ GATÉ IS \\"CLOSÉD\\"."',
        "    - THÉ ÉND",
        "    one: 'ONÉ TRÉÉ'",
        "    other: '%{count} TRÉÉS'",
        "    CLOSÉ THÉ GATÉ.",
        "    WATÉR THÉ TRÉÉS.",
    ]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("a: Nope\nno: Fine", 'a: "No"\nno: "a: b"'),
        ("app:\n  a: Nope", 'app:\n  a: "No"'),
        ("en:\n  a: 1\nfr:\n  a: 2", "en:\n  a: 1\nfr:\n  a: 2"),
        ("'en-US':\n  a:\n  b: ~\n  c: !ruby/regexp Fine", "'de':\n  a:\n  b: ~\n  c: !ruby/regexp Fine"),
    ],
)
def test_yaml_quotes_what_would_be_no_string_and_renames_only_a_language(source, expected):
    assert translate_file("a.yml", source, translating(Nope="No", Fine="a: b")) == expected


def test_android():
    assert [line.strip() for line in changes("strings.xml")] == [
        '<string name="greeting">HÉLLO <xliff:g id="name">%1$s</xliff:g>, WÉLCOMÉ TO THÉ CAFÉ.</string>',
        "<string name=\"closed\">THÉ GATÉ ISN\\'T <b>OPÉN</b> &amp; WÉ\\'RÉ AWAY.\\nSÉÉ YOU LATÉR.</string>",
        "<item>THÉ SMALL GARDÉN</item>",
        '<item quantity="one">%d TRÉÉ</item>',
        '<item quantity="other">%d TRÉÉS</item>',
    ]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('"the end\'s  near "', "THÉ ÉND\\'S \\u0020NÉAR\\u0020"),
        ("\n  the\n  end\n", "THÉ ÉND"),
        ("<![CDATA[the <b>end</b>]]>", "<![CDATA[THÉ <b>ÉND</b>]]>"),
        ("the &lt;b>end&lt;/b>", "THÉ &lt;b&gt;ÉND&lt;/b&gt;"),
        ("\\? the end", "\\? THÉ ÉND"),
    ],
)
def test_androids_spellings(source, expected):
    file = '<resources><string name="a">{}</string><string name="b"/></resources>'
    assert translate_file("a.xml", file.format(source), shouting) == file.format(expected)


def test_android_is_told_that_new_per_cent_signs_are_no_placeholders():
    source = '<resources><string name="a">5 percent or 6 percent</string></resources>'
    assert '"a" formatted="false">5 % oder 6 %<' in translate_file(
        "a.xml", source, translating(percent="%", **{"or": "oder"})
    )


def test_apples_plural_variables():
    assert translate_file("a.strings", 'a = "the %#@files@ here";', shouting) == 'a = "THÉ %#@files@ HÉRÉ";'


def test_apple():
    assert changes("Localizable.strings") == [
        '"greeting" = "HÉLLO %@, WÉLCOMÉ TO THÉ CAFÉ.";',
        '"The key stays" = "THÉ GATÉ IS \\"CLOSÉD\\".\\nSÉÉ YOU LATÉR.";',
    ]


def test_properties():
    assert changes("messages.properties") == [
        "greeting = HÉLLO {0}, WÉLCOMÉ TO THÉ CAFÉ.",
        "the\\ key:THÉ GATÉ ISN'T OPÉN. SÉÉ YOU LATÉR.",
    ]


def test_properties_stay_readable_to_the_java_that_read_their_source():
    assert translate_file("a.properties", b"a=the end", shouting) == rb"a=TH\u00c9 \u00c9ND"
    assert translate_file("a.properties", "a=the café".encode("latin-1"), shouting) == rb"a=TH\u00c9 CAF\u00c9"
    output = translate_file("a.properties", "a=The end of {0}\nb=The end", translating(The="L'", end="eau"))
    assert output == "a=L'' eau of {0}\nb=L' eau"


def test_xliff_1():
    target = '<target state="needs-review-translation" state-qualifier="mt-suggestion">'
    assert [line.strip() for line in changes("messages.xlf")] == [
        '<file source-language="en" datatype="plaintext" original="garden" target-language="de">',
        f'{target}HÉLLO <x id="1"/>, WÉLCOMÉ TO THÉ <g id="2">CAFÉ</g>.</target>',
        f'{target}BRÉAD &amp; <bpt id="1">&lt;b&gt;</bpt>BUTTÉR<ept id="1">&lt;/b&gt;</ept></target>',
    ]


def test_xliff_2():
    assert [line.strip() for line in changes("version2.xliff")] == [
        '<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en" trgLang="de">',
        '<segment state="translated">',
        '<target>HÉLLO <ph id="1"/>, WÉLCOMÉ TO THÉ <pc id="2">CAFÉ</pc>.</target>',
        '<segment state="translated">',
        '<target>SÉÉ <mrk id="3" translate="no">the garden</mrk> LATÉR.</target>',
    ]


def test_an_xliff_of_the_source_language_is_a_template_and_one_of_another_gets_a_warning():
    source = (
        SAMPLES["messages.xlf"]
        .replace('original="garden"', 'target-language="en"')
        .replace("Guten Abend", "Good evening")
    )
    output = translate_file("a.xml", source, shouting, warnings=(warnings := []))
    assert 'target-language="de"' in output and "GOOD ÉVÉNING." in output and not warnings
    translate_file("a.xlf", source.replace('target-language="en"', 'target-language="fr"'), shouting, warnings=warnings)
    assert [warning.code for warning in warnings] == ["language"]


def test_a_warning_names_the_key():
    translate_file(
        "a.json", json.dumps({"a": {"b": [1, '{% trans "Click here" %}']}}), shouting, warnings=(warnings := [])
    )
    assert [warning.key for warning in warnings] == ["a.b[1]"]


def test_a_per_cent_sign_never_becomes_a_directive():
    source = '["%s got 5 percent"]'
    assert translate_file("a.json", source, translating(percent="%", got="hat"), warnings=(warnings := [])) == source
    assert "per cent sign" in warnings[0].message


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.yml", "a: b\nc: [d\n", "line 3 is not valid YAML"),
        ("a.yml", "[" * 1000, "nested"),
        ("a.strings", '"a" = "b";\n"c" "d";', "line 2"),
        ("a.strings", '<?xml version="1.0"?><plist/>', "property list"),
        ("a.properties", "a=b\nc=C:\\users", "line 2"),
        ("a.xlf", "<html/>", "not XLIFF"),
        ("a.xml", "<resources>\n<string>&</string></resources>", "line 2 is not valid XML"),
        ("a.xml", '<!DOCTYPE resources [<!ENTITY a "b">]><resources/>', "never expanded"),
        ("a.po", 'msgid ""\nmsgstr "Language: de\\nPlural-Forms: nplurals=2; plural=n/0;"', "Plural-Forms"),
    ],
    ids=lambda value: value[:20],
)
def test_the_message_names_the_file_and_the_cause(name, content, cause):
    with pytest.raises(InputError, match=f"^{name}: .*{cause}"):
        translate_file(name, content, shouting)
