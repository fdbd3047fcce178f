import random
import re
from collections import Counter

import pyromark
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dragoman import TooLargeError
from dragoman.formats.markdown.reader import markdown_document
from dragoman.text.sentences.query import Draft
from tests.support.fake_models import Everything, copying, first_queries, mangling, shouting, translate

OPTIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH


def through(text, model, **options):
    return translate(text, model, read=markdown_document, vocabulary=Everything(), **options)[0]


def outline(markdown):
    """The tags that it renders to. Alternative text is translated, and a heading gains its old anchor."""
    html = pyromark.html(markdown, options=OPTIONS)
    return Counter(re.findall(r"<code>.*?</code>|<[^>]*>", re.sub(r'alt="[^"]*"|<a id="[^"]*"></a>', "", html)))


def test_a_sentence_is_asked_whole_across_marks_and_lines():
    text = "> The **old** [rose](a.md) needs\n> `water` today."
    assert first_queries(text, read=markdown_document) == ["The old rose needs X1 today."]


@pytest.mark.parametrize(
    "kept",
    ["<https://example.org/the>", "[[the page]]", "$x + y$", "<kbd>the key</kbd>", "``a ` b``", "<!-- the note -->"],
)
def test_what_is_not_language(kept):
    assert through(f"see {kept} here", shouting) == f"SÉÉ {kept} HÉRÉ"


def test_a_footnote_is_translated_and_its_label_is_not():
    assert through("here[^the]\n\n[^the]: the note\n", shouting) == "HÉRÉ[^the]\n\n[^the]: THÉ NOTÉ\n"


@pytest.mark.parametrize(
    "said", ["1. Januar kommt bald", "# eins, zwei", "- eins, zwei", "eins *zwei* <b> `drei` [a](b)", "> a &lt; b c d"]
)
@pytest.mark.parametrize("frame", ["{}", "- {}", "| {} |\n|---|"])
def test_what_the_model_writes_stays_text(said, frame):
    source = frame.format("the first day")
    assert outline(through(source, lambda query: Draft(said))) == outline(frame.format("a"))
    # The safety net turns down a model's new marks, but not a glossary's.
    output, _ = translate(source, shouting, read=markdown_document, glossary={"the first day": said})
    assert outline(output) == outline(frame.format("a"))
    assert said.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;") in pyromark.html(output)


def test_html_in_a_quotation_is_left_with_a_warning():
    text = "> <div>\n> the end\n> </div>\n"
    assert translate(text, shouting, read=markdown_document) == (text, ["untranslated"])


def test_depth_is_limited():
    with pytest.raises(TooLargeError):
        list(markdown_document("> " * 600 + "deep"))


PHRASES = st.lists(
    st.sampled_from(["the", "Anna", "house", "runs", "12", "end.", "well,", "été"]), min_size=1, max_size=5
)
MARKS = ["{}", "{}", "*{}*", "**{}**", "_{}_", "~~{}~~", "[{}](/a_b)", "![{}](a.png)", "`{}`", "<b>{}</b>", "{} \\* a"]
INLINE = st.tuples(st.sampled_from(MARKS), PHRASES.map(" ".join)).map(lambda pair: pair[0].format(pair[1]))
LINES = st.lists(INLINE | st.sampled_from(["[ref]", "[ref][]", "&amp;"]), min_size=1, max_size=4).map(" ".join)
FRAMES = [
    "{}\n{}",
    "# {}\n{}",
    "> {}\n> {}",
    "- {}\n  {}",
    "1. {}\n2. {}",
    "{}  \n{}",
    "| {} | {} |\n|-|-|",
    "{}\n===\n{}",
]
BLOCKS = st.tuples(st.sampled_from(FRAMES), LINES, LINES).map(lambda parts: parts[0].format(*parts[1:]))
DOCUMENTS = st.lists(BLOCKS, max_size=3).map(lambda blocks: "\n\n".join([*blocks, "[ref]: /target\n"]))


@given(DOCUMENTS)
def test_a_model_that_copies_changes_no_byte(text):
    assert through(text, copying) == text


@given(DOCUMENTS, st.integers(0, 2**32).map(random.Random))
def test_structure_survives_any_model(text, chance):
    output = through(text, mangling(chance), glossary={"Anna": "*[|`<i> #"})
    assert outline(output) == outline(text), output


def test_code_spans_that_the_model_runs_together_stay_two():
    assert through("take `a` or `b`", lambda query: Draft("nimm X1X2")) == "nimm `a` `b`"


def test_line_breaks_beside_a_br_tag_are_kept():
    assert through("one\n<br>\ntwo", shouting) == "ONÉ\n<br>\nTWO"


@pytest.mark.parametrize(
    "template",
    [
        "+++\ntitle = 'word'\n+++\n# WORD\n\n---\n# WORD\n\nWORD\n\n---\nWORD\n",
        "WORD $5 WORD WORD$10 WORD ($50) WORD $2x + word$",
        '!!! warning "WORD"\n\n    WORD\n\nWORD\n',
        ":::danger WORD\nWORD\n:::\nWORD\n",
        "WORD\n{% highlight python %}\nword\n\nword\n{% endhighlight %}\nWORD\n",
        '<div translate="no">\n\nword\n\n</div>\n\nWORD\n',
        "WORD ![WORD](x.png){: .word } WORD",
    ],
)
def test_the_dialects_of_documentation_sites(template):
    """What is in capitals here is what should be translated."""
    assert through(template.replace("WORD", "word"), shouting) == template
