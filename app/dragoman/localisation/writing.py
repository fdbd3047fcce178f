"""Writing a file whole or not at all."""

import os
import secrets
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dragoman.errors import InputError, OutputError

_WRITE_BITS = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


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


def write_file(path: Path, content: bytes) -> None:
    with write_errors_named(str(path)):
        _write_atomically(path, content)


def _write_atomically(path: Path, content: bytes) -> None:
    """Replace a file so that readers see either the old one or the whole new one."""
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
