"""Marian (OPUS-MT): post-norm, sinusoidal positions, a logits bias, and optional target tags such as >>por<<."""

import re
from pathlib import Path
from typing import Any

from langcodes import standardize_tag

from dragoman.bundle.manifest import Architecture, Pair, TokenizerKind
from dragoman.languages import matches
from dragoman_export.errors import ExportError
from dragoman_export.network.description import Linear, Network
from dragoman_export.pairs import PairOption, single_language
from dragoman_export.sources.huggingface.families.bart_layout import read_shape, read_stack
from dragoman_export.sources.huggingface.generation import forced_start
from dragoman_export.sources.huggingface.loading import Checkpoint
from dragoman_export.sources.huggingface.vocabulary import write_pieces
from dragoman_export.sources.huggingface.weights import activation, array

_TAG = re.compile(r">>([\w-]+)<<")
_NON_LATIN_SCRIPT = re.compile(r"_(?!Latn)[A-Z][a-z]{3}\b")


def describe(model: Any) -> Network:
    encoder, decoder = model.model.encoder, model.model.decoder
    architecture = Architecture(
        width=model.config.d_model,
        encoder=read_shape(encoder),
        decoder=read_shape(decoder),
        norm="layer",
        norm_first=False,
        norm_epsilon=encoder.layers[0].final_layer_norm.eps,
        activation=activation(model.config.activation_function),
        positions="absolute",
        embedding_scale=encoder.embed_scale,
    )
    return Network(
        architecture,
        read_stack(encoder, array(encoder.embed_positions.weight)),
        read_stack(decoder, array(decoder.embed_positions.weight)),
        Linear(array(model.lm_head.weight).T, array(model.final_logits_bias)[0]),
    )


def pairs(checkpoint: Checkpoint, wanted: list[PairOption]) -> list[Pair]:
    model, tokenizer = checkpoint.model, checkpoint.tokenizer
    if any(pair.prefix for pair in wanted):
        raise ExportError("--prefix is for T5 and mT5; a Marian model's target tag is found from --pair")
    tags = _target_tags(tokenizer)
    recorded = _languages(tokenizer.target_lang)
    untagged = [] if len(recorded) > 1 else [code for code in recorded if not matches(code, tags)]
    wanted = wanted or [
        PairOption(source, target)
        for source in _languages(tokenizer.source_lang)
        for target in (*untagged, *tags)
        if source != target
    ]
    if not wanted:
        raise ExportError("the checkpoint does not name single languages; add --pair for each pair to serve")

    def tag(target: str) -> tuple[int, ...]:
        if found := matches(target, tags):
            return (tags[found[0]],)
        if tags and not matches(target, untagged):
            raise ExportError(f"the model has no target tag for {target}; it has tags for {', '.join(tags)}")
        return ()

    return [
        Pair(source=pair.source, target=pair.target, before=tag(pair.target), forced=forced_start(model))
        for pair in wanted
    ]


def _languages(names: str | None) -> list[str]:
    return [code for name in (names or "").split("+") if (code := single_language(name))]


def _target_tags(tokenizer: Any) -> dict[str, int]:
    """Map each language's canonical code to the id of its target tag."""
    spellings: dict[str, list[str]] = {}
    for piece in sorted(tokenizer.encoder):
        if (found := _TAG.fullmatch(piece)) and (code := single_language(found[1])):
            spellings.setdefault(code, []).append(found[1])
    tags = {code: tokenizer.encoder[f">>{_best_spelling(code, found)}<<"] for code, found in spellings.items()}
    if "zh" in tags and "zh-Hans" in tags:
        tags["zh"] = tags["zh-Hans"]  # beside >>cmn_Hans<<, >>cmn<< stands only for text whose script was not told
    return tags


def _best_spelling(code: str, spellings: list[str]) -> str:
    """Choose among one language's tags: >>yue_Hant<< wins over >>yue<<, and >>ara<<, which spells `ar`, over >>arb<<.

    A tag with _Latn gains nothing, since it may stand for transliterations.
    """

    def merit(spelling: str) -> tuple[bool, bool, int]:
        return bool(_NON_LATIN_SCRIPT.search(spelling)), standardize_tag(spelling) == code, -len(spelling)

    return max(spellings, key=merit)


def write_tokenizer(tokenizer: Any, architecture: Architecture, folder: Path) -> TokenizerKind:
    return write_pieces(
        tokenizer,
        architecture,
        folder,
        models=(tokenizer.spm_source, tokenizer.spm_target),
        vocabularies=(tokenizer.encoder, tokenizer.target_encoder if tokenizer.separate_vocabs else tokenizer.encoder),
        reserved=[piece for piece in tokenizer.encoder if _TAG.fullmatch(piece)],
    )


def language_tokens(tokenizer: Any) -> dict[str, int]:
    return {}  # a target tag goes in the source


def reference_ids(tokenizer: Any, text: str, pair: Pair) -> list[int]:
    tags = [f"{piece} " for piece, index in tokenizer.encoder.items() if index in pair.before]
    return list(tokenizer("".join(tags) + text).input_ids)
