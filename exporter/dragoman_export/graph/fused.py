"""The two graphs on our own operators. Their inputs and outputs are defined in `dragoman.bundle.graphs`.

Values are [rows, features] throughout: a row is a token in the encoder, and a sequence in the decoder.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from dragoman.bundle.graphs import (
    cell_names,
    fused_decoder_interface,
    fused_encoder_interface,
    paged_cache_outputs,
    updated,
)
from dragoman.bundle.manifest import (
    FUSED_DECODER_FILE,
    FUSED_ENCODER_FILE,
    FUSED_FOLDER,
    FUSED_WEIGHTS_FILE,
    StackShape,
)
from dragoman_export.graph.builder import ABSENT, FUSED, OPSET, Graph, WeightFile
from dragoman_export.graph.fused_layers import Screen, add_best_tokens, add_linear
from dragoman_export.graph.int8 import Int8Blocks
from dragoman_export.graph.packing import interleave_gate
from dragoman_export.graph.smoothing import Smoother
from dragoman_export.network.description import (
    Alignment,
    Array,
    Attention,
    FeedForward,
    Linear,
    Network,
    Norm,
    Recurrence,
    Stack,
)
from dragoman_export.quantisation import Recipe

# (the layer's input, layer index, weight name, weights) -> the heads' outputs side by side
_Attend = Callable[[str, int, str, Attention], str]


def write_fused_graphs(
    network: Network, folder: Path, *, recipe: Recipe, screen: Screen | None, alignment: Alignment
) -> None:
    (folder / FUSED_FOLDER).mkdir(exist_ok=True)
    # Weights lie close together and in the order of use, since each operator prefetches what follows its own weights.
    weights = WeightFile(folder / FUSED_WEIGHTS_FILE, alignment=64, inline_bytes=1024)
    encoder, decoder = _Builder(network, recipe), _Builder(network, recipe)
    encoder.build_encoder()
    decoder.build_decoder(screen, alignment)
    for name, builder, describe in (
        (FUSED_ENCODER_FILE, encoder, fused_encoder_interface),
        (FUSED_DECODER_FILE, decoder, fused_decoder_interface),
    ):
        interface = describe(network.architecture)
        builder.graph.save(
            folder / name, interface.inputs, interface.outputs, metadata=interface.metadata, weights=weights
        )


class _Builder:
    def __init__(self, network: Network, recipe: Recipe) -> None:
        self.graph = Graph(OPSET)
        self._network = network
        self._architecture = network.architecture
        self._recipe = recipe
        self._smoother = Smoother(self.graph, recipe)

    def build_encoder(self) -> None:
        network, shape = self._network, self._architecture.encoder
        reach = shape.max_tokens - 1
        bias = self._position_bias("encoder", network.encoder, range(-reach, reach + 1))

        def attend(x: str, index: int, name: str, attention: Attention) -> str:
            together = Linear.fuse(_scaled(attention.query, shape.attention_scale), attention.key, attention.value)
            projections = self._project(x, f"{name}.query_key_value", together, attention.norm)
            return self._attention("EncoderAttention", shape, [projections, "lengths", bias], [None])

        x = self._stack("encoder", network.encoder, attend)
        every_layer = [linear for one in network.decoder.cross_attentions for linear in self._cache_layers(one)]
        x, together = self._smoother.smooth(x, "source_cache", Linear.fuse(*every_layer))
        cache = add_linear(self.graph, x, "source_cache", together, kind="LinearToBytes")
        self.graph.rename(cache, "source_cache")

    def build_decoder(self, screen: Screen | None, alignment: Alignment) -> None:
        graph, network, shape = self.graph, self._network, self._architecture.decoder
        bias = self._position_bias("decoder", network.decoder, range(1 - shape.max_tokens, 1))

        def value_steps(name: str, attention: Attention) -> str:
            return graph.weight(f"{name}.value_steps", self._recipe.cache_scales(attention.value))

        def attend_self(x: str, index: int, name: str, attention: Attention) -> str:
            together = Linear.fuse(self._cache_query(attention), *self._cache_layers(attention))
            projections = self._project(x, f"{name}.query_key_value", together, attention.norm)
            inputs = [projections, "cache", value_steps(name, attention), "target_blocks", "positions", bias]
            updated_cache = paged_cache_outputs(self._architecture)[index]
            return self._attention("SelfAttention", shape, inputs, [None, updated_cache], layer=index)

        def attend_source(x: str, index: int, name: str, attention: Attention) -> str:
            queries = self._project(x, f"{name}.query", self._cache_query(attention), attention.norm)
            inputs = [queries, "cache", value_steps(name, attention), "source_blocks", "source_lengths"]
            if index == alignment.layer:
                inputs.append("align_ranges")
                return self._attention(
                    "CrossAttention", shape, inputs, [None, "origins"], layer=index, alignment_head=alignment.head
                )
            return self._attention("CrossAttention", shape, inputs, [None], layer=index)

        x = self._stack("decoder", network.decoder, attend_self, attend_source)
        factors, output = self._recipe.calibration.output_factors, self._recipe.calibration.output
        inverse_scales = graph.weight("output.input_scale", factors * np.float32(self._architecture.output_scale))
        graph.ops("Mul", [x, inverse_scales], ["states"])
        add_best_tokens(graph, output, screen)

    def _stack(self, name: str, stack: Stack, attend_self: _Attend, attend_source: _Attend | None = None) -> str:
        # Looking tokens up takes no time to speak of, and is left to the stock operators.
        blocks = Int8Blocks(self.graph, self._architecture, self._recipe)
        x = blocks.embed("tokens", self.graph.cast("positions", np.int64), name, stack)
        for index, layer in enumerate(stack.layers):
            if layer.recurrence:
                x = self._recur(x, index, f"{name}.{index}.recurrence", layer.recurrence)
            attentions = (("self", layer.self_attention, attend_self), ("cross", layer.cross_attention, attend_source))
            for kind, attention, attend in attentions:
                if attention and attend:
                    sublayer = f"{name}.{index}.{kind}_attention"
                    heads = attend(x, index, sublayer, attention)
                    x = self._project_and_add(x, heads, f"{sublayer}.output", attention.output, attention.norm)
            x = self._feed_forward(x, f"{name}.{index}.feed_forward", layer.feed_forward)
        return self._norm(x, f"{name}.final_norm", stack.final_norm) if stack.final_norm else x

    def _recur(self, x: str, index: int, name: str, weights: Recurrence) -> str:
        cell = cell_names(self._architecture)[index]
        projections = self._project(x, f"{name}.value_gate", Linear.fuse(weights.value, weights.gate), weights.norm)
        total, _ = self.graph.ops("Recurrence", [projections, cell, x], [None, updated(cell)], domain=FUSED)
        return self._post_norm(total, name, weights.norm)

    def _feed_forward(self, x: str, name: str, weights: FeedForward) -> str:
        hidden = self._project(
            x,
            f"{name}.up",
            interleave_gate(weights.up, weights.gate) if weights.gate else weights.up,
            weights.norm,
            width=weights.up.weight.shape[1],
            activation=self._architecture.activation,
            gated=weights.gate is not None,
        )
        return self._project_and_add(
            x, hidden, f"{name}.down", weights.down, weights.norm, precise=self._recipe.high_precision
        )

    def _project(self, x: str, name: str, linear: Linear, norm: Norm, **attributes: Any) -> str:
        """Add the first product of a sublayer, with the sublayer's norm if that comes first."""
        if not self._architecture.norm_first:
            x, linear = self._smoother.smooth(x, name, linear)
            return add_linear(self.graph, x, name, linear, **attributes)
        norm_weights = self._norm_weights(f"{name}.norm", norm)
        return add_linear(self.graph, x, name, linear, norm_weights=norm_weights, **self._norm_settings, **attributes)

    def _project_and_add(self, residual: str, x: str, name: str, linear: Linear, norm: Norm, **attributes: Any) -> str:
        """Add the last product of a sublayer, with the sublayer's norm if that comes last."""
        return self._post_norm(add_linear(self.graph, x, name, linear, residual=residual, **attributes), name, norm)

    def _post_norm(self, x: str, name: str, norm: Norm) -> str:
        return x if self._architecture.norm_first else self._norm(x, f"{name}.norm", norm)

    def _norm(self, x: str, name: str, norm: Norm) -> str:
        output = self.graph.op("Norm", x, *self._norm_weights(name, norm), domain=FUSED, **self._norm_settings)
        return self._smoother.track(output, norm)

    @property
    def _norm_settings(self) -> dict[str, Any]:
        return {"norm": self._architecture.norm, "epsilon": self._architecture.norm_epsilon}

    def _norm_weights(self, name: str, norm: Norm) -> tuple[str, str]:
        gain = self.graph.weight(f"{name}.gain", norm.gain)
        return gain, ABSENT if norm.bias is None else self.graph.weight(f"{name}.bias", norm.bias)

    def _attention(
        self, kind: str, shape: StackShape, inputs: list[str], outputs: list[str | None], **attributes: Any
    ) -> str:
        attributes |= {"heads": shape.heads, "head_size": shape.head_size}
        return self.graph.ops(kind, inputs, outputs, domain=FUSED, **attributes)[0]

    def _cache_layers(self, attention: Attention) -> list[Linear]:
        """Return the key and value layers, scaled so that their outputs are in steps of the 8-bit cache."""
        return [
            _scaled(linear, np.reciprocal(self._recipe.cache_scales(linear)))
            for linear in (attention.key, attention.value)
        ]

    def _cache_query(self, attention: Attention) -> Linear:
        """Return the query layer, scaled to make up for the steps of the cached keys."""
        key_steps = self._recipe.cache_scales(attention.key)
        return _scaled(attention.query, key_steps * np.float32(self._architecture.decoder.attention_scale))

    def _position_bias(self, name: str, stack: Stack, offsets: Sequence[int]) -> str:
        """Add the bias, [heads, offsets], by key position minus query position. It is ABSENT for absolute positions."""
        if self._architecture.positions != "relative":
            return ABSENT
        reach = len(stack.positions) // 2
        return self.graph.weight(f"{name}.position_bias", stack.positions[np.clip(offsets, -reach, reach) + reach].T)


def _scaled(linear: Linear, factors: Array | float) -> Linear:
    return Linear(linear.weight * factors, linear.bias_or_zeros * factors)
