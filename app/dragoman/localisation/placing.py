"""Telling which string each value of an output translates, where strings have moved in the source, or in both files.

A value that hasn't changed since the last run shows by its digest where it was. Those show whether a list is still in
its old order or already in the source's, and that places the values which people have edited.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, NamedTuple

from dragoman.localisation.following import INDEX, follow, shape
from dragoman.localisation.lock_file import Origin, digest

# Where several values were edited, each is compared with the model's translations. Unrelated texts score below
# _LEAST_LIKENESS. The string that the list's order suggests has a lead. With no such order, smaller leads go to the
# string at the value's own place, and to the one that its neighbours suggest.
_LEAST_LIKENESS = 0.4
_EXPECTED, _STAYING, _FOLLOWING = 0.3, 0.2, 0.15
_MOST_COMPARISONS = 250_000  # in one list

_Order = Literal["before", "source", "either"] | None
_Bigrams = set[tuple[str, str]]
Drafts = Callable[[Collection[str]], Mapping[str, str]]  # gives the model's translations for some of the source's keys


@dataclass
class Placement:
    values: dict[str, str] = field(default_factory=dict)  # for a key of the source, the output's key with its value
    doubtful: set[str] = field(default_factory=set)  # the source's keys for which that is only a guess
    recorded: set[str] = field(default_factory=set)  # the output's keys whose values had a source at the last run
    unplaced: set[str] = field(default_factory=set)  # the output's keys with a text that fits no string, old or new


class _Group(NamedTuple):
    """Keys among which values may have moved: those of a list, or of renames that are linked."""

    old: list[str]  # at the last run
    new: list[str]  # in the source
    held: list[str]  # in the output


class _String(NamedTuple):
    """A string that has no value yet, by its key in the source and at the last run. It may lack either."""

    new: str | None
    old: str | None


class _Puzzle(NamedTuple):
    loose: dict[str, str | None]  # the output's keys, each with its likely key at the last run
    free: list[_String]
    order: _Order  # the order that the other values and their number fit


class _Fit(NamedTuple):
    string: _String
    score: float
    is_sure: bool


@dataclass
class Placer:
    base: Mapping[str, Origin]
    wanted: Collection[str]  # the source's keys
    came_from: Mapping[str, str]  # for a key of the source, its key at the last run
    reworded: Collection[str]  # those of them whose text has changed
    values: Mapping[str, str]  # the output's

    def place(self, drafts: Drafts) -> Placement:
        self._placement = Placement()
        self._went_to = {old: new for new, old in self.came_from.items()}
        puzzles = [puzzle for group in self._groups() if (puzzle := self._place_group(group)) and puzzle.loose]
        open_keys = {one.new for puzzle in puzzles for one in puzzle.free if one.new}
        drafted = {key: _bigrams(text) for key, text in drafts(open_keys).items()} if open_keys else {}
        for puzzle in puzzles:
            self._solve(puzzle, drafted)
        return self._placement

    def _groups(self) -> Iterator[_Group]:
        links: dict[str, str] = {}

        def root(key: str) -> str:
            name = INDEX.split(key, maxsplit=1)[0]
            while name in links:
                links[name], name = links.get(links[name], links[name]), links[name]
            return name

        for new, old in self.came_from.items():
            if new != old and root(new) != root(old):
                links[root(new)] = root(old)
        groups: defaultdict[str, _Group] = defaultdict(lambda: _Group([], [], []))
        for side, keys in enumerate((self.base, self.wanted, self.values)):
            for key in keys:
                groups[root(key)][side].append(key)
        return iter(groups.values())

    def _place_group(self, group: _Group) -> _Puzzle | None:
        """Place the values that can be placed for certain, and return the rest."""
        old, new, held = set(group.old), set(group.new), set(group.held)
        in_place = {key: key for key in held & new}
        if not old or not held or len(old | new | held) == 1:
            self._settle(in_place, held & old)
            return None
        seen = {key: self.base[key].last for key in group.old}
        now = {key: digest(self.values[key]) for key in group.held}
        was = follow(seen, now)
        # A value under review may be in the wrong place, and a person may move it to mend that.
        known = {key: one for key, one in was.items() if now[key] == seen[one] and not self.base[one].needs_review}
        counts = Counter(now.values())
        telling = [key for key in known if counts[now[key]] == 1]
        is_displaced = any(seen.get(key) != now[key] for key in telling)
        has_source_moved = any(self.came_from.get(key, key) != key for key in new)
        is_as_before = held == old and not is_displaced
        is_as_source = held == new and all(seen.get(self.came_from.get(key, "")) == now[key] for key in telling)
        is_plain = len(held - known.keys()) < 2  # a single edited value is placed by elimination
        if (
            not has_source_moved
            and held >= old & new
            and (old == new or (not is_displaced and (is_plain or old < new)))
        ):
            self._settle(in_place, held & old)
            self._placement.doubtful |= {key for key in in_place if is_displaced and now[key] != seen[key]}
            return None
        order: _Order = "before" if is_as_before else "source" if is_as_source else None
        if is_as_before and is_as_source:
            order = "either"
        elif order and is_plain:
            moved = {key: self.came_from[key] for key in new if key in self.came_from}
            self._settle(in_place if is_as_source else moved, held)
            return None
        # A value stays under a name that is new to the output, and in a place that is the same by either order.
        staying = {key for key in in_place if key not in old and not INDEX.search(key)}
        staying |= {key for key in in_place if order == "either" and self.came_from.get(key) == key}
        placed = {self._went_to[one]: key for key, one in known.items() if one in self._went_to and key not in staying}
        self._placement.unplaced |= {placed[key] for key in staying if key in placed}
        self._settle(
            placed | {key: key for key in staying}, [key for key in held if key in known or not self.values[key]]
        )
        # A string that was reworded may rather have a value that was written for it than the one that it had.
        free = [key for key in group.new if key not in staying and (key not in placed or key in self.reworded)]
        gone = sorted(old - self._went_to.keys() - set(known.values()))
        return _Puzzle(
            {key: was.get(key) for key in group.held if self.values[key] and key not in known and key not in staying},
            [_String(key, self.came_from.get(key)) for key in free] + [_String(None, key) for key in gone],
            order,
        )

    def _settle(self, values: Mapping[str, str], recorded: Iterable[str]) -> None:
        self._placement.values |= values
        self._placement.recorded.update(recorded)

    def _solve(self, puzzle: _Puzzle, drafted: Mapping[str, _Bigrams]) -> None:
        is_guess = puzzle.order == "either"
        if is_guess:
            puzzle = puzzle._replace(order=self._likelier_order(puzzle, drafted))
        fits = self._best_fits(puzzle, drafted)
        if len(fits) < len(puzzle.loose) and puzzle.order:  # likeness has misled, as it does among very similar items
            fits = self._best_fits(puzzle, {})
        self._settle({fit.string.new: key for key, fit in fits.items() if fit.string.new}, fits)
        self._placement.doubtful |= {
            fit.string.new for fit in fits.values() if fit.string.new and (is_guess or not fit.is_sure)
        }
        self._placement.unplaced |= puzzle.loose.keys() - fits.keys()

    def _likelier_order(self, puzzle: _Puzzle, drafted: Mapping[str, _Bigrams]) -> _Order:
        """Tell whether the values are more like their strings in the old order. If nothing shows that, none moves."""

        def fit(strings: Mapping[str, str]) -> float:
            pairs = ((_bigrams(self.values[key]), drafted.get(strings.get(key, ""), set())) for key in puzzle.loose)
            return sum(likeness for pair in pairs if (likeness := _likeness(*pair)) >= _LEAST_LIKENESS)

        return "before" if fit(self._went_to) > fit({key: key for key in puzzle.loose}) else "source"

    def _best_fits(self, puzzle: _Puzzle, drafted: Mapping[str, _Bigrams]) -> dict[str, _Fit]:
        """Give each loose value the string that fits it best, the best fits first."""
        by_new, by_old = {one.new: one for one in puzzle.free}, {one.old: one for one in puzzle.free if one.old}
        shapes = Counter(shape(one.new or one.old or "") for one in puzzle.free)
        compared = puzzle.free if len(puzzle.loose) * len(puzzle.free) <= _MOST_COMPARISONS else []
        options = []
        for key, before in puzzle.loose.items():
            bigrams = _bigrams(self.values[key])
            here, followed = by_new.get(key), by_old.get(before or "")
            expected = by_old.get(key) if puzzle.order == "before" else here if puzzle.order else None
            for one in dict.fromkeys(filter(None, [expected, here, followed, *compared])):
                likeness = _likeness(bigrams, drafted.get(one.new or "", set()))
                if expected:
                    lead, is_sure = _EXPECTED * (one == expected), one == expected
                else:
                    lead = _STAYING * (one == here) + _FOLLOWING * (one == followed)
                    is_sure = one == followed and shapes[shape(one.new or "")] == 1
                if lead or likeness >= _LEAST_LIKENESS:
                    options.append((key, _Fit(one, lead + likeness, is_sure)))
        fits, free = dict[str, _Fit](), set(puzzle.free)
        for key, fit in sorted(options, key=lambda option: -option[1].score):
            if key not in fits and fit.string in free:
                fits[key] = fit
                free.remove(fit.string)
        return fits


def _bigrams(text: str) -> _Bigrams:
    return set(pairwise(f" {text.casefold()} "))


def _likeness(one: _Bigrams, other: _Bigrams) -> float:
    return 2 * len(one & other) / (len(one) + len(other))
