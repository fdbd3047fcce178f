"""Pairs for models that read the source language's token with the text, and are forced to begin with the target's."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from typing import Any

from dragoman.bundle.manifest import Pair
from dragoman.languages import matches, source_matches
from dragoman_export.errors import ExportError
from dragoman_export.pairs import PairOption


def pairs_by_token(wanted: Sequence[PairOption], tokens: Mapping[str, int], *, source_last: bool = False) -> list[Pair]:
    """Find each pair's `tokens` by canonical code. With `source_last`, the source's token follows the end token."""
    if any(pair.prefix for pair in wanted):
        raise ExportError("--prefix is for T5 and mT5; this model's language tokens are found from --pair")

    @cache
    def token(code: str, match: Callable[[str, Collection[str]], list[str]]) -> tuple[int]:
        if not (found := match(code, tokens)):
            raise ExportError(f"the model has no language token for {code}")
        return (tokens[found[0]],)

    pairs = []
    for pair in wanted:
        source, forced = token(pair.source, source_matches), token(pair.target, matches)
        before, after = ((), source) if source_last else (source, ())
        pairs.append(Pair(source=pair.source, target=pair.target, before=before, after=after, forced=forced))
    return pairs


def encode_as_source(tokenizer: Any, text: str, pair: Pair, language_ids: Mapping[str, int]) -> list[int]:
    """Tokenise `text` in the pair's source language. The keys of `language_ids` are the tokenizer's own spellings."""
    tokenizer.src_lang = next(code for code, index in language_ids.items() if index in pair.before + pair.after)
    return list(tokenizer(text).input_ids)
