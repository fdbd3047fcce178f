"""What a source hands to the export: a model in plain arrays, and a reference implementation to verify it against."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from dragoman.bundle.manifest import BeamRules, Pair, Source, TokenizerKind, Tokens
from dragoman.engine.task import Task
from dragoman_export.network.description import Alignment, Array, Linear, Network, Norm


@dataclass(frozen=True)
class Trace:
    """What the reference computes for each token of an output, before any rule changes it."""

    logits: Array  # [output tokens, vocabulary]
    cross_attention: Array  # [decoder layers, output tokens, source tokens], averaged over the heads


@dataclass(frozen=True)
class Activations:
    """Values from inside the reference when its decoder is fed a known output."""

    outputs: Mapping[Linear | Norm, Array]  # [tokens, features] for each layer that was asked for
    states: Array  # the output layer's inputs: [output tokens, width]


class Reference(Protocol):
    """The model and its tokenizer in fp32, run by code that shares nothing with the graphs or the engine.

    An `output` has the forced tokens and the end token, but not the start token.
    """

    @property
    def name(self) -> str:
        """What messages call the reference, such as "Transformers"."""

    @property
    def ordinary_ids(self) -> Sequence[int]:
        """The source vocabulary's ids without the special tokens, in rising order."""

    @property
    def special_spellings(self) -> Collection[str]:
        """Strings that this tokenizer reads as special tokens, and that the engine reads as text."""

    def source_ids(self, text: str, pair: Pair) -> list[int]:
        """Return the encoder's whole input for a sentence."""

    def target_text(self, ids: Sequence[int]) -> str:
        """Return the text of output tokens, without the special ones."""

    def translate(self, tasks: Sequence[Task], traced: int) -> Iterator[tuple[int, list[int], Trace | None]]:
        """Decode greedily, and yield each task's index, output and trace as it finishes.

        All tasks have the same `max_tokens`. Only the first `traced` get a trace, since logits take much memory.
        """

    def activations(self, source: Sequence[int], output: Sequence[int], layers: Sequence[Linear | Norm]) -> Activations:
        """Feed the decoder `output`, and return what `layers` give. They belong to the source's `Network`."""


class PortableWriter(Protocol):
    def __call__(self, folder: Path, opset: int, *, check: bool) -> float:
        """Write the portable graphs into a new folder, and return their largest difference from the reference."""


@dataclass(frozen=True)
class SourceModel:
    """A loaded model, with all that its bundle is made from."""

    source: Source
    network: Network
    pairs: Sequence[Pair]
    tokens: Tokens
    beam_rules: BeamRules
    reference: Reference
    write_tokenizer: Callable[[Path], TokenizerKind]  # takes the bundle's folder
    write_portable: PortableWriter | None = None
    alignment: Alignment | None = None  # where the model was trained to show it; otherwise the export picks a layer
    notice: str | None = None  # what the licence asks a copy of the weights to carry
    notes: Sequence[str] = ()  # tell the user where the model differs from what its files say
