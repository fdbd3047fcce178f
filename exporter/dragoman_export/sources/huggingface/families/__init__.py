"""Each model family has a module here, and no code outside this package knows a family's quirks."""

from pathlib import Path
from typing import Any, Protocol

from dragoman.bundle.manifest import Architecture, Pair, TokenizerKind
from dragoman_export.network.description import Network
from dragoman_export.pairs import PairOption
from dragoman_export.sources.huggingface.families import bart, m2m100, marian, mbart, t5
from dragoman_export.sources.huggingface.loading import Checkpoint


class Family(Protocol):
    def describe(self, model: Any) -> Network:
        """Return the model's weights and structure."""

    def pairs(self, checkpoint: Checkpoint, wanted: list[PairOption]) -> list[Pair]:
        """Return how to ask the model for each wanted pair or, if none is named, for all that it records."""

    def language_tokens(self, tokenizer: Any) -> dict[str, int]:
        """Map each target's canonical code to the token that the decoder is forced to start with, if there are any."""

    def write_tokenizer(self, tokenizer: Any, architecture: Architecture, folder: Path) -> TokenizerKind: ...

    def reference_ids(self, tokenizer: Any, text: str, pair: Pair) -> list[int]:
        """Return the encoder's input as a user of Transformers would make it."""


# The keys are the values of model_type in config.json.
FAMILIES: dict[str, Family] = {"marian": marian, "t5": t5, "mt5": t5, "m2m_100": m2m100, "mbart": mbart, "bart": bart}
