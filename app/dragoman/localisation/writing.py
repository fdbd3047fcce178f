"""Writing a file whole or not at all, and never over what someone has saved in the meantime."""

import hashlib
import os
import secrets
import shutil
import stat
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from dragoman.errors import InputError, OutputError

_WRITE_BITS = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
_STAMP = "user.dragoman.sha256"


class ChangedMeanwhileError(OutputError):
    def __init__(self, output: Path) -> None:
        super().__init__(f"{output} was changed while it was being translated, so it was left alone; run again")


def check_writable(output: Path) -> None:
    if output.is_dir():
        raise InputError(f"{output} is a folder; name a file as --output")
    # Renaming would replace a read-only file, and root may write to any.
    if output.exists() and not (output.stat().st_mode & _WRITE_BITS and os.access(output, os.W_OK)):
        raise InputError(f"{output} is read-only; make it writable, or name another --output")
    if output.is_file() or not output.exists():
        with write_errors_named(str(output)), tempfile.TemporaryFile(dir=output.resolve().parent):
            pass


@contextmanager
def write_errors_named(name: str) -> Iterator[None]:
    """Give a failed write this name. A full disk names no file, and other errors would name the scratch file."""
    try:
        yield
    except OSError as error:
        raise OutputError(f"{name} can't be written ({error.strerror})") from error


def read_output(output: Path) -> bytes | None:
    return output.read_bytes() if output.is_file() else None


def check_unchanged(output: Path, expected: bytes | None) -> None:
    if read_output(output) != expected:
        raise ChangedMeanwhileError(output)


def write_file(path: Path, content: bytes, *, token: str = "", last_step: Callable[[Path], None] | None = None) -> None:
    """Replace a file so that readers see either the old one or the whole new one. `last_step` gets the scratch file."""
    with write_errors_named(str(path)):
        if is_special(path):
            path.write_bytes(content)
            return
        scratch = scratch_for(path, token or secrets.token_hex(8))
        try:
            with scratch.open("xb") as file:
                fill(file, content, like=path)
            if last_step:
                last_step(scratch)
            scratch.replace(path.resolve())
        finally:
            scratch.unlink(missing_ok=True)


def is_special(path: Path) -> bool:
    """Tell whether this is a pipe or a device, which must be written to and not replaced."""
    return path.exists() and not path.is_file() and not path.is_dir()


def scratch_for(path: Path, token: str) -> Path:
    return path.resolve().with_name(f".{token.lstrip('.')}.partial")


def fill(scratch: BinaryIO, content: bytes, *, like: Path) -> None:
    if like.exists():
        shutil.copymode(like, scratch.name)
    scratch.write(content)
    scratch.flush()
    os.fsync(scratch.fileno())


def stamp(path: Path, content: bytes) -> None:
    """Note in a file's attributes that this content is ours. It stands in for a lock file, which would be litter."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.setxattr(path, _STAMP, hashlib.sha256(content).digest())


def is_as_stamped(path: Path, content: bytes) -> bool | None:
    """Tell whether a file is as we wrote it, or return None if it has no stamp."""
    if sys.platform == "linux":
        with suppress(OSError):
            return os.getxattr(path, _STAMP) == hashlib.sha256(content).digest()
    return None
