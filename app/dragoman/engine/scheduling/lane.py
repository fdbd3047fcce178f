"""One queue of a model, the batches that workers run from it, and how they share it out."""

import math
from dataclasses import dataclass, field

from dragoman.engine.model import Model
from dragoman.engine.scheduling.batch import Batch
from dragoman.engine.scheduling.queue import FairQueue, QueuedTask
from dragoman.errors import UnavailableError

# A step on a few rows costs about as much as on one, since reading the weights dominates. Up to this many rows, one
# worker with all the threads beats two workers with one each.
_ROWS_BEFORE_SHARING = 8
# The encoder is more efficient on several sentences, so a backlog waits until this many rows are free.
_REFILL_ROWS = 8


@dataclass(eq=False)
class Lane:
    """A queue with each worker's batch from it. It is only used under the scheduler's lock."""

    model: Model
    # A step of a full batch takes five times as long as one of a few rows. So short submissions have their own lane.
    express: bool
    queue: FairQueue = field(default_factory=FairQueue)
    batches: dict[int, Batch] = field(default_factory=dict)  # by worker
    rows: dict[int, int] = field(default_factory=dict)  # live rows, by worker; absent when there are none
    time_used: dict[int, float] = field(default_factory=dict)  # by worker, for fair queuing; only that one writes it

    def take(self, worker: int, threads: int) -> list[QueuedTask]:
        """Take a worker's share of what is waiting."""
        waiting = self.queue.waiting_rows
        if not waiting:
            return []
        live = self.rows.get(worker, 0)
        total = waiting + sum(self.rows.values())
        # How many workers the rows should be spread over.
        sharers = min(threads // self.model.backend.threads_per_worker, math.ceil(total / _ROWS_BEFORE_SHARING))
        # Where fewer workers would do, those with the fewest rows take no more, and so drain.
        fuller_workers = [other for other, rows in self.rows.items() if (rows, other) > (live, worker)]
        if len(fuller_workers) >= sharers:
            return []
        if worker not in self.batches:
            try:
                self.batches[worker] = Batch(self.model)
            except (OSError, MemoryError) as error:
                self.queue.fail_all(UnavailableError(f"there is no memory for a batch of {self.model.name} ({error})"))
                return []
        capacity = self.batches[worker].capacity
        if live and capacity.rows < min(waiting, _REFILL_ROWS):
            return []
        queued_tasks = self.queue.take(capacity, math.ceil(total / sharers) - live)
        if queued_tasks:
            self.rows[worker] = live + sum(queued.task.beams for queued in queued_tasks)
        return queued_tasks

    def abandon(self, worker: int, error: BaseException) -> None:
        """Fail what a worker was running here."""
        self.rows.pop(worker, None)
        if batch := self.batches.pop(worker, None):
            batch.fail(error)
