"""The inputs and outputs of a bundle's graphs. The exporter declares them from here, and loading checks them."""

from dataclasses import dataclass

from dragoman.bundle.manifest import Architecture, Precision, StackShape

# A tensor's element type as ONNX Runtime spells it, and its shape, with None for an axis of any size.
Signature = tuple[str, tuple[int | None, ...]]

FLOAT, INT8, INT32, INT64 = "tensor(float)", "tensor(int8)", "tensor(int32)", "tensor(int64)"
BOOL = "tensor(bool)"

BEST_TOKENS = 16  # the most that the fused decoder gives for a row
BLOCK_TOKENS = 16  # in a block of its KV cache


@dataclass(frozen=True)
class Interface:
    inputs: dict[str, Signature]
    outputs: dict[str, Signature]
    metadata: dict[str, str]  # sizes that no shape shows


def cache_names(side: str, layers: int) -> list[str]:
    """Name the cache tensors of the `source` or the `target`, in the order in which they are stored."""
    return [f"{side}.{layer}.{kind}" for layer in range(layers) for kind in ("keys", "values")]


def cell_names(architecture: Architecture) -> list[str]:
    """Name the states of a recurrent decoder's layers, each [rows, width]. Other decoders have none."""
    return [f"cell.{layer}" for layer in range(architecture.decoder.layers)] if architecture.recurrent else []


def updated(name: str) -> str:
    """Name the output that is bound to the same buffer as the input `name`."""
    return f"{name}.updated"


def encoder_interface(architecture: Architecture, cache_precision: Precision) -> Interface:
    decoder = architecture.decoder
    cache_shape = (None, 2 * decoder.layers, decoder.heads, decoder.head_size)
    return Interface(
        inputs={"input_ids": (INT64, (None, None)), "lengths": (INT32, (None,))},
        # One row for each real token of the batch, sentence after sentence.
        outputs={"source_cache": (INT8 if cache_precision == "int8" else FLOAT, cache_shape)},
        metadata=_sizes(architecture.encoder),
    )


def decoder_interface(architecture: Architecture, cache_precision: Precision) -> Interface:
    decoder = architecture.decoder
    cache: Signature = (INT8 if cache_precision == "int8" else FLOAT, (None, decoder.heads, None, decoder.head_size))
    caches = cache_names("source", decoder.layers) + cache_names("target", architecture.self_attention_layers)
    cells = _cells(architecture)
    return Interface(
        inputs={
            "tokens": (INT64, (None,)),
            "positions": (INT32, (None,)),
            "source_ends": (INT32, (None,)),  # the index of each row's last source token
            **dict.fromkeys(caches, cache),
            **cells,
        },
        outputs={
            "logits": (FLOAT, (None, decoder.vocabulary)),
            "attention": (FLOAT, (None, architecture.encoder.max_tokens)),  # meaningless past a row's source
            **dict.fromkeys(map(updated, caches), cache),
            **{updated(name): cell for name, cell in cells.items()},
        },
        metadata=_sizes(decoder),
    )


def paged_cache_block(architecture: Architecture) -> tuple[int, int, int]:
    """Return the shape of one block of the fused decoder's KV cache: [layers, tokens, keys and values]."""
    decoder = architecture.decoder
    return decoder.layers, BLOCK_TOKENS, 2 * decoder.heads * decoder.head_size


def paged_cache_outputs(architecture: Architecture) -> list[str]:
    """Name each layer's cache output. A layer appends to the input `cache`, to whose buffer its output is bound."""
    return [updated(f"cache.{layer}") for layer in range(architecture.self_attention_layers)]


def fused_encoder_interface(architecture: Architecture) -> Interface:
    decoder = architecture.decoder
    return Interface(
        # Sentence after sentence, with no padding.
        inputs={"tokens": (INT64, (None,)), "positions": (INT32, (None,)), "lengths": (INT32, (None,))},
        outputs={"source_cache": (INT8, (None, decoder.layers * 2 * decoder.heads * decoder.head_size))},
        metadata=_sizes(architecture.encoder),
    )


def fused_decoder_interface(architecture: Architecture) -> Interface:
    """Each tensor's first axis is the rows, except that the cache's is its blocks. See the operators in kernels/."""
    encoder, decoder = architecture.encoder, architecture.decoder
    cache: Signature = (INT8, (None, *paged_cache_block(architecture)))
    cells = _cells(architecture)
    history = cells or {"target_blocks": (INT32, (None, decoder.max_tokens))}
    return Interface(
        inputs={
            "tokens": (INT64, (None,)),
            "positions": (INT32, (None,)),
            **history,
            "source_blocks": (INT32, (None, encoder.max_tokens)),  # the cache's block for each position
            "source_lengths": (INT32, (None,)),
            "align_ranges": (INT32, (None, 2)),  # where in the source to look for `origins`
            "counts": (INT32, (None,)),  # how many best tokens to give
            "want_totals": (BOOL, (None,)),
            "scored_tokens": (INT32, (None,)),  # one to score over the whole vocabulary, or -1
            "banned": (INT32, (None,)),  # for all rows
            "want_logits": (BOOL, (1,)),
            "cache": cache,
        },
        outputs={
            "best_tokens": (INT32, (None, BEST_TOKENS)),
            "best_logits": (FLOAT, (None, BEST_TOKENS)),
            "log_totals": (FLOAT, (None, 2)),  # without the banned tokens, and with them
            "scored_logits": (FLOAT, (None,)),
            "logits": (FLOAT, (None, None)),  # all of them if wanted, or else none
            "origins": (INT32, (None,)),
            "states": (FLOAT, (None, architecture.width)),  # the output layer's input, to which a screen is fitted
            **dict.fromkeys(paged_cache_outputs(architecture), cache),
            **{updated(name): cell for name, cell in cells.items()},
        },
        metadata=_sizes(decoder),
    )


def _cells(architecture: Architecture) -> dict[str, Signature]:
    return dict.fromkeys(cell_names(architecture), (FLOAT, (None, architecture.width)))


def _sizes(shape: StackShape) -> dict[str, str]:
    return {"vocabulary": str(shape.vocabulary), "max_tokens": str(shape.max_tokens)}
