"""Writes a checkpoint's tokenizer in one of the two forms that the engine reads."""

import json
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from tokenizers.models import Unigram

from dragoman.bundle.manifest import (
    PIECES_FILE,
    SOURCE_MODEL_FILE,
    TARGET_MODEL_FILE,
    TOKENIZER_FILE,
    Architecture,
    TokenizerKind,
)
from dragoman_export.errors import ExportError

# A healthy OPUS-MT vocabulary lacks a handful of its SentencePiece model's pieces; the wrong one lacks most.
_MAX_MISSING_PIECES = 0.2
# Embeddings are padded to a round size, and some hold language tokens that the vocabulary file leaves out.
_MAX_SPARE_ROWS = 1024


def mend_unknown_token(tokenizer: Any) -> None:
    """Correct the unknown token, which Transformers takes to be 2 in every T5. MADLAD's is 0, and 2 is its end."""
    backend = getattr(tokenizer, "backend_tokenizer", None)
    if backend is None or not isinstance(backend.model, Unigram):
        return
    model = json.loads(backend.to_str())["model"]
    if model["unk_id"] != tokenizer.unk_token_id and tokenizer.unk_token_id in range(len(model["vocab"])):
        backend.model = Unigram(list(map(tuple, model["vocab"])), tokenizer.unk_token_id, model["byte_fallback"])


def write_pipeline(tokenizer: Any, architecture: Architecture, folder: Path) -> TokenizerKind:
    # Special tokens don't count: text can't spell them, and some mT5 fine-tunes list sentinels that have no embedding.
    _check_size(
        max(set(tokenizer.get_vocab().values()) - set(tokenizer.all_special_ids)) + 1, architecture.encoder.vocabulary
    )
    pipeline = json.loads(tokenizer.backend_tokenizer.to_str())
    pipeline.update(post_processor=None, padding=None, truncation=None)
    if pipeline["model"]["type"] == "Unigram":
        # "</s>" is also an ordinary piece, which the model would find in a user's text. Words are cut at spaces
        # first, so a piece with a space in it is never found.
        special = {token["id"]: token for token in pipeline["added_tokens"] if token["special"]}
        for index, piece in enumerate(pipeline["model"]["vocab"]):
            if index in special:
                piece[0] = special[index]["content"] = f"special {piece[0]}"
    (folder / TOKENIZER_FILE).write_text(json.dumps(pipeline, ensure_ascii=False), encoding="utf-8")
    return "tokenizers"


def write_pieces(
    tokenizer: Any,
    architecture: Architecture,
    folder: Path,
    *,
    models: tuple[Any, Any],
    vocabularies: tuple[Mapping[str, int], Mapping[str, int]],
    reserved: Collection[str],
) -> TokenizerKind:
    """Write SentencePiece `models` and `vocabularies`, each for source and target. No text gives a `reserved` piece."""
    added = {token.content: index for index, token in tokenizer.added_tokens_decoder.items() if not token.special}
    shapes = (architecture.encoder, architecture.decoder)
    for side, model, vocabulary, shape in zip(("source", "target"), models, vocabularies, shapes, strict=True):
        _check_size(max({**vocabulary, **added}.values()) + 1, shape.vocabulary)
        missing = sum(model.id_to_piece(index) not in vocabulary for index in range(len(model)))
        if missing > _MAX_MISSING_PIECES * len(model):
            raise ExportError(
                f"the vocabulary does not match the {side} SentencePiece model: "
                f"it lacks {missing} of {len(model)} pieces"
            )
    hidden = {*reserved, *tokenizer.all_special_tokens}
    target_pieces = {index: piece for piece, index in {**vocabularies[1], **added}.items()}
    table = {
        "source": {piece: index for piece, index in {**vocabularies[0], **added}.items() if piece not in hidden},
        "target": [target_pieces.get(index, "") for index in range(architecture.decoder.vocabulary)],
        "reserved": sorted(hidden),
        "added": sorted(added.keys() - hidden),
    }
    (folder / PIECES_FILE).write_text(json.dumps(table, ensure_ascii=False), encoding="utf-8")
    for name, model in zip((SOURCE_MODEL_FILE, TARGET_MODEL_FILE), models, strict=True):
        (folder / name).write_bytes(model.serialized_model_proto())
    return "sentencepiece"


def _check_size(tokens: int, rows: int) -> None:
    if not rows - _MAX_SPARE_ROWS <= tokens <= rows:
        raise ExportError(f"the vocabulary does not match the model: it has {tokens} tokens, the embeddings {rows}")
