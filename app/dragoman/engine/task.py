"""What the engine is asked for, and what it answers, in token ids."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Task:
    source: tuple[int, ...]
    max_tokens: int  # as Transformers' max_new_tokens: it counts forced tokens and the end token
    forced: tuple[int, ...] = ()

    @property
    def rows(self) -> int:
        return 1


@dataclass(frozen=True, slots=True)
class Hypothesis:
    tokens: Sequence[int]  # without the start token, the forced ones and the end token
    complete: bool  # False when the cap ended it


# A task's hypotheses, best first.
Outcome = Sequence[Hypothesis]
