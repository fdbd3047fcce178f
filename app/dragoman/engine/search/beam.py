"""Beam search with Transformers' rules. A sentence owns one row for each beam."""

from dragoman.bundle.manifest import BeamRules, Tokens
from dragoman.engine.backends.interface import Continuation, StepOutput
from dragoman.engine.search.interface import NextInput
from dragoman.engine.task import Hypothesis, Outcome, Task

_IMPOSSIBLE = -1e9  # as a score; Transformers uses the same


class BeamSearch:
    def __init__(self, task: Task, special: Tokens, rules: BeamRules) -> None:
        self._task = task
        self._special = special
        self._rules = rules
        self._histories: list[list[int]] = [[] for _ in range(task.beams)]
        self._origins: list[tuple[int, ...]] = [()] * task.beams
        # All beams begin alike, so only the first may be continued.
        self._scores = [0.0] + [_IMPOSSIBLE] * (task.beams - 1)
        self._finished: list[tuple[float, Hypothesis]] = []
        self.outcome: Outcome | None = None

    def advance(self, step: StepOutput, rows: list[int]) -> list[NextInput]:
        task, length = self._task, len(self._histories[0]) + 1
        last = length == task.max_tokens
        forced_to_end = last and self._special.force_end
        if forced_to_end or length <= len(task.forced):
            token = self._special.end if forced_to_end else task.forced[length - 1]
            candidates = sorted(((score, beam, token) for beam, score in enumerate(self._scores)), reverse=True)
        else:
            candidates = step.continuations(rows, self._scores)

        origins = self._origins.copy()
        if task.align:
            origins = [(*known, step.origin(row)) for known, row in zip(origins, rows, strict=True)]
        for score, beam, token in candidates[: task.beams]:
            ended = token == self._special.end
            if (ended or last) and score > _IMPOSSIBLE / 10:
                tokens = self._histories[beam] if ended else [*self._histories[beam], token]
                complete = step.best(rows[beam]) == token if forced_to_end else ended
                kept = slice(len(task.forced), len(tokens))
                hypothesis = Hypothesis(tokens[kept], complete, origins[beam][kept])
                self._finished.append((score / length**self._rules.length_penalty, hypothesis))
        self._finished = sorted(self._finished, key=lambda scored: -scored[0])[: task.beams]

        alive = [(score, beam, token) for score, beam, token in candidates if token != self._special.end][: task.beams]
        if last or self._may_stop(best_alive=alive[0][0], length=length):
            self.outcome = [hypothesis for _, hypothesis in self._finished]
            return [NextInput(self._special.end)] * len(rows)
        return self._continue(alive, rows, origins)

    def _may_stop(self, best_alive: float, length: int) -> bool:
        """Say whether, by the checkpoint's rule, no running beam is expected to beat the finished hypotheses."""
        rules = self._rules
        if len(self._finished) < self._task.beams:
            return False
        if rules.early_stopping == "never" and rules.length_penalty > 0:
            length = self._task.max_tokens
        return rules.early_stopping is True or best_alive / length**rules.length_penalty <= self._finished[-1][0]

    def _continue(self, alive: list[Continuation], rows: list[int], origins: list[tuple[int, ...]]) -> list[NextInput]:
        """Give each live beam a row. A first child stays in its parent's, and others take childless beams' rows."""
        before, next_inputs = self._histories.copy(), dict[int, NextInput]()
        vacant = sorted(set(range(len(rows))) - {beam for _, beam, _ in alive})
        for score, beam, token in alive:
            if beam in next_inputs:
                slot = vacant.pop()
                same = _common_prefix_length(before[beam], before[slot])
                next_inputs[slot] = NextInput(token, rows[beam], shared=same + 1)  # the start token is always shared
            else:
                slot = beam
                next_inputs[slot] = NextInput(token)
            self._histories[slot], self._scores[slot] = [*before[beam], token], score
            self._origins[slot] = origins[beam]
        return [next_inputs[slot] for slot in range(len(rows))]


def _common_prefix_length(first: list[int], second: list[int]) -> int:
    for index, token in enumerate(first):
        if token != second[index]:
            return index
    return len(first)
