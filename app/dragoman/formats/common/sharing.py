"""Sharing a sentence's translation out among the lines, or the cues, that its source ran over."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import regex

from dragoman.text.document import Piece, Span
from dragoman.text.scripts import UNSPACED

_UNSPACED = regex.compile(rf"[{UNSPACED}]")
_WORD_OR_SPACE = regex.compile(r"\S++|\s++")
_ALPHANUMERIC = regex.compile(r"[\p{L}\p{N}]")
_OPENING = regex.compile(r"[\p{Ps}«‹¿¡]")
_CLAUSE_END = regex.compile(r"""[,;:.!?，、；：。！？]["'\p{Pe}\p{Pf}]*+\s*+$""")

# These are the costs of a cut, on a scale where each word on the wrong side of it costs 1.
_AT_SOURCES_MARK = -0.9  # at a mark from the source; it gains less than a word, since the source didn't break there
_AT_NEW_MARK = -2.0  # at a mark that the translation brought, such as the comma before a German clause
_WITHIN_TERM = 0.5  # between words that stand for the same source
_AT_HARD_SPACE = 5.0
_UNEVEN_CHARACTER = 0.1  # for each character by which a share is longer or shorter than its due
_TAGGED_WORD = 4.0  # the weight of a tagged word, which had better stay in the same line as its tag
# The search takes time in proportion to cuts times words. A sentence beyond this, as no real one is, is cut evenly.
_MAX_WORK = 20_000


@dataclass
class Word:
    """Pieces that stay in one line: a word, with its punctuation and the space after it."""

    pieces: list[Piece]
    weight: float = 1.0

    @property
    def text(self) -> str:
        return "".join(piece.text for piece in self.pieces)

    @property
    def origin(self) -> Span | None:
        """The source span of the word's longest piece, since punctuation may be aligned with anything."""
        known = [piece for piece in self.pieces if piece.origin and not piece.text.isspace()]
        return max(known, key=lambda piece: len(piece.text)).origin if known else None


def divisible(pieces: Sequence[Piece], lines: Sequence[Span]) -> Iterator[Piece]:
    """Split pieces where a line may break: copied text, such as code, where the source did, and the rest at spaces."""
    edges = sorted({edge for line in lines for edge in line})
    for piece in pieces:
        if piece.exact and piece.origin:
            start, end = piece.origin
            for first, stop in pairwise([start, *edges[bisect_right(edges, start) : bisect_left(edges, end)], end]):
                yield Piece(piece.text[first - start : stop - start], (first, stop), exact=True)
        else:
            for text in _WORD_OR_SPACE.findall(piece.text):
                yield Piece(text, None if text.isspace() else piece.origin)


def words(pieces: Sequence[Piece], lines: Sequence[Span], tagged: Sequence[Span]) -> list[Word]:
    """Group pieces into words. `lines` are the source spans that the sentence runs over, and `tagged` those in tags."""
    breaks = {(first[1], second[0]) for first, second in pairwise(lines)}
    found = [Word([])]
    last: Piece | None = None  # the last piece that is not a space
    has_letters = spaced = False
    for piece, following in pairwise([*divisible(pieces, lines), Piece("")]):
        if piece.text.isspace():
            spaced = True
        else:
            if last and (
                _is_source_break(last, piece, spaced, breaks)
                or (has_letters and _may_break(last.text, piece.text, following.text, spaced))
            ):
                found.append(Word([]))
                has_letters = False
            last, spaced = piece, False
            has_letters = has_letters or bool(_ALPHANUMERIC.search(piece.text))
        found[-1].pieces.append(piece)
    if len(found) * len(tagged) <= _MAX_WORK:
        for word in found:
            if (origin := word.origin) and any(start < origin[1] and origin[0] < end for start, end in tagged):
                word.weight = _TAGGED_WORD
    return found


def _is_source_break(left: Piece, right: Piece, spaced: bool, breaks: set[Span]) -> bool:
    """Tell whether the source's own line break, such as one after a hyphen, can stay between two pieces."""
    if not (left.origin and right.origin and (left.origin[1], right.origin[0]) in breaks):
        return False
    if left.origin[1] == right.origin[0]:
        return left.exact and (right.exact or left.text == "-")
    return spaced and left.exact and right.exact


def _may_break(left: str, right: str, following: str, spaced: bool) -> bool:
    if _OPENING.fullmatch(left):
        return False
    begins_word = bool(_ALPHANUMERIC.search(right) or _OPENING.match(right))
    if spaced:  # a mark that stands alone, such as a dash or a French question mark, must not begin a line
        return begins_word or bool(_ALPHANUMERIC.search(following))
    return begins_word and bool(_UNSPACED.match(left[-1]) or _UNSPACED.match(right))


def share(sentence: list[Word], spans: Sequence[Span]) -> list[list[Word]]:
    """Cut a sentence's words into a list for each source span, in order. None is empty, unless words are too few.

    The cuts leave the most words with the span that they came from, and give each span a share that suits its length.
    """
    if len(spans) == 1:
        return [sentence]
    if len(sentence) <= len(spans):
        return [sentence[index : index + 1] for index in range(len(spans))]
    if len(sentence) * len(spans) > _MAX_WORK:
        cuts = [index * len(sentence) // len(spans) for index in range(1, len(spans))]
    else:
        cuts = _cheapest_cuts(_cut_costs(sentence, spans))
    return [sentence[start:stop] for start, stop in pairwise([0, *cuts, len(sentence)])]


def _cut_costs(sentence: list[Word], spans: Sequence[Span]) -> list[list[float]]:
    """Return, for each span but the first, the cost of beginning it with each word."""
    origins = [word.origin for word in sentence]
    places = list(accumulate((len(word.text) for word in sentence), initial=0))
    by_wording = [math.inf, *(_wording_cost(left, right) for left, right in pairwise(sentence))]
    start, end = spans[0][0], spans[-1][1]
    costs = []
    for offset, _ in spans[1:]:
        due = places[-1] * (offset - start) / (end - start)
        # Only differences matter, so a word that is on the right side counts as a gain.
        misplaced, row = 0.0, []
        for index, origin in enumerate(origins):
            row.append(misplaced + by_wording[index] + _UNEVEN_CHARACTER * abs(places[index] - due))
            if origin:
                misplaced += sentence[index].weight if origin[0] >= offset else -sentence[index].weight
        costs.append(row)
    return costs


def _wording_cost(left: Word, right: Word) -> float:
    if left.text[-1].isspace() and left.text[-1] != " ":
        return _AT_HARD_SPACE
    if _CLAUSE_END.search(left.text[-8:]):
        is_new = any(not piece.exact and _CLAUSE_END.match(piece.text) for piece in left.pieces)
        return _AT_NEW_MARK if is_new else _AT_SOURCES_MARK
    return _WITHIN_TERM if left.origin and left.origin == right.origin else 0.0


def _cheapest_cuts(costs: list[list[float]]) -> list[int]:
    """Choose an index into each row, each greater than the one before, so that the total cost is least."""
    totals = [costs[0]]
    for row in costs[1:]:
        best_before = accumulate(totals[-1], min, initial=math.inf)
        totals.append([cost + before for cost, before in zip(row, best_before, strict=False)])
    cuts = [len(costs[0])]
    for row in reversed(totals):
        cuts.append(min(range(cuts[-1]), key=row.__getitem__))
    return cuts[:0:-1]
