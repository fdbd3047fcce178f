"""Language codes: one canonical spelling, and which served language answers a request."""

import re
import threading
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from langcodes import Language, standardize_tag

# Spellings of OPUS-MT, M2M100 and LibreTranslate that BCP 47 lacks or reads differently.
_ALIASES = {"pob": "pt-BR", "pb": "pt-BR", "zt": "zh-Hant", "ns": "nso"}
# Where CLDR prefers another code to the one that translation clients compare against.
_PREFERRED = {"no": "nb", "fil": "tl"}
# NLLB's one variety of each of these macrolanguages is not the one that CLDR takes the macrolanguage to mean.
_MACROLANGUAGES = {"fuv": "ff", "pbt": "ps", "quy": "qu", "taq": "tmh"}
# CLDR has no script for these, and so gives them the Latin one.
_IN_ARABIC_SCRIPT = {"acm", "acq", "afb", "ajp", "azb", "pbt"}
# No script goes without saying for these: CLDR expects one, and NLLB has only another.
_IN_ANY_SCRIPT = {"crh", "tzm"}
_WELL_FORMED = re.compile(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8}){0,3}")
# langcodes shares its objects, and `maximize` fails on one that another thread is still filling in.
_maximizing = threading.Lock()


class _Subtags(NamedTuple):
    language: str
    script: str | None  # stated or likely
    region: str | None  # stated


def canonical(code: str) -> str | None:
    """Give the BCP 47 form of a code (`deu_Latn` is `de`, `pt_br` is `pt-BR`), or None if it names no language."""
    code = code.strip()
    return _standardise(code.lower()) if _WELL_FORMED.fullmatch(code) else None


@lru_cache(maxsize=4096)
def _standardise(code: str) -> str | None:
    try:
        # A language gives way to its macrolanguage (`arb` is `ar`), except Twi, which NLLB has beside Akan.
        tag = standardize_tag(_ALIASES.get(code, code), macro=not re.match(r"twi?($|[-_])", code))
        if not Language.get(tag).is_valid() or tag.startswith("und"):
            return None
    except ValueError:
        return None
    language, dash, rest = tag.partition("-")
    tag = _PREFERRED.get(language, language) + dash + rest
    # A script that goes without saying is left out. Clients do say it for Chinese.
    if language == "zh" or language in _IN_ANY_SCRIPT:
        return tag
    bare = _without_script(tag)
    return bare if script(bare) == script(tag) else tag


def _without_script(tag: str) -> str:
    return re.sub(r"-[A-Z][a-z]{3}\b", "", tag)


@lru_cache(maxsize=4096)
def _subtags(tag: str) -> _Subtags:
    parsed, language = Language.get(tag, normalize=False), tag.partition("-")[0]
    writing = parsed.script or ("Arab" if language in _IN_ARABIC_SCRIPT else _likely(parsed).script)
    # NLLB's labels: its Korean is ordinary Korean, and its sat_Beng is in fact written in Ol Chiki.
    if writing == "Hang":
        writing = "Kore"
    elif (language, writing) == ("sat", "Beng"):
        writing = "Olck"
    return _Subtags(language, writing, parsed.territory)


def _likely(language: Language) -> Language:
    """Fill in a language's likely script and region."""
    with _maximizing:
        return language.maximize()


def language_only(tag: str) -> str:
    return tag.partition("-")[0]


def script(tag: str) -> str | None:
    """Return the ISO 15924 script in which a canonical code's language is written."""
    return _subtags(tag).script


def matches(wanted: str, served: Collection[str]) -> list[str]:
    """List the served codes that can answer a canonical code, best first.

    A region may give way (`de-AT` is answered by `de`) but a script never does: `zh-Hant` is not `zh`.
    """
    language, writing, region = _subtags(wanted)
    languages = _same_language(language)
    any_script = language in _IN_ANY_SCRIPT and wanted == _without_script(wanted)

    def fits(found: _Subtags) -> bool:
        return found.language in languages and (any_script or found.script == writing)

    def distance(code: str) -> tuple[bool | str, ...]:
        found = _subtags(code)
        differences = (found.language != language, found.script != writing, found.region != region)
        return code != wanted, *differences, found.region is not None, code

    return sorted((code for code in served if code.startswith(languages) and fits(_subtags(code))), key=distance)


@lru_cache(maxsize=4096)
def _same_language(language: str) -> tuple[str, ...]:
    return next((codes for codes in _MACROLANGUAGES.items() if language in codes), (language,))


def source_matches(wanted: str, served: Collection[str]) -> list[str]:
    """List the served codes that can read a language. Unlike in `matches`, plain `zh` reads both Chinese scripts."""
    found = matches(wanted, served)
    if "zh" in served and _subtags(wanted)[:2] == ("zh", "Hant"):
        found.append("zh")
    return found


def with_region(tag: str) -> str:
    """Spell a canonical code as Office names its dictionaries: `de` is `de-DE`, and `zh-Hant` is `zh-TW`."""
    subtags, likely = _subtags(tag), _likely(Language.get(tag, normalize=False)).territory
    region = subtags.region if subtags.region and subtags.region.isalpha() else likely
    if not region or not region.isalpha():
        return subtags.language
    bare = f"{subtags.language}-{region}"
    return bare if script(bare) == subtags.script else f"{subtags.language}-{subtags.script}-{region}"
