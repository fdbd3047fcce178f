"""The SSRU decoder on each back end. tests/exporter/firefox holds its NumPy reference to Marian itself."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from dragoman.bundle.files import open_bundle
from dragoman.engine.backends.bound_state import BoundDecoderState
from dragoman.engine.backends.interface import DecoderState
from dragoman.engine.model import load_model
from dragoman.engine.task import Task
from dragoman_export.pairs import PairOption
from dragoman_export.sources.firefox.model import load_folder
from tests.support import engine
from tests.support.checkpoints import CORPUS
from tests.support.zoo import NATIVE

# One worker, so that all the tasks share its batch.
outcomes = partial(engine.outcomes, threads=1)

NAMES = ["firefox", "firefox-separate"]
BACK_ENDS = [
    ("fp32", "stock"),
    ("int8", "stock"),
    *(pytest.param("int8", *kernels.values, marks=kernels.marks) for kernels in NATIVE),
]


def load(zoo, name, precision="fp32", kernels="stock", texts=CORPUS):
    model = load_model(open_bundle(zoo.bundle(name, precision)), 2, kernels)
    return model, [Task(model.source_ids(text, model.manifest.pairs[0]), 20) for text in texts]


def differences_from_numpy(zoo, name):
    """There are more tasks than rows, so rows move, and are used again."""
    model, tasks = load(zoo, name, texts=[*CORPUS, *(f"So: {text}" for text in CORPUS)])
    reference = load_folder(str(zoo.checkpoint(name)), None, [PairOption("en", "de")]).reference
    expected = {index: [token for token in output if token] for index, output, _ in reference.translate(tasks, 0)}
    assert len(tasks) > model.backend.limits.rows and len(set(map(len, expected.values()))) > 4
    return sum(list(found.tokens) != expected[index] for index, (found,) in enumerate(outcomes(model, tasks)))


@pytest.mark.parametrize("name", NAMES)
def test_fp32_equals_numpy_in_a_running_batch(zoo, name):
    assert differences_from_numpy(zoo, name) == 0


@pytest.mark.parametrize("method", ["add_task", "move"])
def test_that_check_catches_a_cell_that_is_not_cleared_or_not_moved(zoo, monkeypatch, method):
    zoo.bundle("firefox")
    monkeypatch.setattr(BoundDecoderState, method, getattr(DecoderState, method))
    assert differences_from_numpy(zoo, "firefox") > 0


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("precision", "kernels"), BACK_ENDS)
def test_an_answer_does_not_depend_on_its_batch(zoo, name, precision, kernels):
    model, tasks = load(zoo, name, precision, kernels, CORPUS[:30])
    tasks = [
        replace(task, beams=(1, 4, 1, 2)[index % 4], align=(0, len(task.source))) for index, task in enumerate(tasks)
    ]
    assert outcomes(model, tasks) == [outcomes(model, [task])[0] for task in tasks]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("precision", "kernels"), BACK_ENDS)
def test_a_beam_is_scored_as_its_own_history_is(zoo, name, precision, kernels):
    """A beam that branches takes its parent's cells. With any others, it would be ranked otherwise than by /score."""
    model, tasks = load(zoo, name, precision, kernels, CORPUS[:24])
    checked = 0
    for task, beams in zip(tasks, outcomes(model, [replace(task, beams=4) for task in tasks]), strict=True):
        beams = [beam for beam in beams if beam.complete]
        scored = outcomes(model, [replace(task, candidate=tuple(beam.tokens)) for beam in beams])
        ranks = [one.log_prob / (len(one.tokens) + 1) for (one,) in scored]
        assert (np.diff(ranks) < 1e-4).all()
        checked += len(beams)
    assert checked >= 24


@pytest.mark.parametrize(("precision", "kernels"), BACK_ENDS)
def test_origins_come_from_the_head_that_was_trained_to_align(zoo, precision, kernels):
    text = "The European Central Bank raised its interest rates."
    model, (task,) = load(zoo, "firefox-en-pt", precision, kernels, [text])
    ((found,),) = outcomes(model, [replace(task, align=(0, len(task.source) - 1))])
    sources = model.tokenizer.spellings([task.source[origin] for origin in found.origins])
    links = dict(zip(model.tokenizer.spellings(found.tokens), sources, strict=True))
    assert (model.manifest.alignment_layer, model.manifest.alignment_head) == (1, 0)
    assert [links[word] for word in ("▁Banco", "▁Europeu", "▁taxas")] == ["▁Bank", "▁European", "▁rates"]
