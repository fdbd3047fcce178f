"""Language codes: one canonical spelling, and which served language answers a request."""

import re
from collections.abc import Collection
from functools import lru_cache

from langcodes import Language, standardize_tag

# Spellings of OPUS-MT, M2M100 and LibreTranslate that BCP 47 lacks or reads differently.
_ALIASES = {"pob": "pt-BR", "pb": "pt-BR", "zt": "zh-Hant", "ns": "nso"}
# Where CLDR prefers another code to the one that translation clients compare against.
_PREFERRED = {"no": "nb", "fil": "tl"}
_WELL_FORMED = re.compile(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8}){0,3}")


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
    bare = re.sub(r"-[A-Z][a-z]{3}\b", "", tag)
    return bare if language != "zh" and script(bare) == script(tag) else tag


@lru_cache(maxsize=4096)
def _parts(tag: str) -> tuple[str, str | None, str | None]:
    """The language, the stated or likely script, and the stated region of a canonical code."""
    language = Language.get(tag, normalize=False)
    writing = language.maximize().script
    return tag.partition("-")[0], "Kore" if writing == "Hang" else writing, language.territory


def script(tag: str) -> str | None:
    """The ISO 15924 script in which a canonical code's language is written."""
    return _parts(tag)[1]


def matches(wanted: str, served: Collection[str]) -> list[str]:
    """List the served codes that can answer a canonical code, best first.

    A region may give way (`de-AT` is answered by `de`) but a script never does: `zh-Hant` is not `zh`.
    """
    language, writing, region = _parts(wanted)
    fitting = [code for code in served if code.startswith(language) and _parts(code)[:2] == (language, writing)]
    return sorted(fitting, key=lambda code: (_parts(code)[2] != region, _parts(code)[2] is not None, code))
