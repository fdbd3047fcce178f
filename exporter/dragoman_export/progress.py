"""What an export prints while it works: a line as each stage begins, and then a bar or a line every few seconds."""

import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from typing import TypeVar

from tqdm import tqdm

from dragoman.engine.cpu import available_threads

T = TypeVar("T")
R = TypeVar("R")
# Adds to the amount that a stage has done. Any thread may call it.
Advance = Callable[[int], None]

_SECONDS_BETWEEN_LINES = 5.0
_SECONDS_BETWEEN_BARS = 0.2


def say(line: str) -> None:
    """Print a line at once, even into a pipe."""
    print(line, flush=True)


def stage(title: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """Name the work that begins, and show its progress."""
    say(title)
    return progress(title, total)


@contextmanager
def progress(title: str, total: int | None) -> Iterator[Advance]:
    """Have a thread repeat the work's name, so that one long call into a library isn't silent either.

    Once the work has ended, the function that this yields raises CancelledError, which stops workers after Ctrl-C.
    """
    amounts: list[int] = []  # appending needs no lock
    ended = threading.Event()

    def advance(amount: int) -> None:
        if ended.is_set():
            raise CancelledError
        amounts.append(amount)

    show = _show_bar if sys.stdout.isatty() else _show_lines
    reporter = threading.Thread(target=show, args=(title, total, lambda: sum(amounts), ended), daemon=True)
    reporter.start()
    try:
        yield advance
    finally:
        ended.set()
        reporter.join()


def in_parallel(
    title: str, total: int, work: Callable[[T, Advance], R], items: Sequence[T], workers: int | None = None
) -> list[R]:
    """Run a stage whose items are independent, by default one on each core, and return their results in order."""
    pool = ThreadPoolExecutor(workers or available_threads())
    try:
        with stage(title, total) as advance:
            return list(pool.map(lambda item: work(item, advance), items))
    finally:
        pool.shutdown(cancel_futures=True)


def _show_lines(title: str, total: int | None, done: Callable[[], int], ended: threading.Event) -> None:
    start = time.monotonic()
    while not ended.wait(_SECONDS_BETWEEN_LINES):
        say(f"  {title}: {done()} of {total}" if total else f"  {title}: {time.monotonic() - start:.0f} s so far")


def _show_bar(title: str, total: int | None, done: Callable[[], int], ended: threading.Event) -> None:
    layout = None if total else "  {elapsed}"
    with tqdm(total=total, leave=False, file=sys.stdout, unit="", bar_format=layout) as bar:
        while not ended.wait(_SECONDS_BETWEEN_BARS):
            bar.update(done() - bar.n)
            bar.refresh()
