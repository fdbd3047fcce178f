"""Following a catalogue's entries from one version to the next, through renames, reorderings and changes of text."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Mapping

INDEX = re.compile(r"\[(\d{1,9})\]")
_LAST_NAME = re.compile(r"(?s)(.*)([.\[].*)")
_LAST_WORD = re.compile(r"(?s).*[._\[-]")
_LAST_INDEX = re.compile(r"(?s)(.*)\[(\d{1,9})\](.*)")


def follow(before: Mapping[str, str], after: Mapping[str, str], settings: Container[str] = ()) -> dict[str, str]:
    """Map each key of `after` to the key that its entry had in `before`, unless it is new. Both map keys to digests.

    Entries with the same text are paired first, from the surest evidence to the weakest. `settings` has the keys whose
    values say too little to show a rename, as `true` and `1` do.
    """
    pairs = _Pairs(before, after)
    pairs.by_trait(lambda key: None if INDEX.search(key) else key)
    pairs.by_trait(shape, only=lambda old, new: old == new == 1)
    pairs.by_trait(lambda key: _parted(key)[1] if key in settings else "", only=lambda old, new: old == new == 1)
    pairs.by_place(has_same_text=True)
    pairs.by_trait(shape, only=lambda old, new: old == new)
    pairs.by_trait(str)
    pairs.by_trait(shape)
    pairs.by_trait(lambda key: None if key in settings else _LAST_WORD.sub("", key))  # such as a plural's category
    pairs.by_trait(lambda key: None if key in settings else "")
    pairs.undo_coincidences()
    pairs.by_key(key for key in after if not INDEX.search(key))
    pairs.by_place(has_same_text=False)
    pairs.by_key(after)
    return pairs.found


def shape(key: str) -> str:
    """Return a key without its indexes, which is the same for the same field of each item in a list."""
    return INDEX.sub("[]", key)


class _Pairs:
    def __init__(self, before: Mapping[str, str], after: Mapping[str, str]) -> None:
        self._old, self._new = dict(before), dict(after)  # what is still unpaired
        self._after = after
        self.found: dict[str, str] = {}

    def by_trait(
        self, trait: Callable[[str], Hashable | None], only: Callable[[int, int], bool] = lambda old, new: True
    ) -> None:
        """Pair, in order, the entries with the same text and trait. `only` judges how many there are on each side."""
        alike: defaultdict[Hashable, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
        for side, entries in enumerate((self._old, self._new)):
            for key, text in entries.items():
                if (found := trait(key)) is not None:
                    alike[found, text][side].append(key)
        for olds, news in alike.values():
            if only(len(olds), len(news)):
                for old, new in zip(olds, news, strict=False):
                    self._pair(new, old)

    def by_place(self, *, has_same_text: bool) -> None:
        """Pair an entry by where its group went, or else by where the items next to it did."""
        if not (self._old and self._new):
            return
        groups = self._groups()
        steps: list[tuple[Iterable[str], Callable[[str], str | None]]] = [
            (list(self._new), lambda key: _within(groups, key)),
            (list(self._new), lambda key: _shifted(self.found.get(_shifted(key, -1)), 1)),
            (reversed(list(self._new)), lambda key: _shifted(self.found.get(_shifted(key, 1)), -1)),
        ]
        for keys, expected in steps:
            for key in keys:
                old = expected(key) if key in self._new else None
                if old and old in self._old and (not has_same_text or self._old[old] == self._new[key]):
                    self._pair(key, old)

    def undo_coincidences(self) -> None:
        """A key that takes up the old words of another, which is still there, is no rename. Swaps and shifts are."""
        sources = set(self.found.values())
        for new, old in list(self.found.items()):
            if old in self._new and new not in sources and not INDEX.search(new + old):
                del self.found[new]
                self._new[new], self._old[old] = self._after[new], self._after[new]

    def by_key(self, keys: Iterable[str]) -> None:
        for key in keys:
            if key in self._new and key in self._old:
                self._pair(key, key)

    def _groups(self) -> dict[str, str]:
        """Map each group to the one from which most of its paired members came."""
        votes: Counter[tuple[str, str]] = Counter()
        for new, old in self.found.items():
            (new, new_name), (old, old_name) = _parted(new), _parted(old)
            while new and old and new_name == old_name:
                votes[new, old] += 1
                (new, new_name), (old, old_name) = _parted(new), _parted(old)
        return dict(pair for pair, _ in reversed(votes.most_common()))

    def _pair(self, new: str, old: str) -> None:
        self.found[new] = old
        del self._new[new], self._old[old]


def _parted(key: str) -> tuple[str, str]:
    """Part a key into its group and its last name or index."""
    found = _LAST_NAME.fullmatch(key)
    return (found[1], found[2]) if found else ("", f".{key}")


def _within(groups: Mapping[str, str], key: str) -> str | None:
    """Return a key as it was before its group moved. An item's own place in a list says nothing of where it was."""
    group, name = _parted(key)
    while group and not INDEX.fullmatch(name):
        if group in groups:
            return groups[group] + key.removeprefix(group)
        group, name = _parted(group)
    return None


def _shifted(key: str | None, step: int) -> str:
    found = _LAST_INDEX.fullmatch(key or "")
    return f"{found[1]}[{int(found[2]) + step}]{found[3]}" if found else ""
