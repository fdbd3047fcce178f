"""Finding the cues that a sentence runs over, by their punctuation, capitals, speakers and timings."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from dragoman.fibers import paced
from dragoman.formats.common.sentence_ends import ends_in_function_word, ends_sentence
from dragoman.formats.subtitles.reader import shown_lines

_MAX_PAUSE = 3.0  # seconds
_MAX_CUES = 32
# These limit a sentence, in characters. Without punctuation nothing ends one, and models drop words from long ones.
_MAX_LENGTH, _MAX_UNPUNCTUATED_LENGTH = 600, 120
_MIN_PUNCTUATED_SHARE = 0.1  # the share of cues that hold a sentence's end, in a punctuated file

_SENTENCE_END = regex.compile(r"\p{Sentence_Terminal}(?![\p{Ll}\d])")
_WORD = regex.compile(r"\p{L}++")
_FIRST_WORD = regex.compile(r"[^\p{L}\p{N}]*+(\p{L}++|\p{N})")
_LOWER_CASE_WORD = regex.compile(r"(?<![\p{L}'’])\p{Ll}\p{L}*+")
_NAME = regex.compile(r"(?<=[\p{Ll},] )\p{Lu}\p{L}*+")  # a capital within a sentence
_VOICE = regex.compile(r"<v(?:\.[^\s<>]{1,80}+)? ([^<>]{1,200}+)>")
_POSITION = regex.compile(r"\\(?:an?\d|pos\([^()]{1,40}\))")
# A turn opens with a speaker's dash or name, a sound, or a line of a song.
_OPENS_TURN = regex.compile(
    r"[-–—♪♫#*\[（]|>>|&gt;|\([^()]*+\)(?:$| \p{Lu})|\p{Lu}[\w.'-]*+(?: [\p{Lu}\d][\w.'-]*+){0,2}:(?!\d)"
)
_CLOSES_TURN = regex.compile(r"(?r)[♪♫#*\]]|^[-–— ]*+[(（].*[)）]|--|—")
_DOTS = ("..", "…")
# These words begin a sentence when they have a capital. A longer file shows others by also having them in lower case.
_OPENERS = regex.compile(
    "The|An?|This|That|These|There|Here|It|He|She|We|They|You|My|Our|Your|What|Where|When|Why|Who|How|And|But|So|If|In"
    "|Is|Are|Do|Did|Don|Can|Let|Please|Yes|No|Oh|Well|Hello|Hi|Hey|Good|Thanks?|Come|Look|Welcome"
    "|Der|Die|Das|Eine?|Ich|Du|Er|Es|Wir|Was|Wo|Wie|Und|Aber|Ja|Nein"
    "|Les?|La|Une?|Je|Tu|Il|Elle|Nous|Vous|Et|Mais|Oui|Non|El|Los|Las|Una|Yo|Qué|Pero|Sí"
)


class Cue(NamedTuple):
    text: str
    start: float  # seconds
    end: float


def cue_groups(cues: Sequence[Cue]) -> Iterator[range]:
    """Yield the cues' indices, in groups that are to be translated together. Most groups have one cue."""
    shown = [shown_lines(cue.text) for cue in paced(cues)]
    style = _Style(shown)
    limit = _MAX_LENGTH if style.is_punctuated else _MAX_UNPUNCTUATED_LENGTH
    first, unfinished, voice = 0, 0, None
    for index, (cue, lines) in enumerate(zip(cues, shown, strict=True)):
        text, voices = " ".join(lines), _VOICE.findall(cue.text)
        sentences = _SENTENCE_END.split(text)
        runs_on = (
            0 < index - first < _MAX_CUES
            and unfinished + len(sentences[0]) <= limit
            and (not voices or not cue.text.lstrip().startswith("<v") or voices[0] == voice)
            and _runs_on(cues[index - 1], shown[index - 1], cue, lines, style)
        )
        if index and not runs_on:
            yield range(first, index)
            first, unfinished, voice = index, 0, None
        unfinished = unfinished + len(text) if len(sentences) == 1 else len(sentences[-1])
        voice = voices[-1] if voices else voice
    if cues:
        yield range(first, len(cues))


class _Style:
    """How a file is written, which says what a missing full stop or a capital letter means in it."""

    def __init__(self, cues: list[list[str]]) -> None:
        punctuated = sum(any(map(_SENTENCE_END.search, lines)) for lines in cues)
        self.is_punctuated = punctuated >= _MIN_PUNCTUATED_SHARE * len(cues)
        text = "\n".join(line for lines in cues for line in lines)
        self._lower_case = {word[0] for word in _LOWER_CASE_WORD.finditer(text)}
        self._names = {word[0] for word in _NAME.finditer(text)}

    def begins_sentence(self, word: str) -> bool:
        """Tell whether a capital marks a sentence's start, and not a name, a German noun or the English "I"."""
        if _OPENERS.fullmatch(word):
            return True
        return word != "I" and word not in self._names and word.istitle() and word.lower() in self._lower_case


def _runs_on(cue: Cue, lines: list[str], next_cue: Cue, next_lines: list[str], style: _Style) -> bool:
    if not lines or not next_lines or next_cue.start < cue.start or next_cue.start - cue.end > _MAX_PAUSE:
        return False
    last, following = lines[-1], next_lines[0]
    has_dots = last.endswith(_DOTS)
    if ends_sentence(last, following) and not has_dots:
        return False
    if _CLOSES_TURN.match(last) or _OPENS_TURN.match(following):
        return False
    if following in lines or following.startswith(f"{last} "):  # live captions, which scroll or grow
        return False
    if not (first_word := _FIRST_WORD.match(following)):
        return False
    word = first_word[1]
    if word[0].islower():
        return bool(_WORD.search(" ".join(lines)))
    if has_dots:
        return following.startswith(_DOTS) and not style.begins_sentence(word)
    if not style.is_punctuated:
        return False
    if ends_in_function_word(last):
        return True
    if style.begins_sentence(word) or last.endswith((":", ";")):
        return False
    return last.endswith((",", "，", "、")) or not _is_caption(cue, " ".join(lines), next_cue, " ".join(next_lines))


def _is_caption(cue: Cue, text: str, next_cue: Cue, next_text: str) -> bool:
    """Tell whether either of two cues is a title or a sign, which has no full stop and is not spoken."""
    if next_cue.start < cue.end - 0.5 or _POSITION.findall(cue.text) != _POSITION.findall(next_cue.text):
        return True
    if text.isupper() != next_text.isupper() or not _WORD.search(text):
        return True
    return text.istitle() and not _SENTENCE_END.search(text)
