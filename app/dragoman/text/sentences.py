"""Finding the sentences of a text. What lies between them is the caller's to keep."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import regex
import sentencex

Span = tuple[int, int]

_LINE = regex.compile(r"[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]+")
_LETTER = regex.compile(r"\p{L}")
_CUTS = [regex.compile(pattern) for pattern in (r"[;:]\s|[；：]", r",\s|[，、]", r"\s")]


def sentences(text: str, language: str, fits: Callable[[str], bool]) -> Iterator[Span]:
    """The spans that hold words, in order. One that doesn't fit the model is cut until its parts do."""
    for line in _LINE.finditer(text):
        starts = [found["start_index"] for found in sentencex.get_sentence_boundaries(language, line[0])]
        edges = [line.start() + edge for edge in sorted({0, *starts, len(line[0])})]
        for start, end in pairwise(edges):
            yield from _fitting(text, start, end, fits)


def _fitting(text: str, start: int, end: int, fits: Callable[[str], bool]) -> Iterator[Span]:
    part = text[start:end]
    if not _LETTER.search(part):
        return
    start, end = end - len(part.lstrip()), start + len(part.rstrip())
    if end - start == 1 or fits(text[start:end]):
        yield start, end
        return
    middle, reach = (start + end) // 2, (end - start) // 4
    for pattern in _CUTS:
        if places := [found.end() for found in pattern.finditer(text, middle - reach, middle + reach)]:
            middle = min(places, key=lambda place: abs(place - (start + end) // 2))
            break
    yield from _fitting(text, start, middle, fits)
    yield from _fitting(text, middle, end, fits)
