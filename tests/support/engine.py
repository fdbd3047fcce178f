"""Running tasks on a loaded model."""

from contextlib import closing

from dragoman.engine.scheduling.scheduler import Scheduler


def outcomes(model, tasks, threads=2):
    with closing(Scheduler([model], threads)) as scheduler:
        return scheduler.submit(model, tasks).result()
