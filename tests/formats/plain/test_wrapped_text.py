"""Hard-wrapped prose in a text file, through fake models."""

import random
import re
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dragoman.formats.registry import FORMATS
from dragoman.formats.strings import reader_for
from tests.support.fake_models import (
    copying,
    draft,
    first_queries,
    mangling,
    shouting,
    translate,
    translate_file,
    words,
)

SENTENCES = [
    "The committee met on Monday to discuss the plan for the new harbour, and decided that the work should begin soon.",
    "Nobody from the well-known shipping company spoke against it, although Mr. Brown had promised to do so in April.",
    "The town will pay for the first half of the work.",
]
PROSE = " ".join(SENTENCES)
READ = FORMATS["text"].reader(512)

UNWRAPPED = {
    "list": "Things to buy for the long weekend at the lake:\nmilk and eggs\nbread\nsome apples for the children.",
    "list of long items": (
        "Before you leave the house in the morning, remember to:\n"
        "- close all the windows on the ground floor and upstairs\n"
        "- turn off the lights in the kitchen and in the bathroom\n"
        "- lock the back door and put the key under the flowerpot."
    ),
    "list without markers": (
        "Improved the speed of the search on very large collections\n"
        "Fixed a crash when the settings file could not be written\n"
        "Removed the old importer, which nobody had used for years."
    ),
    "address": "Anna Smith\nDepartment of Marine Biology and Coastal Research\n12 Harbour Road\nPortsmouth, England.",
    "poem": (
        "The evening settles slowly on the town\n"
        "And all the little windows fill with light\n"
        "The fishermen have drawn their sails down\n"
        "And wait to hear the stories of the night."
    ),
    "poem in lower case": (
        "The evening settles slowly on the town,\n"
        "and all the little windows fill with light\n"
        "while fishermen draw heavy canvas down\n"
        "and wait to hear the stories of the night."
    ),
    "free verse": (
        "I kept the letter\n"
        "you sent me from the coast that summer when it rained\n"
        "every day.\n"
        "Now the ink has run and I can hardly read the name of the\n"
        "town at all.\n"
        "Only the stamp\n"
        "is left."
    ),
    "log": (
        "2024-05-01 12:00:01 the server started and is listening on the\n"
        "2024-05-01 12:00:02 a client connected from the internal network\n"
        "2024-05-01 12:00:03 the connection was closed by the other side."
    ),
    "log in lower case": (
        "starting the server with four workers and the default settings\n"
        "connected to the database after two attempts in three seconds\n"
        "waiting for requests on the usual port and the backup port too"
    ),
    "compiler's messages": (
        "Checking the project and all of the libraries that it needs\n"
        "warning: the variable is assigned but it is never used here\n"
        "error: the function was called with too few arguments there."
    ),
    "sentence a line": (
        "The committee met on Monday to discuss the new harbour.\n"
        "Nobody from the shipping company spoke against the plan.\n"
        "The town will pay for the first half of all of the work."
    ),
    "table": (
        "Apples and pears from the garden        three boxes of each\n"
        "plums and cherries from the farm        seven boxes of each."
    ),
    "code": "```\nThe committee met on Monday to discuss the plan for the\nnew harbour, and agreed.\n```",
}


def sentences(text):
    translate_file("a.txt", text, shouting, asked := [])
    return asked[0]


def shout(text):
    return text.upper().replace("E", "É")


@pytest.mark.parametrize("width", [30, 40, 50, 60, 66, 72, 80, 100, 120])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", " \n"])
def test_sentences_are_translated_whole_and_the_lines_stay(width, line_end):
    text = line_end.join([*textwrap.wrap(PROSE, width), ""])
    assert sentences(text) == SENTENCES
    assert translate_file("a.txt", text, shouting) == shout(text)


@pytest.mark.parametrize(("first", "others"), [("    ", ""), ("  ", "  "), ("\t", "\t"), ("> ", "> "), ("1. ", "   ")])
def test_margins_stay(first, others):
    text = textwrap.fill(PROSE, 72, initial_indent=first, subsequent_indent=others)
    assert sentences(text) == SENTENCES
    assert translate_file("a.txt", text, shouting) == shout(text)


def test_prose_that_was_wrapped_by_hand():
    text = "When the old library on the corner closed last year, many\n"
    text += "people thought that it would not ever open its\ndoors again."
    assert sentences(text) == [text.replace("\n", " ")]


def test_a_word_that_is_cut_at_its_hyphen_is_whole_for_the_model():
    text = "Nobody from the town council or from the very old and well-\nknown shipping company spoke against it."
    assert sentences(text) == [text.replace("\n", "")]
    assert translate_file("a.txt", text, copying) == text


def test_a_script_without_spaces_gets_none():
    text = "\n".join(textwrap.wrap("委员会星期一开会讨论了新港口的计划并决定工程应该尽快开始" * 2 + "。", 25))
    assert sentences(text) == [text.replace("\n", "")]


def test_lines_that_touch_the_prose_stay_apart():
    text = f"Dear Anna,\n{textwrap.fill(PROSE, 72)}\nBest wishes\nBen\n"
    assert sentences(text) == ["Dear Anna,", *SENTENCES, "Best wishes", "Ben"]


def test_the_items_of_a_list_are_each_unwrapped():
    text = "\n".join(textwrap.fill(one, 72, initial_indent="- ", subsequent_indent="  ") for one in SENTENCES)
    assert sentences(text) == SENTENCES


@pytest.mark.parametrize(
    "text",
    [
        "b) The committee met on Monday to discuss the plan for the\n   new harbour; and",
        "THE COMMITTEE MET ON MONDAY TO DISCUSS THE PLAN FOR THE\nNEW HARBOUR.",
    ],
)
def test_prose_as_contracts_have_it(text):
    assert len(sentences(text)) == 1


def test_the_width_of_the_file_decides_a_doubtful_paragraph():
    doubtful = "The letter was signed on behalf of all of the fishermen by their friend\nAnna Smith."
    assert sentences(doubtful) == doubtful.split("\n")
    assert sentences(f"{textwrap.fill(PROSE, 72)}\n\n{doubtful}") == [*SENTENCES, doubtful.replace("\n", " ")]


@pytest.mark.parametrize("kind", UNWRAPPED)
@pytest.mark.parametrize("width", [None, 60, 72])
def test_what_is_not_wrapped_prose_is_translated_line_by_line(kind, width):
    prose = f"{textwrap.fill(PROSE, width)}\n\n" if width else ""
    assert sentences(prose + UNWRAPPED[kind]) == (SENTENCES if width else []) + first_queries(UNWRAPPED[kind])


def test_a_line_break_still_ends_a_sentence_in_a_request():
    text = textwrap.fill(SENTENCES[0], 72)
    assert first_queries(text, read=reader_for("text", 512)) == text.split("\n")


def test_a_line_that_gets_no_word_does_not_become_a_blank_one():
    text = "> The committee met on Monday to discuss the new harbour. Thank\n> you.\n> Ben\n"

    def terse(query):
        return draft([("Danke.", 0)]) if query.text == "Thank you." else shouting(query)

    assert translate_file("a.txt", text, terse) == shout(text.partition("Thank")[0]) + "Danke.\n> BÉN\n"


def test_longer_words_are_spread_over_all_the_lines():
    def wordy(query):
        return draft((spelling + "en" * spelling[-1].isalpha(), origin) for spelling, origin in words(query.text))

    text = textwrap.fill(PROSE, 60)
    for before, after in zip(text.split("\n"), translate_file("a.txt", text, wordy).split("\n"), strict=True):
        assert 1.2 < len(after) / len(before) < 1.6


def test_the_second_model_of_a_pivot_joins_the_same_lines():
    (slot,) = FORMATS["text"].slots(textwrap.fill(PROSE, 60))
    halfway, _ = translate(slot.text, shouting, read=READ)
    assert "COMMITTÉÉ" in halfway
    translate(halfway, copying, read=READ, asked=(asked := []))
    assert [len(text) for text in asked[0]] == [len(text) for text in SENTENCES]


@pytest.mark.parametrize(
    "paragraphs", [[PROSE] * 800, [" and ".join([SENTENCES[0][:-1]] * 500) + "."]], ids=["many", "endless"]
)
def test_a_long_file_is_read_in_sections(paragraphs):
    text = "\n\n".join(textwrap.fill(paragraph, 72) for paragraph in paragraphs)
    (slot,) = FORMATS["text"].slots(text)
    passages = [passage for section in READ(slot.text) for passage in section.passages]
    assert any(passage.wrapped for passage in passages)
    assert max(len(passage.text) for passage in passages) < 15_000


WORDS = [*PROSE.split(), "{name}", "https://example.org/a-b", "12", "-", "(see", "below)", "a  b"]
PARAGRAPHS = st.builds(
    lambda chosen, width, margin: textwrap.fill(
        f"The {' '.join(chosen)}.", width, initial_indent=margin, subsequent_indent=margin, break_long_words=False
    ),
    st.lists(st.sampled_from(WORDS), min_size=15, max_size=60),
    st.sampled_from([40, 72]),
    st.sampled_from(["", "  ", "> "]),
)
FILES = st.builds(
    str.join,
    st.sampled_from(["\n\n", "\n"]),
    st.lists(PARAGRAPHS | st.sampled_from(list(UNWRAPPED.values())), min_size=1, max_size=4),
)


@given(FILES)
def test_a_model_that_copies_changes_no_byte(text):
    assert translate_file("a.txt", text, copying) == text


@given(FILES, st.integers(0, 2**32))
def test_whatever_the_model_does_paragraphs_and_protected_spans_survive(text, seed):
    output = translate_file("a.txt", text, mangling(random.Random(seed)))
    assert "\0" not in output
    for before, after in zip(text.split("\n\n"), re.split(r"\n\s*\n", output), strict=True):
        assert after.count("{name}") == before.count("{name}")
        assert after.count("\n") <= before.count("\n")
