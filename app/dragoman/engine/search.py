"""Choosing tokens from logits, as Transformers' generate() does."""

import numpy as np
from numpy.typing import NDArray

from dragoman.engine.manifest import Tokens
from dragoman.engine.task import Hypothesis, Outcome, Task


class Step:
    """One decoder step's logits, [rows, vocabulary], with the work that all rows share done once."""

    def __init__(self, logits: NDArray[np.float32], banned: NDArray[np.intp]) -> None:
        logits[:, banned] = -np.inf
        self.best: list[int] = logits.argmax(axis=1).tolist()


class GreedySearch:
    def __init__(self, task: Task, special: Tokens) -> None:
        self._task = task
        self._special = special
        self._tokens: list[int] = []
        self.outcome: Outcome | None = None

    def advance(self, step: Step, rows: list[int]) -> list[int]:
        """Give the next input of each row, and set `outcome` when the search is over."""
        task, tokens = self._task, self._tokens
        token = task.forced[len(tokens)] if len(tokens) < len(task.forced) else step.best[rows[0]]
        complete = token == self._special.end
        last = len(tokens) + 1 == task.max_tokens
        if not complete and not (last and self._special.force_end):
            tokens.append(token)
        if complete or last:
            self.outcome = [Hypothesis(tokens[len(task.forced) :], complete)]
        return [token]
