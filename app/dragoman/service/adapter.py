"""Where the text layer meets the engine: queries become tasks, and hypotheses become drafts."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import Literal

from dragoman.engine.task import Hypothesis, Task
from dragoman.errors import InputError
from dragoman.fibers import charge, paced
from dragoman.service.cost import segment_cost
from dragoman.service.engine_client import EngineClient
from dragoman.service.pair_table import ServedPair
from dragoman.text.scripts import is_written_in
from dragoman.text.sentences.query import AlignmentLink, Draft, Query

# Models are trained on single sentences, and start to drop clauses long before their position limit.
_SENTENCE_TOKENS = 96
_RETRY_BEAMS = 4
_FIRST_WORD_TOKENS = 2
_CHARACTERS_A_TOKEN = 64  # more than any text has
_NO_CHARACTER = "\ufffd"  # what byte tokens decode to when they are not UTF-8. One in a source is masked


def check_length(length: int, unit: Literal["characters", "tokens"], max_tokens: int, name: str) -> None:
    """Refuse what is too long for one sequence. Check characters first: tokenising a huge text holds up all threads."""
    if length > max_tokens * (_CHARACTERS_A_TOKEN if unit == "characters" else 1):
        raise InputError(f"{name} has {length} {unit}, and the model takes {max_tokens} tokens; shorten it")


class ModelAdapter:
    """The text layer's `SentenceModel`, for one request."""

    def __init__(
        self, served: ServedPair, engine: EngineClient, *, beams: int = 1, max_output_tokens: int | None = None
    ) -> None:
        self._model, self._pair = served.model.leased, served.pair
        self.target = served.pair.target
        self._engine = engine
        self._beams = beams
        self._max_output_tokens = max_output_tokens
        self._architecture = self._model.manifest.architecture
        room = self._architecture.encoder.max_tokens - len(self._model.source_ids("", served.pair))
        self.max_source_tokens = min(_SENTENCE_TOKENS, room * 3 // 4)
        self._known: dict[str, bool] = {}

    def count_tokens(self, text: str) -> int:
        return len(self._model.tokenizer.encode(text))

    def knows(self, character: str) -> bool:
        if character not in self._known:
            self._known[character] = self._was_trained_on(character)
        return self._known[character]

    def _was_trained_on(self, character: str) -> bool:
        tokenizer = self._model.tokenizer
        if tokenizer.spells_in_bytes(character):
            # Bytes can spell anything. The model has seen the rare letters of its own language so, but little else.
            return character.isascii() or is_written_in(self._pair.source, character)
        return self._model.manifest.tokens.source_unknown not in tokenizer.encode(character)

    def translate(self, queries: Sequence[Query]) -> list[Sequence[Draft]]:
        tasks = [self._task(query) for query in paced(queries)]
        charge(sum(segment_cost(query.text, task.beams) for query, task in zip(queries, tasks, strict=True)))
        outcomes = self._engine.run(self._model, tasks)
        return list(paced(map(self._drafts, queries, outcomes)))

    def _task(self, query: Query) -> Task:
        # The text layer makes its sentences fit, so only a raw string can be too long.
        limit, name = self._architecture.encoder.max_tokens, "a raw string, which is never split,"
        check_length(len(query.text), "characters", limit, name)
        source, pair = self._model.source_ids(query.text, self._pair), self._pair
        check_length(len(source), "tokens", limit, name)
        max_tokens = min(self._max_output_tokens or 3 * len(source) + 20, self._architecture.decoder.max_tokens)
        beams = max(self._beams, _RETRY_BEAMS) if query.is_retry else self._beams
        align = None
        if query.needs_alignment:
            # The prefix and the end token draw much attention, and are never what a word came from.
            prefix_tokens = bisect_right(self._token_ends(query.text), 0)
            first = len(pair.before) + prefix_tokens
            stop = len(source) - len(pair.after) - 1
            align = (first, stop) if first < stop else None
        # The unknown token decodes to nothing, so the model is denied it, and must find a wording that it can write.
        # In the first word that can derail the model, so there only a retry does it.
        avoided = () if query.raw else (self._model.tokenizer.target_unknown,)
        return Task(
            source=source,
            max_tokens=max_tokens,
            forced=pair.forced,
            beams=beams,
            align=align,
            avoided=avoided,
            avoided_from=0 if query.is_retry else len(pair.forced) + _FIRST_WORD_TOKENS,
        )

    def _drafts(self, query: Query, hypotheses: Sequence[Hypothesis]) -> Sequence[Draft]:
        ends = self._token_ends(query.text) if query.needs_alignment else []
        drafts = []
        for hypothesis in hypotheses:
            text = self._model.target_text(hypothesis.tokens)
            has_unknown_token = self._model.tokenizer.target_unknown in hypothesis.tokens
            if _NO_CHARACTER in text and not query.raw:
                text, has_unknown_token = text.replace(_NO_CHARACTER, ""), True
            draft = Draft(
                text,
                complete=hypothesis.complete,
                has_unknown_token=has_unknown_token,
                links=list(self._links(hypothesis, text, ends)) if hypothesis.origins else [],
            )
            drafts.append(draft)
        return drafts

    def _token_ends(self, text: str) -> list[int]:
        prefix = self._pair.prefix
        return [end - len(prefix) for end in self._model.tokenizer.token_ends(prefix + text)]

    def _links(self, hypothesis: Hypothesis, text: str, ends: list[int]) -> Iterator[AlignmentLink]:
        done = 0
        for piece, origin in zip(self._model.tokenizer.spellings(hypothesis.tokens), hypothesis.origins, strict=False):
            spelling = piece.replace("▁", " ").strip()
            # A token that decoding left out is not there to be found.
            if spelling and (start := text.find(spelling, done, done + len(spelling) + 4)) >= 0:
                done = start + len(spelling)
                yield AlignmentLink(start, done, ends[origin - len(self._pair.before)] - 1)
