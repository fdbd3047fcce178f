"""The recommended checkpoint for each language pair, as recommended.toml lists them."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib import resources

from dragoman.languages import matches

_PIVOT = "en"


@dataclass(frozen=True)
class Recommendation:
    """The checkpoint to use for one language pair."""

    source: str
    target: str
    checkpoint: str  # a hub id
    licence: str
    tag: str = ""  # Marian's target tag, where the checkpoint needs one

    @property
    def pair(self) -> str:
        """The pair, spelled as `dragoman-export --pair` takes it."""
        return f"{self.source}-{self.target}"


@cache
def recommendations() -> tuple[Recommendation, ...]:
    content = tomllib.loads((resources.files("dragoman") / "recommended.toml").read_text(encoding="utf-8"))
    return tuple(Recommendation(**row) for row in content["pairs"])


def direct_recommendation(source: str, target: str) -> Recommendation | None:
    """Return the recommendation that serves two canonical codes directly. Regions are matched as in serving."""
    table = _by_source()
    for code in matches(source, table):
        if found := matches(target, table[code]):
            return table[code][found[0]]
    return None


def recommendations_for(source: str, target: str) -> list[Recommendation]:
    """Return the legs of a translation: one, two by way of English, or none if there is no way or no need."""
    if matches(target, [source]):
        return []
    if leg := direct_recommendation(source, target):
        return [leg]
    first, second = direct_recommendation(source, _PIVOT), direct_recommendation(_PIVOT, target)
    return [first, second] if first and second else []


@cache
def _by_source() -> dict[str, dict[str, Recommendation]]:
    table: dict[str, dict[str, Recommendation]] = {}
    for leg in recommendations():
        table.setdefault(leg.source, {})[leg.target] = leg
    return table
