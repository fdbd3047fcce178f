"""What callers get back."""

from dataclasses import dataclass, field

__all__ = ["Translation", "TranslationWarning"]


@dataclass(frozen=True)
class TranslationWarning:
    """Something was cut, repaired or left untranslated. `index` is the string's place in the request."""

    index: int
    code: str
    message: str


@dataclass(frozen=True)
class Translation:
    text: str
    source: str  # the language that it was translated from
    alternatives: list[str] = field(default_factory=list)
    warnings: list[TranslationWarning] = field(default_factory=list)
