"""Reading and writing users' files."""

import codecs
import os
import secrets
import shutil
from pathlib import Path

from dragoman.errors import InputError

# UTF-32's marks come first, since one of them begins with UTF-16's.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


def decode_text(content: bytes, name: str) -> str:
    """Decode UTF-8, or what a byte-order mark announces. The mark stays, as U+FEFF."""
    encoding = next((encoding for mark, encoding in _MARKS.items() if content.startswith(mark)), "utf-8")
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        raise InputError(f"{name} is not valid {encoding.upper()} at byte {error.start}; save it as UTF-8") from None
    if "\0" in text:
        raise InputError(
            f"{name} holds NUL bytes, so it is binary, or UTF-16 with no byte-order mark; save it as UTF-8"
        )
    return text


def write_atomically(path: Path, content: bytes) -> None:
    """Readers see the old file or the whole new one."""
    if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
        path.write_bytes(content)
        return
    path = path.resolve()
    scratch = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with scratch.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, scratch)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
