"""The two graphs on stock operators. Their inputs and outputs are defined in `dragoman.bundle.graphs`.

All attention is GroupQueryAttention, which takes a length for each row. That length is the padding mask and, in the
decoder, the causal mask; and since padding is never read, it can't even change how a sum is rounded.
"""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from dragoman.bundle.graphs import cache_names, decoder_interface, encoder_interface, updated
from dragoman.bundle.manifest import DECODER_FILE, ENCODER_FILE, WEIGHTS_FILE, Precision, StackShape
from dragoman_export.graph.blocks import Blocks
from dragoman_export.graph.builder import CONTRIB, OPSET, Graph, WeightFile
from dragoman_export.graph.int8 import Int8Blocks
from dragoman_export.network.description import Alignment, Attention, Linear, Network
from dragoman_export.quantisation import Recipe

# GroupQueryAttention's inputs, in order. `seqlens_k` is the index of each row's last key.
_ATTENTION_INPUTS = (
    *("query", "key", "value", "past_key", "past_value", "seqlens_k", "total_sequence_length"),
    *("cos_cache", "sin_cache", "position_ids", "attention_bias", "head_sink", "k_scale", "v_scale"),
)


def cache_precision(recipe: Recipe | None) -> Precision:
    return "int8" if recipe and not recipe.high_precision else "fp32"


def write_stock_graphs(network: Network, recipe: Recipe | None, alignment: Alignment, folder: Path) -> None:
    """Write the encoder and the decoder, in int8 by `recipe`, or in fp32 without one."""
    weights, architecture = WeightFile(folder / WEIGHTS_FILE), network.architecture
    for name, build, describe in (
        (ENCODER_FILE, _build_encoder, encoder_interface),
        (DECODER_FILE, partial(_build_decoder, alignment=alignment), decoder_interface),
    ):
        graph = Graph(OPSET)
        blocks = Int8Blocks(graph, architecture, recipe) if recipe else Blocks(graph, architecture)
        build(blocks, network, recipe if cache_precision(recipe) == "int8" else None)
        interface = describe(architecture, cache_precision(recipe))
        graph.save(folder / name, interface.inputs, interface.outputs, metadata=interface.metadata, weights=weights)


def _build_encoder(blocks: Blocks, network: Network, cache_recipe: Recipe | None) -> None:
    """Tokens are packed as [tokens, 1, features], so no matrix product sees padding. Only attention unpacks them."""
    graph, shape = blocks.graph, network.architecture.encoder
    longest = graph.size("input_ids", 1)
    columns = graph.count_to(longest)
    real = graph.op("Less", columns, graph.unsqueeze(graph.cast("lengths", np.int64), 1))  # [batch, longest]
    flat_real = graph.reshape(real, -1)
    pack = graph.reshape(graph.op("NonZero", flat_real), -1, 1)  # [tokens, 1]: each token's place in the padded batch
    seen = graph.op("CumSum", graph.cast(flat_real, np.int64), graph.constant(0))
    # [batch, longest]: each place's token. Padding repeats the token before it.
    unpack = graph.op("Reshape", graph.op("Sub", seen, graph.constant(1)), graph.op("Shape", "input_ids"))
    ends = graph.op("Sub", "lengths", graph.constant(1, np.int32))
    total = graph.cast(longest, np.int32)
    bias = blocks.position_bias(graph.unsqueeze(columns, 0), columns, "encoder", network.encoder)
    features = shape.heads * shape.head_size

    def attend(x: str, index: int, name: str, attention: Attention) -> str:
        packed = graph.reshape(_project_together(blocks, x, name, attention), -1, 3 * features)
        inputs = {
            "query": graph.op("Gather", packed, unpack),  # with the keys and values beside it
            "seqlens_k": ends,
            "total_sequence_length": total,
            "attention_bias": bias,
        }
        heads = _attention(blocks, shape, inputs, [None, None, None], causal=0)
        return graph.op("Gather", graph.reshape(heads, -1, features), pack)

    ids = graph.op("Gather", graph.reshape("input_ids", -1), pack)
    x = blocks.embed(ids, graph.op("Mod", pack, longest), "encoder", network.encoder)
    x = blocks.stack(x, "encoder", network.encoder, attend)

    # Each decoder layer's keys and values get their own product, since one for all would give the largest tensor.
    caches = []
    for index, attention in enumerate(network.decoder.cross_attentions):
        fused = Linear.fuse(attention.key, attention.value)
        if cache_recipe:
            steps = np.concatenate([cache_recipe.cache_scales(linear) for linear in (attention.key, attention.value)])
            fused = Linear(fused.weight / steps, None if fused.bias is None else fused.bias / steps)
        cache = blocks.linear(x, f"decoder.{index}.cross_attention.key_value", fused)
        if cache_recipe:
            cache = graph.op("QuantizeLinear", cache, graph.constant(1, np.float32), graph.constant(0, np.int8))
        caches.append(cache)
    decoder = network.architecture.decoder
    together = graph.op("Concat", *caches, axis=2)
    graph.rename(graph.reshape(together, -1, 2 * decoder.layers, decoder.heads, decoder.head_size), "source_cache")


def _build_decoder(blocks: Blocks, network: Network, cache_recipe: Recipe | None, alignment: Alignment) -> None:
    """The decoder takes one token a row, each row at its own position, so values are [rows, 1, features]."""
    graph, shape = blocks.graph, network.architecture.decoder

    def longest(ends: str) -> str:
        return graph.op("Add", graph.op("ReduceMax", ends, keepdims=0), graph.constant(1, np.int32))

    target_total, source_total = longest("positions"), longest("source_ends")
    positions = graph.unsqueeze(graph.cast("positions", np.int64), 1)
    bias = blocks.position_bias(
        positions, graph.count_to(graph.cast(target_total, np.int64)), "decoder", network.decoder
    )
    # Cross-attention appends no keys or values to its cache: [rows, 0, features].
    empty = graph.op("Concat", graph.op("Shape", "tokens"), graph.constant([0, shape.heads * shape.head_size]), axis=0)
    nothing = graph.op("ConstantOfShape", empty)

    def attend_cached(side: str, index: int, name: str, attention: Attention, inputs: dict[str, str]) -> str:
        caches = cache_names(side, shape.layers)[2 * index : 2 * index + 2]
        inputs["past_key"], inputs["past_value"] = caches
        options: dict[str, Any] = {}
        outputs = [None, *map(updated, caches)]
        if cache_recipe:
            options = {"k_quant_type": "PER_CHANNEL", "v_quant_type": "PER_CHANNEL", "kv_cache_bit_width": 8}
            for port, kind, linear in (("k_scale", "key", attention.key), ("v_scale", "value", attention.value)):
                scales = cache_recipe.cache_scales(linear).reshape(1, shape.heads, 1, shape.head_size)
                inputs[port] = graph.weight(f"{name}.{kind}_cache.scale", scales)
        # Asking for the probabilities also rules out the tiled kernel, which is slower on a short 8-bit cache.
        if cache_recipe or (side, index) == ("source", alignment.layer):
            options["qk_output"] = 2
            outputs.append(f"{side}.{index}.probabilities")
        return _attention(blocks, shape, inputs, outputs, **options)

    def attend_self(x: str, index: int, name: str, attention: Attention) -> str:
        inputs = {
            "query": _project_together(blocks, x, name, attention),
            "seqlens_k": "positions",
            "total_sequence_length": target_total,
            "attention_bias": bias,
        }
        return attend_cached("target", index, name, attention, inputs)

    def attend_source(x: str, index: int, name: str, attention: Attention) -> str:
        inputs = {
            "query": blocks.linear(x, f"{name}.query", attention.query),
            "key": nothing,
            "value": nothing,
            "seqlens_k": "source_ends",
            "total_sequence_length": source_total,
        }
        return attend_cached("source", index, name, attention, inputs)

    x = blocks.embed(graph.unsqueeze("tokens", 1), positions, "decoder", network.decoder)
    x = blocks.stack(x, "decoder", network.decoder, attend_self, attend_source)
    graph.rename(blocks.logits(graph.reshape(x, -1, network.architecture.width), network), "logits")

    # [rows, heads, 1, longest source] -> [rows, max_tokens], a fixed shape so that its buffer can stay bound.
    heads = f"source.{alignment.layer}.probabilities"
    if alignment.head is not None:
        heads = graph.op("Gather", heads, graph.constant([alignment.head]), axis=1)
    attention = graph.op("ReduceMean", heads, graph.constant([1, 2]), keepdims=0)
    spare = graph.op(
        "Sub", graph.constant([network.architecture.encoder.max_tokens]), graph.cast(source_total, np.int64)
    )
    graph.rename(graph.op("Pad", attention, graph.op("Concat", graph.constant([0, 0, 0]), spare, axis=0)), "attention")


def _project_together(blocks: Blocks, x: str, name: str, attention: Attention) -> str:
    return blocks.linear(x, f"{name}.query_key_value", Linear.fuse(attention.query, attention.key, attention.value))


def _attention(
    blocks: Blocks, shape: StackShape, inputs: dict[str, str], outputs: list[str | None], **options: Any
) -> str:
    return blocks.graph.named_op(
        "GroupQueryAttention",
        inputs,
        _ATTENTION_INPUTS,
        outputs,
        domain=CONTRIB,
        num_heads=shape.heads,
        kv_num_heads=shape.heads,
        scale=shape.attention_scale,
        **options,
    )[0]
