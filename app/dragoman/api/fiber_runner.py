"""Running blocking work from the event loop as fibers, so that requests take turns and each can be given up."""

import asyncio
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from dragoman.fibers import Fiber, TimeSlice

T = TypeVar("T")

_SLICE_SECONDS = 0.01


class _Loop:
    """The event loop's own thread. For a little work it is quicker than going to another."""

    async def call(self, action: Callable[[], T]) -> T:
        return action()

    def call_later(self, action: Callable[[], None]) -> None:
        action()


class _TextThread:
    def __init__(self) -> None:
        self._executor = ThreadPoolExecutor(1, "dragoman-text")
        self.calls: set[Future[Any]] = set()  # running or queued, even if their request has been given up
        self.fibers = 0  # unfinished

    async def call(self, action: Callable[[], T]) -> T:
        future = self._executor.submit(action)
        self.calls.add(future)
        future.add_done_callback(self.calls.discard)
        return await asyncio.wrap_future(future)

    def call_later(self, action: Callable[[], None]) -> None:
        """Run an action after the thread's present one, and don't wait for it."""
        self._executor.submit(action)


class FiberRunner:
    """Gives each fiber slices of one thread, since a fiber can't move to another. Only the event loop calls it."""

    def __init__(self) -> None:
        # More threads would only share the interpreter. The second takes new work while a parser holds the first.
        self._threads = [_TextThread(), _TextThread()]

    async def run(self, work: Callable[[], T], charge: Callable[[int], None], *, on_loop: bool = False) -> T:
        """Run work to its end, or until this is cancelled. `charge` is told the cost of what it gives the engine."""
        if on_loop:
            return await _run_in_slices(work, _Loop(), charge)
        thread = min(self._threads, key=lambda thread: (len(thread.calls), thread.fibers))
        thread.fibers += 1
        try:
            return await _run_in_slices(work, thread, charge)
        finally:
            thread.fibers -= 1


async def _run_in_slices(work: Callable[[], T], thread: _Loop | _TextThread, charge: Callable[[int], None]) -> T:
    fiber: Fiber[T] | None = None

    def run_slice() -> Fiber[T]:
        nonlocal fiber
        if fiber is None:
            fiber = Fiber(work)
        fiber.advance(TimeSlice(end=time.monotonic() + _SLICE_SECONDS))
        return fiber

    def close() -> None:
        if fiber is not None:
            fiber.close()

    try:
        while not (advanced := await thread.call(run_slice)).dead:
            charge(advanced.time_slice.cost)
            await (_until_any_is_done(advanced.awaited) if advanced.awaited else asyncio.sleep(0))
    except BaseException:
        thread.call_later(close)
        raise
    return advanced.result


async def _until_any_is_done(futures: Sequence[Future[Any]]) -> None:
    loop, done = asyncio.get_running_loop(), asyncio.Event()

    def wake(_: Future[Any]) -> None:
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(done.set)

    for future in futures:
        future.add_done_callback(wake)
    await done.wait()
