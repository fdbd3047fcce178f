"""Weights in eight bits, and the choices that an int8 export makes."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dragoman_export.description import Array, Linear

# Without VNNI, the kernels add two byte products in 16 bits. 2 * 255 * 63 fits, so every CPU gets the same sums.
_WEIGHT_LIMIT = 63
# Real text reaches further than the calibration sample did. Beyond this, values are clipped.
_CACHE_HEADROOM = 1.25


@dataclass(frozen=True)
class Recipe:
    """How far an int8 export goes."""

    # The largest magnitude of each key and value feature, for an 8-bit cache; None keeps the cache in fp32.
    cache_ranges: Mapping[Linear, Array] | None
    # The feed-forward output layer, whose inputs in some T5 models span too wide a range for eight bits.
    float_down: bool = False

    def keeps_float(self, weight_name: str) -> bool:
        return self.float_down and weight_name.endswith(".down")

    def cache_scales(self, linear: Linear) -> Array:
        assert self.cache_ranges is not None
        return np.maximum(self.cache_ranges[linear] * _CACHE_HEADROOM / 127, 1e-12).astype(np.float32)


def quantise_weight(weight: Array) -> tuple[NDArray[np.int8], Array]:
    """[inputs, outputs] -> the same in bytes, and a scale for each output."""
    values, scales = _symmetric(weight.T, _WEIGHT_LIMIT)
    return values.T, scales[:, 0]


def quantise_table(table: Array) -> tuple[NDArray[np.int8], Array]:
    """[tokens, width] -> the same in bytes, and scales [tokens, 1]."""
    return _symmetric(table, 127)


def _symmetric(rows: Array, limit: int) -> tuple[NDArray[np.int8], Array]:
    scales = np.maximum(np.abs(rows).max(axis=1, keepdims=True) / limit, 1e-30).astype(np.float32)
    return np.rint(rows / scales).astype(np.int8), scales
