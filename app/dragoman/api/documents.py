"""POST /documents."""

from pathlib import PurePosixPath
from typing import Annotated, Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, Request, Response
from pydantic import Field, WithJsonSchema

from dragoman.api.body import Upload, documented_body
from dragoman.api.calls import accept
from dragoman.api.errors import documented
from dragoman.errors import InputError
from dragoman.formats.file import FORMATS, TextFile, format_of
from dragoman.options import Manner, validate

router = APIRouter(tags=["Translation"])

_EXTENSIONS = ", ".join(extension for kind in FORMATS.values() for extension in kind.extensions)
_LONGEST_NAME = 200


class DocumentRequest(Manner):
    file: Annotated[Any, WithJsonSchema({"type": "string", "format": "binary"})] = Field(description=_EXTENSIONS)
    format: Literal[tuple(FORMATS)] | None = Field(None, description="Overrides the extension.")  # type: ignore[valid-type]


def _read(fields: dict[str, Any]) -> tuple[Manner, TextFile]:
    if not isinstance(upload := fields.get("file"), Upload):
        raise InputError("file is needed, as a file in a multipart form: curl -F file=@letter.md")
    asked = validate(DocumentRequest, fields)
    name = "".join(filter(str.isprintable, upload.name.replace("\\", "/").rpartition("/")[2][-_LONGEST_NAME:]))
    if not (kind := FORMATS[asked.format] if asked.format else format_of(name)):
        raise InputError(f"{name!r} is not a kind of file that can be translated; those are {_EXTENSIONS}")
    return asked, TextFile(name.strip(". ") or "file", upload.content, kind)


def _translated_name(name: str, target: str) -> str:
    path = PurePosixPath(name)
    return f"{path.stem}.{target}{'.po' if path.suffix.lower() == '.pot' else path.suffix}"


@router.post(
    "/documents",
    response_class=Response,
    responses={200: {"content": {kind.media_type: {} for kind in FORMATS.values()}}} | documented(),
    openapi_extra=documented_body(DocumentRequest, multipart=True),
)
async def documents(request: Request) -> Response:
    """Translate a file. The answer is the file, in UTF-8, and the header `Dragoman-Warnings` counts any warnings."""
    async with accept(request) as call:
        manner, file = await call.read(_read, upload="file")
        directions = call.service.directions(manner)
        content = await call.translate_file(file, manner, directions)
    name = quote(_translated_name(file.name, directions.target), safe="")
    # A page that a user sent must never run as one of ours.
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{name}",
        "Content-Security-Policy": "sandbox",
        "X-Content-Type-Options": "nosniff",
        **call.warnings_header,
    }
    return Response(content, headers=headers, media_type=f"{file.format.media_type}; charset=utf-8")
