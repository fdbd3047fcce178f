"""T5 and mT5: pre-norm with RMS norms, relative position bias, and a task prefix."""

import re
from typing import Any

import torch

from dragoman.bundle.manifest import Architecture, Pair, StackShape
from dragoman.languages import canonical, matches
from dragoman_export.errors import ExportError
from dragoman_export.network.description import (
    Attention,
    FeedForward,
    Layer,
    Network,
    Stack,
)
from dragoman_export.pairs import PairOption
from dragoman_export.sources.huggingface.generation import forced_start
from dragoman_export.sources.huggingface.loading import Checkpoint
from dragoman_export.sources.huggingface.vocabulary import write_pipeline
from dragoman_export.sources.huggingface.weights import activation, array, read_linear, read_norm

write_tokenizer = write_pipeline

# Relative positions set no limit of their own. 512 is the length that T5 was trained on.
_SOURCE_TOKENS, _TARGET_TOKENS = 512, 1024


def describe(model: Any) -> Network:
    config = model.config

    def shape(layers: int, max_tokens: int) -> StackShape:
        return StackShape(
            layers=layers,
            heads=config.num_heads,
            head_size=config.d_kv,  # not always width / heads
            attention_scale=1.0,
            vocabulary=config.vocab_size,
            max_tokens=max_tokens,
        )

    # The flag records whether the original config.json tied the embeddings. The mT5 class ignores it.
    scaled = config.model_type == "t5" and config.scale_decoder_outputs
    architecture = Architecture(
        width=config.d_model,
        encoder=shape(config.num_layers, _SOURCE_TOKENS),
        decoder=shape(config.num_decoder_layers, _TARGET_TOKENS),
        norm="rms",
        norm_first=True,
        norm_epsilon=config.layer_norm_epsilon,
        activation=activation(config.dense_act_fn),
        positions="relative",
        output_scale=config.d_model**-0.5 if scaled else 1.0,
    )
    encoder, decoder = _stack(model.encoder, is_decoder=False), _stack(model.decoder, is_decoder=True)
    return Network(architecture, encoder, decoder, read_linear(model.lm_head))


def _stack(stack: Any, *, is_decoder: bool) -> Stack:
    layers = [
        Layer(
            _attention(sublayers[0].layer_norm, sublayers[0].SelfAttention),
            _attention(sublayers[1].layer_norm, sublayers[1].EncDecAttention) if is_decoder else None,
            _feed_forward(sublayers[-1].layer_norm, sublayers[-1].DenseReluDense),
        )
        for sublayers in (block.layer for block in stack.block)
    ]
    # The first layer's bias serves all layers, and is constant from the largest bucketed distance on.
    first = stack.block[0].layer[0].SelfAttention
    reach = first.relative_attention_max_distance
    buckets = first._relative_position_bucket(
        torch.arange(-reach, reach + 1),
        bidirectional=not is_decoder,
        num_buckets=first.relative_attention_num_buckets,
        max_distance=reach,
    )
    bias = array(first.relative_attention_bias.weight[buckets])
    return Stack(array(stack.embed_tokens.weight), bias, layers, read_norm(stack.final_layer_norm))


def _attention(norm: Any, module: Any) -> Attention:
    return Attention(read_norm(norm), *map(read_linear, (module.q, module.k, module.v, module.o)))


def _feed_forward(norm: Any, module: Any) -> FeedForward:
    if hasattr(module, "wi"):
        return FeedForward(read_norm(norm), up=read_linear(module.wi), gate=None, down=read_linear(module.wo))
    return FeedForward(
        read_norm(norm), up=read_linear(module.wi_0), gate=read_linear(module.wi_1), down=read_linear(module.wo)
    )


def pairs(checkpoint: Checkpoint, wanted: list[PairOption]) -> list[Pair]:
    model = checkpoint.model
    recorded: dict[tuple[str, str], str] = {}
    for task, settings in (getattr(model.config, "task_specific_params", None) or {}).items():
        found = re.fullmatch(r"translation_(\w+?)_to_(\w+)", task)
        if found and (source := canonical(found[1])) and (target := canonical(found[2])):
            recorded[source, target] = settings.get("prefix") or ""
    if not wanted and not recorded:
        raise ExportError("the checkpoint names no language pair; add --pair, and --prefix if it was trained with one")

    def prefix(pair: PairOption) -> str:
        if pair.prefix is not None or not recorded:
            return pair.prefix or ""
        for (source, target), text in recorded.items():
            if matches(pair.source, [source]) and matches(pair.target, [target]):
                return text
        raise ExportError(
            f"the checkpoint has task prefixes, but none for {pair.source}-{pair.target}; "
            "add --prefix, with an empty text if it needs none"
        )

    return [
        Pair(source=pair.source, target=pair.target, prefix=prefix(pair), forced=forced_start(model))
        for pair in wanted or [PairOption(*codes) for codes in recorded]
    ]


def language_tokens(tokenizer: Any) -> dict[str, int]:
    return {}  # the task prefix names the target


def reference_ids(tokenizer: Any, text: str, pair: Pair) -> list[int]:
    return list(tokenizer(pair.prefix + text).input_ids)
