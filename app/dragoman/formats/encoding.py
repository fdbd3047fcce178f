"""From a file's bytes to its text."""

import codecs
import re
from typing import NamedTuple

from dragoman.errors import InputError

# UTF-32's marks come first, since one of them begins with UTF-16's.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
# Those that Windows saves in 1252. Other languages have other code pages, and the bytes don't tell them apart.
WESTERN = re.compile("af|ca|da|de|en|es|eu|fi|fo|fr|ga|gd|gl|id|is|it|lb|ms|nb|nl|nn|oc|pt|sv|sw|tl")
# Whole words outside ASCII are another alphabet. An accented letter in UTF-8 means damaged UTF-8.
_NOT_WESTERN = re.compile(rb"[\xc0-\xff]{5}|[\xc2\xc3][\x80-\xbf]|\xe2\x80[\x80-\xbf]")
# As in browsers, Latin-1 is read as its superset.
_READ_AS = {"iso8859-1": "cp1252", "ascii": "cp1252"}
_DECLARABLE = re.compile(r"cp125\d|cp874|cp9(32|49|50)|iso8859-\d+|koi8-[ru]|shift_jis|euc_(jp|kr)|gb\w+|big5\w*")
_BINARY = "it holds NUL bytes, so it is binary, or UTF-16 with no byte-order mark; save it as UTF-8"


class Decoded(NamedTuple):
    text: str
    marked: bool  # it began with a byte-order mark, which `text` lacks
    guessed: bool  # it was taken for Windows-1252, for want of better


def decode(content: bytes, declared: str | None) -> Decoded:
    """`declared` is the encoding that the file names. A mark outranks it, and so does valid UTF-8: editors convert
    files without changing what they declare."""
    mark = next((mark for mark in _MARKS if content.startswith(mark)), b"")
    encoding, guessed = _MARKS.get(mark, "utf-8"), False
    if b"\0" in content and encoding == "utf-8":
        raise InputError(_BINARY)
    if not mark and not _is_utf_8(content):
        known = _known(declared)
        guessed = not known and not _NOT_WESTERN.search(content)
        encoding = known or ("cp1252" if guessed else "utf-8")
    try:
        text = content.decode(encoding)[bool(mark) :]
    except UnicodeDecodeError as error:
        tried = "UTF-8 or Windows-1252" if guessed else encoding.upper()
        raise InputError(f"it is not valid {tried} at byte {error.start}; save it as UTF-8") from None
    if "\0" in text:
        raise InputError(_BINARY)
    return Decoded(text, bool(mark), guessed)


def _is_utf_8(content: bytes) -> bool:
    try:
        content.decode()
    except UnicodeDecodeError:
        return False
    return True


def _known(declared: str | None) -> str | None:
    try:
        name = codecs.lookup(declared or "utf-8").name
    except LookupError:
        return None
    name = _READ_AS.get(name, name)
    return name if _DECLARABLE.fullmatch(name) else None
