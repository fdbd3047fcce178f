"""DeepL's routes."""

from collections.abc import Collection
from functools import partial
from typing import Literal

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from dragoman.api.body import documented_body
from dragoman.api.calls import accept
from dragoman.api.deepl_request import LISTS, DeepLRequest, deepl_request
from dragoman.api.errors import DeepLErrorAnswer, documented
from dragoman.catalog import Catalog, Directions
from dragoman.errors import InputError
from dragoman.languages import canonical, matches
from dragoman.options import Choice, validate

router = APIRouter(tags=["DeepL"], responses=documented(shape=DeepLErrorAnswer))

# Targets that DeepL's clients know, and what each adds to the name. The official one refuses a bare EN or PT.
_VARIANTS = {
    "EN-GB": "British",
    "EN-US": "American",
    "ES-419": "Latin American",
    "PT-BR": "Brazilian",
    "PT-PT": "European",
    "ZH": "simplified",
    "ZH-HANS": "simplified",
    "ZH-HANT": "traditional",
}
_NO_LIMIT = 10**12  # clients take 0 or -1 for a quota that is spent


class DeepLTranslation(BaseModel):
    detected_source_language: str
    text: str
    billed_characters: int
    model_type_used: str | None = None


class DeepLAnswer(BaseModel):
    translations: list[DeepLTranslation]


class LanguagesRequest(BaseModel):
    type: Literal["source", "target"] = "source"


class DeepLLanguage(BaseModel):
    language: str
    name: str
    supports_formality: bool | None = None


class Usage(BaseModel):
    character_count: int
    character_limit: int


def _bare(code: str) -> str:
    return code.partition("-")[0].upper()


def _directions(catalog: Catalog, choice: Choice) -> Directions:
    """DeepL's message names the field that is at fault, and clients look for it."""
    field = "target_lang"
    try:
        catalog.directions("auto", choice.target)
        field = "source_lang"
        return catalog.directions(choice.source, choice.target)
    except InputError as error:
        raise InputError(f"Value for '{field}' not supported: {error}") from None


@router.post("/v2/translate", response_model_exclude_none=True, openapi_extra=documented_body(DeepLRequest))
async def deepl_translate(request: Request, response: Response) -> DeepLAnswer:
    """Translate strings. The header `Dragoman-Warnings` counts any warnings."""
    async with accept(request) as call:
        asked = await call.read(deepl_request, LISTS)
        native, read = asked.native(), partial(asked.read, max_depth=call.state.settings.max_depth)
        translations = await call.translate(native, _directions(call.service.catalog, native), read)
    call.state.deepl_characters += sum(map(len, native.texts))
    response.headers.update(call.warnings_header)
    used = asked.model_type and ("quality_optimized" if asked.for_quality else "latency_optimized")
    return DeepLAnswer(
        translations=[
            DeepLTranslation(
                detected_source_language=_bare(one.source),
                text=one.text,
                billed_characters=len(text),
                model_type_used=used,
            )
            for text, one in zip(native.texts, translations, strict=True)
        ]
    )


@router.get("/v2/languages", response_model_exclude_none=True)
@router.post("/v2/languages", response_model_exclude_none=True)
async def deepl_languages(request: Request) -> list[DeepLLanguage]:
    """The source languages, or with `type=target` the target languages."""
    async with accept(request) as call:
        asked = await call.read(partial(validate, LanguagesRequest), keyed=False)
    catalog = call.service.catalog
    if asked.type == "source":
        names = {_bare(code): _bare_name(catalog, code) for code in catalog.targets}
        return [DeepLLanguage(language=code, name=name) for code, name in sorted(names.items())]
    names = _target_names(catalog, {target for targets in catalog.targets.values() for target in targets})
    return [DeepLLanguage(language=code, name=name, supports_formality=False) for code, name in sorted(names.items())]


def _bare_name(catalog: Catalog, code: str) -> str:
    return catalog.language_names[code].partition(" (")[0]


def _target_names(catalog: Catalog, served: Collection[str]) -> dict[str, str]:
    names = {code.upper(): catalog.language_names[code] for code in served if code not in ("en", "pt")}
    for variant, adjective in _VARIANTS.items():
        if found := matches(canonical(variant) or variant, served):
            names[variant] = f"{_bare_name(catalog, found[0])} ({adjective})"
    return names


@router.get("/v2/usage")
@router.post("/v2/usage")
async def deepl_usage(request: Request) -> Usage:
    """The characters sent to /v2/translate since this process started. Clients call it to try their key."""
    async with accept(request) as call:
        await call.read(dict)
    return Usage(character_count=call.state.deepl_characters, character_limit=_NO_LIMIT)


@router.get("/v2/glossary-language-pairs")
async def deepl_glossary_pairs() -> dict[str, list[str]]:
    """None, which tells clients not to upload their glossaries."""
    return {"supported_languages": []}


def _refuse(prefix: str, message: str) -> None:
    async def refusal() -> None:
        raise InputError(message)  # not a 501, which clients would try again and again

    methods = ["GET", "POST", "PUT", "PATCH", "DELETE"]
    router.add_api_route(prefix + "{rest:path}", refusal, methods=methods, include_in_schema=False)


for _prefix in ("/v2/glossaries", "/v3/glossaries"):
    _refuse(_prefix, "stored glossaries are not served; POST /translate takes a glossary with each request")
_refuse("/v2/document", "document jobs are not served; POST /documents translates a file in one request")
for _prefix in ("/v2/write", "/v3/"):
    _refuse(_prefix, "this part of DeepL's API is not served; /v2/translate, /v2/languages and /v2/usage are")
