"""/languages and /detect, as LibreTranslate has them."""

from functools import partial

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from dragoman.api.body import documented_body
from dragoman.api.calls import accept
from dragoman.api.errors import documented
from dragoman.api.state import state_of
from dragoman.languages import canonical, matches
from dragoman.options import Texts, validate

router = APIRouter(tags=["Translation"])

# Weblate, Mastodon and Discourse look for their own spelling of a code in the list, letter for letter.
_ALIASES = ("zh", "zh-Hans", "zh-Hant", "zh-CN", "zh-TW", "pt", "no", "iw")


class LanguageEntry(BaseModel):
    code: str
    name: str
    targets: list[str]


class DetectRequest(BaseModel):
    q: Texts = Field(description="A string or an array of strings.", examples=["Guten Morgen, wie geht es dir?"])


class DetectedLanguage(BaseModel):
    language: str
    confidence: float = Field(description="From 0 to 100.")


@router.get("/languages", response_model=list[LanguageEntry], responses=documented(503))
@router.post("/languages", response_model=list[LanguageEntry], responses=documented(503))
async def languages(request: Request) -> JSONResponse:
    """Every language served, with those that it can be translated into: itself, and others through a third too."""
    catalog = state_of(request).service.catalog
    names = catalog.language_names
    listed = {code: code for code in sorted(names)}  # each spelling, and the served code that it means
    for alias in _ALIASES:
        if meant := matches(canonical(alias) or alias, names):
            listed.setdefault(alias, meant[0])
    entries = []
    for spelling, code in listed.items():
        reached = {code, *catalog.targets.get(code, ())}
        targets = sorted(target for target, target_code in listed.items() if target_code in reached)
        entries.append({"code": spelling, "name": names[code], "targets": targets})
    return JSONResponse(entries)


@router.post("/detect", responses=documented(), openapi_extra=documented_body(DetectRequest))
async def detect(request: Request) -> list[DetectedLanguage]:
    """The language of each string."""
    async with accept(request) as call:
        q = (await call.read(partial(validate, DetectRequest))).q
        texts = [q] if isinstance(q, str) else q
        found = await call.run(call.service.detect(texts, call.state.settings.max_depth), texts, detects=True)
    return [DetectedLanguage(language=language, confidence=confidence) for language, confidence in found]
