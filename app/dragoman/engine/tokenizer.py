"""Text to token ids and back, as Transformers does it, except that text never becomes a special token."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import sentencepiece
import tokenizers

from dragoman.engine.bundle import Bundle, damaged
from dragoman.errors import one_line

TOKENIZER_FILE = "tokenizer.json"
SOURCE_MODEL_FILE = "source.spm"
TARGET_MODEL_FILE = "target.spm"
PIECES_FILE = "pieces.json"


class Tokenizer(Protocol):
    """Safe to share between threads. Special tokens are the caller's business, both ways."""

    def encode(self, text: str) -> list[int]: ...

    def decode(self, ids: Sequence[int]) -> str: ...


class PipelineTokenizer:
    """A `tokenizers` pipeline, whose special pieces the exporter has made impossible to spell."""

    def __init__(self, folder: Path) -> None:
        self._pipeline = tokenizers.Tokenizer.from_file(str(folder / TOKENIZER_FILE))
        self._pipeline.encode_special_tokens = True

    def encode(self, text: str) -> list[int]:
        ids: list[int] = self._pipeline.encode(text, add_special_tokens=False).ids
        return ids

    def decode(self, ids: Sequence[int]) -> str:
        return str(self._pipeline.decode(ids))


class PieceTokenizer:
    """SentencePiece cuts the text, and a table numbers the pieces: SentencePiece's own ids are not the model's."""

    def __init__(self, folder: Path, unknown: int) -> None:
        self._source_model = sentencepiece.SentencePieceProcessor(str(folder / SOURCE_MODEL_FILE))
        self._target_model = sentencepiece.SentencePieceProcessor(str(folder / TARGET_MODEL_FILE))
        table = json.loads((folder / PIECES_FILE).read_bytes())
        self._source_ids: dict[str, int] = table["source"]
        self._target_pieces: list[str] = table["target"]
        self._unknown = unknown
        # Words that a fine-tune added to the vocabulary are matched whole, before SentencePiece sees the rest.
        added = sorted(table["added"], key=len, reverse=True)
        self._added = re.compile(f"({'|'.join(map(re.escape, added))})" if added else "(?!)")

    def encode(self, text: str) -> list[int]:
        pieces: list[str] = []
        for index, part in enumerate(self._added.split(text)):
            pieces += [part] if index % 2 else self._source_model.encode(part, out_type=str)
        return [self._source_ids.get(piece, self._unknown) for piece in pieces]

    def decode(self, ids: Sequence[int]) -> str:
        text: str = self._target_model.decode_pieces([self._target_pieces[token] for token in ids]) if ids else ""
        return text.replace("▁", " ").strip()


def load_tokenizer(bundle: Bundle) -> Tokenizer:
    pipeline = bundle.manifest.tokenizer == "tokenizers"
    try:
        if pipeline:
            return PipelineTokenizer(bundle.folder)
        return PieceTokenizer(bundle.folder, bundle.manifest.tokens.source_unknown)
    except Exception as error:  # `tokenizers` raises nothing narrower
        path = bundle.folder / (TOKENIZER_FILE if pipeline else PIECES_FILE)
        raise damaged(path, f"can't be loaded ({one_line(error)})") from error
