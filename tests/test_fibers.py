"""Setting work aside, and running it from the event loop."""

import asyncio
import threading
from concurrent.futures import Future
from functools import partial

import pytest

from dragoman.api.fiber_runner import FiberRunner
from dragoman.fibers import Fiber, TimeSlice, charge, overlap, paced, pause, result_of


def test_outside_a_fiber_work_simply_blocks():
    future = Future()
    threading.Timer(0.01, future.set_result, [3]).start()
    assert list(paced(range(result_of(future)))) == [0, 1, 2]


def test_a_pause_gives_the_thread_back_only_when_the_slice_is_over():
    seen = []
    fiber = Fiber(lambda: seen.extend(paced("abc")))
    fiber.advance(TimeSlice(end=0))
    assert (seen, fiber.dead) == (["a"], False)
    fiber.advance(TimeSlice())
    assert (seen, fiber.dead) == (["a", "b", "c"], True)


def test_overlapped_works_share_the_slice_and_the_waiting_of_their_fiber():
    futures, consumed = [Future() for _ in range(3)], []

    def work(future):
        charge(5)
        return result_of(future)

    fiber = Fiber(lambda: overlap((partial(work, future) for future in futures), consumed.append, limit=2))
    fiber.advance(time_slice := TimeSlice())
    assert (fiber.awaited, time_slice.cost) == (futures[:2], 10)
    futures[1].set_result("second")
    fiber.advance(TimeSlice())
    assert (fiber.awaited, consumed) == (futures[:1], [])
    futures[0].set_result("first")
    futures[2].set_result("third")
    fiber.advance(TimeSlice())
    assert (fiber.dead, consumed) == (True, ["first", "second", "third"])


def test_when_one_overlapped_work_fails_the_others_are_closed():
    closed = []

    def waiting():
        try:
            result_of(Future())
        finally:
            closed.append(True)

    with pytest.raises(ZeroDivisionError):
        overlap([waiting, waiting, lambda: 1 / 0], print, limit=3)
    assert closed == [True, True]


@pytest.mark.parametrize("on_loop", [True, False])
def test_endless_works_let_another_finish_and_can_be_given_up(on_loop):
    closed = threading.Semaphore(0)

    def endless(started):
        try:
            started.set_result(None)
            while True:
                pause()
        finally:
            closed.release()

    async def main():
        runner, starts, costs = FiberRunner(), [Future() for _ in range(4)], []
        tasks = [
            asyncio.create_task(runner.run(partial(endless, start), costs.append, on_loop=on_loop)) for start in starts
        ]

        def bystander():
            charge(7)
            for start in starts:
                result_of(start)
            result_of(charged)
            return "done"

        def note(cost):
            costs.append(cost)
            if not charged.done():
                charged.set_result(None)

        charged = Future()
        assert await asyncio.wait_for(runner.run(bystander, note, on_loop=on_loop), 60) == "done"
        assert sum(costs) == 7
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)

    asyncio.run(main())
    assert all(closed.acquire(timeout=60) for _ in range(4))


def test_new_work_avoids_a_thread_that_is_still_busy_for_a_request_that_was_given_up():
    started, let_go = Future(), threading.Event()

    def parse():
        started.set_result(None)
        let_go.wait(60)

    async def main():
        runner = FiberRunner()
        task = asyncio.create_task(runner.run(parse, print))
        await asyncio.wrap_future(started)
        task.cancel()
        await asyncio.wait([task])
        try:
            return await asyncio.wait_for(runner.run(lambda: "done", print), 30)
        finally:
            let_go.set()

    assert asyncio.run(main()) == "done"
