"""Chooses the decoder layer whose cross-attention best shows which source token an output token came from."""

from collections.abc import Sequence

import numpy as np

from dragoman_export.samples import Sample
from dragoman_export.source_model import Trace

_MIN_COPIES = 20


def alignment_layer(samples: Sequence[Sample], traces: Sequence[Trace]) -> int:
    """Return the layer that most often attends to the origin of a token that the model copied from its source.

    With too few copied tokens to tell, it is the last layer but one, which is the best in most models.
    """
    layers = len(traces[0].cross_attention)
    usual = max(layers - 2, 0)
    hits, copies = np.zeros(layers), 0
    for sample, trace in zip(samples, traces, strict=True):
        source = sample.task.source
        first, stop = sample.content
        copied = [(step, token) for step, token in enumerate(sample.output) if source[first:stop].count(token) == 1]
        if copied:
            most_attended = first + trace.cross_attention[:, :, first:stop].argmax(axis=2)
            seen = np.array(source)[most_attended]  # [layers, output tokens]
            hits += sum(seen[:, step] == token for step, token in copied)
            copies += len(copied)
    return usual if copies < _MIN_COPIES or hits[usual] == hits.max() else int(hits.argmax())
