"""Getting a sound translation of each sentence: ask, check, and ask in other ways where the model failed."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import TypeVar

from dragoman.text.document import Block, Problem, Span
from dragoman.text.faults import Fault, find_fault, without_loop
from dragoman.text.masking import Masked
from dragoman.text.query import Draft, Query, Sentence, Vocabulary
from dragoman.text.restore import restore, untouched
from dragoman.text.scripts import LETTER
from dragoman.text.sentences import halves

T = TypeVar("T")
# Yields queries, and is sent each one's drafts, best first.
Asking = Generator[list[Query], list[Sequence[Draft]], T]

_PROBLEMS = {
    Fault.UNWRITABLE: Problem("incomplete", "the translation lacks a character that the model can't write"),
    Fault.LOST_SPAN: Problem("restored", "the model dropped a protected span; it was put back by alignment"),
    Fault.SHORT: Problem("incomplete", "a translation is far shorter than its source, and may lack part of it"),
    Fault.LOOP: Problem("repetition", "the model repeated itself or rambled; any loop was cut"),
    Fault.COPIED: Problem("untranslated", "the model gave a sentence back unchanged"),
    Fault.EMPTY: Problem("untranslated", "the model gave no translation of a sentence, so its source was kept"),
}
TRUNCATED = Problem("truncated", "a translation reached its token limit")

# Each round cuts what still fails in half.
_RETRIES = 2
_SHORTEST_HALF = 12
_LONG_SENTENCE = 90  # characters


@dataclass
class Attempt:
    """A sentence's best drafts so far; or, where its halves did better, theirs."""

    sentence: Sentence
    drafts: Sequence[Draft]
    fault: Fault
    capped: bool = False  # cut off at the caller's own limit
    parts: "Sequence[Attempt]" = ()

    def leaves(self) -> "list[Attempt]":
        return [leaf for part in self.parts for leaf in part.leaves()] if self.parts else [self]

    @property
    def problems(self) -> list[Problem]:
        return [TRUNCATED] if self.capped else [_PROBLEMS[self.fault]] if self.fault else []

    def block(self, rank: int) -> Block:
        """The translation, or for a rank above 0 an alternative, if there is a sound one."""
        sentence, draft = self.sentence, self.drafts[0]
        if 0 < rank < len(self.drafts) and not find_fault(sentence, self.drafts[rank]):
            draft = self.drafts[rank]
        elif self.fault == Fault.EMPTY:
            return Block(sentence.source_span, untouched(sentence.masked, sentence.span))
        elif self.fault == Fault.LOOP and not self.capped:
            draft = without_loop(draft)
        return Block(sentence.source_span, restore(sentence, draft), translated=True)


def trimmed(masked: Masked, span: Span) -> Span | None:
    """A span without the whitespace and decoration at its edges, or None if it has no words."""
    (start, end), text = span, masked.text
    letter = LETTER.search(text, start, end)
    if not letter:
        return None
    # Before a word in lower case, a symbol is probably the subject.
    while text[start].isspace() or (masked.is_decoration(start) and not letter[0].islower()):
        start += 1
    while text[end - 1].isspace() or masked.is_decoration(end - 1):
        end -= 1
    return start, end


def attempt_all(sentences: Sequence[Sentence], vocabulary: Vocabulary, capped: bool) -> Asking[list[Attempt]]:
    """`capped` says that the caller set a token limit, so a draft that was cut off is not the model's fault."""
    answers = yield [sentence.query() for sentence in sentences]
    attempts = [_judge(sentence, drafts, capped) for sentence, drafts in zip(sentences, answers, strict=True)]
    yield from _retry(attempts, vocabulary, capped, _RETRIES)
    return attempts


def _judge(sentence: Sentence, drafts: Sequence[Draft], capped: bool) -> Attempt:
    return Attempt(sentence, drafts, find_fault(sentence, drafts[0]), capped and not drafts[0].complete)


def _retry(attempts: Sequence[Attempt], vocabulary: Vocabulary, capped: bool, rounds: int) -> Asking[None]:
    failed = [
        (one, _halves(one.sentence, vocabulary) if rounds and one.fault > Fault.UNWRITABLE else [])
        for one in attempts
        if one.fault and not one.capped
    ]
    # A wider search costs four times as much as halving, and a long sentence loses little context by being halved.
    yield from _search_wider([one for one, pair in failed if not pair or len(one.sentence.shown.text) < _LONG_SENTENCE])
    cut = [(one, pair) for one, pair in failed if one.fault and pair]
    if not cut:
        return
    answers = iter((yield [half.query() for _, pair in cut for half in pair]))
    parts = [[_judge(half, next(answers), capped) for half in pair] for _, pair in cut]
    yield from _retry([part for pair in parts for part in pair], vocabulary, capped, rounds - 1)
    for (attempt, _), both in zip(cut, parts, strict=True):
        if (fault := max(part.fault for part in both)) < attempt.fault:
            attempt.parts, attempt.fault = both, fault


def _search_wider(attempts: Sequence[Attempt]) -> Asking[None]:
    """On the text as it is, and dressed as a whole sentence, which is what models are used to."""
    if not attempts:
        return
    queries = [[attempt.sentence.query(careful=True), *_dressed(attempt.sentence)] for attempt in attempts]
    answers = iter((yield [query for group in queries for query in group]))
    for attempt, group in zip(attempts, queries, strict=True):
        for query in group:
            for found in next(answers):
                draft = _undressed(attempt.sentence, query, found)
                if attempt.fault == Fault.UNWRITABLE and not _alike(attempt.drafts[0].text, draft.text):
                    continue
                if (fault := find_fault(attempt.sentence, draft)) < attempt.fault:
                    attempt.drafts, attempt.fault = [draft], fault


def _alike(first: str, second: str) -> bool:
    """Denied its first letter, a model may say something else altogether, which is worse than a missing letter."""
    return SequenceMatcher(None, first.lower(), second.lower(), autojunk=False).ratio() >= 0.6


def _dressed(sentence: Sentence) -> list[Query]:
    query = sentence.query(careful=True)
    text = query.text[0].upper()[0] + query.text[1:] + ("." if query.text[-1].isalnum() else "")
    return [query._replace(text=text)] if text != query.text else []


def _undressed(sentence: Sentence, query: Query, draft: Draft) -> Draft:
    added_stop = len(query.text) > len(sentence.shown.text)
    return draft._replace(text=draft.text.rstrip(".。")) if added_stop else draft


def _halves(sentence: Sentence, vocabulary: Vocabulary) -> list[Sentence]:
    masked = sentence.masked
    spans = [span for half in halves(masked.text, sentence.span) if (span := trimmed(masked, half))]
    if len(spans) < 2 or any(end - start < _SHORTEST_HALF for start, end in spans):
        return []
    return [
        Sentence.of(masked, spans[0], vocabulary, True),
        Sentence.of(masked, spans[1], vocabulary, sentence.fragment),
    ]
