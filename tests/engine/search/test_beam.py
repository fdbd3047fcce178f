import shutil
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dragoman import Translator
from dragoman.engine.backends.stock_state import LogitsOutput, _top_k_superset
from dragoman.engine.scheduling.scheduler import Scheduler
from tests.engine.test_parity import MAX_TOKENS, TEXTS, alone, joining, load
from tests.support.checkpoints import edit_json, phrases
from tests.support.zoo import SPECIMENS


def expected(zoo, name, texts, max_tokens=MAX_TOKENS, **options):
    return [zoo.reference(name).text(SPECIMENS[name].prompt + text, max_tokens, **options) for text in texts]


def found(bundle, name, texts, max_tokens=MAX_TOKENS, **options):
    with Translator(bundle) as translator:
        translations = translator.translate(
            texts, "en", SPECIMENS[name].target, raw=True, max_tokens=max_tokens, **options
        )
    return [one.text for one in translations]


def test_marian_equals_transformers_and_its_rules_matter(zoo, bundle_copy):
    texts = phrases(100, seed=4)
    reference = expected(zoo, "marian", texts, num_beams=4)
    assert found(bundle_copy, "marian", texts, beam_size=4) == reference
    assert found(bundle_copy, "marian", texts) != reference

    edit_json(bundle_copy / "manifest.json", beam_rules={"renormalise": False})
    unnormalised = found(bundle_copy, "marian", texts, beam_size=4)
    assert unnormalised != reference
    assert unnormalised[:30] == expected(zoo, "marian", texts[:30], num_beams=4, renormalize_logits=False)


@pytest.mark.parametrize(("beams", "max_tokens"), [(2, MAX_TOKENS), (8, MAX_TOKENS), (4, 5), (3, 1)])
def test_every_family_equals_transformers(zoo, tiny, beams, max_tokens):
    (name, translator), texts = tiny, TEXTS[-6:]
    ours = translator.translate(texts, "en", SPECIMENS[name].target, raw=True, max_tokens=max_tokens, beam_size=beams)
    assert [one.text for one in ours] == expected(zoo, name, texts, max_tokens, num_beams=beams)


@pytest.mark.parametrize("rules", [{"early_stopping": "never"}, {"length_penalty": 2.0}, {"length_penalty": 0.0}])
def test_stopping_rules(zoo, tmp_path, rules):
    bundle = shutil.copytree(zoo.bundle("mt5"), tmp_path / "bundle")
    edit_json(bundle / "manifest.json", beam_rules=rules)
    assert found(bundle, "mt5", TEXTS[:10], beam_size=3) == expected(zoo, "mt5", TEXTS[:10], num_beams=3, **rules)


def test_t5_small_and_its_alternatives_equal_transformers(zoo):
    reference, text = zoo.reference("t5-small"), "The old bridge will be closed for repairs next week."
    inputs = reference.tokenizer(SPECIMENS["t5-small"].prompt + text, return_tensors="pt")
    ranked = [
        reference.decode(row)
        for row in reference.generate(inputs, num_beams=4, num_return_sequences=4, max_new_tokens=40)
    ]
    with Translator(zoo.bundle("t5-small")) as translator:
        translation = translator.translate(text, "en", "de", raw=True, alternatives=3)
    assert [translation.text, *translation.alternatives] == ranked


@pytest.mark.parametrize(("precision", "kernels"), [("fp32", "stock"), ("int8", "stock"), ("int8", "auto")])
def test_beams_and_greedy_share_batches(zoo, precision, kernels):
    model, tasks = load(zoo.bundle("marian", precision), "marian", kernels=kernels)
    tasks = [replace(task, beams=(1, 4, 1, 2)[index % 4]) for index, task in enumerate(tasks)]
    with closing(Scheduler([model], 2)) as scheduler:
        mixed = [outcome[0].tokens for outcome in scheduler.submit(model, tasks * 4).result()]
    assert mixed == alone(model, tasks) * 4 == joining(model, tasks) * 4


@pytest.mark.parametrize("shift", [-200, 0, 200])
def test_totals_hold_for_logits_of_any_size(shift):
    logits = np.random.default_rng(0).standard_normal((2, 100), np.float32) + shift
    step = LogitsOutput(None, logits.copy(), logits, np.array([7]))
    total = np.logaddexp.reduce(logits[1].astype(float))
    for token in (3, 7):  # the second is banned
        assert logits[1, token] - step.log_prob(1, token) == pytest.approx(total)


@given(st.integers(0, 1000), st.integers(2, 8), st.sampled_from([20, 511, 512, 1300]))
def test_the_contenders_include_the_best(seed, rows, size):
    chance = np.random.default_rng(seed)
    logits, offsets = 9 * chance.standard_normal((rows, size), np.float32), -50 * chance.random(rows, np.float32)
    beams, tokens = _top_k_superset(logits, offsets, 2 * rows)
    assert set(np.argsort(-(logits + offsets[:, None]), axis=None)[: 2 * rows]) <= set(beams * size + tokens)
