"""A model's SentencePiece vocabularies. Marian uses their ids as they are."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import sentencepiece

from dragoman.bundle.manifest import SOURCE_MODEL_FILE, TARGET_MODEL_FILE, TokenizerKind, Tokens
from dragoman_export.errors import ExportError
from dragoman_export.sources.firefox.files import DamagedFileError, File

END, UNKNOWN = 0, 1
_CONTROL_BYTES = [f"<0x{byte:02X}>" for byte in range(0x20)]


@dataclass(frozen=True)
class Vocabularies:
    source: Any
    target: Any

    @cached_property
    def tokens(self) -> Tokens:
        """Marian never writes the unknown token, nor a control character by way of byte fallback."""
        banned = sorted({UNKNOWN, *self.target.piece_to_id(_CONTROL_BYTES)})  # an absent piece is unknown
        return Tokens(start=END, end=END, pad=END, source_end=END, source_unknown=UNKNOWN, banned=tuple(banned))

    @cached_property
    def ordinary_source_ids(self) -> list[int]:
        """Pieces that training found have a log-probability. Special tokens, symbols and bytes have a score of 0."""
        return [index for index in range(len(self.source)) if self.source.get_score(index) != 0]

    def write(self, folder: Path) -> TokenizerKind:
        source, target = self.source.serialized_model_proto(), self.target.serialized_model_proto()
        (folder / SOURCE_MODEL_FILE).write_bytes(source)
        if target != source:
            (folder / TARGET_MODEL_FILE).write_bytes(target)
        return "sentencepiece_ids"


def read_vocabulary(file: File, rows: int) -> Any:
    """Load a vocabulary for an embedding with so many rows."""
    vocabulary = sentencepiece.SentencePieceProcessor()
    try:
        vocabulary.load_from_serialized_proto(file.content)
    except (RuntimeError, OSError) as error:
        raise DamagedFileError(file.name, "is cut off, or is not a SentencePiece model") from error
    if len(vocabulary) != rows:
        raise ExportError(f"{file.name} has {len(vocabulary)} pieces, and the model {rows}; use the model's own")
    if (vocabulary.eos_id(), vocabulary.unk_id()) != (END, UNKNOWN):
        raise ExportError(f"{file.name} is not one of Marian's, whose first pieces are </s> and <unk>")
    return vocabulary
