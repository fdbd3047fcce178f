"""Beam search with Transformers' rules. A sentence owns one row for each beam."""

import numpy as np
from numpy.typing import NDArray

from dragoman.engine.manifest import BeamRules, Tokens
from dragoman.engine.search import Floats, Move, Step
from dragoman.engine.task import Hypothesis, Outcome, Task

_FOLD = 512

# (summed log-probability, beam, token)
_Candidate = tuple[float, int, int]


class BeamSearch:
    def __init__(self, task: Task, special: Tokens, rules: BeamRules) -> None:
        self._task = task
        self._special = special
        self._rules = rules
        self._histories: list[list[int]] = [[] for _ in range(task.beams)]
        self._origins: list[tuple[int, ...]] = [()] * task.beams
        # All beams begin alike, so only the first may be continued.
        self._scores = np.array([0] + [-1e9] * (task.beams - 1), np.float32)
        self._finished: list[tuple[float, Hypothesis]] = []
        self.outcome: Outcome | None = None

    def advance(self, step: Step, rows: list[int]) -> list[Move]:
        task, length = self._task, len(self._histories[0]) + 1
        last = length == task.max_tokens
        cut_off = last and self._special.force_end
        if cut_off or length <= len(task.forced):
            token = self._special.end if cut_off else task.forced[length - 1]
            candidates = sorted(
                ((score, beam, token) for beam, score in enumerate(self._scores.tolist())), reverse=True
            )
        else:
            candidates = self._candidates(step, rows)

        origins = [known + step.origin(row, task.align) for known, row in zip(self._origins, rows, strict=True)]
        for score, beam, token in candidates[: task.beams]:
            ended = token == self._special.end
            if (ended or last) and score > -1e8:
                tokens = self._histories[beam] if ended else [*self._histories[beam], token]
                complete = step.logits[rows[beam]].argmax() == token if cut_off else ended
                kept = slice(len(task.forced), len(tokens))
                hypothesis = Hypothesis(tokens[kept], bool(complete), origins[beam][kept])
                self._finished.append((score / length**self._rules.length_penalty, hypothesis))
        self._finished = sorted(self._finished, key=lambda entry: -entry[0])[: task.beams]

        alive = [candidate for candidate in candidates if candidate[2] != self._special.end][: task.beams]
        if last or self._settled(alive[0][0], length):
            self.outcome = [hypothesis for _, hypothesis in self._finished]
            return [Move(self._special.end)] * len(rows)
        return self._continue(alive, rows, origins)

    def _candidates(self, step: Step, rows: list[int]) -> list[_Candidate]:
        """The best continuations, twice as many as beams, so that enough remain when every beam could end."""
        logits = step.logits[rows]
        # Banning before the softmax is the same as renormalising after it.
        totals = step.log_totals(rows, with_banned=not self._rules.renormalise)
        if len(self._histories[0]) >= self._task.avoided_from:
            logits[:, list(self._task.avoided)] = -np.inf
        count = 2 * len(rows)
        beams, tokens = _contenders(logits, self._scores - totals, count)
        scores = (logits[beams, tokens] - totals[beams]) + self._scores[beams]
        best = np.argsort(-scores, kind="stable")[:count]
        return list(zip(scores[best].tolist(), beams[best].tolist(), tokens[best].tolist(), strict=True))

    def _settled(self, best_alive: float, length: int) -> bool:
        rules = self._rules
        if len(self._finished) < self._task.beams:
            return False
        if rules.early_stopping == "never" and rules.length_penalty > 0:
            length = self._task.max_tokens
        return rules.early_stopping is True or best_alive / length**rules.length_penalty <= self._finished[-1][0]

    def _continue(self, alive: list[_Candidate], rows: list[int], origins: list[tuple[int, ...]]) -> list[Move]:
        """A beam's first child stays in its row. Further children take the rows of beams that have none."""
        before, moves = self._histories.copy(), dict[int, Move]()
        vacant = sorted(set(range(len(rows))) - {beam for _, beam, _ in alive})
        for score, beam, token in alive:
            if beam in moves:
                place = vacant.pop()
                pairs = enumerate(zip(before[beam], before[place], strict=True))
                same = next((index for index, (ours, theirs) in pairs if ours != theirs), len(before[beam]))
                moves[place] = Move(token, rows[beam], shared=same + 1)  # the start token is always shared
            else:
                place = beam
                moves[place] = Move(token)
            self._histories[place], self._scores[place] = [*before[beam], token], score
            self._origins[place] = origins[beam]
        return [moves[place] for place in range(len(rows))]


def _contenders(logits: Floats, offsets: Floats, count: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The places of a few values of logits + offsets, among which are the `count` largest.

    Partitioning a whole vocabulary is slow. Folding it by a maximum is quick, and since the folded values are real
    ones, their count-th largest is a floor that nothing wanted lies under.
    """
    rows, size = logits.shape
    folded = logits[:, : size - size % _FOLD].reshape(rows, -1, _FOLD).max(axis=1) if size >= _FOLD else logits
    floor = np.partition(folded + offsets[:, None], -count, axis=None)[-count]
    margin = 1e-5 * (1 + np.abs(offsets))  # for rounding
    return np.divmod(np.flatnonzero(logits >= (floor - offsets - margin)[:, None]), size)
