"""Translating several lines as one passage, and sharing the result among them, for subtitles and hard-wrapped prose."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby

from dragoman.formats.common.markup import Markup, Run, Spelling
from dragoman.formats.common.sharing import divisible, share, words
from dragoman.text.document import Piece, Section, Span, TranslatedSpan, Translations
from dragoman.text.restoring.tags import Tag, place_tags

# A format inserts this mark where it has found that the text runs on, and removes it from the translation. So the
# second model of a pivot joins the same lines as the first. A file that holds this character is refused as binary.
RUNS_ON = "\0"
_MAX_LINES = 200  # per passage, so that endless text is still read in sections
_MAX_CHARACTERS = 40_000  # per passage, unless a single line has more


@dataclass(frozen=True)
class _Line:
    before: str  # kept as it is: the line break, indentation, a speaker's dash
    span: Span
    tags: list[Tag[Markup]]
    cue: int
    trails_off: bool  # an ellipsis or a dash follows, which takes the place of a comma


class JoinedLines:
    """A builder of one section. The model sees no line breaks, and each line keeps its tags and its margins."""

    def __init__(self, spelling: Spelling) -> None:
        self._run = Run(spelling)
        self._lines: list[_Line] = []
        self._kept: list[str] = []  # the text to copy that has come since the last line

    def has_room_for(self, line: str) -> bool:
        is_short = self._run.spelling.length + len(line) <= _MAX_CHARACTERS
        return not self._lines or (is_short and len(self._lines) < _MAX_LINES)

    def keep(self, raw: str) -> None:
        self._kept.append(raw)

    @contextmanager
    def line(self, *, cue: int = 0, spaced: bool = True, trails_off: bool = False) -> Iterator[Run]:
        """Give the run to which to add a line's text and tags. If `spaced`, a space separates it from the last line."""
        run = self._run
        if self._lines and spaced:
            run.spelling.add(" ")
        start, first_tag = run.spelling.length, len(run.tags)
        yield run
        span = (start, run.spelling.length)
        self._lines.append(_Line("".join(self._kept), span, run.tags[first_tag:], cue, trails_off))
        self._kept = []

    def section(self) -> Section:
        passage = self._run.passage
        passage.text = self._run.spelling.text
        passage.anchors = sorted([*(tag.place for tag in self._run.tags), *(line.span[0] for line in self._lines[1:])])
        return Section([passage], self._render)

    def _render(self, translations: Translations) -> str:
        whole = translations[self._run.passage]
        shares = _shares(whole, self._lines) if len(self._lines) > 1 else [whole for _ in self._lines]
        output = []
        for line, line_shares in zip(self._lines, shares, strict=True):
            text = self._run.write(place_tags(line_shares, line.tags), translations)
            output += [line.before, text.replace(RUNS_ON, "")]  # a glossary term could hold one
        return "".join(output + self._kept)


def _shares(translation: Iterable[TranslatedSpan], lines: list[_Line]) -> list[list[TranslatedSpan]]:
    """Divide the translated sentences, and what lies between them, into a list of shares for each line."""
    starts, ends = [line.span[0] for line in lines], [line.span[1] for line in lines]
    shares: list[list[TranslatedSpan]] = [[] for _ in lines]
    for whole in translation:
        start, end = whole.span
        first = bisect_right(ends, start)
        crossed = lines[first : bisect_left(starts, end)]
        spans = [(max(start, line.span[0]), min(end, line.span[1])) for line in crossed]
        if not crossed:  # the span is only a line break
            continue
        if spans == [whole.span]:
            divided = [whole.pieces]
        elif whole.translated:
            divided = _by_alignment(whole.pieces, crossed, spans)
        else:
            divided = _by_origin(whole.pieces, spans)
        for index, (span, pieces) in enumerate(zip(spans, divided, strict=True), first):
            shares[index].append(TranslatedSpan(span, list(pieces), whole.translated))
    for line, line_shares in zip(lines, shares, strict=True):
        _strip(line_shares)
        pieces = line_shares[-1].pieces if line_shares else []
        if line.trails_off and len(pieces) > 1 and pieces[-1].text == "," and not pieces[-1].exact:
            pieces.pop()
    _fill_empty_cues(shares, lines)
    return shares


def _by_alignment(pieces: list[Piece], lines: list[_Line], spans: list[Span]) -> list[list[Piece]]:
    """Divide a translation among the cues and then their lines, since a line may go without words but a cue may not."""
    tagged = [
        (tag.opener.place, tag.place)
        for line, span in zip(lines, spans, strict=True)
        for tag in line.tags
        if tag.opener and (tag.opener.place > span[0] or tag.place < span[1])
    ]
    cues = [
        [span for _, span in group]
        for _, group in groupby(zip(lines, spans, strict=True), key=lambda line_and_span: line_and_span[0].cue)
    ]
    cue_shares = share(words(pieces, spans, tagged), [(cue[0][0], cue[-1][1]) for cue in cues])
    divided = []
    for cue, cue_words in zip(cues, cue_shares, strict=True):
        for line_words in share(cue_words, cue):
            divided.append([piece for word in line_words for piece in word.pieces])
    return divided


def _by_origin(pieces: list[Piece], spans: list[Span]) -> list[list[Piece]]:
    """Divide text that wasn't translated, and so is still in the order of the source, among the spans."""
    starts = [start for start, _ in spans]
    divided: list[list[Piece]] = [[] for _ in spans]
    index = 0
    for piece in divisible(pieces, spans):
        if piece.origin:
            index = max(bisect_right(starts, piece.origin[0]) - 1, 0)
        divided[index].append(piece)
    return divided


def _strip(line_shares: list[TranslatedSpan]) -> None:
    """Remove the spaces at the ends of a line, since its line breaks stand for them."""
    for edge, in_order in ((0, line_shares), (-1, line_shares[::-1])):
        for one in in_order:
            while one.pieces and not one.pieces[edge].text.strip(" "):
                del one.pieces[edge]
            if one.pieces:
                break


def _fill_empty_cues(shares: list[list[TranslatedSpan]], lines: list[_Line]) -> None:
    """Keep a translation's last word on screen where it has fewer words than its source has cues."""
    shown: list[Piece] = []
    for _, group in groupby(range(len(lines)), key=lambda index: lines[index].cue):
        indices = list(group)
        if filled := [one.pieces for index in indices for one in shares[index] if one.pieces]:
            shown = filled[-1]
        else:
            shares[indices[0]] = [TranslatedSpan(lines[indices[0]].span, shown, translated=True)]
