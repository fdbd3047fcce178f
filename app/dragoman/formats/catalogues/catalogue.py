"""What each format of keyed messages provides."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple, Protocol

from dragoman.formats.common.slots import Slot


class Entry(NamedTuple):
    source: str
    translation: str  # in a file of one language, the same text. Empty if there is none
    is_fuzzy: bool = False  # it may be another text's
    has_old_source: bool = False  # it is another text's, which the file names
    lacks_forms: bool = False  # some of its plural forms are empty
    is_optional: bool = False  # it is no message, and a translation needn't have it


class Catalogue(Protocol):
    @property
    def is_bilingual(self) -> bool:
        """Whether a file holds the sources as well as their translations."""

    def adapt(self, text: str, target: str, also: Collection[str] = ()) -> str:
        """The file as it must be laid out for the target, with its language and plural forms; not yet translated.

        `also` has the keys of further plural forms that are wanted, among others.
        """

    def slots(self, text: str, target: str) -> Iterable[Slot]:
        """Of an adapted file, each with its key."""

    def entries(self, text: str) -> dict[str, Entry]:
        """By key."""

    def merge(self, text: str, existing: str, target: str, current: Mapping[str, str]) -> str:
        """An adapted file, with translations from `existing`. `current` has, for each key to fill, its key there.

        Any other translation that a bilingual file has in both, or that is fuzzy, is emptied for translating.
        """
