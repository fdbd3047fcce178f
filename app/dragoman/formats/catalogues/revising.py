"""Giving an existing catalogue the entries of a fresh one, while changing only the lines that must change."""

from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress

from dragoman.errors import InputError
from dragoman.formats.catalogues.catalogue import Catalogue, Entry
from dragoman.formats.catalogues.grafting import Graft
from dragoman.formats.catalogues.outline import LINE_END


def revised(
    catalogue: Catalogue, existing: str, fresh: str, target: str, *, kept: Collection[str], renamed: Mapping[str, str]
) -> str | None:
    """Return the edited text, or None if it can't be made to hold the right entries.

    `kept` has the keys that stay though `fresh` lacks them, and `renamed` maps new keys to old ones.
    """
    found, wanted = catalogue.entries(existing), catalogue.entries(fresh)
    optional = {key for key, entry in wanted.items() if entry.is_optional and key not in found}
    right = {key: entry for key, entry in wanted.items() if key not in optional}
    extras = _texts(found, kept)  # one in a list may get another index
    text = catalogue.adapt(existing, target) if catalogue.is_bilingual else existing
    with suppress(InputError, RecursionError):
        text = Graft(text, fresh, optional, kept, renamed).apply(catalogue.outline(text), catalogue.outline(fresh))
        text = catalogue.completed(text, fresh)
        for _ in range(3):  # changing a value in YAML changes its aliases, which may then need values of their own
            found = catalogue.entries(text)
            if not right.keys() <= found.keys() or _texts(found, found.keys() - wanted.keys()) != extras:
                break
            wrong = {key for key, entry in right.items() if not _is_same(entry, found[key])}
            if not wrong:
                return text
            if catalogue.is_bilingual:
                break
            text = catalogue.merge(text, fresh, target, {key: key for key in wrong})
    return None


def _texts(entries: Mapping[str, Entry], keys: Collection[str]) -> Counter[str]:
    return Counter(entries[key].translation for key in keys if entries[key].translation and not entries[key].is_setting)


def _is_same(one: Entry, other: Entry) -> bool:
    """Compare entries, whichever line ends their files have."""
    return all(LINE_END.split(ours) == LINE_END.split(theirs) for ours, theirs in zip(one[:2], other[:2], strict=True))
