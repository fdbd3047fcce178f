"""BART: learned positions, a norm on the embeddings, and <s> before the text on both sides."""

from typing import Any

from dragoman.bundle.manifest import Architecture, Pair
from dragoman_export.errors import ExportError
from dragoman_export.network.description import Linear, Network, Stack
from dragoman_export.pairs import PairOption
from dragoman_export.sources.huggingface.families.bart_layout import read_shape, read_stack
from dragoman_export.sources.huggingface.generation import forced_start
from dragoman_export.sources.huggingface.loading import Checkpoint
from dragoman_export.sources.huggingface.vocabulary import write_pipeline
from dragoman_export.sources.huggingface.weights import activation, array

write_tokenizer = write_pipeline


def describe(model: Any) -> Network:
    """Describe BART, which is post-norm, or mBART, which differs only in being pre-norm, with a final norm."""
    encoder, decoder = model.model.encoder, model.model.decoder
    architecture = Architecture(
        width=model.config.d_model,
        encoder=read_shape(encoder),
        decoder=read_shape(decoder),
        norm="layer",
        norm_first=hasattr(encoder, "layer_norm"),
        norm_epsilon=encoder.layernorm_embedding.eps,
        activation=activation(model.config.activation_function),
        positions="absolute",
        embedding_scale=encoder.embed_tokens.embed_scale,
    )
    output = Linear(array(model.lm_head.weight).T, array(model.final_logits_bias)[0])
    return Network(architecture, _stack(encoder), _stack(decoder), output)


def _stack(stack: Any) -> Stack:
    table = stack.embed_positions
    return read_stack(stack, array(table.weight[table.offset :]))  # its first two rows are never used


def pairs(checkpoint: Checkpoint, wanted: list[PairOption]) -> list[Pair]:
    if any(pair.prefix for pair in wanted):
        raise ExportError("--prefix is for T5 and mT5; a BART model needs only --pair")
    if not wanted:
        raise ExportError("the checkpoint names no language pair; add --pair")
    before, forced = tuple(checkpoint.tokenizer("").input_ids[:-1]), forced_start(checkpoint.model)
    return [Pair(source=pair.source, target=pair.target, before=before, forced=forced) for pair in wanted]


def language_tokens(tokenizer: Any) -> dict[str, int]:
    return {}  # a model has one target


def reference_ids(tokenizer: Any, text: str, pair: Pair) -> list[int]:
    return list(tokenizer(text).input_ids)
