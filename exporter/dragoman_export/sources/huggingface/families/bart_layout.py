"""Reads the stacks of models whose Transformers classes descend from BART's, and share its module names."""

from typing import Any

from dragoman.bundle.manifest import StackShape
from dragoman_export.network.description import Array, Attention, FeedForward, Layer, Stack
from dragoman_export.sources.huggingface.weights import array, read_linear, read_norm


def read_stack(stack: Any, positions: Array) -> Stack:
    layers = [
        Layer(
            _attention(layer.self_attn_layer_norm, layer.self_attn),
            _attention(layer.encoder_attn_layer_norm, layer.encoder_attn) if hasattr(layer, "encoder_attn") else None,
            FeedForward(
                read_norm(layer.final_layer_norm), up=read_linear(layer.fc1), gate=None, down=read_linear(layer.fc2)
            ),
        )
        for layer in stack.layers
    ]
    return Stack(
        array(stack.embed_tokens.weight),
        positions,
        layers,
        final_norm=read_norm(stack.layer_norm) if hasattr(stack, "layer_norm") else None,
        embedding_norm=read_norm(stack.layernorm_embedding) if hasattr(stack, "layernorm_embedding") else None,
    )


def read_shape(stack: Any) -> StackShape:
    attention = stack.layers[0].self_attn
    return StackShape(
        layers=len(stack.layers),
        heads=attention.num_heads,
        head_size=attention.head_dim,
        attention_scale=attention.scaling,
        vocabulary=len(stack.embed_tokens.weight),
        max_tokens=stack.config.max_position_embeddings,
    )


def _attention(norm: Any, module: Any) -> Attention:
    return Attention(read_norm(norm), *map(read_linear, (module.q_proj, module.k_proj, module.v_proj, module.out_proj)))
