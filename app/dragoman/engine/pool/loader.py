"""Bringing a model into memory, and out again. Only `describe` and `check_quickly` may be called by any thread."""

import gc
import logging
import time
import weakref
from collections.abc import Collection

from cachetools import TTLCache

from dragoman.bundle.files import Bundle, ReadError, Stamp, damaged, stamp_of
from dragoman.engine.backends.kernels import choose_kernels
from dragoman.engine.backends.weights import check_weights_lengths
from dragoman.engine.model import Model, load_model
from dragoman.engine.monitor import Monitor
from dragoman.engine.pool import solo_sessions
from dragoman.engine.pool.leases import LoadError, PooledModel
from dragoman.engine.pool.memory import footprint, return_free_memory
from dragoman.engine.scheduling.scheduler import Scheduler
from dragoman.engine.task import Task
from dragoman.errors import BundleError, UnavailableError, one_line
from dragoman.settings import Kernels

log = logging.getLogger(__name__)

_FAILURE_SECONDS = 10  # before the same files are tried again


class Loader:
    def __init__(self, scheduler: Scheduler, threads: int, kernels: Kernels, monitor: Monitor) -> None:
        self._scheduler, self._threads, self._kernels, self._monitor = scheduler, threads, kernels, monitor
        self.last_load_seconds = 0.0
        self._loaded: list[PooledModel] = []
        self._failures: TTLCache[tuple[PooledModel, Stamp], LoadError] = TTLCache(1000, _FAILURE_SECONDS)

    def describe(self, bundle: Bundle) -> PooledModel:
        kernels = choose_kernels(bundle, self._kernels)
        return PooledModel(bundle, kernels, footprint(bundle, kernels.name, self._threads))

    def check_quickly(self, pooled: PooledModel) -> None:
        """Check all of a bundle's files except for the content of large weights."""
        stamp = stamp_of(pooled.bundle.folder)
        pooled.bundle.check_all_but_weights()
        check_weights_lengths(pooled.bundle)
        pooled.stamp = stamp

    def load(self, pooled: PooledModel) -> Model:
        began, folder = time.monotonic(), pooled.bundle.folder
        stamp = stamp_of(folder)
        try:
            model = load_model(pooled.bundle, self._threads, self._kernels, solo=solo_sessions.make_room(self._loaded))
            if stamp_of(folder) != stamp:  # the tokenizer's files are read after they are checked
                raise damaged(folder, "changed while it was being loaded")
            self._warm_up(model)
        except BundleError as error:
            raise self._failure(pooled, stamp, error) from error
        pooled.stamp = stamp
        self._loaded.append(pooled)
        self.last_load_seconds = time.monotonic() - began
        return_free_memory()
        self._monitor.on_load(pooled.name, self.last_load_seconds)
        name, precision, chosen = model.name, model.manifest.precision, model.kernels
        log.info("loaded %s (%s) on %d threads, with the %s kernels", name, precision, self._threads, chosen.name)
        if chosen.note:
            log.info("%s runs on the slower kernels: %s", name, chosen.note)
        return model

    def _failure(self, pooled: PooledModel, stamp: Stamp, error: BundleError) -> LoadError:
        failure = LoadError(str(error), pooled, stamp, may_pass=isinstance(error, ReadError))
        self._failures[pooled, stamp] = failure.copy()
        self._monitor.on_load_failure(pooled.name)
        return failure

    def _warm_up(self, model: Model) -> None:
        """Run the model once, since the first run allocates, and a bundle that can't run must not fail in a request."""
        self._scheduler.add(model)
        try:
            task = Task(model.source_ids("1", model.manifest.pairs[0]), max_tokens=2)
            self._scheduler.submit(model, [task]).result()
        except Exception as error:
            self._scheduler.remove(model)
            if isinstance(error, UnavailableError):
                raise
            raise BundleError(f"{model.bundle.folder} can't be run ({one_line(error)})") from error

    def unload(self, pooled: PooledModel, last_reference: list[Model]) -> None:
        """Free a model. It is passed in a list, and taken out, so that no caller's variable keeps it in memory."""
        self._loaded.remove(pooled)
        self._scheduler.remove(last_reference[0])
        survivor = weakref.ref(last_reference.pop())
        if survivor():
            gc.collect()  # a failed request's traceback may hold it
        return_free_memory()
        if not pooled.retired:
            self._monitor.on_eviction(pooled.name)
        log.info("unloaded %s%s", pooled.name, ", which was replaced or removed" if pooled.retired else " to make room")

    def check_before_making_room(self, wanted: Collection[PooledModel]) -> None:
        """Fail now if a wanted model is damaged, and mark the loaded models that could not be loaded again."""
        for pooled in wanted:
            stamp = stamp_of(pooled.bundle.folder)
            if failure := self._failures.get((pooled, stamp)):
                raise failure.copy()
            try:
                if pooled.stamp and stamp != pooled.stamp:
                    self.check_quickly(pooled)
            except BundleError as error:
                raise self._failure(pooled, stamp, error) from error
        for pooled in self._loaded:
            pooled.is_last_copy = not pooled.retired and stamp_of(pooled.bundle.folder) != pooled.stamp

    def share_out_solo_sessions(self) -> None:
        """Move solo sessions from idle models to those in use, which meanwhile run on one thread a worker."""
        for pooled in self._loaded:
            has_failed = (pooled, pooled.stamp) in self._failures
            if solo_sessions.are_wanted_by(pooled) and not has_failed and solo_sessions.make_room(self._loaded):
                try:
                    pooled.leased.backend.open_solo_sessions()
                except BundleError as error:
                    self._failure(pooled, pooled.stamp, error)
