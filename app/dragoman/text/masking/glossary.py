"""Finding a glossary's terms in a text."""

from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice, repeat

from dragoman.errors import TooLargeError
from dragoman.fibers import paced
from dragoman.text.document import MaskedSpan
from dragoman.text.masking.typography import normalise
from dragoman.text.scripts import TOKEN

_NO_EDGE = -1
# A long translation for each letter of a text would fill the memory. So the terms that are put in may have this many
# characters for each of the text's, and some more.
_MAX_GROWTH, _SPARE_CHARACTERS = 10, 10_000_000


class _Matches:
    """The matches of one length. They are not kept as spans, since a text can have several for each word."""

    def __init__(self) -> None:
        self.starts = array("i")
        self.translations: list[str] = []


class Glossary:
    """Terms are sorted and found by bisection, so memory is near the size of their text and time hardly grows."""

    def __init__(self, terms: Mapping[str, str]) -> None:
        self._translations: dict[str, str] = {}
        plain = [(" ".join(normalise(term).split()), translation) for term, translation in terms.items()]
        # A term also matches at the start of a sentence, and in capitals. One given in that very form wins.
        for form in (str.upper, lambda term: term[0].upper() + term[1:], str):
            self._translations |= {form(term): translation for term, translation in plain if term}
        self._room = _SPARE_CHARACTERS
        self._terms = sorted(self._translations)
        self._longest = max(map(len, self._terms), default=0)
        self._prefix_lengths: list[
            array[int]
        ] = []  # for each term, those of the terms that it begins with, and its own
        lengths, previous = array("H"), ""
        for term in self._terms:
            while lengths and not term.startswith(previous[: lengths[-1]]):
                lengths.pop()
            lengths.append(len(term))
            self._prefix_lengths.append(lengths[:])
            previous = term

    def find(self, text: str, wrapped: bool) -> Iterable[MaskedSpan]:
        """Find terms as whole words, longest first, overlapping ones too. A term spans lines only in `wrapped` text."""
        if not self._terms:
            return []
        # The text in the terms' normal form. For each of its offsets, where in `text` a word starts and ends there.
        words, starts, ends = [], array("i"), array("i", [_NO_EDGE])
        for token in paced(TOKEN.finditer(text)):
            if word := _normal_form(token[0], wrapped):
                words.append(word)
                inside = list(repeat(_NO_EDGE, len(word) - 1))
                starts.extend([token.start(), *inside])
                ends.extend([*inside, token.end()])
        normal, offset = "".join(words), 0
        found: defaultdict[int, _Matches] = defaultdict(_Matches)  # by length
        for word in paced(words):
            lengths = _whole_words(self._lengths_at(normal, offset), offset, ends)
            if lengths:
                self._room -= len(self._translations[normal[offset : offset + lengths[0]]])
            for length in lengths:
                matches = found[ends[offset + length] - starts[offset]]
                matches.starts.append(starts[offset])
                matches.translations.append(self._translations[normal[offset : offset + length]])
            offset += len(word)
        self._room += _MAX_GROWTH * len(text)
        if self._room < 0:
            raise TooLargeError(f"the glossary's terms would make the text over {_MAX_GROWTH} times as long; send less")
        return _longest_first(found)

    def _lengths_at(self, text: str, offset: int) -> Sequence[int]:
        """Give the lengths of the terms at an offset, shortest first.

        Each of them is a prefix of the last term that sorts before the text there.
        """
        ahead = text[offset : offset + self._longest]
        if not (before := bisect_right(self._terms, ahead)):
            return ()
        term, lengths = self._terms[before - 1], self._prefix_lengths[before - 1]
        if not ahead.startswith(term[: lengths[0]]):  # as at most words
            return ()
        return lengths[: bisect_left(lengths, True, key=lambda length: not ahead.startswith(term[:length]))]


def _whole_words(lengths: Sequence[int], offset: int, ends: Sequence[int]) -> list[int]:
    """Of the terms at an offset that end with a word, pick the three longest and the shortest.

    Shorter terms matter only if longer ones lose to a neighbour. A few suffice, and bound the time and the memory.
    """
    if not lengths:
        return []
    longest = list(islice((length for length in reversed(lengths) if ends[offset + length] != _NO_EDGE), 3))
    if len(longest) < 3:
        return longest
    shortest = next(length for length in lengths if ends[offset + length] != _NO_EDGE)
    return longest if shortest in longest else [*longest, shortest]


def _longest_first(found: Mapping[int, _Matches]) -> Iterator[MaskedSpan]:
    for length in sorted(found, reverse=True):
        for start, translation in zip(found[length].starts, found[length].translations, strict=True):
            yield MaskedSpan(start, start + length, translation)


def _normal_form(token: str, wrapped: bool) -> str:
    token = normalise(token)
    return " " if token.isspace() and (wrapped or not token.strip(" ")) else token
