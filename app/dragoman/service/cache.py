"""Outcomes of recent sentences, so that what is asked again is not translated again."""

import threading
from collections.abc import Hashable

from cachetools import LRUCache

from dragoman.bundle.files import Bundle
from dragoman.engine.task import Outcome, Task


class SentenceCache:
    """Outcomes are kept by caller, bundle version and task. A task holds the language pair and every option.

    A caller finds only its own, since a quick answer would tell it what another has sent.
    Outcomes outlast the unloading of their model, and those of a replaced bundle are never found again.
    """

    def __init__(self, size: int) -> None:
        self._outcomes: LRUCache[tuple[Hashable, Bundle, Task], Outcome] = LRUCache(size)
        self._lock = threading.Lock()

    def get(self, caller: Hashable, bundle: Bundle, task: Task) -> Outcome | None:
        with self._lock:
            return self._outcomes.get((caller, bundle, task))

    def put(self, caller: Hashable, bundle: Bundle, task: Task, outcome: Outcome) -> None:
        if self._outcomes.maxsize:
            with self._lock:
                self._outcomes[caller, bundle, task] = outcome
