"""Which model serves which language pair."""

import logging
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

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


# source -> target -> route
_Table = dict[str, dict[str, Route]]


class Catalog:
    def __init__(self, models: Sequence[Model]) -> None:
        self.models = list(models)
        self.language_names = {code: name for model in models for code, name in model.manifest.language_names.items()}
        self._by_model = {model.name: _table([model]) for model in models}
        # A specialist beats a generalist.
        self._all = _table(sorted(models, key=lambda model: (len(model.manifest.pairs), model.name)))

    def targets(self, source: str) -> list[str]:
        return sorted(self._all.get(source, ()))

    def route(self, source: str | None, target: str | None, model: str | None = None) -> Route:
        """Find the route for codes in any spelling. Either may be None where only one value is possible."""
        table = self._table_of(model)
        wanted_source = None if (source or "auto").lower() == "auto" else _code("source", source or "", table)
        wanted_target = _code("target", target, table) if target else None
        sources = matches(wanted_source, table) if wanted_source else list(table)
        routes = [
            table[code][found]
            for code in sources
            for found in (matches(wanted_target, table[code]) if wanted_target else table[code])
        ]
        if not routes:
            asked = f"{wanted_source or 'any language'} to {wanted_target or 'any language'}"
            raise InputError(f"{model or 'this service'} does not translate {asked}; it serves {_describe(table)}")
        for name, wanted in (("target", wanted_target), ("source", wanted_source)):
            possible = {getattr(route.pair, name) for route in routes}
            if not wanted and len(possible) > 1:
                raise InputError(f"{name} is needed; it can be {_some(sorted(possible))}")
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


def _code(field: str, spelling: str, table: _Table) -> str:
    if code := canonical(spelling):
        return code
    raise InputError(f"{field} {spelling!r} is not a language code; the pairs served are {_describe(table)}")


def _describe(table: _Table) -> str:
    return _some([f"{source}-{target}" for source, targets in sorted(table.items()) for target in sorted(targets)])


def _some(names: Collection[str]) -> str:
    listed = ", ".join(list(names)[:_MOST_LISTED])
    return listed if len(names) <= _MOST_LISTED else f"{listed} and {len(names) - _MOST_LISTED} more"
