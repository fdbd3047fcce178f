"""Which model, or which two in turn, serve a language pair."""

import logging
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NoReturn

from dragoman.engine.manifest import Pair
from dragoman.engine.model import Model
from dragoman.errors import InputError
from dragoman.languages import canonical, matches

log = logging.getLogger(__name__)

_MOST_LISTED = 40


@dataclass(frozen=True)
class Route:
    model: Model
    pair: Pair


# One route; two, through a third language; or none, for text that is in the target language already.
Journey = tuple[Route, ...]
# source -> target -> route
_Table = dict[str, dict[str, Route]]


@dataclass(frozen=True)
class Directions:
    """How a request gets to its target."""

    source: str | None  # None where each string's language is to be detected
    target: str
    journeys: Mapping[str, Journey]  # by source language

    @property
    def model_name(self) -> str:
        """The model that writes the translations, where that is known beforehand."""
        names = {journey[-1].model.name for journey in self.journeys.values() if journey}
        return names.pop() if len(names) == 1 else ""


class Catalog:
    def __init__(self, models: Sequence[Model]) -> None:
        self.models = list(models)
        self.language_names = {code: name for model in models for code, name in model.manifest.language_names.items()}
        self._by_model = {model.name: _table([model]) for model in models}
        # A specialist beats a generalist.
        self._all = _table(sorted(models, key=lambda model: (len(model.manifest.pairs), model.name)))
        self._journeys_to = lru_cache(maxsize=256)(self._find_journeys_to)

    @cached_property
    def targets(self) -> dict[str, set[str]]:
        """For each source language, the others that it can be translated into, directly or through a third.

        This must agree with `_journey`, which is not asked because NLLB has some 40,000 pairs.
        """
        table = self._all
        onward = {
            middle: {target for code in matches(middle, table) for target in table[code]}
            for middle in self.language_names
        }
        return {source: set(direct).union(*map(onward.__getitem__, direct)) for source, direct in table.items()}

    def directions(self, source: str | None, target: str | None, model: str | None = None) -> Directions:
        """For codes in any spelling. Either may be None where only one value is possible."""
        table = self._table_of(model)
        start, end = _wanted(source, target, table)
        if not end:
            end = _only("target", _direct(table, start, None) or _refuse(table, start, end, model))
        if start:
            if (journey := _journey(table, start, end)) is None:
                _refuse(table, start, end, model)
            start = journey[0].pair.source if journey else start
            return Directions(start, end, {start: journey})
        journeys = self._journeys_to(end, model)
        possible = [code for code, journey in journeys.items() if journey]
        if not possible and not (source and journeys):
            _refuse(table, start, end, model)
        if not source and len(possible) == 1:
            return Directions(possible[0], end, {possible[0]: journeys[possible[0]]})
        return Directions(None, end, journeys)

    def _find_journeys_to(self, target: str, model: str | None) -> dict[str, Journey]:
        table = self._table_of(model)
        found = {code: _journey(table, code, target) for code in [*table, *matches(target, self.language_names)]}
        return {code: journey for code, journey in found.items() if journey is not None}

    def route(self, source: str | None, target: str | None, model: str | None = None) -> Route:
        """Like `directions`, but for one model that serves the pair by itself, with no detecting."""
        table = self._table_of(model)
        start, end = _wanted(source, target, table)
        routes = _direct(table, start, end) or _refuse(table, start, end, model)
        if not end:
            _only("target", routes)
        if not start:
            _only("source", routes)
        return routes[0]

    def bare_route(self, model: str) -> Route:
        """A model with no pair: text goes to it as typed, without a task prefix or a tag."""
        route = next(route for targets in self._table_of(model).values() for route in targets.values())
        if len({pair.forced for pair in route.model.manifest.pairs}) > 1:
            raise InputError(f"{model} must be told its languages; add source and target")
        return Route(route.model, Pair(source="", target="", forced=route.pair.forced))

    def _table_of(self, model: str | None) -> _Table:
        if not model:
            return self._all
        if model not in self._by_model:
            raise InputError(f"there is no model {model!r}; there are: {_some(self._by_model)}")
        return self._by_model[model]


def _table(models: Iterable[Model]) -> _Table:
    table: _Table = {}
    contested: dict[tuple[str, str], list[str]] = {}
    for model in models:
        for pair in model.manifest.pairs:
            winner = table.setdefault(pair.source, {}).setdefault(pair.target, Route(model, pair)).model
            if winner is not model:
                contested.setdefault((winner.name, model.name), []).append(f"{pair.source}-{pair.target}")
    for (first, second), pairs in contested.items():
        log.info("%s is preferred to %s for %s", first, second, _some(pairs))
    return table


def _direct(table: _Table, source: str | None, target: str | None) -> list[Route]:
    """Best first. None stands for any language."""
    return [
        table[code][found]
        for code in (matches(source, table) if source else table)
        for found in (matches(target, table[code]) if target else table[code])
    ]


def _journey(table: _Table, source: str, target: str) -> Journey | None:
    # A model of pt to pt-BR fits a request for pt to pt, but isn't wanted.
    if source == target and target not in table.get(source, ()):
        return ()
    if direct := _direct(table, source, target):
        return (direct[0],)
    if matches(target, [source]):
        return ()
    # Most training data has English on one side.
    for first in sorted(_direct(table, source, None), key=lambda route: (route.pair.target != "en", route.pair.target)):
        if second := _direct(table, first.pair.target, target):
            return first, second[0]
    return None


def _only(side: str, routes: Sequence[Route]) -> str:
    possible: set[str] = {getattr(route.pair, side) for route in routes}
    if len(possible) > 1:
        raise InputError(f"{side} is needed; it can be {_some(sorted(possible))}")
    return possible.pop()


def _refuse(table: _Table, source: str | None, target: str | None, model: str | None) -> NoReturn:
    asked = f"{source or 'any language'} to {target or 'any language'}"
    raise InputError(f"{model or 'this service'} does not translate {asked}; it serves {_describe(table)}")


def _wanted(source: str | None, target: str | None, table: _Table) -> tuple[str | None, str | None]:
    return (
        _code("source", source, table) if source and source.lower() != "auto" else None,
        _code("target", target, table) if target else None,
    )


def _code(field: str, spelling: str, table: _Table) -> str:
    if code := canonical(spelling):
        return code
    raise InputError(f"{field} {spelling!r} is not a language code; the pairs served are {_describe(table)}")


def _describe(table: _Table) -> str:
    return _some([f"{source}-{target}" for source, targets in sorted(table.items()) for target in sorted(targets)])


def _some(names: Collection[str]) -> str:
    listed = ", ".join(list(names)[:_MOST_LISTED])
    return listed if len(names) <= _MOST_LISTED else f"{listed} and {len(names) - _MOST_LISTED} more"
