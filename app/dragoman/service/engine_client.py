"""One request's use of the engine."""

from collections.abc import Hashable, Sequence
from concurrent.futures import Future

from cachetools import LRUCache

from dragoman.bundle.files import Bundle
from dragoman.engine.model import Model
from dragoman.engine.monitor import Monitor
from dragoman.engine.scheduling.scheduler import Scheduler, is_short
from dragoman.engine.task import Outcome, Task
from dragoman.fibers import result_of
from dragoman.service.cache import SentenceCache

_REMEMBERED_TASKS = 5000


class EngineClient:
    """Runs each task once, even with the cache off. To the scheduler, all of its submissions are one request's."""

    def __init__(self, scheduler: Scheduler, cache: SentenceCache, monitor: Monitor, caller: Hashable) -> None:
        self._scheduler, self._cache, self._monitor, self._caller = scheduler, cache, monitor, caller
        # Each recent task's submission, and its index there.
        self._submitted: LRUCache[tuple[Bundle, Task], tuple[Future[list[Outcome]], int]] = LRUCache(_REMEMBERED_TASKS)
        self._request = object()
        self._long_submissions = (
            0  # unfinished. While there are any, retries join their batches, which is more efficient
        )

    def run(self, model: Model, tasks: Sequence[Task]) -> list[Outcome]:
        outcomes, repeats, new = {}, {}, []
        for task in dict.fromkeys(tasks):
            if (earlier := self._submitted.get((model.bundle, task))) is not None:
                repeats[task] = earlier
            elif (outcome := self._cache.get(self._caller, model.bundle, task)) is not None:
                outcomes[task] = outcome
            else:
                new.append(task)
        self._monitor.on_cache_lookup(model.name, hits=len(outcomes), misses=len(new))
        if new:
            found = self._submit(model, new)
            for task, outcome in zip(new, found, strict=True):
                outcomes[task] = outcome
                self._cache.put(self._caller, model.bundle, task, outcome)
        for task, (future, index) in repeats.items():
            outcomes[task] = result_of(future)[index]
        return [outcomes[task] for task in tasks]

    def _submit(self, model: Model, tasks: Sequence[Task]) -> list[Outcome]:
        future = self._scheduler.submit(model, tasks, caller=self._request, in_bulk=self._long_submissions > 0)
        is_long = not is_short(tasks)
        if is_long:
            self._long_submissions += 1
        try:
            for index, task in enumerate(tasks):
                self._submitted[model.bundle, task] = (future, index)
            return result_of(future)
        finally:
            future.cancel()  # if the request was given up, this frees the rows
            if is_long:
                self._long_submissions -= 1
