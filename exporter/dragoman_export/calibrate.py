"""Measuring how far keys and values range, which fixes the scales of an 8-bit cache."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np

from dragoman.engine.manifest import Tokens
from dragoman_export.description import Array, Linear, Network, array
from dragoman_export.graph.heads import pad_features
from dragoman_export.samples import Sample, teacher_force


def cache_ranges(model: Any, network: Network, samples: Sequence[Sample], tokens: Tokens) -> dict[Linear, Array]:
    attentions = [layer.self_attention for layer in network.decoder.layers] + network.decoder.cross_attentions
    ranges = {
        linear: np.zeros(linear.weight.shape[1], np.float32)
        for attention in attentions
        for linear in (attention.key, attention.value)
    }

    def watch(linear: Linear, module: Any, inputs: Any, output: Any) -> None:
        seen = pad_features(array(output[0].abs().amax(dim=0)), network.architecture.decoder)
        np.maximum(ranges[linear], seen, out=ranges[linear])

    with ExitStack() as hooks:
        for linear in ranges:
            hooks.enter_context(linear.module.register_forward_hook(partial(watch, linear)))
        for sample in samples:
            teacher_force(model, sample, tokens)
    return ranges
