"""Warning of visible text that is stored where it can't be translated."""

from collections.abc import Mapping

import regex

from dragoman.formats.common.slots import Slot, notice
from dragoman.results import WarningCode


def left_alone(text: str, place: str, signs: Mapping[str, str]) -> list[Slot]:
    """Return a warning slot, at the start of the part, for each pattern of `signs` in its text, with its message."""
    found = (message for pattern, message in signs.items() if regex.search(pattern, text, concurrent=True))
    return [notice(0, place, WarningCode.UNTRANSLATED.warning(message)) for message in found]
