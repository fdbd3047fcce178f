"""Gives a model's embeddings and output layer the stored tensors that they were trained as.

Checkpoints store any of four names for what may be one tensor. Transformers can settle them wrongly, and would then
agree with the export on the same nonsense.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import torch

from dragoman_export.errors import ExportError

_SHARED, _OUTPUT = "shared.weight", "lm_head.weight"
_ENCODER, _DECODER = "encoder.embed_tokens.weight", "decoder.embed_tokens.weight"
EMBEDDINGS = (_SHARED, _ENCODER, _DECODER, _OUTPUT)

# Transformers saves these as tied even when they aren't, so a stored output layer counts for more than config.json.
_SAVED_AS_TIED = ("t5", "mt5")


def assign_embeddings(model: Any, stored: Mapping[str, torch.Tensor], *, tied: bool) -> list[str]:
    """Set the embeddings and the output layer, and return notes for the user.

    `stored` has those of EMBEDDINGS that the files hold, and `tied` is from config.json.
    """
    output = [_OUTPUT] if tied else []
    if hasattr(model.base_model, "shared"):
        encoder = _first(stored, [_ENCODER, _SHARED, _DECODER, *output])
        decoder = _first(stored, [_DECODER, _SHARED, _ENCODER, *output])
    else:
        encoder, decoder = _first(stored, [_ENCODER]), _first(stored, [_DECODER, *output])
    _assign(model.get_encoder().embed_tokens, encoder)
    _assign(model.get_decoder().embed_tokens, decoder)

    if not tied and _OUTPUT not in stored:
        raise ExportError(f"the checkpoint is missing the weight {_OUTPUT}, which config.json says is not tied")
    layer = stored.get(_OUTPUT, decoder)
    if not tied or model.config.model_type in _SAVED_AS_TIED or torch.equal(layer.float(), decoder.float()):
        _assign(model.lm_head, layer)
        return []
    # Some conversions of OPUS-MT's Tatoeba and tc-big models saved an output layer that was never filled in.
    model.lm_head.weight = model.get_decoder().embed_tokens.weight
    return [
        f"config.json ties the output layer to the embedding, so the stored {_OUTPUT}, which differs, is not used; "
        "set tie_word_embeddings to false if it was trained"
    ]


def _first(stored: Mapping[str, torch.Tensor], names: Sequence[str]) -> torch.Tensor:
    for name in names:
        if name in stored:
            return stored[name]
    raise ExportError(f"the checkpoint is missing the weight {names[0]}")


def _assign(module: Any, tensor: torch.Tensor) -> None:
    """Set a module's weight unless it is right already, so that tied weights go on sharing their memory."""
    if not torch.equal(module.weight, tensor.float()):
        module.weight = torch.nn.Parameter(tensor.float(), requires_grad=False)
