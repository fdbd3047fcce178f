"""Work that needs the engine now and then, written once for both blocking and asynchronous callers.

A plan is a generator. It yields the tasks that it needs run, is sent their outcomes, and returns its result. So no
thread of the server is ever parked waiting for the engine.
"""

import asyncio
from collections.abc import Generator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Generic, TypeVar

from dragoman.engine.model import Model
from dragoman.engine.scheduler import Scheduler
from dragoman.engine.task import Outcome, Task

T = TypeVar("T")


@dataclass(frozen=True)
class Work:
    model: Model
    tasks: Sequence[Task]


Plan = Generator[Work, list[Outcome], T]


@dataclass(frozen=True)
class _Done(Generic[T]):
    result: T


def _advance(plan: Plan[T], outcomes: list[Outcome] | None) -> Work | _Done[T]:
    try:
        return next(plan) if outcomes is None else plan.send(outcomes)
    except StopIteration as stop:
        return _Done(stop.value)


def run(plan: Plan[T], scheduler: Scheduler) -> T:
    outcomes = None
    while isinstance(step := _advance(plan, outcomes), Work):
        future = scheduler.submit(step.model, step.tasks)
        try:
            outcomes = future.result()
        finally:
            future.cancel()  # after Ctrl-C, say
    return step.result


async def run_async(plan: Plan[T], scheduler: Scheduler, executor: Executor | None) -> T:
    """The plan's own code runs in `executor`; without one, on the event loop, which is quicker for a small plan."""
    outcomes = None
    while True:
        if executor:
            step = await asyncio.get_running_loop().run_in_executor(executor, _advance, plan, outcomes)
        else:
            step = _advance(plan, outcomes)
        if isinstance(step, _Done):
            return step.result
        outcomes = await asyncio.wrap_future(scheduler.submit(step.model, step.tasks))
