"""M2M100 and NLLB: one pre-norm network for many pairs, with a language token on each side."""

import re
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np

from dragoman.bundle.manifest import Architecture, Pair, TokenizerKind
from dragoman.languages import canonical
from dragoman_export.errors import ExportError
from dragoman_export.network.description import Network, Stack
from dragoman_export.pairs import PairOption
from dragoman_export.sources.huggingface.families.bart_layout import read_shape, read_stack
from dragoman_export.sources.huggingface.families.multilingual import encode_as_source, pairs_by_token
from dragoman_export.sources.huggingface.loading import Checkpoint
from dragoman_export.sources.huggingface.vocabulary import write_pieces, write_pipeline
from dragoman_export.sources.huggingface.weights import activation, array, read_linear

_NLLB_CODE = re.compile(r"[a-z]{2,3}_[A-Z][a-z]{3}")


def describe(model: Any) -> Network:
    encoder, decoder = model.model.encoder, model.model.decoder
    architecture = Architecture(
        width=model.config.d_model,
        encoder=read_shape(encoder),
        decoder=read_shape(decoder),
        norm="layer",
        norm_first=True,
        norm_epsilon=encoder.layer_norm.eps,
        activation=activation(model.config.activation_function),
        positions="absolute",
        positionless_token=model.config.pad_token_id,
        embedding_scale=encoder.embed_tokens.embed_scale,
    )
    return Network(architecture, _stack(encoder), _stack(decoder), read_linear(model.lm_head))


def _stack(stack: Any) -> Stack:
    # The first real token's position is the one after the pad id.
    config, first = stack.config, stack.config.pad_token_id + 1
    table = stack.embed_positions.get_embedding(first + config.max_position_embeddings, config.d_model)
    return read_stack(stack, np.concatenate([array(table[first:]), np.zeros((1, config.d_model), np.float32)]))


def _is_m2m100(tokenizer: Any) -> bool:
    return hasattr(tokenizer, "lang_code_to_token")


def _language_ids(tokenizer: Any) -> dict[str, int]:
    """Map the tokenizer's own spelling of each language to its token."""
    if _is_m2m100(tokenizer):
        return dict(tokenizer.lang_code_to_id)
    return {code: index for code, index in tokenizer.get_added_vocab().items() if _NLLB_CODE.fullmatch(code)}


def language_tokens(tokenizer: Any) -> dict[str, int]:
    """Map each language's canonical code to its token."""
    return {code: index for spelling, index in _language_ids(tokenizer).items() if (code := canonical(spelling))}


def pairs(checkpoint: Checkpoint, wanted: list[PairOption]) -> list[Pair]:
    tokens = language_tokens(checkpoint.tokenizer)
    if len(tokens) < 2 or max(tokens.values()) >= checkpoint.model.config.vocab_size:
        raise ExportError("the vocabulary does not match the model: it needs M2M100's or NLLB's language tokens")
    wanted = wanted or [PairOption(*codes) for codes in permutations(sorted(tokens), 2)]
    return pairs_by_token(wanted, tokens, source_last=getattr(checkpoint.tokenizer, "legacy_behaviour", False))


def write_tokenizer(tokenizer: Any, architecture: Architecture, folder: Path) -> TokenizerKind:
    if not _is_m2m100(tokenizer):
        return write_pipeline(tokenizer, architecture, folder)
    models, vocabularies = (tokenizer.sp_model,) * 2, (tokenizer.encoder,) * 2
    reserved = tokenizer.lang_token_to_id
    return write_pieces(tokenizer, architecture, folder, models=models, vocabularies=vocabularies, reserved=reserved)


def reference_ids(tokenizer: Any, text: str, pair: Pair) -> list[int]:
    return encode_as_source(tokenizer, text, pair, _language_ids(tokenizer))
