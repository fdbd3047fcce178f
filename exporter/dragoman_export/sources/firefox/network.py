"""Describes a Marian model with an SSRU decoder as a `Network`."""

import numpy as np

from dragoman.bundle.manifest import Architecture, StackShape
from dragoman_export.errors import ExportError
from dragoman_export.network.description import (
    Array,
    Attention,
    FeedForward,
    Layer,
    Linear,
    Network,
    Norm,
    Recurrence,
    Stack,
)
from dragoman_export.sources.firefox.settings import Settings

# The positions are sinusoids, so the model has no limit of its own. Firefox cuts its input at 128 tokens.
_MAX_TOKENS = 512


def describe(tensors: dict[str, Array], settings: Settings) -> tuple[Network, dict[Linear | Norm, str]]:
    """Return the network, and Marian's name for each of its layers."""
    reader = _Reader(tensors, settings)
    source, target = (
        reader.tensor(name, None, reader.width) for name in (settings.source_embedding, settings.target_embedding)
    )
    positions = _sinusoids(reader.width)
    encoder = [reader.encoder_layer(f"encoder_l{index + 1}") for index in range(settings.encoder_layers)]
    decoder = [reader.decoder_layer(f"decoder_l{index + 1}") for index in range(settings.decoder_layers)]
    output = Linear(target.T, reader.vector("decoder_ff_logit_out_b", len(target)))
    # Some settings are not recorded, but leave their weights in the file.
    if unread := sorted(tensors.keys() - reader.read):
        raise ExportError(f"the model has a tensor, {unread[0]}, of a kind of layer that is not implemented")

    def shape(layers: list[Layer], embedding: Array) -> StackShape:
        head_size = reader.width // settings.heads
        return StackShape(
            layers=len(layers),
            heads=settings.heads,
            head_size=head_size,
            attention_scale=head_size**-0.5,
            vocabulary=len(embedding),
            max_tokens=_MAX_TOKENS,
        )

    architecture = Architecture(
        width=reader.width,
        encoder=shape(encoder, source),
        decoder=shape(decoder, target),
        norm="layer",
        norm_first=False,
        norm_epsilon=1e-6,
        activation="relu",
        positions="absolute",
        embedding_scale=reader.width**0.5,
        recurrent=True,
        blank_start=True,
    )
    stacks = Stack(source, positions, encoder, final_norm=None), Stack(target, positions, decoder, final_norm=None)
    return Network(architecture, *stacks, output), reader.names


def _sinusoids(width: int) -> Array:
    """Marian's slowest frequency is exactly 1/10,000. Transformers' port of it stops one step short."""
    angles = np.outer(np.arange(_MAX_TOKENS), np.geomspace(1, 1e-4, width // 2))
    return np.hstack([np.sin(angles), np.cos(angles)]).astype(np.float32)


class _Reader:
    """Takes tensors by name, and checks their shapes."""

    def __init__(self, tensors: dict[str, Array], settings: Settings) -> None:
        self._tensors = tensors
        self.read: set[str] = set()
        self.names: dict[Linear | Norm, str] = {}
        self.width: int = self.tensor(settings.source_embedding, None, None).shape[1]
        if self.width % settings.heads or self.width % 2:
            raise ExportError(f"the model's width, {self.width}, is odd or doesn't divide into {settings.heads} heads")

    def tensor(self, name: str, rows: int | None, columns: int | None) -> Array:
        if name not in self._tensors:
            raise ExportError(f"the model lacks the tensor {name}")
        found = self._tensors[name]
        expected = (rows or found.shape[0], columns or found.shape[1])
        if found.shape != expected:
            raise ExportError(f"the model's tensor {name} has the shape {found.shape}, and not {expected}")
        self.read.add(name)
        return found

    def vector(self, name: str, length: int) -> Array:
        return self.tensor(name, 1, length).ravel()

    def encoder_layer(self, name: str) -> Layer:
        return Layer(self._attention(f"{name}_self"), None, self._feed_forward(f"{name}_ffn"))

    def decoder_layer(self, name: str) -> Layer:
        cell = Recurrence(
            self._norm(f"{name}_rnn_ffn"),
            value=Linear(self.tensor(f"{name}_rnn_W", self.width, self.width)),
            gate=self._linear(f"{name}_rnn", "f", self.width, self.width),
        )
        return Layer(None, self._attention(f"{name}_context"), self._feed_forward(f"{name}_ffn"), recurrence=cell)

    def _attention(self, name: str) -> Attention:
        return Attention(self._norm(f"{name}_Wo"), *(self._linear(name, one, self.width, self.width) for one in "qkvo"))

    def _feed_forward(self, name: str) -> FeedForward:
        up = self._linear(name, "1", self.width, None)
        return FeedForward(self._norm(f"{name}_ffn"), up, None, self._linear(name, "2", up.weight.shape[1], self.width))

    def _linear(self, sublayer: str, suffix: str, inputs: int, outputs: int | None) -> Linear:
        weight = self.tensor(f"{sublayer}_W{suffix}", inputs, outputs)
        linear = Linear(weight, self.vector(f"{sublayer}_b{suffix}", weight.shape[1]))
        self.names[linear] = f"{sublayer}_W{suffix}"
        return linear

    def _norm(self, name: str) -> Norm:
        norm = Norm(self.vector(f"{name}_ln_scale", self.width), self.vector(f"{name}_ln_bias", self.width))
        self.names[norm] = f"{name}_ln"
        return norm
