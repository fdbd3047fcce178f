"""Choosing tokens from logits, as Transformers' generate() does."""

import math
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from dragoman.engine.manifest import Tokens
from dragoman.engine.task import Hypothesis, Outcome, Task

Floats = NDArray[np.float32]


class Step:
    """One decoder step's logits, [rows, vocabulary], with the banned tokens at minus infinity."""

    def __init__(self, logits: Floats, attention: Floats, banned: NDArray[np.intp]) -> None:
        self.logits = logits
        self._attention = attention
        self._banned = banned
        self._banned_logits = logits[:, banned]
        logits[:, banned] = -np.inf

    @cached_property
    def best(self) -> list[int]:
        """For all rows in one call, since each NumPy call may hand the interpreter to another worker."""
        best: list[int] = self.logits.argmax(axis=1).tolist()
        return best

    def origin(self, row: int, within: tuple[int, int] | None) -> tuple[int, ...]:
        """The source position that a row looks at most, or nothing if its task doesn't ask."""
        return (within[0] + int(self._attention[row, slice(*within)].argmax()),) if within else ()

    def log_totals(self, rows: list[int], *, with_banned: bool) -> Floats:
        """What to take from each row's logits to make them log-probabilities."""
        totals = np.array([_log_sum_exp(self.logits[row]) for row in rows], np.float32)
        if with_banned and self._banned.size:
            totals = np.logaddexp(totals, np.logaddexp.reduce(self._banned_logits[rows], axis=1))
        return totals

    def logit(self, row: int, token: int) -> float:
        """As the model gave it, banned or not."""
        banned = self._banned_logits[row, self._banned == token]
        return float(banned[0] if banned.size else self.logits[row, token])


class Move(NamedTuple):
    """A row's next input, and where its history is to come from if it has left its own."""

    token: int
    parent: int | None = None  # a row of the batch
    shared: int = 0  # how many positions the two have in common already


class Search(Protocol):
    outcome: Outcome | None  # set when the search is over

    def advance(self, step: Step, rows: list[int]) -> list[Move]:
        """Give a move for each of the search's rows."""


def _log_sum_exp(logits: Floats) -> float:
    # Logits are nearly always small enough for exp(), which saves the two passes that make it safe.
    with np.errstate(over="ignore"):
        total = float(np.einsum("i->", np.exp(logits)))  # three times as quick as sum()
    if 1e-25 < total < 1e35:
        return math.log(total)
    peak = logits.max()
    return float(peak) + math.log(np.exp(logits - peak).sum())


class GreedySearch:
    def __init__(self, task: Task, special: Tokens) -> None:
        self._task = task
        self._special = special
        self._tokens: list[int] = []
        self._origins: list[int] = []
        self.outcome: Outcome | None = None

    def advance(self, step: Step, rows: list[int]) -> list[Move]:
        task, tokens = self._task, self._tokens
        token = task.forced[len(tokens)] if len(tokens) < len(task.forced) else step.best[rows[0]]
        if token in task.avoided and len(tokens) >= task.avoided_from:
            step.logits[rows[0], list(task.avoided)] = -np.inf
            token = int(step.logits[rows[0]].argmax())
        complete = token == self._special.end
        last = len(tokens) + 1 == task.max_tokens
        if not complete and not (last and self._special.force_end):
            tokens.append(token)
            self._origins += step.origin(rows[0], task.align)
        if complete or last:
            self.outcome = [Hypothesis(tokens[len(task.forced) :], complete, self._origins[len(task.forced) :])]
        return [Move(token)]


class Scoring:
    """Feeds a candidate and sums its log-probabilities, over the whole vocabulary: no token is banned."""

    def __init__(self, task: Task, special: Tokens) -> None:
        self._candidate = task.candidate or ()
        self._tokens = (*task.forced, *self._candidate, special.end)
        self._unscored = len(task.forced)
        self._position = 0
        self._log_prob = 0.0
        self.outcome: Outcome | None = None

    def advance(self, step: Step, rows: list[int]) -> list[Move]:
        token = self._tokens[self._position]
        if self._position >= self._unscored:
            self._log_prob += step.logit(rows[0], token) - float(step.log_totals(rows, with_banned=True)[0])
        self._position += 1
        if self._position == len(self._tokens):
            self.outcome = [Hypothesis(self._candidate, True, log_prob=self._log_prob)]
        return [Move(token)]
