"""fp32 equals Transformers token for token, however sentences are batched; and these checks catch real faults."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from dragoman import Translator
from dragoman.bundle.files import open_bundle
from dragoman.engine.backends.interface import DecoderState
from dragoman.engine.backends.stock import StockBackend
from dragoman.engine.backends.stock_state import StockDecoderState
from dragoman.engine.model import load_model
from dragoman.engine.scheduling.batch import Batch
from dragoman.engine.scheduling.queue import QueuedTask, Submission
from dragoman.engine.scheduling.scheduler import Scheduler
from dragoman.engine.task import Task
from dragoman_export.sources.huggingface.families import marian
from tests.support.checkpoints import CORPUS, phrases
from tests.support.zoo import ALL_KERNELS, SPECIMENS, TINY, export

TEXTS = [*phrases(22), CORPUS[4], CORPUS[22]]
# A tiny model is so sure of phrases like those it was trained on that a dropped mask may change none of its tokens.
# On whole sentences it wavers, and the same fault changes several outputs.
TELLING_TEXTS = [*TEXTS, *CORPUS[:4], *CORPUS[5:22], " ".join(CORPUS[:4])]
MAX_TOKENS = 30


def expected_tokens(zoo, name):
    expected = [zoo.reference(name).tokens(SPECIMENS[name].prompt + text, MAX_TOKENS) for text in TELLING_TEXTS]
    assert len(set(map(tuple, expected))) >= 0.75 * len(expected), "outputs must depend on inputs"
    assert len(set(map(len, expected))) >= 6, "outputs must end at different lengths"
    return expected


def load(bundle, name, threads=2, texts=TEXTS, kernels="auto"):
    model = load_model(open_bundle(bundle), threads, kernels)
    pair = next(pair for pair in model.manifest.pairs if (pair.source, pair.target) == ("en", SPECIMENS[name].target))
    return model, [Task(model.source_ids(text, pair), MAX_TOKENS, pair.forced) for text in texts]


def alone(model, tasks):
    with closing(Scheduler([model], 2)) as scheduler:
        return [scheduler.submit(model, [task]).result()[0][0].tokens for task in tasks]


def together(model, tasks):
    """Enough copies that two workers fill their batches, and refill them."""
    with closing(Scheduler([model], 2)) as scheduler:
        outputs = [outcome[0].tokens for outcome in scheduler.submit(model, tasks * 8).result()]
    assert outputs == outputs[: len(tasks)] * 8
    return outputs[: len(tasks)]


def joining(model, tasks):
    """One sentence joins at every step, so rows stand at different positions, and move when others finish."""
    batch, submission = Batch(model), Submission(tasks)
    for index in range(len(tasks)):
        batch.admit([QueuedTask(submission, index)], model.backend.busy_sessions)
        batch.step(model.backend.busy_sessions)
    while batch.live_rows:
        batch.step(model.backend.busy_sessions)
    return [outcome[0].tokens for outcome in submission.future.result()]


@pytest.mark.parametrize("name", TINY)
def test_tiny_models_equal_transformers(zoo, name):
    model, tasks = load(zoo.bundle(name), name, texts=TELLING_TEXTS)
    expected = expected_tokens(zoo, name)
    assert alone(model, tasks) == expected
    assert together(model, tasks) == expected
    assert joining(model, tasks) == expected


@pytest.mark.parametrize("name", [*TINY, "t5-small"])
@pytest.mark.parametrize("kernels", ALL_KERNELS)
def test_int8_output_does_not_depend_on_company(zoo, name, kernels):
    model, tasks = load(zoo.bundle(name, "int8"), name, kernels=kernels)
    assert alone(model, tasks) == together(model, tasks) == joining(model, tasks)


@pytest.mark.parametrize("name", [*TINY, "t5-small"])
@pytest.mark.parametrize("kernels", ALL_KERNELS)
def test_int8_stays_near_transformers(zoo, name, kernels):
    """The export verified this, but perhaps with an earlier engine, since the bundles outlast changes to it."""
    texts = phrases(24, seed=7, longest=4) if name in TINY else CORPUS[:8]
    model, tasks = load(zoo.bundle(name, "int8"), name, texts=texts, kernels=kernels)
    expected = [zoo.reference(name).tokens(SPECIMENS[name].prompt + text, MAX_TOKENS) for text in texts]
    same = [ours == theirs for ours, theirs in zip(joining(model, tasks), expected, strict=True)]
    assert sum(same) >= 0.6 * len(texts)


@pytest.mark.parametrize("name", ["marian", "bart", "t5-small"])
@pytest.mark.parametrize("threads", [2, pytest.param(16, marks=pytest.mark.slow)])  # they spin on fewer cores
@pytest.mark.parametrize("kernels", ALL_KERNELS)
def test_int8_logits_are_bit_identical_alone_and_in_company(zoo, name, threads, kernels):
    model, tasks = load(zoo.bundle(name, "int8"), name, threads, kernels=kernels)
    sources = [task.source for task in tasks[-9:]] + [tasks[-1].source[:30] * 5]

    def logits(sources, sessions):
        rows = model.backend.new_decoder_state(len(sources))
        for row, cache in enumerate(model.backend.encode(sources, sessions)):
            rows.add_task([row], Task(sources[row], 40), cache)
        for token in range(10, 50):
            last = rows.step_logits(sessions.decoder, len(sources))
            rows.tokens[:] = token
        return last

    company = logits(sources, model.backend.busy_sessions)
    for row in (0, 4, 9):
        assert np.array_equal(logits([sources[row]], model.backend.solo_sessions)[0], company[row])


@pytest.mark.parametrize("max_tokens", [1, 2, 5])
def test_the_cap_counts_as_max_new_tokens_does(zoo, tiny, max_tokens):
    name, translator = tiny
    found = translator.translate(TEXTS[-6:], "en", SPECIMENS[name].target, raw=True, max_tokens=max_tokens)
    reference, prompt = zoo.reference(name), SPECIMENS[name].prompt
    assert [one.text for one in found] == [reference.text(prompt + text, max_tokens) for text in TEXTS[-6:]]
    assert [warning.code for warning in found[-1].warnings] == ["truncated"]


@pytest.mark.parametrize(
    ("name", "target", "language"),
    [
        ("t5-small", "de", "German"),
        ("t5-small", "fr", "French"),
        ("t5-small", "ro", "Romanian"),
        pytest.param("flan-t5-small", "de", "German", marks=pytest.mark.slow),
    ],
)
def test_published_models_equal_transformers(zoo, name, target, language):
    texts = ["Hello world!", "The ferry leaves at 7:45, so don't be late.", "Zoë paid €12 for {this} – twice!"]
    with Translator(zoo.bundle(name)) as translator:
        found = [one.text for one in translator.translate(texts, "en", target, raw=True, max_tokens=40)]
    assert found == [zoo.reference(name).text(f"translate English to {language}: {text}", 40) for text in texts]


def drop_encoder_mask(patch):
    encode = StockBackend.encode

    def unmasked(backend, sources, sessions):
        longest = max(map(len, sources))
        padded = [[*source, *[backend._manifest.tokens.pad] * (longest - len(source))] for source in sources]
        return [cache[: len(source)] for cache, source in zip(encode(backend, padded, sessions), sources, strict=True)]

    patch.setattr(StockBackend, "encode", unmasked)


def drop_source_mask(patch):
    step = StockDecoderState.step_logits

    def unmasked(rows, decoder, count):
        rows.source_ends[:count] = rows.source_ends[:count].max()
        return step(rows, decoder, count)

    patch.setattr(StockDecoderState, "step_logits", unmasked)


def start_from_the_wrong_token(patch):
    add_task = DecoderState.add_task

    def wrong(rows, filled, task, cache):
        add_task(rows, filled, task, cache)
        rows.tokens[filled] = 0

    patch.setattr(DecoderState, "add_task", wrong)


def change_network(change):
    describe = marian.describe
    return lambda patch: patch.setattr(marian, "describe", lambda model: change(describe(model)))


FAULTS = {
    "dropped encoder padding mask": drop_encoder_mask,
    "dropped cross-attention padding mask": drop_source_mask,
    "wrong start token": start_from_the_wrong_token,
    "position off by one": change_network(
        lambda net: replace(net, decoder=replace(net.decoder, positions=np.roll(net.decoder.positions, -1, axis=0)))
    ),
    "missing logits bias": change_network(lambda net: replace(net, output=replace(net.output, bias=None))),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_breaks_parity_and_fails_the_export(zoo, tmp_path, monkeypatch, capsys, fault):
    checkpoint, expected = zoo.checkpoint("marian"), expected_tokens(zoo, "marian")
    FAULTS[fault](monkeypatch)

    assert export(checkpoint, tmp_path / "bundle", "--precision", "fp32") == 1
    assert "verification failed" in capsys.readouterr().err

    assert export(checkpoint, tmp_path / "bundle", "--precision", "fp32", "--skip_test") == 0
    model, tasks = load(tmp_path / "bundle", "marian", threads=1, texts=TELLING_TEXTS)
    with closing(Scheduler([model], 1)) as scheduler:
        assert [outcome[0].tokens for outcome in scheduler.submit(model, tasks).result()] != expected
