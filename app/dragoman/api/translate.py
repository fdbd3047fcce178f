"""POST /translate: a superset of LibreTranslate's."""

from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel

from dragoman.api.body import documented_body
from dragoman.api.calls import accept
from dragoman.api.errors import documented
from dragoman.api.languages import DetectedLanguage
from dragoman.options import TranslateRequest, validate
from dragoman.results import TranslationWarning

router = APIRouter(tags=["Translation"])


class TranslateAnswer(BaseModel):
    translatedText: str | list[str]
    detectedLanguage: DetectedLanguage | list[DetectedLanguage] = []
    alternatives: list[str] | list[list[str]] = []
    warnings: list[TranslationWarning] = []


def _translate_request(fields: dict[str, Any]) -> TranslateRequest:
    return validate(TranslateRequest, fields | {"q": fields.get("text")} if fields.get("q") is None else fields)


@router.post(
    "/translate",
    response_model=TranslateAnswer,
    responses=documented(),
    openapi_extra=documented_body(TranslateRequest),
)
async def translate(request: Request) -> JSONResponse:
    """Translate a string, or an array of strings. The answer has the same shape."""
    async with accept(request) as call:
        asked = await call.read(_translate_request)
        directions = call.service.directions(asked)
        translations = await call.translate(asked, directions, asked.reader(call.state.settings.max_depth))

    def shaped(values: list[Any]) -> Any:
        return values[0] if isinstance(asked.q, str) else values

    answer = {"translatedText": shaped([one.text for one in translations])}
    if not directions.source:
        answer["detectedLanguage"] = shaped([{"language": t.source, "confidence": t.confidence} for t in translations])
    if asked.alternatives:
        answer["alternatives"] = shaped([one.alternatives for one in translations])
    if warnings := [vars(warning) for one in translations for warning in one.warnings]:
        answer["warnings"] = warnings
    return JSONResponse(answer)
