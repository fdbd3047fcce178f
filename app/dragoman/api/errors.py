"""The one place where errors become statuses."""

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from dragoman.errors import DragomanError, InputError, TooLargeError, UnavailableError

_STATUSES: dict[type[Exception], int] = {TooLargeError: 413, InputError: 400, UnavailableError: 503}


class ErrorAnswer(BaseModel):
    error: str


def documented(*statuses: int) -> dict[int | str, dict[str, object]]:
    """A route's error responses, for the OpenAPI description."""
    return {status: {"model": ErrorAnswer} for status in statuses}


async def _answer(request: Request, error: Exception) -> JSONResponse:
    headers: dict[str, str] = {}
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
        headers |= error.headers or {}
    else:
        status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 500)
        message = str(error) if status != 500 else "the translation failed inside the server; its log has the cause"
    if status == 503:
        headers["Retry-After"] = "1"
    return JSONResponse({"error": message}, status, headers)


def install(app: FastAPI) -> None:
    for kind in (DragomanError, HTTPException, Exception):
        app.add_exception_handler(kind, _answer)
