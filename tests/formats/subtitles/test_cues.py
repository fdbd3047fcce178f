"""Sentences that run over lines and cues, through fake models."""

import random
import re

import pytest
import srt
import webvtt
from hypothesis import given
from hypothesis import strategies as st

from dragoman.formats.registry import FORMATS
from dragoman.formats.subtitles import SRT
from dragoman.text.sentences.query import Draft
from tests.support.fake_models import Everything, copying, draft, mangling, shouting, translate, translate_file

each_format = pytest.mark.parametrize("name", ["a.srt", "a.vtt"])


def subtitles(name, cues, pause=0.1):
    """Each cue lasts two seconds."""

    def time(seconds):
        return f"00:{int(seconds // 60):02}:{seconds % 60:06.3f}".replace(".", "," if name == "a.srt" else ".")

    blocks = [
        f"{n + 1}\n{time(n * (2 + pause))} --> {time(n * (2 + pause) + 2)}\n{text}\n" for n, text in enumerate(cues)
    ]
    return "\n".join(blocks if name == "a.srt" else ["WEBVTT\n", *blocks])


def texts(name, content):
    if name == "a.srt":
        return [cue.content for cue in srt.parse(content)]
    return [caption.raw_text for caption in webvtt.from_string(content)]


def through(cues, model, name="a.srt"):
    return texts(name, translate_file(name, subtitles(name, cues), model))


def sentences(cues, name="a.srt", **options):
    translate_file(name, subtitles(name, cues, **options), shouting, asked := [])
    return asked[0]


def saying(aligned):
    """A model with one answer, in which `Licht=light` says what a word came from."""

    def model(query):
        pairs = [token.split("=") for token in aligned.split()]
        return draft(
            (word if word in ",." else f" {word}", re.search(rf"{re.escape(origin)}(?!\w)", query.text).end() - 1)
            for word, origin in pairs
        )

    return model


LIGHT = saying("Bitte=Please mach=turn das=the Licht=light aus=off ,=when wenn=when du=you gehst=leave .=.")


@each_format
def test_a_sentence_is_translated_whole_and_only_its_words_change(name):
    source = subtitles(name, ["Please turn the light", "off when you leave."])
    expected = subtitles(name, ["Bitte mach das Licht aus,", "wenn du gehst."])
    assert translate_file(name, source, LIGHT, asked := []) == expected
    assert asked == [["Please turn the light off when you leave."]]


def test_words_go_by_alignment_and_not_only_by_length():
    model = saying("Die=The Geschwindigkeitsbegrenzung=limit gilt=applies ab=from heute=today .=.")
    expected = ["Die Geschwindigkeitsbegrenzung", "gilt ab heute."]
    assert through(["The limit", "applies from today."], model) == expected


def test_no_cue_is_empty_where_the_order_is_turned_round():
    model = saying("Morgen=tomorrow gehen=leave wir=We .=.")
    assert through(["We", "leave", "tomorrow."], model) == ["Morgen", "gehen", "wir."]


def test_a_translation_with_too_few_words_stays_on_screen():
    assert through(["<i>Thank</i>", "<i>you.</i>"], saying("Danke=Thank .=.")) == ["<i>Danke.</i>", "<i>Danke.</i>"]


def test_a_cue_gets_a_word_before_a_line_does():
    model = saying("Vielen=Thank Dank=Thank .=.")
    assert through(["Thank\nyou", "very much."], model) == ["Vielen", "Dank."]


def test_a_mark_that_stands_alone_stays_with_its_word():
    model = saying("«=Where Où=Where es-tu=are ?=now »=?")
    assert through(["Where are you", "now?"], model) == ["« Où", "es-tu ? »"]


def test_code_is_not_cut():
    model = saying("Starte=run X1=X1 jetzt=now .=.")
    cues = ["Would you please go and run", "`make it all` now."]
    assert through(cues, model) == ["Starte", "`make it all` jetzt."]


def test_a_script_without_spaces_is_cut_between_characters():
    assert through(["When you leave,", "turn off the light."], lambda query: Draft("你离开的时候，请把灯关上。")) == [
        "你离开的时候，",
        "请把灯关上。",
    ]


@pytest.mark.parametrize(
    ("cues", "expected"),
    [
        (["<i>Please turn the light</i>", "<i>off when you leave.</i>"], "<i>{},</i>|<i>{}</i>"),
        (["{\\an8}Please turn the light", "{\\an8}off when you leave."], "{{\\an8}}{},|{{\\an8}}{}"),
        (["Please turn the light...", "...off when you leave."], "{}...|...{}"),
        (["<i>Please turn the light…</i>", "off when you leave."], "<i>{}…</i>|{}"),
        (["- Please turn the light -", "off when you leave."], "- {} -|{}"),
        (["<v Anna>Please turn the light</v>", "<v Anna>off when you leave.</v>"], "<v Anna>{},</v>|<v Anna>{}</v>"),
    ],
)
def test_each_cue_keeps_its_tags_and_marks(cues, expected):
    assert through(cues, LIGHT) == expected.format("Bitte mach das Licht aus", "wenn du gehst.").split("|")


def test_a_tagged_word_stays_with_its_tag():
    cues = ["Please turn the light", "<b>off</b> when you leave."]
    assert through(cues, LIGHT) == ["Bitte mach das Licht", "<b>aus</b>, wenn du gehst."]


@pytest.mark.parametrize(
    "cues",
    [
        ["We are going", "to the old", "garden today."],
        ["We are going\nto the old", "garden today\nand tomorrow."],
        ["I gave the book to", "Anna yesterday."],
        ["We saw", "Anna yesterday."],
        ["If it rains,", "I will stay."],
        ["She knew that", "I would stay."],
        ["It costs", "20 dollars."],
        ["I spoke to Mr.", "Smith today."],
        ["She read it in", "The Times."],
        ["so we are going to", "take a look at it"],
        ["我们今天要去", "那个老花园。"],
    ],
)
@each_format
def test_cues_that_are_joined(name, cues):
    assert sentences(cues, name) == [" ".join(cues).replace("\n", " ")]


def test_captions_in_capitals_are_joined():
    assert sentences(["WE ARE GOING", "HOME TODAY."]) == ["We are going home today."]


def test_a_sentence_may_begin_and_end_within_cues():
    cues = ["- Hello.\n- Come in. We are", "going home. Are you?\n- No."]
    assert sentences(cues) == ["Hello.", "Come in.", "We are going home.", "Are you?", "No."]
    assert through(cues, shouting) == [cue.upper().replace("E", "É") for cue in cues]


@pytest.mark.parametrize(
    "cues",
    [
        ["We are here.", "you are late."],
        ["Is it you?", "It is me."],
        ["Well, I thought...", "Anna is here."],
        ["I was going to--", "stop it."],
        ["I was going to", "- stop it."],
        ["I was going to", ">> stop it."],
        ["I was going to", "ANNA: Stop it."],
        ["<v Anna>I was going to", "<v Ben>stop it."],
        ["[door slams]", "and then he left."],
        ["(sighs)", "and then he left."],
        ["I was going to", "[door slams]"],
        ["♪ rolling down the river ♪", "♪ all night long ♪"],
        ["Chapter One", "Anna came home."],
        ["LONDON", "Anna came home."],
        ["Two years later", "Where is she?"],
        ["Two years later", "Nothing had changed, nothing at all."],
        ["{\\an8}Two years later", "Anna came home."],
        ["Good to see you", "Anna is here", "I know"],
        ["so we are going", "so we are going\nto take a look"],
        ["so we", "so we are going"],
    ],
)
def test_cues_that_stay_apart(cues):
    assert [slot.text for slot in FORMATS["srt"].slots(subtitles("a.srt", cues))] == cues


@each_format
def test_a_long_pause_ends_a_sentence(name):
    assert sentences(["We are going", "home today."], name, pause=2.9) == ["We are going home today."]
    assert sentences(["We are going", "home today."], name, pause=3.1) == ["We are going", "home today."]


@pytest.mark.parametrize("cue", ["and then we went on {}", "home {}. And then we went"])
def test_text_that_never_ends_is_still_worked_through_in_parts(cue):
    slots = list(FORMATS["srt"].slots(subtitles("a.srt", [cue.format(n) for n in range(1000)])))
    assert 30 < len(slots) < 500
    assert max(len(slot.text) for slot in slots) < 1000


def test_a_cue_of_endless_lines_is_read_in_sections():
    sections = list(SRT.reader(512)("and then we went on\n" * 5000))
    assert max(len(passage.text) for section in sections for passage in section.passages) < 5000


@each_format
@pytest.mark.parametrize("mark", ["\\N", "\\n", "\\h", "<br>", "<br />", " \\N ", "\\N\\N", "\\h\\h", "\\N\\h"])
def test_a_break_or_a_hard_space_parts_two_words_and_is_kept(name, mark):
    cue = f"She opened the{mark}window & looked.".replace("&", "&amp;" if name == "a.vtt" else "&")
    assert sentences([cue], name) == ["She opened the window & looked."]
    assert through([cue], shouting, name) == [f"SHÉ OPÉNÉD THÉ{mark}WINDOW {cue.split()[-2]} LOOKÉD."]


@pytest.mark.parametrize(
    ("cue", "expected"),
    [
        ("- Who is it?\\N- It is me.", "- WHO IS IT?\\N- IT IS MÉ."),
        ("\\h\\hThe end\\h", "\\h\\hTHÉ ÉND\\h"),
        ("<i>The old</i>\\N<i>house</i>", "<i>THÉ OLD</i>\\N<i>HOUSÉ</i>"),
        ("{\\i1}The old\\Nhouse{\\i0}", "{\\i1}THÉ OLD\\NHOUSÉ{\\i0}"),
        ("Open C:\\Users\\Nick\\home now.", "OPÉN C:\\Users\\Nick\\home NOW."),
        ("Plan C:\\NRun away.", "PLAN C:\\NRUN AWAY."),
    ],
)
def test_breaks_beside_other_marks(cue, expected):
    assert through([cue], shouting) == [expected]


def test_a_glossary_term_may_run_over_two_cues():
    (slot,) = FORMATS["srt"].slots(subtitles("a.srt", ["Open the red", "door right now."]))
    text, _ = translate(slot.text, shouting, read=SRT.reader(512), glossary={"red door": "Rot\0tür"})
    assert slot.write(text) == "OPÉN THÉ Rottür\n\n2\n00:00:02,100 --> 00:00:04,100\nRIGHT NOW."


def test_the_second_model_of_a_pivot_gets_the_whole_sentence_too():
    (slot,) = FORMATS["srt"].slots(subtitles("a.srt", ["Please turn the light...", "...off when you leave."]))
    options = {"read": SRT.reader(512), "vocabulary": Everything()}
    translate(translate(slot.text, LIGHT, **options)[0], shouting, asked=(asked := []), **options)
    assert asked == [["Bitte mach das Licht aus wenn du gehst."]]


WORDS = st.lists(
    st.sampled_from(["the", "old", "house", "runs", "Anna", "and", "12", "well,", "end.", "Why?", "{name}", "a - b"]),
    min_size=1,
    max_size=4,
).map(" ".join)
LINES = st.builds(
    str.format,
    st.sampled_from(
        ["{} {}"] * 4
        + ["<u>{} {}</u>", "{} <b>{}</b>", "- {} {}", "{}\\h{}", "{{\\an8}}{} {}", "{} {}...", "...{}  {}", " {} {} "]
    ),
    WORDS,
    WORDS,
)
CUES = st.lists(
    st.builds(str.join, st.sampled_from(["\n", "\\N"]), st.lists(LINES, min_size=1, max_size=3)), min_size=1, max_size=8
)


@each_format
@given(cues=CUES)
def test_a_model_that_keeps_the_order_keeps_every_cut(name, cues):
    source = subtitles(name, cues)
    assert translate_file(name, source, copying) == source


@each_format
@given(cues=CUES, seed=st.integers(0, 2**32))
def test_whatever_the_model_does_each_cue_has_its_timings_its_markup_and_some_text(name, cues, seed):
    source = subtitles(name, cues)
    output = translate_file(name, source, mangling(random.Random(seed)))
    timings = re.compile(r"(?m)^\d+\n.* --> .*$")
    assert timings.findall(output) == timings.findall(source)
    assert output.count("\\h") >= source.count("\\h") and output.count("{name}") >= source.count("{name}")
    assert not re.search("[\0\v]", output)
    markup = re.compile(r"</?[ub]>|\{\\an8\}|\\N")
    for before, after in zip(cues, texts(name, output), strict=True):
        assert markup.findall(after) == markup.findall(before)
        assert markup.sub("", after).replace("\\h", "").strip()


@given(st.text("ab. -<>i/{}\\Nhn\n…&;\t出\u0301\u00a0", max_size=40), st.integers(0, 2**32))
def test_any_cue_is_accepted(text, seed):
    cues = [f"{line}x" for line in text.split("\n")]
    assert len(through(cues, mangling(random.Random(seed)))) == len(cues)
