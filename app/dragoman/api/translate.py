"""POST /translate and GET /languages: a superset of LibreTranslate's."""

from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel

from dragoman.api.body import documented_body
from dragoman.api.calls import accept
from dragoman.api.errors import documented
from dragoman.api.state import state_of
from dragoman.errors import check_limit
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
        asked, settings = await call.read(_translate_request), call.state.settings
        check_limit(len(asked.glossary), settings.max_glossary, "glossary terms")
        route, terms = call.service.route(asked), sum(map(len, (*asked.glossary, *asked.glossary.values())))
        translations = await call.run(
            route, call.service.translate(asked, route, settings.max_depth), asked.texts, terms
        )

    def shaped(values: list[Any]) -> Any:
        return values[0] if isinstance(asked.q, str) else values

    answer = {"translatedText": shaped([translation.text for translation in translations])}
    if asked.alternatives:
        answer["alternatives"] = shaped([translation.alternatives for translation in translations])
    if warnings := [vars(warning) for translation in translations for warning in translation.warnings]:
        answer["warnings"] = warnings
    for warning in warnings:
        call.state.metrics.warnings.labels(route.model.name, warning["code"]).inc()
    return JSONResponse(answer)


@router.get("/languages", responses=documented(503))
async def languages(request: Request) -> list[LanguageEntry]:
    """Every language served, with those that it can be translated into."""
    catalog = state_of(request).service.catalog
    return [
        LanguageEntry(code=code, name=name, targets=catalog.targets(code))
        for code, name in sorted(catalog.language_names.items())
    ]
