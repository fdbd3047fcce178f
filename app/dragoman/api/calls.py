"""The life of a request that runs a model: key, limits, admission, deadline and hang-up."""

import asyncio
import logging
from collections import Counter
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Sequence
from contextlib import ExitStack, asynccontextmanager
from typing import Any, TypeVar

from fastapi import Request
from starlette.requests import ClientDisconnect

from dragoman import plans
from dragoman.api.body import parse_fields
from dragoman.api.errors import DeadlineError, HungUpError
from dragoman.api.keys import check_key
from dragoman.api.state import state_of
from dragoman.catalog import Directions
from dragoman.errors import DragomanError, TooLargeError, check_limit
from dragoman.formats.file import TextFile
from dragoman.options import Manner, TranslateRequest
from dragoman.results import Translation
from dragoman.text.document import Reader

log = logging.getLogger(__name__)

T = TypeVar("T")

WARNINGS_HEADER = "Dragoman-Warnings"

# Up to these sizes the work takes a millisecond or two, which the event loop can spare.
_SMALL_BODY = 16_384
_SMALL_TEXT = 1000
_HUGE_TEXT = 50_000
_LEAST_CHARACTERS = 10  # that a string counts as, since even the shortest takes memory and a row
_STALLED_SECONDS = 30  # without a byte of the body, which meanwhile holds its allowance


class Call:
    def __init__(self, request: Request) -> None:
        self._request = request
        self.state = state_of(request)
        self.service = self.state.accepting()
        self._warnings: Counter[str] = Counter()

    async def read(
        self,
        check: Callable[[dict[str, Any]], T],
        lists: Collection[str] = (),
        upload: str | None = None,
        *,
        keyed: bool = True,
    ) -> T:
        """Read the request's fields, check its key, and give what `check` makes of the fields."""
        request, settings = self._request, self.state.settings
        check_limit(int(request.headers.get("content-length", 0)), settings.max_body, "bytes")
        most_values = settings.max_strings + settings.max_glossary + settings.max_candidates + 1000
        body = bytearray()

        def parse() -> T:
            kind, query = request.headers.get("content-type"), request.scope["query_string"]
            fields = parse_fields(bytes(body), kind, query, lists, upload, most_values)
            if keyed:
                check_key(settings.api_key, request, fields.get("api_key") or fields.get("auth_key"))
            return check(fields)

        with ExitStack() as held:
            async for chunk in self._chunks():
                check_limit(len(body) + len(chunk), settings.max_body, "bytes")  # a chunked body announces no length
                body += chunk
                # Small requests are let through even when large ones have used up the allowance.
                if len(body) > _SMALL_BODY:
                    held.close()
                    held.enter_context(self.state.bodies.hold(len(body)))
            if len(body) <= _SMALL_BODY:
                return parse()
            return await asyncio.get_running_loop().run_in_executor(self.state.text_workers, parse)

    async def _chunks(self) -> AsyncIterator[bytes]:
        stream = self._request.stream()
        while True:
            try:
                async with asyncio.timeout(_STALLED_SECONDS):
                    chunk = await anext(stream, None)
            except TimeoutError:
                raise DeadlineError(f"no more of the body came for {_STALLED_SECONDS} s") from None
            if chunk is None:
                return
            yield chunk

    async def run(
        self, plan: plans.Plan[T], texts: Sequence[str], *, model: str = "", extra: int = 0, detects: bool = False
    ) -> T:
        """Carry out a plan that works on `texts` and `extra` characters, if there is room, while the caller waits."""
        self._request.state.model = model
        state, characters = self.state, sum(map(len, texts))
        check_limit(len(texts), state.settings.max_strings, "strings")
        check_limit(characters, state.settings.max_characters, "characters")
        size = extra + sum(max(len(text), _LEAST_CHARACTERS) for text in texts)
        quick = size <= _SMALL_TEXT and (self.service.detector.loaded or not detects)
        executor = None if quick else state.text_workers if size <= _HUGE_TEXT else state.huge_text_worker
        with state.queue.hold(size):
            work = asyncio.ensure_future(plans.run_async(plan, self.service.scheduler, executor))
            hang_up = asyncio.ensure_future(self._request.receive())  # after the body, the only message there is
            try:
                await asyncio.wait([work, hang_up], return_when=asyncio.FIRST_COMPLETED)
                if not work.done():
                    raise ClientDisconnect
                return work.result()
            finally:
                work.cancel()
                hang_up.cancel()

    async def translate(self, asked: TranslateRequest, directions: Directions, read: Reader) -> list[Translation]:
        found = await self._translating(self.service.translate(asked, directions, read), asked.texts, asked, directions)
        self._note_warnings(warning.code for translation in found for warning in translation.warnings)
        return found

    async def translate_file(self, file: TextFile, manner: Manner, directions: Directions) -> bytes:
        settings = self.state.settings
        if len(file.text) > settings.max_characters:
            raise TooLargeError(
                f"{file.name} has more than {settings.max_characters} characters; split it, raise --max-characters, "
                "or use dragoman translate, which has no limit"
            )
        plan = self.service.translate_file(file, manner, directions, settings.max_depth)
        content, warnings = await self._translating(plan, [file.text], manner, directions)
        self._note_warnings(warning.code for warning in warnings)
        return content

    async def _translating(self, plan: plans.Plan[T], texts: list[str], manner: Manner, directions: Directions) -> T:
        check_limit(len(manner.glossary), self.state.settings.max_glossary, "glossary terms")
        terms = sum(map(len, [*manner.glossary, *manner.glossary.values()]))
        return await self.run(plan, texts, model=directions.model_name, extra=terms, detects=not directions.source)

    def _note_warnings(self, codes: Iterable[str]) -> None:
        self._warnings = Counter(codes)
        for code, count in self._warnings.items():
            self.state.metrics.warnings.labels(self._request.state.model, code).inc(count)

    @property
    def warnings_header(self) -> dict[str, str]:
        """For an answer that has no room for warnings."""
        summary = ", ".join(f"{code}={count}" for code, count in sorted(self._warnings.items()))
        return {WARNINGS_HEADER: summary} if summary else {}


@asynccontextmanager
async def accept(request: Request) -> AsyncIterator[Call]:
    call = Call(request)
    seconds = call.state.settings.timeout
    call.state.calls += 1
    try:
        async with asyncio.timeout(seconds):
            yield call
    except TimeoutError:
        raise DeadlineError(f"the request took more than {seconds:g} s; send less at a time") from None
    except ClientDisconnect:
        raise HungUpError("the caller hung up") from None
    except DragomanError:
        raise
    except Exception as error:
        log.exception("a request failed")
        raise DragomanError from error
    finally:
        call.state.calls -= 1
