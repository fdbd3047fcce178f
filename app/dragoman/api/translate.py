"""POST /translate and GET /languages: a superset of LibreTranslate's."""

from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel

from dragoman.api.body import documented_body, read_fields
from dragoman.api.errors import documented
from dragoman.api.state import check_limit, state_of
from dragoman.options import TranslateRequest, validate
from dragoman.results import TranslationWarning

router = APIRouter(tags=["Translation"])


class TranslateAnswer(BaseModel):
    translatedText: str | list[str]
    alternatives: list[str] | list[list[str]] = []
    warnings: list[TranslationWarning] = []


class LanguageEntry(BaseModel):
    code: str
    name: str
    targets: list[str]


@router.post(
    "/translate",
    response_model=TranslateAnswer,
    responses=documented(400, 413, 503),
    openapi_extra=documented_body(TranslateRequest),
)
async def translate(request: Request) -> JSONResponse:
    """Translate a string, or an array of strings. The answer has the same shape."""
    state, fields = state_of(request), await read_fields(request)
    if fields.get("q") is None:
        fields["q"] = fields.get("text")
    asked = validate(TranslateRequest, fields)
    check_limit(len(asked.glossary), state.settings.max_glossary, "glossary terms")
    translations = await state.run(
        state.service.translate(asked, state.settings.max_depth), asked.texts, bulky=len(asked.glossary) > 20
    )

    def shaped(values: list[Any]) -> Any:
        return values[0] if isinstance(asked.q, str) else values

    answer = {"translatedText": shaped([translation.text for translation in translations])}
    if asked.alternatives:
        answer["alternatives"] = shaped([translation.alternatives for translation in translations])
    if warnings := [vars(warning) for translation in translations for warning in translation.warnings]:
        answer["warnings"] = warnings
    return JSONResponse(answer)


@router.get("/languages", responses=documented(503))
async def languages(request: Request) -> list[LanguageEntry]:
    """Every language served, with those that it can be translated into."""
    catalog = state_of(request).service.catalog
    return [
        LanguageEntry(code=code, name=name, targets=catalog.targets(code))
        for code, name in sorted(catalog.language_names.items())
    ]
