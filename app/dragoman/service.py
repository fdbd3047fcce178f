"""Loaded models and their workers: what the routes, the commands and `Translator` all use."""

import logging
from pathlib import Path

from dragoman import pipeline, scoring
from dragoman.cache import SentenceCache
from dragoman.catalog import Catalog, Route
from dragoman.engine.bundle import find_bundles
from dragoman.engine.cpu import available_threads
from dragoman.engine.model import Model
from dragoman.engine.monitor import Monitor
from dragoman.engine.scheduler import Scheduler
from dragoman.engine.task import Task
from dragoman.errors import BundleError, InputError, one_line
from dragoman.options import Choice, ScoreRequest, TranslateRequest
from dragoman.plans import Plan
from dragoman.results import Score, Translation
from dragoman.text.html import MAX_DEPTH

log = logging.getLogger(__name__)


class Service:
    def __init__(self, models: Path, threads: int | None, cache_size: int, monitor: Monitor | None = None) -> None:
        if threads is not None and threads < 1:
            raise InputError("threads must be at least 1")
        if cache_size < 0:
            raise InputError("cache_size can't be negative")
        self._cache = SentenceCache(cache_size, monitor or Monitor())
        threads = threads or available_threads()
        self.catalog = Catalog([Model(bundle, threads) for bundle in find_bundles(models)])
        self.scheduler = Scheduler(self.catalog.models, threads, monitor)
        for model in self.catalog.models:
            self._warm_up(model)
            log.info("loaded %s (%s) on %d threads", model.name, model.manifest.precision, threads)

    def _warm_up(self, model: Model) -> None:
        """The first run allocates; and a bundle that can't run must fail now, not in a request."""
        try:
            self.scheduler.submit(model, [Task(model.source_ids("1", model.manifest.pairs[0]), 2)]).result()
        except Exception as error:
            self.close()
            raise BundleError(f"{model.bundle.folder} can't be run ({one_line(error)})") from error

    def route(self, choice: Choice) -> Route:
        if isinstance(choice, ScoreRequest) and choice.model and not choice.source and not choice.target:
            return self.catalog.bare_route(choice.model)
        return self.catalog.route(choice.source, choice.target, choice.model)

    def translate(self, request: TranslateRequest, route: Route, max_depth: int = MAX_DEPTH) -> Plan[list[Translation]]:
        return pipeline.translate(request, route, self._cache, max_depth)

    def score(self, request: ScoreRequest, route: Route) -> Plan[list[Score]]:
        return scoring.score(request, route, self._cache)

    def close(self) -> None:
        self.scheduler.close()
