"""Compares a bundle with its reference, through the engine that will serve it."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dragoman.bundle.files import open_bundle
from dragoman.engine.cpu import available_threads
from dragoman.engine.model import Model, load_model
from dragoman.engine.scheduling.scheduler import Scheduler
from dragoman.settings import Kernels
from dragoman_export.network.description import Array
from dragoman_export.progress import Advance, in_parallel, stage
from dragoman_export.samples import Sample
from dragoman_export.source_model import Reference, Trace

# The limit in fp32, on the largest logit difference as a share of the largest logit. Rounding gives about 1e-5.
MAX_LOGIT_ERROR = 1e-3
# The limit in int8, on the mean Kullback-Leibler divergence from fp32's next-token distribution, in nats.
MAX_DIVERGENCE = 0.1
# A recipe that diverges less than this on sentences is kept. Above it, the slower, high-precision one is tried. Random
# tokens don't count here: a model is unsure of them, and diverges ten times as much as on any text.
GOOD_DIVERGENCE = 0.02

_ROWS = 8


@dataclass(frozen=True)
class Expected:
    """What a bundle is compared with. The reference runs once, however many sets of graphs are verified."""

    reference: Reference
    samples: Sequence[Sample]
    traces: Sequence[Trace]  # one for each sample


@dataclass(frozen=True)
class Report:
    measures: dict[str, float]
    summary: str
    problem: str | None
    translations: list[tuple[str, str]]  # the reference's and the bundle's, for each sample

    @property
    def is_good(self) -> bool:
        """Whether a more precise recipe would gain too little to be worth its time. False for NaN."""
        divergence = self.measures.get("divergence", 0)
        return divergence <= MAX_DIVERGENCE and self.measures.get("sentence_divergence", divergence) <= GOOD_DIVERGENCE


class _Comparison(NamedTuple):
    """The bundle's logits against the reference's. Each array has a value for each output token."""

    differences: Array  # the largest difference in a logit
    sizes: Array  # the reference's largest logit, in magnitude
    divergences: Array
    agreements: NDArray[np.bool_]  # whether the two have the same best token
    in_sentences: NDArray[np.bool_]  # whether the source is text, and not drawn from the vocabulary


def verify(folder: Path, expected: Expected, kernels: Kernels) -> Report:
    samples, reference = expected.samples, expected.reference
    graphs = "the graphs" if kernels == "stock" else "the fused graphs"
    with stage(f"Translating the samples with {graphs}"):
        # Workers with one thread each are quicker than one that has them all, and far quicker on a busy machine.
        model = load_model(open_bundle(folder), 1, kernels)
        with closing(Scheduler([model], available_threads())) as scheduler:
            outcomes = scheduler.submit(model, [sample.task for sample in samples]).result()
    outputs = [list(outcome[0].tokens) for outcome in outcomes]
    identical = sum(output == _content(sample, model) for sample, output in zip(samples, outputs, strict=True))

    traced = list(zip(samples, expected.traces, strict=True))
    batches = [traced[first : first + _ROWS] for first in range(0, len(traced), _ROWS)]
    title, steps = f"Comparing their logits with {_owned_by(reference)}", sum(len(sample.output) for sample in samples)
    by_batch = in_parallel(title, steps, partial(_compare_batch, model), batches[::-1])  # the last are the longest
    found = _Comparison(*map(np.concatenate, zip(*(step for batch in by_batch for step in batch), strict=True)))

    measures: dict[str, float] = {"inputs": len(samples), "identical_outputs": identical}
    summary = f"{identical} of {len(samples)} outputs identical to {_owned_by(reference)}; "
    if model.manifest.precision == "fp32":
        difference = float(found.differences.max())
        measures |= {"largest_logit_difference": difference}
        summary += f"largest logit difference {difference:.1e}"
        passed = identical == len(samples) and difference <= MAX_LOGIT_ERROR * float(found.sizes.max())
    else:
        divergence, agreement = float(found.divergences.mean()), float(found.agreements.mean())
        measures |= {"divergence": divergence, "next_token_agreement": agreement}
        if found.in_sentences.any():
            measures["sentence_divergence"] = float(found.divergences[found.in_sentences].mean())
        summary += (
            f"same next token at {agreement:.1%} of steps; "
            f"divergence from fp32 {divergence:.4f} nats a token (limit {MAX_DIVERGENCE})"
        )
        passed = divergence <= MAX_DIVERGENCE  # false for NaN too
    translations = [
        (_reference_text(model, reference, _content(sample, model)), model.target_text(output))
        for sample, output in zip(samples, outputs, strict=True)
    ]
    problem = _tokenizer_problem(model, reference, samples) or (None if passed else summary)
    return Report(measures, summary, problem, translations)


def _owned_by(reference: Reference) -> str:
    return reference.name + ("'" if reference.name.endswith("s") else "'s")


def _content(sample: Sample, model: Model) -> list[int]:
    """Return the reference's output as the engine gives it, without the forced tokens and the end token."""
    return [token for token in sample.output[len(sample.task.forced) :] if token != model.manifest.tokens.end]


def _reference_text(model: Model, reference: Reference, ids: list[int]) -> str:
    # Spare embedding rows and M2M100's language tokens are not text, though some tokenizers spell them out.
    return reference.target_text([token for token in ids if model.tokenizer.is_text(token)])


def _tokenizer_problem(model: Model, reference: Reference, samples: Sequence[Sample]) -> str | None:
    for sample in samples:
        text, ids = sample.text, _content(sample, model)
        # The two tokenizers differ on purpose in one way: the engine reads a special token's spelling as text.
        comparable = text is not None and not any(spelling in text for spelling in reference.special_spellings)
        if comparable and model.source_ids(text or "", sample.pair) != sample.task.source:
            return f"the tokenizer cuts {text!r} differently from {_owned_by(reference)}"
        if model.target_text(ids) != _reference_text(model, reference, ids):
            return f"the tokenizer gives {model.target_text(ids)!r} for {_reference_text(model, reference, ids)!r}"
    return None


def _compare_batch(model: Model, batch: Sequence[tuple[Sample, Trace]], advance: Advance) -> list[_Comparison]:
    """Feed the engine the reference's tokens, in one batch of mixed lengths, and compare the logits of each step."""
    # With the longest output first, the rows that are still running are always the first ones.
    samples, traces = zip(*sorted(batch, key=lambda traced: -len(traced[0].output)), strict=True)
    backend, sessions = model.backend, model.backend.busy_sessions
    state = backend.new_decoder_state(len(samples))
    for row, cache in enumerate(backend.encode([sample.task.source for sample in samples], sessions)):
        state.add_task([row], samples[row].task, cache)
    comparisons = []
    for position in range(len(samples[0].output)):
        tokens = [sample.output[position] for sample in samples if position < len(sample.output)]
        expected = np.stack([trace.logits[position] for trace in traces[: len(tokens)]])
        found = state.step_logits(sessions.decoder, len(tokens))
        comparisons.append(_compare(expected, found, samples[: len(tokens)]))
        state.tokens[: len(tokens)] = tokens
        advance(len(tokens))
    return comparisons


def _compare(expected: Array, found: Array, samples: Sequence[Sample]) -> _Comparison:
    """Compare two arrays of logits, each [rows, vocabulary]."""
    reference, ours = _log_softmax(expected), _log_softmax(found)
    return _Comparison(
        differences=np.abs(found - expected).max(axis=1),
        sizes=np.abs(expected).max(axis=1),
        divergences=(np.exp(reference) * (reference - ours)).sum(axis=1),
        agreements=found.argmax(axis=1) == expected.argmax(axis=1),
        in_sentences=np.array([sample.text is not None for sample in samples]),
    )


def _log_softmax(logits: Array) -> Array:
    shifted: Array = logits - logits.max(axis=1, keepdims=True)
    shifted -= np.log(np.exp(shifted).sum(axis=1, keepdims=True))
    return shifted
