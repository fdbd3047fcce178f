"""Finds a checkpoint, on disk or on the hub, and loads it without running any of its code."""

import json
import tempfile
import warnings
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import huggingface_hub
import torch
import transformers
from safetensors import safe_open

from dragoman.bundle.manifest import Source
from dragoman.errors import one_line
from dragoman_export.errors import ExportError, needing_room
from dragoman_export.progress import stage
from dragoman_export.sources.huggingface.embeddings import EMBEDDINGS, assign_embeddings
from dragoman_export.sources.huggingface.hub import download
from dragoman_export.sources.huggingface.vocabulary import mend_unknown_token

_TOKENIZER_FILES = ["tokenizer.json", "*.spm", "*.model", "merges.txt"]
_SMALL_FILES = ["*.json", "*.spm", "*.model", "merges.txt", "README.md"]
_WEIGHT_FILES = ["model*.safetensors", "pytorch_model*.bin"]  # in order of preference
_OTHER_TEMPORARY_FOLDER = "set TMPDIR to another folder"


@dataclass(frozen=True)
class Checkpoint:
    source: Source
    folder: Path
    model: Any
    tokenizer: Any
    notes: Sequence[str] = ()  # where the model is not as Transformers would load it


def load_checkpoint(name: str, revision: str | None, model_types: Collection[str]) -> Checkpoint:
    local = Path(name).exists() or name.startswith((".", "/", "~"))
    if local and revision:
        raise ExportError(f"--revision pins a hub commit, but {name} is a folder")
    folder = Path(name).expanduser() if local else download(name, revision, _SMALL_FILES, "settings")
    config = _read_config(folder)
    model_type = config.get("model_type")
    if not isinstance(model_type, str) or model_type not in model_types:
        raise ExportError(f"the architecture {model_type!r} is not supported; these are: {', '.join(model_types)}")

    for pattern in _WEIGHT_FILES:
        if not local:
            folder = download(name, folder.name, [pattern], "weights")  # a snapshot folder is named after its commit
        # The whole file is preferred to shards. A variant such as model.fp16.safetensors may lie beside either.
        if weight_files := sorted(folder.glob(pattern.replace("*", ""))) or sorted(folder.glob(pattern)):
            break
    else:
        raise ExportError(f"{name} has no weights: model.safetensors or pytorch_model.bin is needed")

    with stage(f"Loading {name}"), needing_room(_temporary_folder(), _OTHER_TEMPORARY_FOLDER):
        model = _load_model(folder)
        stored = _stored_tensors(weight_files, [*EMBEDDINGS, "final_logits_bias"])
        # Transformers fills a missing bias with zeros. That is right only for BART, which never trained it.
        if model_type == "marian" and "final_logits_bias" not in stored:
            raise ExportError("the checkpoint is missing the weight final_logits_bias")
        notes = assign_embeddings(model, stored, tied=config.get("tie_word_embeddings") is not False)
        tokenizer = _load_tokenizer(folder)
    source = Source(
        name=folder.resolve().name if local else name,
        revision=None if local else folder.name,
        licence=_licence(folder),
        family=model_type,
    )
    return Checkpoint(source, folder, model, tokenizer, notes)


def _temporary_folder() -> str:
    """torch needs one while it loads a model, and the lack of it would be blamed on the weights."""
    try:
        return tempfile.gettempdir()
    except FileNotFoundError:
        raise ExportError(
            f"no temporary file can be written, since the disk is full or read-only; {_OTHER_TEMPORARY_FOLDER}"
        ) from None


def _read_config(folder: Path) -> dict[str, Any]:
    path = folder / "config.json"
    try:
        return dict(json.loads(path.read_text(encoding="utf-8")))
    except (OSError, ValueError, TypeError) as error:
        raise ExportError(f"{path} can't be read ({one_line(error)}); name a Transformers checkpoint") from error


def _load_model(folder: Path) -> Any:
    try:
        model, report = transformers.AutoModelForSeq2SeqLM.from_pretrained(
            folder,
            dtype=torch.float32,
            trust_remote_code=False,
            output_loading_info=True,
            ignore_mismatched_sizes=True,  # so that they are reported, and refused below by name
        )
    except Exception as error:
        raise ExportError(f"the weights in {folder} can't be loaded ({one_line(error)})") from error
    # Transformers fills missing and mismatched weights with random numbers and carries on.
    if missing := sorted(name for name in report["missing_keys"] if _short(name) not in EMBEDDINGS):
        more = f" and {len(missing) - 1} more" if len(missing) > 1 else ""
        raise ExportError(f"the checkpoint is missing the weight {missing[0]}{more}")
    if report["mismatched_keys"]:
        name, stored, expected = min(report["mismatched_keys"])
        raise ExportError(f"the weight {name} has shape {list(stored)}, but config.json implies {list(expected)}")
    return model.eval().requires_grad_(False)


def _short(name: str) -> str:
    """Drop the prefix of a weight's name, which a checkpoint that was saved without its output layer lacks."""
    return name.removeprefix("model.")


def _stored_tensors(weight_files: list[Path], names: Collection[str]) -> dict[str, torch.Tensor]:
    """Return those of the named tensors that the files hold."""
    found: dict[str, torch.Tensor] = {}
    for path in weight_files:
        if path.suffix == ".safetensors":
            with safe_open(path, "pt") as file:
                found |= {_short(key): file.get_tensor(key) for key in file.keys() if _short(key) in names}  # noqa: SIM118
        else:
            weights = torch.load(path, map_location="cpu", weights_only=True)
            found |= {_short(key): tensor for key, tensor in weights.items() if _short(key) in names}
    return found


def _load_tokenizer(folder: Path) -> Any:
    # Without its files a tokenizer may load all the same, and turn every word into the unknown token.
    if not any(any(folder.glob(pattern)) for pattern in _TOKENIZER_FILES):
        raise ExportError(f"{folder} has no tokenizer: tokenizer.json, merges.txt or a SentencePiece model is needed")
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*sacremoses")  # recommended for a normaliser that is never called
            tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    except Exception as error:
        raise ExportError(f"the tokenizer in {folder} can't be loaded ({one_line(error)})") from error
    mend_unknown_token(tokenizer)
    return tokenizer


def _licence(folder: Path) -> str | None:
    try:
        card = huggingface_hub.metadata_load(folder / "README.md") or {}
    except Exception:  # a model card is optional, and often malformed
        return None
    licence = card.get("license_name") or card.get("license")
    if isinstance(licence, list):
        return ", ".join(map(str, licence))
    return str(licence) if licence else None
