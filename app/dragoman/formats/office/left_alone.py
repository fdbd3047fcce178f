"""Warning of visible text that is stored where it can't be translated."""

from collections.abc import Mapping

import regex

from dragoman.formats.common.slots import Slot, notice
from dragoman.results import WarningCode


def left_alone(part: str, place: str, signs: Mapping[str, str]) -> list[Slot]:
    """`signs` has a message for each pattern. The slots are at the start of the part."""
    found = (message for pattern, message in signs.items() if regex.search(pattern, part, concurrent=True))
    return [notice(0, place, WarningCode.UNTRANSLATED.warning(message)) for message in found]
