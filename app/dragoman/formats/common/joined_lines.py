"""Lines that are translated as one passage, and get their shares of it back: a subtitle's, or hard-wrapped prose."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby

from dragoman.formats.common.markup import Markup, Run, Spelling
from dragoman.formats.common.sharing import divisible, share, words
from dragoman.text.document import Piece, Section, Span, TranslatedSpan, Translations
from dragoman.text.restoring.tags import Tag, place_tags

# A file's format sets this where it has found that the text runs on, and takes it out of the translation again. So
# the second model of a pivot joins the same lines as the first. No file holds it: one that does is refused as binary.
RUNS_ON = "\0"
_MAX_LINES = 200  # in a passage, so that text with no end is still read in sections
_MAX_CHARACTERS = 40_000  # likewise; only a line that is a passage by itself may have more


@dataclass(frozen=True)
class _Line:
    before: str  # kept as it is: the line break, indentation, a speaker's dash
    span: Span
    tags: list[Tag[Markup]]
    cue: int
    trails_off: bool  # an ellipsis or a dash follows, which takes the place of a comma


class JoinedLines:
    """Builds one section. The model sees no line breaks; each line keeps its tags and all that stands around it."""

    def __init__(self, spelling: Spelling) -> None:
        self._run = Run(spelling)
        self._lines: list[_Line] = []
        self._kept: list[str] = []  # since the last line

    def has_room_for(self, line: str) -> bool:
        is_short = self._run.spelling.length + len(line) <= _MAX_CHARACTERS
        return not self._lines or (is_short and len(self._lines) < _MAX_LINES)

    def keep(self, raw: str) -> None:
        self._kept.append(raw)

    @contextmanager
    def line(self, *, cue: int = 0, spaced: bool = True, trails_off: bool = False) -> Iterator[Run]:
        """The caller adds the line's text and tags to the run. Unless `spaced`, it touches the line before."""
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
        for line, parts in zip(self._lines, shares, strict=True):
            text = self._run.write(place_tags(parts, line.tags), translations)
            output += [line.before, text.replace(RUNS_ON, "")]  # a glossary term could hold one
        return "".join(output + self._kept)


def _shares(parts: Iterable[TranslatedSpan], lines: list[_Line]) -> list[list[TranslatedSpan]]:
    """Each line's part of each sentence, and of what lies between them."""
    starts, ends = [line.span[0] for line in lines], [line.span[1] for line in lines]
    shares: list[list[TranslatedSpan]] = [[] for _ in lines]
    for part in parts:
        start, end = part.span
        first = bisect_right(ends, start)
        crossed = lines[first : bisect_left(starts, end)]
        spans = [(max(start, line.span[0]), min(end, line.span[1])) for line in crossed]
        if not crossed:  # only a line break
            continue
        if spans == [part.span]:
            divided = [part.pieces]
        elif part.translated:
            divided = _by_alignment(part.pieces, crossed, spans)
        else:
            divided = _by_origin(part.pieces, spans)
        for index, (span, pieces) in enumerate(zip(spans, divided, strict=True), first):
            shares[index].append(TranslatedSpan(span, list(pieces), part.translated))
    for line, line_parts in zip(lines, shares, strict=True):
        _strip(line_parts)
        pieces = line_parts[-1].pieces if line_parts else []
        if line.trails_off and len(pieces) > 1 and pieces[-1].text == "," and not pieces[-1].exact:
            pieces.pop()
    _fill_empty_cues(shares, lines)
    return shares


def _by_alignment(pieces: list[Piece], lines: list[_Line], spans: list[Span]) -> list[list[Piece]]:
    """Among the cues first, since a cue may not go without words, and one of its lines may."""
    tagged = [
        (tag.opener.place, tag.place)
        for line, span in zip(lines, spans, strict=True)
        for tag in line.tags
        if tag.opener and (tag.opener.place > span[0] or tag.place < span[1])
    ]
    cues = [
        [span for _, span in group]
        for _, group in groupby(zip(lines, spans, strict=True), key=lambda pair: pair[0].cue)
    ]
    cue_shares = share(words(pieces, spans, tagged), [(cue[0][0], cue[-1][1]) for cue in cues])
    divided = []
    for cue, cue_words in zip(cues, cue_shares, strict=True):
        for line_words in share(cue_words, cue):
            divided.append([piece for word in line_words for piece in word.pieces])
    return divided


def _by_origin(pieces: list[Piece], spans: list[Span]) -> list[list[Piece]]:
    """For text that wasn't translated, and so is in the order of the source."""
    starts = [start for start, _ in spans]
    divided: list[list[Piece]] = [[] for _ in spans]
    index = 0
    for piece in divisible(pieces, spans):
        if piece.origin:
            index = max(bisect_right(starts, piece.origin[0]) - 1, 0)
        divided[index].append(piece)
    return divided


def _strip(parts: list[TranslatedSpan]) -> None:
    """Take away the spaces at a line's ends, which its line breaks stand for."""
    for edge, in_order in ((0, parts), (-1, parts[::-1])):
        for part in in_order:
            while part.pieces and not part.pieces[edge].text.strip(" "):
                del part.pieces[edge]
            if part.pieces:
                break


def _fill_empty_cues(shares: list[list[TranslatedSpan]], lines: list[_Line]) -> None:
    """Where a translation has fewer words than its source has cues, its last word stays on screen."""
    shown: list[Piece] = []
    for _, group in groupby(range(len(lines)), key=lambda index: lines[index].cue):
        indices = list(group)
        if filled := [part.pieces for index in indices for part in shares[index] if part.pieces]:
            shown = filled[-1]
        else:
            shares[indices[0]] = [TranslatedSpan(lines[indices[0]].span, shown, translated=True)]
