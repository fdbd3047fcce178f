"""A model as arrays and plain descriptions. Sources produce it, and the graph builders read it.

Layers compare by identity, so that they can be the keys of what calibration measures.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dragoman.bundle.manifest import Architecture

Array = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Linear:
    weight: Array  # [inputs, outputs]
    bias: Array | None = None

    @classmethod
    def fuse(cls, *layers: Linear) -> Linear:
        """Return one layer whose output is the layers' outputs side by side."""
        weight = np.concatenate([layer.weight for layer in layers], axis=1)
        if all(layer.bias is None for layer in layers):
            return cls(weight)
        return cls(weight, np.concatenate([layer.bias_or_zeros for layer in layers]))

    @property
    def bias_or_zeros(self) -> Array:
        return np.zeros(self.weight.shape[1], np.float32) if self.bias is None else self.bias


@dataclass(frozen=True, eq=False)
class Norm:
    gain: Array  # [width]
    bias: Array | None


@dataclass(frozen=True, eq=False)
class Attention:
    norm: Norm
    query: Linear
    key: Linear
    value: Linear
    output: Linear


@dataclass(frozen=True, eq=False)
class FeedForward:
    """Computes down(activation(up(x)) * gate(x)). The gate is optional."""

    norm: Norm
    up: Linear
    gate: Linear | None
    down: Linear


@dataclass(frozen=True, eq=False)
class Recurrence:
    """An SSRU cell. With f = sigmoid(gate(x)), its state c becomes f * c + (1 - f) * value(x), and it gives relu(c)."""

    norm: Norm
    value: Linear
    gate: Linear


@dataclass(frozen=True, eq=False)
class Layer:
    self_attention: Attention | None
    cross_attention: Attention | None
    feed_forward: FeedForward
    recurrence: Recurrence | None = None  # in the place of self-attention


@dataclass(frozen=True, eq=False)
class Stack:
    embedding: Array  # [vocabulary, width]
    # Absolute: [max_tokens, width], added to the embeddings. Relative: [2 * reach + 1, heads], added to
    # self-attention scores, the row being key position - query position + reach, clipped.
    positions: Array
    layers: list[Layer]
    final_norm: Norm | None
    embedding_norm: Norm | None = None  # normalises the sum of the embeddings and their positions

    @property
    def cross_attentions(self) -> list[Attention]:
        return [layer.cross_attention for layer in self.layers if layer.cross_attention]

    @property
    def sublayer_norms(self) -> list[Norm]:
        sublayers = [(one.recurrence, one.self_attention, one.cross_attention, one.feed_forward) for one in self.layers]
        return [sublayer.norm for in_layer in sublayers for sublayer in in_layer if sublayer]


@dataclass(frozen=True)
class Alignment:
    """The decoder's cross-attention that shows which source token an output token came from."""

    layer: int
    head: int | None = None  # or else the mean of all


@dataclass(frozen=True, eq=False)
class Network:
    architecture: Architecture
    encoder: Stack
    decoder: Stack
    output: Linear

    @property
    def cached_layers(self) -> list[Linear]:
        """The key and value layers whose outputs go into the decoder's KV cache."""
        attentions = [layer.self_attention for layer in self.decoder.layers] + self.decoder.cross_attentions
        return [linear for attention in attentions if attention for linear in (attention.key, attention.value)]
