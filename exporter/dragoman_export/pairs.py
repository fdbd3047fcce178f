"""Reads language pairs as the user spells them, and languages as checkpoints spell them."""

from collections.abc import Sequence
from dataclasses import dataclass

from langcodes import Language

from dragoman.bundle.manifest import Pair
from dragoman.languages import canonical
from dragoman_export.errors import ExportError


@dataclass(frozen=True)
class PairOption:
    """A --pair that the export is asked to serve, with its --prefix."""

    source: str
    target: str
    prefix: str | None = None


def parse_pairs(pairs: list[str], prefixes: list[str]) -> list[PairOption]:
    """Join each --pair to its --prefix. One prefix may serve several pairs that have the same target."""
    parsed = [_parse_pair(pair) for pair in pairs]
    if len(prefixes) == 1 and len({target for _, target in parsed}) == 1:
        prefixes = prefixes * len(parsed)
    if prefixes and len(prefixes) != len(parsed):
        raise ExportError("give one --pair for each --prefix, in the same order")
    wanted = {pair: PairOption(*pair, prefixes[index] if prefixes else None) for index, pair in enumerate(parsed)}
    return list(wanted.values())


def _parse_pair(text: str) -> tuple[str, str]:
    # Codes may hold dashes themselves. In en-pt-BR only one cut leaves two languages; in pt-BR-en, BR could be
    # Breton, but then "en" would have to be a region.
    readings = []  # (source, target, whether the target begins in lower case)
    for cut in (index for index, character in enumerate(text) if character in "-:"):
        source, target = canonical(text[:cut]), canonical(text[cut + 1 :])
        if source and target:
            readings.append((source, target, text[cut + 1].islower()))
    if len(readings) > 1:
        readings = [(source, target, lower) for source, target, lower in readings if lower]
    if len(readings) != 1:
        raise ExportError(f"--pair {text} is not clearly two language codes; write it like en-de or en:pt-BR")
    return readings[0][:2]


def check_distinct(pairs: Sequence[Pair]) -> None:
    """Refuse two target languages that the model is asked for in the same way, since they would get one answer."""
    seen: dict[object, Pair] = {}
    for pair in pairs:
        other = seen.setdefault((pair.source, pair.prefix, pair.before, pair.after, pair.forced), pair)
        if other.target.partition("-")[0] != pair.target.partition("-")[0]:
            raise ExportError(
                f"the model has no tag or --prefix that tells {pair.source}-{other.target} from "
                f"{pair.source}-{pair.target}; keep one --pair"
            )


def single_language(code: str | None) -> str | None:
    """Return the canonical code, or None for a group such as `roa` or `mul` and for a string that is not a code."""
    tag = canonical(code or "")
    return None if tag is None or "languages" in language_name(tag).lower() else tag


def language_name(tag: str) -> str:
    return Language.get(tag).display_name()
