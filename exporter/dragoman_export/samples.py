"""The inputs that an export calibrates and verifies on, and the reference's translations of them."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import resources
from itertools import cycle
from typing import Literal

from dragoman.bundle.manifest import Pair
from dragoman.engine.task import Task
from dragoman_export.errors import ExportError
from dragoman_export.progress import stage
from dragoman_export.source_model import Reference, SourceModel, Trace

_MAX_SENTENCES = 24
_RANDOM_LENGTHS = (1, 3, 7, 12, 19, 30, 47, 150)  # the last goes past the reach of T5's position buckets
_OUTPUT_TOKENS = 48

Purpose = Literal["verification", "calibration"]


@dataclass(frozen=True)
class Sample:
    pair: Pair
    text: str | None  # None when the tokens were drawn from the vocabulary
    task: Task
    content: tuple[int, int]  # where the text lies in the source, between any prefix and the end token
    output: Sequence[int] = ()  # the reference's greedy tokens, the forced ones and the end token included


def make_samples(
    model: SourceModel, test_sentences: Sequence[str], *, calibration: bool
) -> tuple[list[Sample], list[Trace], list[Sample]]:
    """Return the samples to verify on, which begin with `test_sentences`, their traces, and any to calibrate on.

    The two sets share no input. They are translated together, since a decoder step costs much the same for both.
    """
    to_verify = [_test_sample(model, text) for text in test_sentences] + _built_in_samples(model, "verification")
    samples = to_verify + (_built_in_samples(model, "calibration") if calibration else [])
    traces, count = {}, len(to_verify)
    with stage(f"Translating the samples with {model.reference.name}", len(samples)) as advance:
        for index, output, trace in model.reference.translate([sample.task for sample in samples], traced=count):
            samples[index] = replace(samples[index], output=output)
            if trace:
                traces[index] = trace
            advance(1)
    return samples[:count], [traces[index] for index in range(count)], samples[count:]


def built_in_sentences(name: str) -> list[str]:
    """Return the lines of a file in sentences/, or none if there is no such file."""
    file = resources.files("dragoman_export") / "sentences" / name
    return file.read_text(encoding="utf-8").splitlines() if file.is_file() else []


def _test_sample(model: SourceModel, text: str) -> Sample:
    pair, limit = model.pairs[0], model.network.architecture.encoder.max_tokens
    ids = model.reference.source_ids(text, pair)
    if len(ids) > limit:
        raise ExportError(f"a --test_sentence has {len(ids)} tokens, and the model takes {limit}")
    return _sample(model, pair, text, ids)


def _built_in_samples(model: SourceModel, purpose: Purpose) -> list[Sample]:
    """Return the built-in sentences that fit the model, and then sequences of random tokens."""
    reference, limit = model.reference, model.network.architecture.encoder.max_tokens
    rng = random.Random(purpose)
    samples = [
        _sample(model, pair, text, ids)
        for pair, text in _sentences(model.pairs, purpose, rng)
        if len(ids := reference.source_ids(text, pair)) <= limit
    ]
    for length in _RANDOM_LENGTHS:
        pair = rng.choice(model.pairs)
        frame, cut = reference.source_ids("", pair), _text_start(reference, pair)
        drawn = rng.choices(reference.ordinary_ids, k=min(length, limit - len(frame)))
        samples.append(_sample(model, pair, None, frame[:cut] + drawn + frame[cut:]))
    return samples


def _sample(model: SourceModel, pair: Pair, text: str | None, ids: list[int]) -> Sample:
    max_tokens = min(_OUTPUT_TOKENS, model.network.architecture.decoder.max_tokens)
    content = (_text_start(model.reference, pair), len(ids) - len(pair.after) - 1)
    return Sample(pair, text, Task(tuple(ids), max_tokens, forced=pair.forced), content)


def _text_start(reference: Reference, pair: Pair) -> int:
    return len(reference.source_ids("", pair)) - len(pair.after) - 1


def _sentences(pairs: Sequence[Pair], purpose: Purpose, rng: random.Random) -> list[tuple[Pair, str]]:
    by_language: dict[str, list[Pair]] = {}
    for pair in pairs:
        by_language.setdefault(pair.source.partition("-")[0], []).append(pair)
    found = []
    for language, served in by_language.items():
        first = 1 if purpose == "calibration" else 0  # the two purposes take alternate lines
        lines = built_in_sentences(f"{language}.txt")[first::2]
        found += list(zip(cycle(rng.sample(served, len(served))), lines, strict=False))
    kept = sorted(rng.sample(range(len(found)), min(len(found), _MAX_SENTENCES)))
    return [found[index] for index in kept]
