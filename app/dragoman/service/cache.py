"""Outcomes of recent sentences, so that what is asked again is not translated again."""

import threading

from cachetools import LRUCache

from dragoman.bundle.files import Bundle
from dragoman.engine.task import Outcome, Task


class SentenceCache:
    """Outcomes are kept by bundle version and task, since a task holds the language pair and every option.

    Outcomes outlast the unloading of their model, and those of a replaced bundle are never found again.
    """

    def __init__(self, size: int) -> None:
        self._outcomes: LRUCache[tuple[Bundle, Task], Outcome] = LRUCache(size)
        self._lock = threading.Lock()

    def get(self, bundle: Bundle, task: Task) -> Outcome | None:
        with self._lock:
            return self._outcomes.get((bundle, task))

    def put(self, bundle: Bundle, task: Task, outcome: Outcome) -> None:
        if self._outcomes.maxsize:
            with self._lock:
                self._outcomes[bundle, task] = outcome
