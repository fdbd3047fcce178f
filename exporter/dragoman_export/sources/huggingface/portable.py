"""Writes portable graphs from a Transformers model, and checks them against it."""

import copy
import json
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from dragoman.bundle.manifest import DECODER_FILE, ENCODER_FILE
from dragoman.engine.runtime import open_session
from dragoman_export.errors import ExportError
from dragoman_export.graph.portable import DEFAULT_OPSET, check_opset, write_portable_decoder, write_portable_encoder
from dragoman_export.sources.huggingface.families import FAMILIES
from dragoman_export.sources.huggingface.generation import forced_start, special_tokens
from dragoman_export.sources.huggingface.portable_modules import DecoderReference, EncoderReference

# The largest difference from the reference, as a share of its largest value where that exceeds 1.
_TOLERANCE = 1e-4


def export_marian_encoder_to_onnx(
    model: Any, tokenizer: Any, path: str | os.PathLike[str], *, opset_version: int = DEFAULT_OPSET
) -> None:
    """Write a checked graph of `input_ids`, `attention_mask` -> `hidden_states`."""
    _export_one(_write_encoder, model, tokenizer, Path(path), opset_version)


def export_marian_decoder_to_onnx(
    model: Any, tokenizer: Any, path: str | os.PathLike[str], *, opset_version: int = DEFAULT_OPSET
) -> None:
    """Write a checked graph of `input_ids`, `encoder_hidden_states` and both attention masks -> `logits`."""
    _export_one(_write_decoder, model, tokenizer, Path(path), opset_version)


def write_portable(model: Any, tokenizer: Any, folder: Path, opset: int, *, check: bool) -> float:
    """Write both graphs, and give their largest difference from the reference."""
    folder.mkdir()
    writers = ((_write_encoder, ENCODER_FILE), (_write_decoder, DECODER_FILE))
    return max(write(model, tokenizer, folder / name, opset, check=check) for write, name in writers)


def _export_one(write: Callable[..., float], model: Any, tokenizer: Any, path: Path, opset: int) -> None:
    check_opset(opset)
    if not hasattr(model, "lm_head") or model.config.model_type not in FAMILIES:
        raise ExportError(f"model must be a MarianMTModel, with its output layer, not a {type(model).__name__}")
    if model.training or model.dtype != torch.float32 or model.device.type != "cpu":
        model = copy.deepcopy(model).float().cpu().eval()  # the caller's model is not changed
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", suffix=".partial", dir=path.parent) as scratch:
        write(model, tokenizer, Path(scratch, path.name), opset, check=True)
        for file in Path(scratch).iterdir():
            file.replace(path.with_name(file.name))


def _write_encoder(model: Any, tokenizer: Any, path: Path, opset: int, *, check: bool) -> float:
    write_portable_encoder(FAMILIES[model.config.model_type].describe(model), path, opset)
    return _compare(path, EncoderReference(model), _padded_batch(model.get_encoder(), tokenizer, 13)) if check else 0


def _write_decoder(model: Any, tokenizer: Any, path: Path, opset: int, *, check: bool) -> float:
    family, tokens = FAMILIES[model.config.model_type], special_tokens(model, tokenizer)
    network = family.describe(model)
    architecture = network.architecture
    max_positions = architecture.decoder.max_tokens if architecture.positions == "absolute" else None
    metadata = {
        "decoder_start_token_id": tokens.start,
        "eos_token_id": tokens.end,
        "pad_token_id": tokens.pad,
        "banned_token_ids": tokens.banned,
        "forced_bos_token_id": next(iter(forced_start(model)), None),
        "forced_eos_token_id": tokens.end if tokens.force_end else None,
        "language_token_ids": family.language_tokens(tokenizer),
        "max_positions": max_positions,
    }
    write_portable_decoder(network, path, opset, {key: json.dumps(value) for key, value in metadata.items()})
    if not check:
        return 0
    source, source_mask = _padded_batch(model.get_encoder(), tokenizer, 13)
    target, target_mask = _padded_batch(model.get_decoder(), tokenizer, 7)
    with torch.no_grad():
        states = EncoderReference(model)(source, source_mask)
    return _compare(path, DecoderReference(model), [target, states, source_mask, target_mask])


def _padded_batch(stack: Any, tokenizer: Any, length: int) -> list[torch.Tensor]:
    ids = torch.randint(len(stack.embed_tokens.weight), (3, length), generator=torch.Generator().manual_seed(length))
    mask = torch.arange(length) < torch.tensor([[length], [1], [length // 2]])
    return [ids.masked_fill(~mask, tokenizer.pad_token_id), mask.long()]


def _run(path: Path, inputs: list[torch.Tensor]) -> torch.Tensor:
    """Run a graph in a session that ends here, so that no traceback keeps its weights mapped as they are removed."""
    session = open_session(path, 1)
    feeds = {port.name: value.numpy() for port, value in zip(session.get_inputs(), inputs, strict=True)}
    return torch.from_numpy(session.run(None, feeds)[0])


def _compare(path: Path, reference: torch.nn.Module, inputs: list[torch.Tensor]) -> float:
    found = _run(path, inputs)
    with torch.no_grad():
        expected = reference(*inputs)
    difference = float((found - expected).abs().max())
    if not difference <= _TOLERANCE * max(1, float(expected.abs().max())):
        raise ExportError(
            f"verification failed: the portable {path.name} differs from Transformers by {difference:.1e}"
        )
    return difference
