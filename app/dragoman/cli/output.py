"""Checking and writing the output of `dragoman translate`, where that is one file or standard output."""

import codecs
import os
import sys
from pathlib import Path
from typing import TextIO

from dragoman.errors import InputError
from dragoman.localisation.writing import check_writable, write_errors_named, write_file

STANDARD_INPUT = "-"


def check_output(output: Path, input_name: str) -> None:
    if not output.parent.is_dir():
        raise InputError(f"{output.parent} is not a folder; make it, or name another --output")
    if output.is_file():
        is_input = _is_open_as(output, sys.stdin) if input_name == STANDARD_INPUT else output.samefile(input_name)
        if is_input:
            raise InputError("--output is the input file; name another")
    if not _is_open_as(output, sys.stdout):
        check_writable(output)


def write_output(output: Path | None, content: bytes) -> None:
    if output and not _is_open_as(output, sys.stdout):  # /dev/stdout may lead to a log, which must not be replaced
        write_file(output, content)
    else:
        with write_errors_named("standard output"):
            _write_to_stdout(content.removeprefix(codecs.BOM_UTF8))  # a BOM belongs in files


def _write_to_stdout(content: bytes) -> None:
    try:
        while content:  # an unbuffered stream may take only some of it
            content = content[sys.stdout.buffer.write(content) :]
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would try again as it exits
        raise


def _is_open_as(path: Path, stream: TextIO) -> bool:
    try:
        return os.path.samestat(path.stat(), os.fstat(stream.fileno()))
    except OSError:
        return False
