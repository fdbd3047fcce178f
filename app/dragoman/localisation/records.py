"""Making the lock file's record of an output, once it has been written or found to be up to date."""

from collections.abc import Sequence

from dragoman.formats.catalogues.catalogue import Entry
from dragoman.formats.catalogues.file import CatalogueFile
from dragoman.localisation.changes import Change
from dragoman.localisation.lock_file import BY_A_PERSON, Origin, Record, digest, short_key
from dragoman.results import FileWarning, WarningCode


def of_whole_file(source_name: str, source: bytes, output: bytes, change: Change, old: Record | None) -> Record:
    if old and not change.file:
        return old
    return Record(source=source_name, file=str(Origin(digest(source), digest(output) if change.file else BY_A_PERSON)))


def of_values(
    source_name: str,
    output: CatalogueFile,
    content: bytes,
    change: Change,
    warnings: Sequence[FileWarning],
    old: Record | None,
) -> Record:
    """Record a catalogue. `content` is the bytes of `output`, whose digest is kept only while all is the model's."""
    entries = output.catalogue.entries(output.text)
    warned = {warning.key for warning in warnings if warning.code == WarningCode.UNTRANSLATED}
    values, is_all_ours = {}, bool(change.file)
    for key, source in change.sources.items():
        entry = entries.get(key, Entry("", ""))
        is_undone = entry.lacks_forms or not entry.translation or digest(entry.translation) == source
        origin = change.carried.get(key, Origin(source, digest(entry.translation)))
        if key in warned and is_undone:
            origin = Origin(source, digest(entry.translation), has_failed=True)
        values[short_key(key)] = str(origin)
        is_all_ours = is_all_ours and origin.made == digest(entry.translation)
    if old and not change.file and values == old.values:
        return old
    return Record(
        source=source_name, file=str(Origin("*", digest(content) if is_all_ours else BY_A_PERSON)), values=values
    )
