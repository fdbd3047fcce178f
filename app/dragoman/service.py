"""Loaded models and their workers: what the routes, the commands and `Translator` all use."""

import logging
from pathlib import Path

from dragoman import pipeline, scoring
from dragoman.cache import SentenceCache
from dragoman.catalog import Catalog
from dragoman.engine.bundle import find_bundles
from dragoman.engine.cpu import available_threads
from dragoman.engine.model import Model
from dragoman.engine.scheduler import Scheduler
from dragoman.engine.task import Task
from dragoman.errors import BundleError, InputError, one_line
from dragoman.options import ScoreRequest, TranslateRequest
from dragoman.plans import Plan
from dragoman.results import Score, Translation
from dragoman.text.html import MAX_DEPTH

log = logging.getLogger(__name__)


class Service:
    def __init__(self, models: Path, threads: int | None, cache_size: int) -> None:
        if threads is not None and threads < 1:
            raise InputError("threads must be at least 1")
        if cache_size < 0:
            raise InputError("cache_size can't be negative")
        self._cache = SentenceCache(cache_size)
        threads = threads or available_threads()
        self.catalog = Catalog([Model(bundle, threads) for bundle in find_bundles(models)])
        self.scheduler = Scheduler(self.catalog.models, threads)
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

    def translate(self, request: TranslateRequest, max_depth: int = MAX_DEPTH) -> Plan[list[Translation]]:
        return pipeline.translate(
            request, self.catalog.route(request.source, request.target, request.model), self._cache, max_depth
        )

    def score(self, request: ScoreRequest) -> Plan[list[Score]]:
        if request.model and not request.source and not request.target:
            route = self.catalog.bare_route(request.model)
        else:
            route = self.catalog.route(request.source, request.target, request.model)
        return scoring.score(request, route, self._cache)

    def close(self) -> None:
        self.scheduler.close()
