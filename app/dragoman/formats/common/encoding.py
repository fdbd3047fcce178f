"""Decoding a file's bytes into text."""

import codecs
import math
from typing import NamedTuple

import charset_normalizer
from charset_normalizer.constant import IANA_SUPPORTED
from charset_normalizer.utils import iana_name

from dragoman.errors import InputError

_UNICODE = ["utf_8", "utf_16", "utf_32"]
# How odd a text may look, by charset_normalizer's measure, and still be taken for Windows-1252. The library's usual 0.2
# refuses some short Western texts.
_MAX_CHAOS = 0.4
_BOM = "\ufeff"
_ADVICE = "name its encoding with --encoding or the field encoding, or save it as UTF-8"


class Decoded(NamedTuple):
    text: str
    has_bom: bool  # the file began with a byte-order mark, which `text` lacks
    is_unicode: bool


def decode(content: bytes, *, named: str | None = None, declared: str | None = None) -> Decoded:
    """Decode a file. `named` is the encoding that the caller gave, and `declared` the one that the file names.

    Unicode outranks a declaration, since editors convert files without changing it. Windows-1252 is the only code page
    that is guessed, because the bytes don't tell code pages apart.
    """
    legacy = _legacy_codec(declared) if declared else None
    guessing = not named and not legacy
    if named:
        candidates, tried = [_named_codec(named)], named
    elif content.startswith(codecs.BOM_UTF8):
        candidates, tried = ["utf_8"], "UTF-8"
    elif legacy:
        candidates, tried = [*_UNICODE, legacy], f"Unicode or {declared}"
    else:
        candidates, tried = [*_UNICODE, "cp1252"], "Unicode or Windows-1252"
    readings = charset_normalizer.from_bytes(
        content,
        cp_isolation=candidates,
        threshold=math.inf,  # or valid UTF-8 that looks odd could lose to a code page
        preemptive_behaviour=False,  # or it would look for a declaration itself, in comments too
    )
    match = next((reading for reading in readings if reading.encoding in _UNICODE), readings.best())
    if match is None and named:
        raise InputError(
            f"it is not valid {named}; check that name (UTF-16 with no byte-order mark is utf-16le or -be)"
        )
    if match is None or (guessing and match.encoding not in _UNICODE and match.chaos > _MAX_CHAOS):
        raise InputError(f"it is not valid {tried}; {_ADVICE}")
    text = str(match)
    if "\0" in text:
        raise InputError(f"it holds NUL bytes, so it is binary, or UTF-16 with no byte-order mark; {_ADVICE}")
    return Decoded(
        text.removeprefix(_BOM), has_bom=match.bom or text.startswith(_BOM), is_unicode=match.encoding.startswith("utf")
    )


def _named_codec(name: str) -> str:
    codec = _codec(name)
    if codec is None:
        raise InputError(f"{name!r} is not a known encoding; windows-1251, iso-8859-2 and shift_jis are examples")
    return codec


def _legacy_codec(declared: str) -> str | None:
    """Return the declared codec, unless it is Unicode, which is tried anyway, or unknown, like gettext's CHARSET."""
    codec = _codec(declared)
    return None if codec is None or codec.startswith("utf") else codec


def _codec(name: str) -> str | None:
    """Return charset_normalizer's name for an encoding, or None if it doesn't support it."""
    try:
        codec = iana_name(codecs.lookup(name).name.removesuffix("-sig"), strict=False)
    except (LookupError, ValueError):
        return None
    if codec in ("ascii", "latin_1"):  # browsers read these as their superset too
        return "cp1252"
    return codec if codec in IANA_SUPPORTED else None
