"""The inputs that an export calibrates and verifies on, and the reference's translations of them."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from importlib import resources
from itertools import accumulate, cycle, islice
from typing import Literal

from dragoman.bundle.manifest import Pair
from dragoman.engine.task import Task
from dragoman_export.errors import ExportError
from dragoman_export.progress import stage
from dragoman_export.source_model import Reference, SourceModel, Trace

_MAX_SENTENCES = 24
_RANDOM_LENGTHS = (1, 3, 7, 12, 19, 30, 47, 150)  # the last goes past the reach of T5's position buckets
_OUTPUT_TOKENS = 48
_PHRASE_LENGTHS = (4, 15)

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


def made_up_phrases(
    pairs: Sequence[Pair], pieces: Sequence[int], rng: random.Random, lengths: tuple[int, int] = _PHRASE_LENGTHS
) -> Iterator[tuple[Pair, list[int]]]:
    """Yield strings of a vocabulary's ordinary `pieces` without end, each for one of `pairs`.

    They stand in for text in any language. They follow Zipf's law over the ids, which is realistic since vocabularies
    list frequent pieces first.
    """
    cumulative = list(accumulate(1 / (rank + 10) for rank in range(len(pieces))))
    while True:
        yield rng.choice(pairs), rng.choices(pieces, cum_weights=cumulative, k=rng.randint(*lengths))


def _test_sample(model: SourceModel, text: str) -> Sample:
    pair, limit = model.pairs[0], model.network.architecture.encoder.max_tokens
    ids = model.reference.source_ids(text, pair)
    if len(ids) > limit:
        raise ExportError(f"a --test_sentence has {len(ids)} tokens, and the model takes {limit}")
    return _sample(model, pair, text, ids)


def _built_in_samples(model: SourceModel, purpose: Purpose) -> list[Sample]:
    """Return the built-in sentences that fit the model, phrases to make up their number, and random tokens."""
    reference, limit = model.reference, model.network.architecture.encoder.max_tokens
    rng = random.Random(purpose)
    samples = [
        _sample(model, pair, text, ids)
        for pair, text in _sentences(model.pairs, purpose, rng)
        if len(ids := reference.source_ids(text, pair)) <= limit
    ]
    drawn = list(islice(made_up_phrases(model.pairs, reference.ordinary_ids, rng), _MAX_SENTENCES - len(samples)))
    drawn += [(rng.choice(model.pairs), rng.choices(reference.ordinary_ids, k=length)) for length in _RANDOM_LENGTHS]
    for pair, ids in drawn:
        frame, cut = reference.source_ids("", pair), _text_start(reference, pair)
        samples.append(_sample(model, pair, None, frame[:cut] + ids[: limit - len(frame)] + frame[cut:]))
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
