"""Translating documents, given something that translates sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import NamedTuple

from dragoman.text.attempts import Asking, Attempt, attempt_all, trimmed
from dragoman.text.document import Block, Document, Piece, Problem, Span
from dragoman.text.glossary import Glossary
from dragoman.text.masking import Masked
from dragoman.text.query import Sentence, Vocabulary
from dragoman.text.restore import untouched
from dragoman.text.scripts import LETTER, spaces_sentences
from dragoman.text.sentences import fitting, sentences

_FOREIGN = Problem("untranslated", "the model can't read the script of some text, so that was kept as it is")
# More stand-ins than this in a sentence, and models start to mix them up.
_MOST_STAND_INS = 8


@dataclass(frozen=True)
class Brief:
    """What holds for a whole request."""

    source: str
    target: str
    vocabulary: Vocabulary
    glossary: Glossary
    versions: int = 1  # the translation, and alternatives to it
    capped: bool = False


class Result(NamedTuple):
    versions: list[str]  # distinct, best first
    problems: list[Problem]


def translate_documents(documents: Sequence[Document], brief: Brief) -> Asking[list[Result]]:
    masks = {
        passage: Masked(passage, brief.glossary, brief.vocabulary.knows)
        for document in documents
        for passage in document.passages
    }
    found = {passage: list(_sentences(masked, brief)) for passage, masked in masks.items()}
    everything = [sentence for group in found.values() for sentence in group]
    answers = iter((yield from attempt_all(everything, brief.vocabulary, brief.capped)))
    attempts = {passage: [leaf for _ in group for leaf in next(answers).leaves()] for passage, group in found.items()}

    results = []
    for document in documents:
        problems = list(document.problems)
        for passage in document.passages:
            problems += [problem for attempt in attempts[passage] for problem in attempt.problems]
            problems += [_FOREIGN] * _skips_words(masks[passage], found[passage])
        versions = (
            document.render({one: list(_blocks(masks[one], attempts[one], rank, brief)) for one in document.passages})
            for rank in range(brief.versions)
        )
        results.append(Result(list(dict.fromkeys(versions)), list(dict.fromkeys(problems))))
    return results


def _sentences(masked: Masked, brief: Brief) -> Iterator[Sentence]:
    vocabulary = brief.vocabulary

    sentence_at = lru_cache(1)(partial(Sentence.of, masked, vocabulary=vocabulary))  # the last one tried mostly fits

    def fits(span: Span) -> bool:
        sentence = sentence_at(span)
        return (
            len(sentence.stand_ins) <= _MOST_STAND_INS
            and vocabulary.count(sentence.shown.text) <= vocabulary.max_tokens
        )

    for found in sentences(masked, brief.source):
        if whole := trimmed(masked, found):
            for part in fitting(masked.text, whole, fits):
                if span := trimmed(masked, part):
                    yield replace(sentence_at(span), fragment=True) if part[1] < whole[1] else sentence_at(span)


def _skips_words(masked: Masked, found: Sequence[Sentence]) -> bool:
    """Whether there are words outside all sentences, kept only because the model can't write them."""
    spans = iter([*(sentence.source_span for sentence in found), (len(masked.source), len(masked.source))])
    span = next(spans)
    for kept in masked.unwritable:
        while span[1] <= kept.start:
            span = next(spans)
        if kept.start < span[0] and LETTER.search(masked.source, kept.start, kept.end) and masked.stands_alone(kept):
            return True
    return False


def _blocks(masked: Masked, attempts: Sequence[Attempt], rank: int, brief: Brief) -> Iterator[Block]:
    spaced_before, spaced_now = spaces_sentences(brief.source), spaces_sentences(brief.target)
    done = place = 0  # in the masked text, and in the source
    for number, attempt in enumerate(attempts):
        gap = untouched(masked, (done, attempt.sentence.span[0]))
        between = masked.source[place : attempt.sentence.source_span[0]] if number else None
        if between == "" and spaced_now and not spaced_before:
            gap = [Piece(" ")]
        elif between == " " and spaced_before and not spaced_now:
            gap = []
        yield Block((place, attempt.sentence.source_span[0]), gap)
        yield attempt.block(rank)
        done, place = attempt.sentence.span[1], attempt.sentence.source_span[1]
    yield Block((place, len(masked.source)), untouched(masked, (done, len(masked.text))))
