"""A real file system that is small enough to fill."""

import subprocess
from contextlib import contextmanager, suppress

import pytest

from tests.support.programs import needs


@contextmanager
def small_disk(folder, kilobytes):
    folder.mkdir()
    command = [needs("mount"), "-t", "tmpfs", "-o", f"size={kilobytes}k", "tmpfs", folder]
    if subprocess.run(command, capture_output=True).returncode:
        pytest.skip("a file system can't be mounted here")
    try:
        yield folder
    finally:
        subprocess.run([needs("umount"), "--lazy", folder], check=True)


def fill(folder, but_for=0):
    """Leave that many bytes free, and give the file that takes the rest."""
    filler = folder / "filler"
    with suppress(OSError), filler.open("wb", buffering=0) as file:
        while True:
            file.write(bytes(4096))
    with filler.open("ab") as file:
        file.truncate(filler.stat().st_size - but_for)
    return filler
