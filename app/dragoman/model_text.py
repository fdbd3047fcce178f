"""A model as the text layer sees it: queries become tasks, and hypotheses become drafts."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Literal

from dragoman.catalog import Route
from dragoman.engine.task import Hypothesis, Task
from dragoman.errors import InputError
from dragoman.text.query import Draft, Link, Query

# Models are trained on single sentences, and start to drop clauses long before their position limit.
_SENTENCE_TOKENS = 96
_CAREFUL_BEAMS = 4
_CHARACTERS_A_TOKEN = 64  # more than any text has


def check_length(length: int, unit: Literal["characters", "tokens"], max_tokens: int, name: str) -> None:
    """Refuse what is too long for one sequence. Check characters first: tokenising a huge text holds up all threads."""
    if length > max_tokens * (_CHARACTERS_A_TOKEN if unit == "characters" else 1):
        raise InputError(f"{name} has {length} {unit}, and the model takes {max_tokens} tokens; shorten it")


class ModelText:
    """For one request."""

    def __init__(self, route: Route, beams: int, cap: int | None) -> None:
        self._model, self._pair = route.model, route.pair
        self._beams, self._cap = beams, cap
        self._shapes = route.model.manifest.architecture
        room = self._shapes.encoder.max_tokens - len(route.model.source_ids("", route.pair))
        self.max_tokens = min(_SENTENCE_TOKENS, room * 3 // 4)
        self.knows = cache(self._knows)
        self._token_ends = cache(self._find_token_ends)

    def count(self, text: str) -> int:
        return len(self._model.tokenizer.encode(text))

    def _knows(self, character: str) -> bool:
        return self._model.manifest.tokens.source_unknown not in self._model.tokenizer.encode(character)

    def task(self, query: Query) -> Task:
        # The text layer makes its sentences fit, so only a raw string can be too long.
        limit, name = self._shapes.encoder.max_tokens, "a raw string, which is never split,"
        check_length(len(query.text), "characters", limit, name)
        source, pair = self._model.source_ids(query.text, self._pair), self._pair
        check_length(len(source), "tokens", limit, name)
        cap = min(self._cap or 3 * len(source) + 20, self._shapes.decoder.max_tokens)
        beams = max(self._beams, _CAREFUL_BEAMS) if query.careful else self._beams
        align = None
        if query.aligned:
            # The prefix and the end token draw much attention, and are never what a word came from.
            first = len(pair.before) + sum(end <= 0 for end in self._token_ends(query.text))
            stop = len(source) - len(pair.after) - 1
            align = (first, stop) if first < stop else None
        # The unknown token decodes to nothing. Kept from it, the model has to find a wording that it can write.
        # In the first word that can derail it, so there it is only done on a retry, whose result is compared.
        avoided = () if query.raw else (self._model.tokenizer.target_unknown,)
        return Task(source, cap, pair.forced, beams, align, avoided, 0 if query.careful else len(pair.forced) + 2)

    def drafts(self, query: Query, hypotheses: Sequence[Hypothesis]) -> list[Draft]:
        ends = self._token_ends(query.text) if query.aligned else []
        drafts = []
        for hypothesis in hypotheses:
            text = self._model.target_text(hypothesis.tokens)
            whole = self._model.tokenizer.target_unknown not in hypothesis.tokens
            drafts.append(Draft(text, hypothesis.complete, whole, list(self._links(hypothesis, text, ends))))
        return drafts

    def _find_token_ends(self, text: str) -> list[int]:
        prefix = self._pair.prefix
        return [end - len(prefix) for end in self._model.tokenizer.token_ends(prefix + text)]

    def _links(self, hypothesis: Hypothesis, text: str, ends: list[int]) -> Iterator[Link]:
        done = 0
        for token, origin in zip(hypothesis.tokens, hypothesis.origins, strict=False):
            spelling = self._model.tokenizer.piece(token).replace("▁", " ").strip()
            # A token that decoding left out is not there to be found.
            if spelling and (start := text.find(spelling, done, done + len(spelling) + 4)) >= 0:
                done = start + len(spelling)
                yield Link(start, done, ends[origin - len(self._pair.before)] - 1)
