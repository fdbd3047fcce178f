"""What the routes share: the settings, and the service once it has loaded."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from fastapi import Request

from dragoman import plans
from dragoman.errors import TooLargeError, UnavailableError
from dragoman.service import Service
from dragoman.settings import Settings

T = TypeVar("T")

# Splitting and tokenising this many characters takes about a millisecond, which the event loop can spare.
_SMALL_REQUEST = 1000


class State:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._service: Service | None = None
        self._text_workers = ThreadPoolExecutor(4, "dragoman-text")

    def load(self) -> None:
        self._service = Service(self.settings.models, self.settings.threads, self.settings.cache_size)

    def close(self) -> None:
        self._text_workers.shutdown(wait=False, cancel_futures=True)
        if self._service:
            self._service.close()

    @property
    def service(self) -> Service:
        if self._service is None:
            raise UnavailableError("the models are still loading; try again shortly")
        return self._service

    async def run(self, plan: plans.Plan[T], texts: Sequence[str], bulky: bool = False) -> T:
        """Carry out a plan that works on `texts`, if they are within the limits."""
        check_limit(len(texts), self.settings.max_strings, "strings")
        characters = sum(map(len, texts))
        check_limit(characters, self.settings.max_characters, "characters")
        executor = self._text_workers if bulky or characters + len(texts) > _SMALL_REQUEST else None
        return await plans.run_async(plan, self.service.scheduler, executor)


def check_limit(count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise TooLargeError(f"the request has more than {limit} {unit}; send it in parts")


def state_of(request: Request) -> State:
    state: State = request.app.state.dragoman
    return state
