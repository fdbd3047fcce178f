import re

import pytest

from dragoman.formats.markdown.reader import markdown_document
from tests.support.fake_models import Everything, translate, translating

GERMAN = translating(red="rot", house="Haus", Haus="maison")


def german(text):
    return translate(text, GERMAN, read=markdown_document, vocabulary=Everything())[0]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("## The red house\n", '## The rot Haus<a id="the-red-house"></a>\n'),
        ("> ### house ###\n", '> ### Haus<a id="house"></a> ###\n'),
        ("house\r\n---\r\n", 'Haus<a id="house"></a>\r\n---\r\n'),
        ("## house { .wide }", '## Haus<a id="house"></a> { .wide }'),
        ("## house\\", '## Haus\\ <a id="house"></a>'),
        ("[a](#house)\n# house", '[a](#house)\n# Haus<a id="house"></a>'),
        ('<h2 align="center">red <b>house</b></h2>', '<h2 align="center">rot <b>Haus</b><a id="red-house"></a></h2>'),
        (
            "<div><H3>\nhouse\n</H3></div>\n\n## house",
            '<div><H3>\nHaus\n<a id="house"></a></H3></div>\n\n## Haus<a id="house-1"></a><a id="house_1"></a>',
        ),
        ('<div title="<h2>house</h2>">', '<div title="&lt;h2&gt;Haus&lt;/h2&gt;">'),
        ('<div data-a="<h2>house</h2>">', '<div data-a="<h2>house</h2>">'),
        ("<!-- <h2>house</h2> -->\n## house", '<!-- <h2>house</h2> -->\n## Haus<a id="house"></a>'),
        ("# red\n# house", '# rot\n# Haus<a id="house"></a>'),
    ],
)
def test_a_translated_heading_keeps_its_anchor(source, expected):
    assert german(source) == expected


@pytest.mark.parametrize(
    ("source", "ids"),
    [
        ("## The *red* [house](a.md) of `a_b.c`", ["the-red-house-of-a_bc"]),
        ("## red &amp; house", ["red--house", "red-house"]),
        ("## Café house?", ["café-house", "cafe-house"]),
        ("## house\n## house\n## house", ["house", "house-1", "house_1", "house-2", "house_2"]),
        ("## house 1.2\n[a](#house-1-2)", ["house-1-2", "house-12"]),
        ("## Дом house\n\n[a]: #%D0%94%D0%BE%D0%BC-house", ["Дом-house", "дом-house", "house"]),
        ('## house "><b\n[a](#house%22%3E%3Cb)', ["house-b"]),
    ],
)
def test_each_renderers_spelling_is_kept(source, ids):
    assert re.findall(r'<a id="([^"]*)"></a>', german(source)) == ids


@pytest.mark.parametrize(
    "source",
    [
        "# house",
        "## garden",
        "<h2>garden</h2>",
        "<h1>house</h1>",
        '<h2 id="home">house</h2>',
        "<h2>house {{ name }}</h2>",
        "## house {#home}",
        "## house {: .wide #home }",
        "## house {/* #home */}",
        '## <a name="home"></a>house',
        '!!! note "house"',
    ],
)
def test_what_needs_no_anchor(source):
    assert german(source) == source.replace("house", "Haus")


@pytest.mark.parametrize(
    "sign",
    ["+++\na = 1\n+++", "---\nweight: 1\n---", "{{< toc >}}", "import A from '@theme/A';", "## garden {#garden}"],
)
def test_a_site_that_has_syntax_for_ids_gets_that(sign):
    assert german(f"{sign}\n\n## red house\n") == f"{sign}\n\n## rot Haus {{#red-house}}\n"
    assert german(f"```\n{sign}\n```\n## house").endswith('<a id="house"></a>')


@pytest.mark.parametrize("first", ["# house", "## *house*", "house\n---", "<h2>house</h2>", "<h1>house</h1>"])
@pytest.mark.parametrize("later", ["## {}", "<h3>{}</h3>"])
def test_a_heading_never_takes_the_links_to_a_later_one(first, later):
    source = f"{first}\n\n{later.format('Haus')}\n"
    output, warnings = translate(source, GERMAN, read=markdown_document, vocabulary=Everything())
    assert output == f"{first}\n\n" + later.format('maison<a id="haus"></a>') + "\n"
    assert warnings == ["untranslated"]


def test_a_heading_may_repeat_an_earlier_one_or_have_an_id():
    assert german("## Haus\n## house") == '## maison<a id="haus"></a>\n## Haus<a id="house"></a>'
    assert german("## house\n## Haus\n## a {#a}") == "## Haus {#house}\n## maison {#haus}\n## a {#a}"


def test_a_second_translation_adds_no_second_anchor():
    assert german(german("[a](#house)\n## house")) == '[a](#house)\n## maison<a id="house"></a>'
