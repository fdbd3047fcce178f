"""How long an action may wait for a database that is locked, in all of its steps together."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

SECONDS = 8  # DeepL's clients send a request again after 10
_LEAST_SECONDS = 0.2  # so that an action that is slow by itself isn't failed by a passing reader

_asked_at: ContextVar[float | None] = ContextVar("asked_at", default=None)


@contextmanager
def counted_from(moment: float) -> Iterator[None]:
    """Count the wait from when the action was asked for, so that waits in a queue don't add up."""
    token = _asked_at.set(moment)
    try:
        yield
    finally:
        _asked_at.reset(token)


def seconds_left() -> float:
    asked_at = _asked_at.get()
    return SECONDS if asked_at is None else max(_LEAST_SECONDS, asked_at + SECONDS - time.monotonic())
