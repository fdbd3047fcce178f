"""Pads attention heads with zeros, which changes no result, to the multiple of 8 that GroupQueryAttention needs."""

from dataclasses import replace

import numpy as np

from dragoman.bundle.manifest import StackShape
from dragoman_export.network.description import Array, Attention, Linear, Network, Stack


def pad_heads(network: Network) -> Network:
    shapes = network.architecture
    encoder, decoder = (
        shape.model_copy(update={"head_size": shape.head_size + -shape.head_size % 8})
        for shape in (shapes.encoder, shapes.decoder)
    )
    if (encoder, decoder) == (shapes.encoder, shapes.decoder):
        return network
    architecture = shapes.model_copy(update={"encoder": encoder, "decoder": decoder})
    return Network(architecture, _stack(network.encoder, encoder), _stack(network.decoder, decoder), network.output)


def pad_features(values: Array, shape: StackShape) -> Array:
    """Pad `values` from [..., heads * any size] to [..., heads * head_size]."""
    heads = values.reshape(*values.shape[:-1], shape.heads, -1)
    padding = [(0, 0)] * (heads.ndim - 1) + [(0, shape.head_size - heads.shape[-1])]
    return np.pad(heads, padding).reshape(*values.shape[:-1], -1)


def _stack(stack: Stack, shape: StackShape) -> Stack:
    def outputs(linear: Linear) -> Linear:
        bias = None if linear.bias is None else pad_features(linear.bias, shape)
        return replace(linear, weight=pad_features(linear.weight, shape), bias=bias)

    def pad(attention: Attention) -> Attention:
        output = replace(attention.output, weight=pad_features(attention.output.weight.T, shape).T)
        return Attention(
            attention.norm, outputs(attention.query), outputs(attention.key), outputs(attention.value), output
        )

    layers = [
        replace(
            layer,
            self_attention=layer.self_attention and pad(layer.self_attention),
            cross_attention=layer.cross_attention and pad(layer.cross_attention),
        )
        for layer in stack.layers
    ]
    return replace(stack, layers=layers)
