"""A sentence as it is put to the model, and the model's answer."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple, Protocol

import regex

from dragoman.text.capitals import in_normal_case, shouted_spans
from dragoman.text.document import OBJECT, Span
from dragoman.text.masking import Edited, Masked

# Models copy X1 more reliably than any bracketed form. They may change its case or its alphabet, or put a space in it.
STAND_IN = regex.compile(r"(?:X|(?<!\p{L})[XxХхΧχＸ] ?)(\d{1,3})")
# Objects that touch share a stand-in, and it takes in digits that follow, which would change its number.
_EDITS = regex.compile(rf"(?P<objects>{OBJECT}(?: ?{OBJECT}|\d)*+)|\s{{2,}}+|[^\S ]")


class Vocabulary(Protocol):
    """What the text layer needs to know of a model."""

    max_tokens: int  # in one sentence, well below the model's limit

    def count(self, text: str) -> int: ...

    def knows(self, character: str) -> bool: ...


class Query(NamedTuple):
    text: str
    aligned: bool
    careful: bool = False  # search more widely than the caller asked for
    raw: bool = False  # the answer must be exactly the model's


class Link(NamedTuple):
    """A token of a draft, and the character of the query that it came from."""

    start: int
    end: int
    origin: int


class Draft(NamedTuple):
    text: str
    complete: bool = True  # False when it was cut off
    whole: bool = True  # False when the model wanted a character that it can't write
    links: Sequence[Link] = ()


@dataclass(frozen=True)
class Sentence:
    """A span of a masked passage, made ready for the model."""

    masked: Masked
    span: Span
    shown: Edited  # the span, with stand-ins and single spaces
    stand_ins: dict[int, Span]  # by number: spans of the masked text
    shouted: list[Span]  # spans of the masked text
    fragment: bool  # it was cut from the front of a longer sentence

    @classmethod
    def of(cls, masked: Masked, span: Span, vocabulary: Vocabulary, fragment: bool = False) -> "Sentence":
        start, text = span[0], masked.text[slice(*span)]
        shouted = shouted_spans(text, lambda word: vocabulary.count(word) == 1)
        text = in_normal_case(text, shouted) if shouted else text
        in_use = {int(number) for number in STAND_IN.findall(text)}
        numbers = (number for number in count(1) if number not in in_use)
        stand_ins, edits = {}, []
        for found in _EDITS.finditer(text):
            if found["objects"]:
                stand_ins[number := next(numbers)] = (start + found.start(), start + found.end())
            edits.append((*found.span(), f"X{number}" if found["objects"] else " "))
        return cls(masked, span, Edited(text, edits), stand_ins, [(start + a, start + b) for a, b in shouted], fragment)

    @property
    def source_span(self) -> Span:
        return self.masked.origin(self.span[0]), self.masked.origin(self.span[1])

    @property
    def all_shouted(self) -> bool:
        return self.shouted == [self.span]

    @property
    def needs_alignment(self) -> bool:
        """Whether anything must be put back beside the right word."""
        (start, end), anchors = self.source_span, self.masked.passage.anchors
        tagged = bisect_right(anchors, start) < bisect_left(anchors, end)
        edited = bool(_EDITS.search(self.masked.text, *self.span))
        return tagged or edited or (bool(self.shouted) and not self.all_shouted)

    def query(self, *, careful: bool = False) -> Query:
        return Query(self.shown.text, self.needs_alignment, careful)

    def origin(self, place: int) -> int:
        """The place in the passage's source of a character of the query."""
        return self.masked.origin(self.span[0] + self.shown.origin(min(place, len(self.shown.text) - 1)))
