"""Warning of visible text that is stored where it can't be translated."""

from collections.abc import Iterable, Mapping

import regex

from dragoman.fibers import paced
from dragoman.formats.common.slots import Part, notice
from dragoman.results import WarningCode

_OVERLAP = 2000  # between one chunk and the next, which is more than any sign needs


def left_alone(chunks: Iterable[str], place: str, signs: Mapping[str, str]) -> Part:
    """Return a warning for each pattern of `signs` that a part's text has, with its message."""
    found, text = set[str](), ""
    for chunk in paced(chunks):
        text = text[-_OVERLAP:] + chunk
        found.update(pattern for pattern in signs.keys() - found if regex.search(pattern, text, concurrent=True))
    messages = (message for pattern, message in signs.items() if pattern in found)
    return Part("", "", [notice(0, place, WarningCode.UNTRANSLATED.warning(message)) for message in messages])
