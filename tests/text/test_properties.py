"""Whatever the model does, what is not language survives."""

import random
import re
from collections import Counter
from html.parser import HTMLParser

from hypothesis import given
from hypothesis import strategies as st

from dragoman.text.masking.typography import normalise
from tests.support.fake_models import copying, mangling, translate, translating

PROTECTED = [
    *["https://example.org/a_(b)?c=d", "mia@example.org", "XK0055550333", "7700088880123", "`run it. Now`"],
    *[
        "{name}",
        "{{a.b}}",
        "${var}",
        "%s",
        "%1$d",
        "%(key)s",
        "[X12X]",
        "👨‍👩‍👧",
        "👋🏽",
        ">>fra<<",
        "مكتبة",
        "m²",
        "X1",
    ],
]
WORDS = st.sampled_from(
    [
        "the",
        "a",
        "Anna",
        "house",
        "runs",
        "quickly",
        "over",
        "12",
        "x",
        "and",
        "DO",
        "NOT",
        "FORGET",
        "don’t",
        "“quoted”",
        "été",
        "–",
        "well,",
        "so;",
        "end.",
        "Why?",
    ]
)
SPACES = st.sampled_from([" "] * 8 + ["  ", "\n", "\r\n", "\n\n  - ", "\t", "\u00a0"])
SEEDS = st.integers(0, 2**32).map(random.Random)


@st.composite
def prose(draw, spans=PROTECTED):
    items = draw(st.lists(WORDS | st.sampled_from(spans), max_size=60))
    return "".join(item + draw(SPACES) for item in items)


def element(children):
    tags = st.sampled_from(["b", "i", 'a href="/x?a=1&amp;b=2"', 'span title="the house"', "p", "li", "div"])
    return st.tuples(tags, st.lists(children, max_size=4)).map(lambda t: f"<{t[0]}>{''.join(t[1])}</{t[0].split()[0]}>")


KEPT_MARKUP = ["<code>the <u>end</u></code>", "<!-- the note -->", "<script>a < 1</script>", '<q translate="no">a</q>']
LEAVES = st.one_of(
    st.lists(st.tuples(WORDS | st.sampled_from(["{name}", "&amp;", "&lt;s&gt;"]), SPACES).map("".join), max_size=6).map(
        "".join
    ),
    st.sampled_from([*KEPT_MARKUP, "<br>", '<img src="a.png" alt="a house">', " ", "house"]),
)
MARKUP = st.lists(st.recursive(LEAVES, element, max_leaves=12), max_size=4).map("".join)


class Outline(HTMLParser):
    """Each node with its ancestors, and the attributes that aren't translated."""

    def __init__(self, markup):
        super().__init__()
        self.nodes, self.path = Counter(), []
        self.feed(markup)
        self.close()
        assert self.path == []

    def handle_starttag(self, tag, attrs):
        self.nodes[*self.path, tag, *((key, key in ("alt", "title") or value) for key, value in attrs)] += 1
        if tag not in ("br", "img"):
            self.path.append(tag)

    def handle_endtag(self, tag):
        assert self.path.pop() == tag

    def handle_comment(self, data):
        self.nodes[*self.path, data] += 1


@given(prose(), SEEDS)
def test_protected_spans_and_lines_survive(text, chance):
    output, _ = translate(text, mangling(chance))
    breaks = re.compile(r"[\r\n\t]+(?:  - )?")
    assert breaks.findall(output) == breaks.findall(text)
    for before, after in zip(breaks.split(text), breaks.split(output), strict=True):
        assert {span: after.count(span) for span in PROTECTED} == {span: before.count(span) for span in PROTECTED}


@given(prose(["red door"]), SEEDS)
def test_glossary_terms_survive(text, chance):
    output, _ = translate(text, mangling(chance), glossary={"red door": "Rottür"})
    assert output.count("Rottür") == text.count("red door")


@given(MARKUP, SEEDS)
def test_elements_survive_nested_as_they_were_and_none_is_added(markup, chance):
    output, _ = translate(markup, mangling(chance), html=True, glossary={"Anna": "\"'><img src=x> &lt;"})
    assert Outline(output).nodes == Outline(markup).nodes
    for kept in [*KEPT_MARKUP, "{name}", "\n"]:
        assert output.count(kept) == markup.count(kept)


@given(st.tuples(prose(), st.just(False)) | st.tuples(MARKUP, st.just(True)))
def test_the_words_around_what_survives_are_translated(source):
    """The other properties here would hold for a text layer that gave its input back."""
    text, html = source
    text = f"quickly {text} quickly".replace("quickly", " quickly")  # so that it is joined to no other word
    output, _ = translate(text, translating(quickly="schnell"), html=html)
    assert output.count("schnell") == text.count("quickly")


@given(prose())
def test_text_comes_back_from_a_model_that_copies(text):
    assert normalise(translate(text, copying)[0]) == normalise(text)


@given(MARKUP)
def test_markup_comes_back_from_a_model_that_copies(markup):
    assert normalise(translate(markup, copying, html=True)[0]) == normalise(markup)


@given(MARKUP, st.integers(0, 400))
def test_cut_off_markup_comes_back_too(markup, length):
    assert normalise(translate(markup[:length], copying, html=True)[0]) == normalise(markup[:length])


@given(
    st.text("<>&;/!-[]=\"' abpX1\n.{}%`\u0301\u00ad—😀\ufffc\0", max_size=60) | st.text(max_size=40),
    st.booleans(),
    SEEDS,
)
def test_any_text_is_accepted(text, html, chance):
    output, _ = translate(text, mangling(chance), html=html)
    assert output.count("\n") == text.count("\n")
