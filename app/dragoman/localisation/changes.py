"""Deciding what to do to one output, from its source, its present content and its record in the lock file."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from dragoman.formats.catalogues.catalogue import Entry
from dragoman.formats.catalogues.file import CatalogueFile
from dragoman.formats.common.file import File
from dragoman.localisation.lock_file import BY_A_PERSON, Origin, Record, digest, short_key

_INDEX = re.compile(r"\[\d++\]")
_SHOWN_KEY_CHARACTERS = 300


@dataclass
class Change:
    file: File | None  # the file to translate and write; None if the output stays as it is
    notes: list[str] = field(default_factory=list)  # warnings of people's work that is replaced, dropped or stale
    is_outdated: bool = False  # the source has changed, and the output stays all the same
    # The other fields are only for a catalogue, and the collections among them are by key.
    sources: dict[str, str] = field(default_factory=dict)  # the digest of each entry's source
    carried: dict[str, Origin] = field(default_factory=dict)  # the origins of the values kept from the existing output
    to_translate: Collection[str] = ()
    has_messages: bool = False
    fuzzy: int = 0  # how many entries were left fuzzy

    @property
    def kept(self) -> int:
        return len(self.sources) - len(self.to_translate)


def of_whole_file(file: File, source_digest: str, existing: bytes | None, record: Record | None) -> Change:
    origin = Origin.parse(record.file) if record else None
    if existing is None:
        return Change(file)
    if not origin or origin.source == source_digest:
        return Change(None)
    if origin.made == digest(existing):
        return Change(file)
    note = "its source has changed, but someone has edited it, so it was left alone; delete it to translate it again"
    return Change(None, notes=[note], is_outdated=True)


def without_update(file: CatalogueFile, target: str, keep: Sequence[str]) -> Change:
    with file.errors_named():
        text = file.catalogue.adapt(file.text, target)
        entries = file.catalogue.entries(text)
        copied = _copied(entries, keep)
        change = _change(file.prepared(text, copied), entries, _source_digests(entries, copied), target)
    change.fuzzy = sum(entry.is_fuzzy for entry in entries.values())
    return change


def of_values(
    file: CatalogueFile, existing: CatalogueFile | None, record: Record | None, target: str, keep: Sequence[str]
) -> Change:
    catalogue = file.catalogue
    with (existing or file).errors_named():
        found = catalogue.entries(existing.text) if existing else {}
    origins = {key: origin for key in found if record and (origin := Origin.parse(record.values.get(short_key(key))))}
    untouched = {key for key, origin in origins.items() if origin.made == digest(found[key].translation)}
    with file.errors_named():
        text = catalogue.adapt(file.text, target, also=found.keys() - untouched)
        wanted = catalogue.entries(text)
        copied = _copied(wanted, keep)
        sources = _source_digests(wanted, copied)
        current = _current(wanted, sources, found, origins, is_bilingual=catalogue.is_bilingual)
        failed = {key for key, old in current.items() if old in untouched and origins[old].has_failed}
        text = catalogue.merge(text, existing.text if existing else "", target, current)
        done = {key for key, old in current.items() if key in failed or not found[old].lacks_forms}
        change = _change(file.prepared(text, done | copied, existing), wanted, sources, target)
        if existing and not change.to_translate and _holds_the_same(found, catalogue.entries(text)):
            change.file = None
    for key, old in current.items():
        change.carried[key] = origins.get(old, Origin("", BY_A_PERSON))._replace(source=sources[key])
    change.notes = [f"{key[:_SHOWN_KEY_CHARACTERS]}: the model could not translate it; do so by hand" for key in failed]
    for key in found.keys() - current.values() - untouched:
        if old_text := found[key].translation:
            change.notes.append(
                f"{key[:_SHOWN_KEY_CHARACTERS]}: {'replaced' if key in wanted else 'dropped'}: “{old_text}”"
            )
    change.notes.sort()
    return change


def _change(file: CatalogueFile, entries: Mapping[str, Entry], sources: dict[str, str], target: str) -> Change:
    to_translate = {slot.key for part in file.parts(target) for slot in part.slots if slot.text}
    has_messages = any(not entry.is_optional for entry in entries.values())
    return Change(file, sources=sources, to_translate=to_translate, has_messages=has_messages)


def _source_digests(entries: Mapping[str, Entry], copied: Collection[str]) -> dict[str, str]:
    """Digest each entry's source. Adding a key to --keep, or taking it away, counts as a change of its source."""
    return {key: digest(entry.source + "\0" * (key in copied)) for key, entry in entries.items()}


def _current(
    wanted: Mapping[str, Entry],
    sources: Mapping[str, str],
    found: Mapping[str, Entry],
    origins: Mapping[str, Origin],
    *,
    is_bilingual: bool,
) -> dict[str, str]:
    """Map each key whose existing translation still holds to its key in the existing output."""
    # An item keeps its translation when others are put in before it.
    items = {(_INDEX.sub("[]", key), origin.source): key for key, origin in origins.items() if _INDEX.search(key)}
    current = {}
    for key, entry in wanted.items():
        old, origin = found.get(key), origins.get(key)
        has_same_source = (not origin or origin.source == sources[key]) and not (
            old and is_bilingual and old.source != entry.source
        )
        if old and has_same_source and _holds(old, origin, entry):
            current[key] = key
        elif not is_bilingual and (moved := items.get((_INDEX.sub("[]", key), sources[key]), key)) != key:
            current[key] = moved
    return current


def _holds(found: Entry, origin: Origin | None, wanted: Entry) -> bool:
    if found.has_old_source:
        return False
    if not found.translation:  # unless there is nothing to translate, or nothing came of it last time either
        return not wanted.source or bool(origin and origin.made == digest(""))
    # With no origin, a fuzzy translation is msgmerge's guess. With one it is ours, or a reviewer's doubt.
    return bool(origin) or not found.is_fuzzy


def _holds_the_same(found: Mapping[str, Entry], merged: Mapping[str, Entry]) -> bool:
    return found == {key: entry for key, entry in merged.items() if key in found or not entry.is_optional}


def _copied(keys: Collection[str], patterns: Sequence[str]) -> set[str]:
    """Return the keys that match a --keep pattern, by the whole key, its last name, or a group that it is in."""

    def is_copied(key: str, pattern: str) -> bool:
        forms = (pattern, f"*.{pattern}", f"{pattern}.*", f"{pattern}[[]*")
        return key == pattern or any(fnmatchcase(key, form) for form in forms)

    return {key for key in keys if any(is_copied(key, pattern) for pattern in patterns)}
