"""Outcomes of recent sentences, so that what is asked again is not translated again."""

import threading
from collections import OrderedDict
from collections.abc import Sequence

from dragoman.engine.model import Model
from dragoman.engine.monitor import Monitor
from dragoman.engine.task import Outcome, Task
from dragoman.plans import Plan, Work

DEFAULT_CACHE_SIZE = 10_000


class SentenceCache:
    """The least recently used entry makes room. A task holds the pair and every option, so it is the whole key."""

    def __init__(self, size: int, monitor: Monitor) -> None:
        self._monitor = monitor
        self._size = size
        self._entries: OrderedDict[tuple[Model, Task], Outcome] = OrderedDict()
        self._lock = threading.Lock()

    def run(self, model: Model, tasks: Sequence[Task]) -> Plan[list[Outcome]]:
        """Give each task's outcome, running only those that are new, and each of them once."""
        known = {task: self._get(model, task) for task in tasks}
        outcomes = {task: outcome for task, outcome in known.items() if outcome is not None}
        self._monitor.looked_up(model.name, len(outcomes), len(known) - len(outcomes))
        if new := [task for task in known if task not in outcomes]:
            for task, outcome in zip(new, (yield Work(model, new)), strict=True):
                outcomes[task] = outcome
                self._put(model, task, outcome)
        return [outcomes[task] for task in tasks]

    def _get(self, model: Model, task: Task) -> Outcome | None:
        with self._lock:
            if (outcome := self._entries.get((model, task))) is not None:
                self._entries.move_to_end((model, task))
            return outcome

    def _put(self, model: Model, task: Task, outcome: Outcome) -> None:
        with self._lock:
            self._entries[model, task] = outcome
            if len(self._entries) > self._size:
                self._entries.popitem(last=False)
