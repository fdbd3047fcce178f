"""The settings of a Marian model that we implement, and the few that vary among Mozilla's models."""

from dataclasses import dataclass
from typing import Any

from dragoman_export.errors import ExportError

# Each setting that changes a transformer's arithmetic: Marian's default, and the one value that is implemented.
_FIXED: dict[str, tuple[object, object]] = {
    "type": ("amun", "transformer"),
    "transformer-decoder-autoreg": ("self-attention", "rnn"),
    "dec-cell": ("gru", "ssru"),
    "transformer-rnn-projection": (False, False),
    "transformer-ffn-activation": ("swish", "relu"),
    "transformer-ffn-depth": (2, 2),
    "transformer-no-projection": (False, False),
    "transformer-tied-layers": ([], []),
    "transformer-train-position-embeddings": (False, False),
    "transformer-disable-position-embeddings": (False, False),
    "layer-normalization": (False, False),  # within the cell
    "output-omit-bias": (False, False),
    "right-left": (False, False),
    "ulr": (False, False),
    "lemma-dim-emb": (0, 0),
}
# The same for the steps around each sublayer, where a is the residual and n the norm. Dropout, d, does nothing here.
_STEPS = {
    "transformer-preprocess": ("", ""),
    "transformer-postprocess": ("dan", "an"),
    "transformer-postprocess-emb": ("d", ""),
    "transformer-postprocess-top": ("", ""),
}


@dataclass(frozen=True)
class Settings:
    heads: int
    encoder_layers: int
    decoder_layers: int
    alignment_layer: int  # counted from 0. Its first head was trained to follow word alignments
    source_embedding: str  # a tensor's name
    target_embedding: str  # the output layer is tied to it


def read_settings(found: dict[str, Any]) -> Settings:
    for name, (default, implemented) in _FIXED.items():
        if found.get(name, default) != implemented:
            raise _unimplemented(name, found.get(name, default))
    for name, (default, implemented) in _STEPS.items():
        if str(found.get(name, default)).replace("d", "") != implemented:
            raise _unimplemented(name, found.get(name, default))
    if not (found.get("tied-embeddings-all") or found.get("tied-embeddings")):
        raise _unimplemented("tied-embeddings", False)
    is_shared = found.get("tied-embeddings-all") or found.get("tied-embeddings-src")
    layers = _count(found, "dec-depth")
    name = "transformer-guided-alignment-layer"
    guided = str(found.get(name, "last")).replace("last", str(layers))
    if not (guided.isdecimal() and 1 <= int(guided) <= layers):
        raise _unimplemented(name, found[name])
    return Settings(
        heads=_count(found, "transformer-heads"),
        encoder_layers=_count(found, "enc-depth"),
        decoder_layers=layers,
        alignment_layer=int(guided) - 1,
        source_embedding="Wemb" if is_shared else "encoder_Wemb",
        target_embedding="Wemb" if is_shared else "decoder_Wemb",
    )


def _count(found: dict[str, Any], name: str) -> int:
    value = found.get(name)
    if not isinstance(value, int) or value < 1:
        raise _unimplemented(name, value)
    return value


def _unimplemented(name: str, value: object) -> ExportError:
    return ExportError(
        f"the model has the setting {name}: {value!r}, which is not implemented; "
        "Marian's own files are read only for models of the kind that Firefox uses"
    )
