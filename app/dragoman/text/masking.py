"""A passage as the model may see it: typography made plain, and one OBJECT in the place of each kept span."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator

from dragoman.text.document import OBJECT, Kept, Passage
from dragoman.text.glossary import Glossary
from dragoman.text.protect import protected_spans, unwritable_spans
from dragoman.text.scripts import LETTER
from dragoman.text.typography import CLUSTER, normalise


class Edited:
    """A text with some spans replaced, which can say where each of its characters came from."""

    def __init__(self, original: str, edits: Iterable[tuple[int, int, str]]) -> None:
        parts: list[str] = []
        self._places, self._origins = [0], [0]  # where each part starts, here and in the original
        for start, end, replacement in edits:
            parts += [original[self._origins[-1] : start], replacement]
            self._places += [place := self._places[-1] + len(parts[-2]), place + len(replacement)]
            self._origins += [start, end]
        self.text = "".join(parts) + original[self._origins[-1] :]

    def origin(self, place: int) -> int:
        part = bisect_right(self._places, place) - 1
        return self._origins[part] + (0 if part % 2 else place - self._places[part])


class Masked(Edited):
    def __init__(self, passage: Passage, glossary: Glossary, knows: Callable[[str], bool]) -> None:
        self.passage = passage
        self.source = source = passage.text
        self.unwritable = list(unwritable_spans(source, knows))
        protected = _merge(sorted([*protected_spans(source, passage.anchors), *self.unwritable], key=_span))
        terms = (term for term in glossary.find(source, passage.wrapped) if OBJECT not in source[term.start : term.end])
        self.kept = _with_terms(protected, terms, len(source))
        self._starts = [span.start for span in self.kept]
        super().__init__(source, self._edits())

    def kept_at(self, place: int) -> Kept:
        """What the OBJECT at a place of `text` stands for."""
        return self.kept[bisect_left(self._starts, self.origin(place))]

    def is_decoration(self, place: int) -> bool:
        return self.text[place] == OBJECT and self.kept_at(place).decorative

    def stands_alone(self, unwritable: Kept) -> bool:
        """Whether an unwritable word is kept for that reason only, and not as part of a link, of code or of a term."""
        return self.kept[bisect_right(self._starts, unwritable.start) - 1] == unwritable

    def _edits(self) -> Iterator[tuple[int, int, str]]:
        source, done = self.source, 0
        for span in [*self.kept, Kept(len(source), len(source))]:
            for found in () if source.isascii() else CLUSTER.finditer(source, done, span.start):
                if (plain := normalise(found[0])) != found[0]:
                    # A dash set close between words is no hyphen.
                    close = found[0] in "—―" and LETTER.match(source, found.end())
                    yield *found.span(), " - " if close else plain
            if span.end > span.start:
                yield span.start, span.end, OBJECT
            done = span.end


def _span(kept: Kept) -> tuple[int, int]:
    return kept.start, kept.end


def _merge(spans: list[Kept]) -> list[Kept]:
    """Join spans that overlap."""
    merged: list[Kept] = []
    for start, end, _, decorative in spans:
        if merged and start < merged[-1].end:
            first = merged.pop()
            start, end, decorative = first.start, max(first.end, end), first.decorative
        merged.append(Kept(start, end, None, decorative))
    return merged


def _with_terms(protected: list[Kept], terms: Iterable[Kept], length: int) -> list[Kept]:
    """The longest term wins. A term may swallow a protected span, but never reach into one."""
    ordered = sorted(terms, key=lambda term: (term.start - term.end, term.start))
    if not ordered:
        return protected
    inside, taken = bytearray(length + 1), bytearray(length)
    for span in protected:
        inside[span.start + 1 : span.end] = b"\1" * (span.end - span.start - 1)
    chosen = []
    for term in ordered:
        if not inside[term.start] and not inside[term.end] and taken.find(1, term.start, term.end) < 0:
            taken[term.start : term.end] = b"\1" * (term.end - term.start)
            chosen.append(term)
    return sorted([*chosen, *(span for span in protected if not taken[span.start])], key=_span)
