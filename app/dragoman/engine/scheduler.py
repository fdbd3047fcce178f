"""Continuous batching: worker threads take what is waiting whenever they have room. There is no timer."""

import logging
import math
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field

from dragoman.engine.batch import Batch
from dragoman.engine.cpu import ThreadBudget
from dragoman.engine.jobs import Job, JobQueue, Ticket
from dragoman.engine.model import Model
from dragoman.engine.task import Outcome, Task
from dragoman.errors import UnavailableError

log = logging.getLogger(__name__)

# A step on a few rows costs about as much as on one, since reading the weights dominates. Up to this many rows, one
# worker with all the threads beats two workers with one each.
_ROWS_BEFORE_SHARING = 8
# The encoder is more efficient on several sentences, so a backlog waits until this many rows are free.
_REFILL_ROWS = 8


@dataclass(eq=False)
class _Lane:
    """A model's queue, and the batches that workers run from it."""

    model: Model
    queue: JobQueue = field(default_factory=JobQueue)
    batches: dict[int, Batch] = field(default_factory=dict)  # by worker
    rows: dict[int, int] = field(default_factory=dict)  # live rows, by worker; absent when there are none


class Scheduler:
    """Runs tasks on any of its models, within one budget of threads. Safe to share between threads."""

    def __init__(self, models: Sequence[Model], threads: int) -> None:
        self._threads = threads
        self._lanes = {model: _Lane(model) for model in models}
        self._changed = threading.Condition()
        self._budget = ThreadBudget(threads)
        self._closed = False
        self._workers = [
            threading.Thread(target=self._work, args=(worker,), name=f"dragoman-worker-{worker}", daemon=True)
            for worker in range(threads)
        ]
        for thread in self._workers:
            thread.start()

    def submit(self, model: Model, tasks: Sequence[Task]) -> Future[list[Outcome]]:
        """Queue tasks, and give their outcomes in order. Cancel the future to give them up."""
        job = Job(tasks)
        with self._changed:
            if self._closed:
                raise UnavailableError("the translator is closed")
            if tasks:
                self._lanes[model].queue.add(job)
                self._changed.notify_all()
            else:
                job.future.set_result([])
        return job.future

    def close(self) -> None:
        """Stop the workers after their current step, and fail what is unfinished."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        for thread in self._workers:
            thread.join()
        error = UnavailableError("the translator was closed before it finished")
        for lane in self._lanes.values():
            lane.queue.fail_all(error)
            while lane.batches:
                lane.batches.popitem()[1].fail(error)

    def _work(self, worker: int) -> None:
        lanes = list(self._lanes.values())
        while turn := self._next_turn(worker, lanes):
            lane, tickets = turn
            batch = lane.batches[worker]
            with self._budget.hold(lane.model.threads_per_worker):
                self._run(batch, tickets, lane.model, alone=self._is_alone(worker))
            with self._changed:
                if batch.live_rows:
                    lane.rows[worker] = batch.live_rows
                else:
                    del lane.rows[worker]
            lanes.remove(lane)
            lanes.append(lane)

    def _is_alone(self, worker: int) -> bool:
        with self._changed:
            return all(lane.rows.keys() <= {worker} for lane in self._lanes.values())

    def _next_turn(self, worker: int, lanes: Sequence[_Lane]) -> tuple[_Lane, list[Ticket]] | None:
        """Wait for a lane in which this worker has something to do. None means that the scheduler is closed."""
        with self._changed:
            while not self._closed:
                for lane in lanes:
                    tickets = self._take(worker, lane)
                    if worker in lane.rows:
                        return lane, tickets
                self._changed.wait()
        return None

    def _take(self, worker: int, lane: _Lane) -> list[Ticket]:
        """Take this worker's share of what is waiting."""
        waiting = lane.queue.waiting_rows
        if not waiting:
            return []
        live = lane.rows.get(worker, 0)
        total = waiting + sum(lane.rows.values())
        sharers = min(self._threads // lane.model.threads_per_worker, math.ceil(total / _ROWS_BEFORE_SHARING))
        # Where fewer workers would do, those with the fewest rows take no more, and so drain.
        if sum((rows, other) > (live, worker) for other, rows in lane.rows.items()) >= sharers:
            return []
        if worker not in lane.batches:
            try:
                lane.batches[worker] = Batch(lane.model)
            except (OSError, MemoryError) as error:
                lane.queue.fail_all(UnavailableError(f"there is no memory for a batch of {lane.model.name} ({error})"))
                return []
        room = lane.batches[worker].room
        if live and room.rows < min(waiting, _REFILL_ROWS):
            return []
        tickets = lane.queue.take(room, math.ceil(total / sharers) - live)
        if tickets:
            lane.rows[worker] = live + sum(ticket.task.beams for ticket in tickets)
            if lane.queue.waiting_rows:
                self._changed.notify_all()
        return tickets

    def _run(self, batch: Batch, tickets: list[Ticket], model: Model, alone: bool) -> None:
        sessions = model.wide if alone else model.narrow
        try:
            batch.admit(tickets, sessions)
            batch.step(sessions)
        except Exception as error:
            log.exception("a step of %s failed", model.name)
            for ticket in tickets:
                ticket.job.fail(error)
            batch.fail(error)
