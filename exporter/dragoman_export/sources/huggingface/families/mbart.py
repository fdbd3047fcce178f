"""mBART-50: BART's network, pre-norm, with a language token on each side."""

from typing import Any

from dragoman.bundle.manifest import Pair
from dragoman.languages import canonical
from dragoman_export.errors import ExportError
from dragoman_export.pairs import PairOption
from dragoman_export.sources.huggingface.families import bart
from dragoman_export.sources.huggingface.families.multilingual import encode_as_source, pairs_by_token
from dragoman_export.sources.huggingface.generation import forced_start
from dragoman_export.sources.huggingface.loading import Checkpoint
from dragoman_export.sources.huggingface.vocabulary import write_pipeline

describe = bart.describe
write_tokenizer = write_pipeline


def language_tokens(tokenizer: Any) -> dict[str, int]:
    """Map each canonical code to its token. The regions in mBART's codes mean nothing: ar_AR is not Argentinian."""
    # The first mBART, of 25 languages, has its language tokens in other places.
    if not (kind := type(tokenizer).__name__).startswith("MBart50"):
        raise ExportError(f"of mBART models only mBART-50 is supported, and this one's tokenizer is {kind}")
    ids = tokenizer.lang_code_to_id
    return {code: index for spelling, index in ids.items() if (code := canonical(spelling.partition("_")[0]))}


def pairs(checkpoint: Checkpoint, wanted: list[PairOption]) -> list[Pair]:
    tokens = language_tokens(checkpoint.tokenizer)
    # The many-to-one checkpoint forces its target. Only its name tells the one-to-many one from the many-to-many.
    only_target = next((code for code, index in tokens.items() if index in forced_start(checkpoint.model)), None)
    sources = ["en"] if "one-to-many" in checkpoint.source.name.lower() else sorted(tokens)
    targets = [only_target] if only_target else sorted(tokens)
    wanted = wanted or [PairOption(source, target) for source in sources for target in targets if source != target]
    if not wanted:
        raise ExportError("the checkpoint does not name its source languages; add --pair for each pair to serve")
    found = pairs_by_token(wanted, tokens)
    for pair in found:
        if only_target and pair.forced != (tokens[only_target],):
            raise ExportError(
                f"the checkpoint's forced_bos_token_id says that it writes only {only_target}, not {pair.target}; "
                "remove that setting if it was trained on more"
            )
    return found


def reference_ids(tokenizer: Any, text: str, pair: Pair) -> list[int]:
    return encode_as_source(tokenizer, text, pair, tokenizer.lang_code_to_id)
