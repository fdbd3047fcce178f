"""The recommended model for each language pair, in each of the two registries that recommended.toml lists."""

import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Literal

from dragoman.languages import canonical, matches

Registry = Literal["firefox", "huggingface"]

PIVOT = "en"
FIREFOX_PREFIX = "firefox-"  # a Firefox model's name is this and its pair, as Mozilla's registry spells it
FIREFOX_LICENCE = "MPL-2.0"

# One model reads all of these, in either script.
_SERBO_CROATIAN = ("bs", "hr", "sr", "sr-Latn")


@dataclass(frozen=True)
class Recommendation:
    """The model to use for one language pair."""

    source: str
    target: str
    checkpoint: str  # a hub id, or a Firefox model's name
    licence: str
    tag: str = ""  # Marian's target tag, where the checkpoint needs one

    @property
    def pair(self) -> str:
        """The pair, spelled as `dragoman-export --pair` takes it."""
        return f"{self.source}-{self.target}"


class Recommendations:
    """One registry's. Codes are canonical, and regions are matched as in serving. The first for a pair is kept."""

    def __init__(self, legs: Iterable[Recommendation]) -> None:
        self._by_source: dict[str, dict[str, Recommendation]] = {}
        for leg in legs:
            self._by_source.setdefault(leg.source, {}).setdefault(leg.target, leg)

    def __iter__(self) -> Iterator[Recommendation]:
        return (leg for by_target in self._by_source.values() for leg in by_target.values())

    def direct(self, source: str, target: str) -> Recommendation | None:
        for code in matches(source, self._by_source):
            if found := matches(target, self._by_source[code]):
                return self._by_source[code][found[0]]
        return None

    def legs(self, source: str, target: str) -> list[Recommendation]:
        """Return the legs of a translation: one, two by way of English, or none if there is no way or no need."""
        if matches(target, [source]):
            return []
        if leg := self.direct(source, target):
            return [leg]
        first, second = self.direct(source, PIVOT), self.direct(PIVOT, target)
        return [first, second] if first and second else []


@cache
def recommendations(registry: Registry) -> Recommendations:
    """Return what a registry was known to have at this release. This needs no network."""
    content = tomllib.loads((resources.files("dragoman") / "recommended.toml").read_text(encoding="utf-8"))
    if registry == "huggingface":
        return Recommendations(Recommendation(**row) for row in content["huggingface"])
    listed = content["firefox"]
    from_english = [f"{PIVOT}-{code}" for code in listed["from_english"]]
    to_english = [f"{code}-{PIVOT}" for code in listed["to_english"]]
    return firefox_recommendations(from_english + to_english)


def firefox_recommendations(pairs: Iterable[str]) -> Recommendations:
    """Read pairs as Mozilla's registry spells them, such as `en-zh_hant` and `hbs-en`."""
    found = []
    for pair in pairs:
        their_source, _, their_target = pair.partition("-")
        target = canonical(their_target)
        for source in _SERBO_CROATIAN if their_source == "hbs" else [canonical(their_source)]:
            if source and target:
                found.append(Recommendation(source, target, FIREFOX_PREFIX + pair, FIREFOX_LICENCE))
    # A language's own model goes before that of its group, and `nb` before `no`, which has the same files.
    return Recommendations(sorted(found, key=lambda leg: (leg.pair, leg.checkpoint != FIREFOX_PREFIX + leg.pair)))
