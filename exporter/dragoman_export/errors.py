import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager

from dragoman.errors import DragomanError


class ExportError(DragomanError):
    """The export can't go on. The message is one line."""


class DiskFullError(ExportError):
    """A file can't be written for lack of room."""


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """Give an error, and then each that it was raised from."""
    while error is not None:
        yield error
        error = error.__cause__


@contextmanager
def needing_room(place: object, alternative: str) -> Iterator[None]:
    """Blame a full disk on `place`, whichever error reports it. A failed write names no file by itself."""
    try:
        yield
    except DiskFullError:
        raise
    except Exception as error:
        # Libraries that are written in Rust keep the system's words, but not its number.
        words = [os.strerror(number) for number in (errno.ENOSPC, errno.EDQUOT)]
        if any(word in str(cause) for cause in causes(error) for word in words):
            raise DiskFullError(f"the disk of {place} is full; free some space, or {alternative}") from error
        raise
