"""Refusing to overwrite an output that may hold people's work."""

from pathlib import Path

from dragoman.errors import InputError
from dragoman.localisation.lock_file import Record, digest
from dragoman.localisation.records import is_untouched
from dragoman.localisation.writing import is_as_stamped


class OverwriteGuard:
    """An output that was edited is refused at once. One of unknown origin is refused if its translation differs."""

    def __init__(self, output: Path, existing: bytes | None, record: Record | None, *, force: bool) -> None:
        self._output, self._existing = output, existing or b""
        is_ours = is_untouched(output, record, self._existing) if record else is_as_stamped(output, self._existing)
        self._is_free = force or is_ours or not self._existing.strip()
        if not self._is_free and is_ours is not None:
            raise InputError(f"{output} holds someone's work; add --update to keep that, or --force to overwrite it")

    def check(self, content: bytes) -> None:
        if not self._is_free and digest(content) != digest(self._existing):
            raise InputError(
                f"{self._output} exists, and may hold someone's work; add --force to overwrite it, "
                "or --update if what it holds translates the source as it is now"
            )
