"""Finding a glossary's terms in a text."""

from array import array
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import repeat

from dragoman.fibers import paced
from dragoman.text.document import MaskedSpan
from dragoman.text.masking.typography import normalise
from dragoman.text.scripts import TOKEN

_NO_EDGE = -1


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
        self._terms = sorted(self._translations)
        self._longest = max(map(len, self._terms), default=0)
        self._longest_prefix: dict[str, str] = {}  # of a term, among the other terms
        prefixes: list[str] = []
        for term in self._terms:
            while prefixes and not term.startswith(prefixes[-1]):
                prefixes.pop()
            if prefixes:
                self._longest_prefix[term] = prefixes[-1]
            prefixes.append(term)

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
            terms = [term for term in self._terms_at(normal, offset) if ends[offset + len(term)] != _NO_EDGE]
            # Shorter terms matter only if longer ones lose to a neighbour. A few suffice, and bound the memory.
            del terms[3:-1]
            for term in terms:
                matches = found[ends[offset + len(term)] - starts[offset]]
                matches.starts.append(starts[offset])
                matches.translations.append(self._translations[term])
            offset += len(word)
        return _longest_first(found)

    def _terms_at(self, text: str, offset: int) -> Iterator[str]:
        """Give the terms at an offset, longest first. Each is a prefix of the last term that sorts before that text."""
        ahead = text[offset : offset + self._longest]
        before = bisect_right(self._terms, ahead)
        term = self._terms[before - 1] if before else None
        while term is not None:
            if ahead.startswith(term):
                yield term
            term = self._longest_prefix.get(term)


def _longest_first(found: Mapping[int, _Matches]) -> Iterator[MaskedSpan]:
    for length in sorted(found, reverse=True):
        for start, translation in zip(found[length].starts, found[length].translations, strict=True):
            yield MaskedSpan(start, start + length, translation)


def _normal_form(token: str, wrapped: bool) -> str:
    token = normalise(token)
    return " " if token.isspace() and (wrapped or not token.strip(" ")) else token
