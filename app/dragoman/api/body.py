"""A request's fields, from JSON or a form. FastAPI's own parsing takes one encoding a route, and has no size limit."""

import json
from collections.abc import Collection
from typing import Any
from urllib.parse import parse_qsl

from fastapi import Request
from pydantic import BaseModel
from python_multipart import FormParser
from python_multipart.multipart import Field, parse_options_header
from starlette.requests import ClientDisconnect

from dragoman.api.state import check_limit, state_of
from dragoman.errors import InputError

_JSON, _FORM, _MULTIPART = "application/json", "application/x-www-form-urlencoded", "multipart/form-data"


def documented_body(kind: type[BaseModel]) -> dict[str, Any]:
    """The OpenAPI description of a route whose fields are read here."""
    content = {encoding: {"schema": kind.model_json_schema()} for encoding in (_JSON, _FORM)}
    return {"requestBody": {"required": True, "content": content}}


async def read_fields(request: Request, lists: Collection[str] = ()) -> dict[str, Any]:
    """In a form, the names in `lists` may be repeated."""
    body = await _read_body(request)
    kind, options = parse_options_header(request.headers.get("content-type"))
    encoding = kind.decode("latin-1").lower()
    try:
        # `curl -d '{...}'` calls its JSON a form.
        if encoding.endswith(("/json", "+json")) or (encoding != _MULTIPART and body.lstrip()[:1] == b"{"):
            return _json_fields(body)
        pairs = _multipart_pairs(body, options.get(b"boundary")) if encoding == _MULTIPART else _form_pairs(body)
        # The first of a name counts, and the query string comes first. An empty field is a box left blank.
        pairs = _form_pairs(request.scope["query_string"]) + pairs
        fields: dict[str, Any] = dict(reversed(pairs))
        fields |= {name: [value for key, value in pairs if key == name] for name in lists}
        return {name: value for name, value in fields.items() if value or name in ("q", "text")}
    except UnicodeError:
        raise InputError("the request is not valid UTF-8") from None


async def _read_body(request: Request) -> bytes:
    limit = state_of(request).settings.max_body
    check_limit(int(request.headers.get("content-length", 0)), limit, "bytes")
    body = bytearray()
    try:
        async for chunk in request.stream():
            check_limit(len(body) + len(chunk), limit, "bytes")  # a chunked body announces no length
            body += chunk
    except ClientDisconnect:
        raise InputError("the connection closed before the body was complete") from None
    return bytes(body)


def _json_fields(body: bytes) -> dict[str, Any]:
    text = body.decode("utf-8-sig")
    try:
        fields = json.loads(text)
    except RecursionError:
        raise InputError("the JSON is nested too deeply") from None
    except ValueError as error:
        raise InputError(f"the body is not valid JSON: {error}") from None
    if not isinstance(fields, dict):
        raise InputError('the body must be a JSON object, such as {"q": "Hello", "source": "en", "target": "de"}')
    return fields


def _form_pairs(form: bytes) -> list[tuple[str, str]]:
    return parse_qsl(form.decode(), keep_blank_values=True, errors="strict")


def _multipart_pairs(body: bytes, boundary: bytes | None) -> list[tuple[str, str]]:
    fields: list[Field] = []
    try:
        # Uploads stay in memory, which the body's limit bounds: nothing of a user's is written to disk.
        parser = FormParser(
            _MULTIPART, fields.append, None, boundary=boundary, config={"MAX_MEMORY_FILE_SIZE": len(body)}
        )
        parser.write(body)
        parser.finalize()
    except ValueError:
        raise InputError("the multipart body is malformed") from None
    return [((field.field_name or b"").decode(), (field.value or b"").decode()) for field in fields]
