"""The fields of DeepL's /v2/translate and /v2/document, and what they mean here."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, Field

from dragoman.errors import InputError
from dragoman.formats.common.markup import TagRules
from dragoman.formats.strings import Syntax, reader_for
from dragoman.service.requests import Name, Texts, TranslateRequest, validate
from dragoman.text.document import Document, Reader

LISTS = ("text", "glossary_ids", "ignore_tags", "splitting_tags", "non_splitting_tags")

# Ignoring these would change the result.
_REFUSED = {
    "custom_instructions": "these models take no instructions",
    "style_id": "these models have no styles",
    "translation_memory_id": "translation memories are not stored",
    "translation_memory_threshold": "translation memories are not stored",
}
_QUALITY_BEAMS = 4


def _names(value: Any) -> Any:
    """Split a list of names, which a form sends with commas between them."""
    items = [value] if isinstance(value, str) else value
    if isinstance(items, list) and all(isinstance(item, str) for item in items):
        return [name.strip() for item in items for name in item.split(",")]
    return value


TagNames = Annotated[list[str], Field(max_length=1000), BeforeValidator(_names)]


class CommonFields(BaseModel):
    target_lang: Name = Field(min_length=1, examples=["DE"])
    source_lang: Name | None = Field(None, description="Detected if absent.", examples=["EN"])
    formality: Literal["default", "more", "less", "prefer_more", "prefer_less"] = "default"
    glossary_id: Name | None = Field(None, description="Needs source_lang.", examples=[None])
    glossary_ids: Annotated[list[Name], Field(max_length=5), BeforeValidator(_names)] = []

    @property
    def glossaries(self) -> list[str]:
        return [identity for identity in (self.glossary_id, *self.glossary_ids) if identity]


class DeepLRequest(CommonFields):
    text: Texts = Field(examples=[["Hello world!"]])
    split_sentences: Literal["0", "1", "nonewlines", 0, 1] | None = None
    tag_handling: Literal["html", "xml", ""] = ""
    ignore_tags: TagNames = []
    splitting_tags: TagNames = []
    non_splitting_tags: TagNames = []
    outline_detection: bool = True
    model_type: Literal["latency_optimized", "quality_optimized", "prefer_quality_optimized"] | None = None

    @property
    def for_quality(self) -> bool:
        return self.model_type not in (None, "latency_optimized")

    @property
    def model_type_used(self) -> str | None:
        if self.model_type is None:
            return None
        return "quality_optimized" if self.for_quality else "latency_optimized"

    def to_translate_request(self) -> TranslateRequest:
        beams = _QUALITY_BEAMS if self.for_quality else 1
        return TranslateRequest(
            q=self.text, source=self.source_lang or "auto", target=self.target_lang, beam_size=beams
        )

    def reader(self, max_depth: int) -> Reader:
        rules = TagRules(self.ignore_tags, self.splitting_tags, self.non_splitting_tags)
        default = "nonewlines" if self.tag_handling == "html" else "1"
        splitting = default if self.split_sentences is None else str(self.split_sentences)
        plain: Syntax = "text" if splitting == "1" else "flowing text"
        read = reader_for(self.tag_handling or plain, max_depth, rules=rules, outline=self.outline_detection)

        def read_and_set_splitting(text: str) -> Document:
            for section in read(text):
                for passage in section.passages:
                    passage.wrapped = splitting != "1"
                    passage.one_sentence = splitting == "0"
                yield section

        return read_and_set_splitting


Fields = TypeVar("Fields", bound=CommonFields)


def deepl_request(fields: dict[str, Any]) -> DeepLRequest:
    if fields.get("text") in (None, []):
        raise InputError("text is needed")
    return checked(DeepLRequest, fields)


def checked(kind: type[Fields], fields: dict[str, Any]) -> Fields:
    for name, reason in _REFUSED.items():
        if fields.get(name) not in (None, "", []):
            raise InputError(f"{name} is not supported: {reason}")
    parsed = validate(kind, fields)
    if parsed.formality in ("more", "less"):
        raise InputError(f"formality is not supported by these models; send prefer_{parsed.formality}, or leave it out")
    return parsed
