"""The inputs and outputs of a bundle's two graphs. The exporter declares them from here, and loading checks them."""

from dataclasses import dataclass

from dragoman.engine.manifest import Architecture, Precision, StackShape
from dragoman.engine.runtime import Signature

FLOAT, INT8, INT32, INT64 = "tensor(float)", "tensor(int8)", "tensor(int32)", "tensor(int64)"


@dataclass(frozen=True)
class Interface:
    inputs: dict[str, Signature]
    outputs: dict[str, Signature]
    metadata: dict[str, str]  # sizes that no shape shows


def cache_names(side: str, layers: int) -> list[str]:
    """The cache tensors of the `source` or the `target`, in the order in which they are stored."""
    return [f"{side}.{layer}.{part}" for layer in range(layers) for part in ("keys", "values")]


def updated(name: str) -> str:
    """The output that is bound to the same buffer as the cache input `name`."""
    return f"{name}.updated"


def encoder_interface(architecture: Architecture, cache_precision: Precision) -> Interface:
    decoder = architecture.decoder
    cache_shape = (None, 2 * decoder.layers, decoder.heads, decoder.head_size)
    return Interface(
        inputs={"input_ids": (INT64, (None, None)), "lengths": (INT32, (None,))},
        # One entry for each real token of the batch, sentence after sentence.
        outputs={"source_cache": (INT8 if cache_precision == "int8" else FLOAT, cache_shape)},
        metadata=_sizes(architecture.encoder),
    )


def decoder_interface(architecture: Architecture, cache_precision: Precision) -> Interface:
    decoder = architecture.decoder
    cache: Signature = (INT8 if cache_precision == "int8" else FLOAT, (None, decoder.heads, None, decoder.head_size))
    caches = cache_names("source", decoder.layers) + cache_names("target", decoder.layers)
    return Interface(
        inputs={
            "tokens": (INT64, (None,)),
            "positions": (INT32, (None,)),
            "source_ends": (INT32, (None,)),  # the index of each row's last source token
            **dict.fromkeys(caches, cache),
        },
        outputs={
            "logits": (FLOAT, (None, decoder.vocabulary)),
            "attention": (FLOAT, (None, architecture.encoder.max_tokens)),  # meaningless past a row's source
            **dict.fromkeys(map(updated, caches), cache),
        },
        metadata=_sizes(decoder),
    )


def _sizes(shape: StackShape) -> dict[str, str]:
    return {"vocabulary": str(shape.vocabulary), "max_tokens": str(shape.max_tokens)}
