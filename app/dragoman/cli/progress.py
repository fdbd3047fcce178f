"""The progress bar of `dragoman translate`."""

import threading

from tqdm import tqdm

from dragoman.engine.monitor import Monitor


class Progress(Monitor):
    """A bar on a terminal's standard error. Its total grows when sentences are asked for again."""

    def __init__(self) -> None:
        self._bar = tqdm(total=0, unit=" sentences", disable=None, leave=False)
        self._asked = 0
        self._lock = threading.Lock()

    def close(self) -> None:
        """Take the bar away, so that other lines can be printed."""
        self._bar.close()

    def on_cache_lookup(self, model: str, hits: int, misses: int) -> None:
        with self._lock:
            self._asked += misses
            self._bar.total = self._asked
            self._bar.refresh()

    def on_admitted(self, model: str, waited_seconds: float, source_tokens: int) -> None:
        with self._lock:
            if self._asked:  # warming up is not counted
                self._bar.update()
