"""The places in a file that are translated."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from dragoman.results import TranslationWarning
from dragoman.text.document import Span


class UnwritableError(Exception):
    """A translation would damage its file, so the source stays. The message says why, and follows "since"."""


class Slot(NamedTuple):
    """A span of a file, and the text whose translation is to stand there. All outside the slots is copied."""

    start: int
    end: int
    text: str
    write: Callable[[str], str] = str  # from a translation to the file's syntax
    place: str = ""  # how a person finds it, where that is not by its line
    warnings: Sequence[TranslationWarning] = ()
    key: str = ""  # of a message


class Part(NamedTuple):
    """A text with its slots, in order. An Office file has many, and any other has one, with no name."""

    name: str
    text: str
    slots: Iterable[Slot]


class Edit(NamedTuple):
    start: int
    end: int
    text: str


def apply_edits(source: str, edits: Iterable[Edit], within: Span | None = None) -> str:
    """They may come in any order, and must not overlap."""
    done, stop = within or (0, len(source))
    parts = []
    for start, end, text in sorted(edits, key=lambda one: one[:2]):
        parts += [source[done:start], text]
        done = end
    return "".join(parts) + source[done:stop]


def whole_file(text: str) -> list[Slot]:
    return [Slot(0, len(text), text)]


def edit(start: int, end: int, replacement: str) -> Slot:
    """A change that needs no model."""
    return Slot(start, end, "", lambda translation: replacement)


def notice(position: int, place: str, warning: TranslationWarning) -> Slot:
    return Slot(position, position, "", place=place, warnings=[warning])
