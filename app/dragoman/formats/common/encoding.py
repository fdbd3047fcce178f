"""Decoding a file's bytes into text."""

import codecs
import re
from typing import NamedTuple

from dragoman.errors import InputError

BOM = "\ufeff"

# UTF-32's mark begins with UTF-16's, so it comes first.
_MARKED = {BOM.encode(codec): codec for codec in ("utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")}
# What Windows saves in each region, and what is left from Unix. Each rarer one would take files from these.
_LIKELY = (
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("cp932", "cp949", "gb18030", "big5hkscs", "iso8859-2", "iso8859-5", "koi8-r", "euc_jis_2004"),
)
# Windows-1252 is by far the commonest, so it wins where a word or two leave the scores close: "Bohème", not "Bohčme".
_PRIOR: dict[str | None, float] = {"cp1252": 0.01}
# Python has these among its text codecs, but files aren't saved in them.
_NOT_FOR_FILES = ("idna", "punycode", "raw-unicode-escape", "undefined", "unicode-escape", "utf-7")
_LINE_BEYOND_ASCII = re.compile(rb"(?m)^[\0-\t\v-\x7f]*+[\x80-\xff].*+")
_ADVICE = "name its encoding with --encoding or the field encoding, or save it as UTF-8"


class Decoded(NamedTuple):
    text: str
    codec: str
    has_bom: bool  # the file began with a byte-order mark, which `text` lacks
    is_guessed: bool

    @property
    def is_unicode(self) -> bool:
        return self.codec.startswith("utf")


def decode(content: bytes, *, named: str | None = None, declared: str | None = None) -> Decoded:
    """Decode a file. `named` is the encoding that the caller gave, and `declared` the one that the file names.

    Unicode outranks a declaration, since editors convert files without changing it.
    """
    codec = next((codec for mark, codec in _MARKED.items() if content.startswith(mark)), None)
    if named and not (codec and _named_codec(named) in (codec, codec[:6])):  # a mark gives UTF-16 its byte order
        codec = _named_codec(named)
    is_guessed = False
    if not codec and not _is_utf_8(content):
        legacy = _legacy_codec(declared)
        codec, is_guessed = _likeliest_codec(content, legacy), not legacy
    codec = codec or "utf-8"
    if codec in ("utf-16", "utf-32"):
        raise InputError(f"it has no byte-order mark; name its byte order too, as {codec}le or {codec}be")
    try:
        text = content.decode(codec)
    except UnicodeDecodeError as error:
        before = content[: error.start].decode(codec, "replace").removeprefix(BOM)
        lines = re.split(r"\r\n?|\n", before)
        place = f"line {len(lines)}, column {len(lines[-1]) + 1} (byte 0x{content[error.start]:02X})"
        raise InputError(f"it is not valid {named or codec.upper()} at {place}; mend that, or {_ADVICE}") from None
    if "\0" in text:
        raise InputError(f"it holds NUL bytes, so it is binary, or UTF-16 with no byte-order mark; {_ADVICE}")
    return Decoded(text.removeprefix(BOM), codec, text.startswith(BOM), is_guessed)


def _is_utf_8(content: bytes) -> bool:
    try:
        content.decode()
    except UnicodeDecodeError:
        return False
    return True


def _likeliest_codec(content: bytes, legacy: str | None) -> str:
    """Choose the codec of content that isn't valid UTF-8. If it is damaged UTF-8, that is still the answer."""
    import chardet
    from ftfy.badness import is_bad

    # chardet scores only the first 16 kB, which may all be ASCII. It would also obey a <meta> tag within a script.
    sample = b"\n".join(_LINE_BEYOND_ASCII.findall(content))[: chardet.DEFAULT_MAX_BYTES].replace(b"<", b" ")
    found = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=_LIKELY, compat_names=False, no_match_encoding=None
    )
    codec = legacy or max(found, key=lambda one: one["confidence"] + _PRIOR.get(one["encoding"], 0))["encoding"]
    # In a legacy encoding few bytes happen to form UTF-8's sequences, and those few don't read as mojibake.
    valid = content.decode("utf-8", "ignore")
    stray_bytes, sequences = len(content) - len(valid.encode()), len(valid) - len(valid.encode("ascii", "ignore"))
    if not codec or sequences > stray_bytes:
        return "utf-8"
    reading = sample.decode("cp1252" if sequences == stray_bytes else codec, "replace")
    return "utf-8" if sequences and is_bad(reading) else codec


def _named_codec(name: str) -> str:
    if not (codec := _codec(name)):
        raise InputError(f"{name!r} is not a known encoding; windows-1251, iso-8859-2 and shift_jis are examples")
    return codec


def _legacy_codec(declared: str | None) -> str | None:
    """Return the declared codec, unless it is Unicode, which the bytes have belied, or unknown, like CHARSET in PO."""
    codec = _codec(declared) if declared else None
    return None if not codec or codec.startswith("utf") else codec


def _codec(name: str) -> str | None:
    try:
        codec = codecs.lookup(name).name.removesuffix("-sig")
        "a".encode(codec)  # this fails for a codec that isn't for text, such as rot13
    except (LookupError, ValueError):
        return None
    if codec in ("ascii", "iso8859-1"):  # browsers read these as their superset too
        return "cp1252"
    return None if codec in _NOT_FOR_FILES else codec
