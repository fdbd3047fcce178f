"""Translates on the fused graphs, and records what goes into the output layer and comes out of it at each step."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from dragoman.engine.backends.fused_state import FusedDecoderState
from dragoman.engine.backends.interface import Sessions
from dragoman.engine.model import Model
from dragoman.engine.task import Task
from dragoman_export.network.description import Array
from dragoman_export.progress import Advance

ROWS = 48  # in a batch
RANKED = 4  # best tokens that are recorded at each step
_JOINING = 8  # sentences in one run of the encoder


@dataclass(frozen=True)
class Steps:
    """The decoder steps at which no token was forced."""

    states: Array  # the output layer's inputs: [steps, width]
    tokens: NDArray[np.int32]  # the best tokens, best first: [steps, RANKED]
    logits: Array  # their logits: [steps, RANKED]
    pairs: NDArray[np.int64]  # the index of each step's language pair: [steps]

    @classmethod
    def join(cls, pieces: Sequence[Self]) -> Self:
        return cls(
            np.concatenate([piece.states for piece in pieces]),
            np.concatenate([piece.tokens for piece in pieces]),
            np.concatenate([piece.logits for piece in pieces]),
            np.concatenate([piece.pairs for piece in pieces]),
        )


def record_steps(model: Model, sessions: Sessions, waiting: list[tuple[int, Task]], advance: Advance) -> list[Steps]:
    """Translate greedily, and call `advance` for each finished task.

    Tasks are taken from the end of `waiting`, each with the index of its pair. Several threads may share that list.
    """
    end = model.manifest.tokens.end
    pairs: dict[Task, int] = {}
    decoder, recorded = FusedDecoderState(model.manifest, ROWS), []
    outputs = decoder.outputs
    while waiting or decoder.tasks:
        if waiting and len(decoder.tasks) <= ROWS - _JOINING:
            if joining := list(_take(waiting, end)):
                pairs.update(joining)
                caches = model.backend.encode([task.source for task, _ in joining], sessions)
                for (task, _), cache in zip(joining, caches, strict=True):
                    decoder.add_task([len(decoder.tasks)], task, cache)
            continue
        step, free = decoder.step(sessions.decoder, len(decoder.tasks)), []
        row_pairs = np.array([pairs[decoder.tasks[row]] for row in range(len(decoder.tasks))])
        for row in reversed(range(len(decoder.tasks))):
            task, length = decoder.tasks[row], decoder.positions[row]
            if length <= len(task.forced):
                decoder.tokens[row] = task.forced[length - 1]
            else:
                decoder.tokens[row] = step.best(row)
                free.append(row)
            if decoder.tokens[row] == end or length == task.max_tokens:
                decoder.release(row)
                if row < len(decoder.tasks):
                    decoder.move(len(decoder.tasks), row)
                advance(1)
        tokens, logits = outputs["best_tokens"][free, :RANKED], outputs["best_logits"][free, :RANKED]
        recorded.append(Steps(outputs["states"][free], tokens, logits, row_pairs[free]))
    return recorded


def _take(waiting: list[tuple[int, Task]], end: int) -> Iterator[tuple[Task, int]]:
    """Take the next few tasks, unless another thread has just taken the last."""
    with suppress(IndexError):
        for _ in range(_JOINING):
            pair, task = waiting.pop()
            # The decoder ranks one more token for each that a task may avoid. These end before they avoid any.
            yield replace(task, avoided=(end,) * (RANKED - 1), avoided_from=task.max_tokens), pair
