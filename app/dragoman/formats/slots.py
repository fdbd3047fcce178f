"""The places in a file that are translated."""

from collections.abc import Callable
from typing import NamedTuple


class Slot(NamedTuple):
    """A span of a file, and the text whose translation is to stand there. All outside the slots is copied."""

    start: int
    end: int
    text: str
    write: Callable[[str], str | None] = str  # from a translation to the file's syntax; None if that would be unsafe


def whole_file(text: str) -> list[Slot]:
    return [Slot(0, len(text), text)]
