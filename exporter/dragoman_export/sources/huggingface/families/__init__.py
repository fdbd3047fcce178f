"""One module a model family. A family's quirks end here."""

from pathlib import Path
from typing import Any, Protocol

from dragoman.bundle.manifest import Architecture, Pair, TokenizerKind
from dragoman_export.network.description import Network
from dragoman_export.pairs import PairOption
from dragoman_export.sources.huggingface.families import bart, m2m100, marian, mbart, t5
from dragoman_export.sources.huggingface.loading import Checkpoint


class Family(Protocol):
    def describe(self, model: Any) -> Network:
        """The model's weights and structure."""

    def pairs(self, checkpoint: Checkpoint, wanted: list[PairOption]) -> list[Pair]:
        """How to ask for each wanted pair, or, if none is named, for all that the checkpoint records."""

    def language_tokens(self, tokenizer: Any) -> dict[str, int]:
        """By canonical code, the token that the decoder is forced to start with. Empty if the family has none."""

    def write_tokenizer(self, tokenizer: Any, architecture: Architecture, folder: Path) -> TokenizerKind: ...

    def reference_ids(self, tokenizer: Any, text: str, pair: Pair) -> list[int]:
        """The encoder's input as a user of Transformers would make it."""


# By config.json's model_type.
FAMILIES: dict[str, Family] = {"marian": marian, "t5": t5, "mt5": t5, "m2m_100": m2m100, "mbart": mbart, "bart": bart}
