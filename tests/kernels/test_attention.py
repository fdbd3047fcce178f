import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.kernels.harness import generators, misshapen, normal, seeded, softmax

head_counts = st.integers(1, 5)
head_sizes = st.sampled_from([1, 7, 12, 16, 32, 33, 48, 64, 64, 85, 128])
LAYER = 1
capacities = st.sampled_from([1, 3, 17, 70])


def attend(query, keys, values, heads, bias=0):
    """One query [features] over [tokens, features]. Gives the output, and the probabilities [heads, tokens]."""
    query, keys, values = (
        part.astype(np.float64).reshape(*part.shape[:-1], heads, -1) for part in (query, keys, values)
    )
    probabilities = softmax(np.einsum("hd,thd->ht", query, keys) + bias)
    return np.einsum("ht,thd->hd", probabilities, values).ravel(), probabilities


def encoder_inputs(chance, lengths, heads, size, biased=True):
    return {
        "projections": normal(chance, sum(lengths), 3 * heads * size),
        "lengths": np.int32(lengths),
        "bias": normal(chance, heads, 2 * max(lengths, default=1) - 1) if biased else None,
    }


def paged_cache(chance, blocks, features):
    return chance.integers(-128, 128, (blocks, 3, chance.choice([1, 5, 16]), 2 * features), np.int8)


def entries(cache, table):
    """The keys and the values at a table's positions."""
    return np.split(cache[table, LAYER, np.arange(len(table)) % cache.shape[2]], 2, axis=1)


def self_inputs(chance, rows, capacity, heads, size, biased=True):
    """Rows write to blocks of their own, and read from shared ones, as beams do."""
    features, blocks = heads * size, rows + 9
    positions = chance.integers(0, capacity, rows, np.int32)
    tables = chance.integers(rows, blocks, (rows, capacity), np.int32)
    tables[range(rows), positions] = chance.permutation(rows)
    return {
        "projections": np.hstack([normal(chance, rows, features) / 300, normal(chance, rows, 2 * features) * 70]),
        "cache": paged_cache(chance, blocks, features),
        "value_steps": normal(chance, features) / 100,
        "tables": tables,
        "positions": positions,
        "bias": normal(chance, heads, capacity) if biased else None,
    }


def cross_inputs(chance, rows, capacity, heads, size):
    features, lengths = heads * size, chance.integers(1, capacity + 1, rows, np.int32)
    return {
        "queries": normal(chance, rows, features) / 300,
        "cache": paged_cache(chance, 11, features),
        "value_steps": normal(chance, features) / 100,
        "tables": chance.integers(0, 11, (rows, capacity), np.int32),
        "lengths": lengths,
        "ranges": np.sort(chance.integers(0, lengths[:, None] + 1, (rows, 2), np.int32)),
    }


@seeded
@given(generators, st.lists(st.integers(1, 70), max_size=4), head_counts, head_sizes, st.booleans())
def test_encoder_attention_equals_numpy(operators, chance, lengths, heads, size, biased):
    inputs = encoder_inputs(chance, lengths, heads, size, biased)
    (found,) = operators.run("EncoderAttention", inputs, heads=heads, head_size=size)
    assert found.shape == (sum(lengths), heads * size)
    start = 0
    for length in lengths:
        queries, keys, values = np.split(inputs["projections"][start : start + length], 3, axis=1)
        for position, query in enumerate(queries):
            bias = inputs["bias"][:, np.arange(length) - position + max(lengths) - 1] if biased else 0
            np.testing.assert_allclose(found[start + position], attend(query, keys, values, heads, bias)[0], atol=1e-4)
        start += length


@seeded
@given(generators, st.integers(0, 6), capacities, head_counts, head_sizes, st.booleans())
def test_self_attention_equals_numpy(operators, chance, rows, capacity, heads, size, biased):
    inputs, features = self_inputs(chance, rows, capacity, heads, size, biased), heads * size
    found, cache = operators.run_in_place(
        "SelfAttention", inputs, (rows, features), heads=heads, head_size=size, layer=LAYER
    )
    expected_cache = inputs["cache"].copy()
    for row, position in enumerate(inputs["positions"]):
        table, projections = inputs["tables"][row, : position + 1], inputs["projections"][row]
        expected_cache[table[-1], LAYER, position % cache.shape[2]] = np.rint(projections[features:]).clip(-128, 127)
        keys, values = entries(expected_cache, table)
        bias = inputs["bias"][:, -position - 1 :] if biased else 0
        expected, _ = attend(projections[:features], keys, values * inputs["value_steps"], heads, bias)
        np.testing.assert_allclose(found[row], expected, atol=2e-3)
    np.testing.assert_array_equal(cache, expected_cache)


@seeded
@given(generators, st.integers(0, 6), capacities, head_counts, head_sizes, st.booleans())
def test_cross_attention_equals_numpy(operators, chance, rows, capacity, heads, size, by_one_head):
    inputs, head = cross_inputs(chance, rows, capacity, heads, size), int(chance.integers(heads))
    shape = {"heads": heads, "head_size": size, "layer": LAYER, "alignment_head": head if by_one_head else None}
    found, origins = operators.run("CrossAttention", inputs, ["float", "int32"], **shape)
    np.testing.assert_array_equal(operators.run("CrossAttention", inputs | {"ranges": None}, **shape)[0], found)
    for row, (start, stop) in enumerate(inputs["ranges"]):
        keys, values = entries(inputs["cache"], inputs["tables"][row, : inputs["lengths"][row]])
        expected, probabilities = attend(inputs["queries"][row], keys, values * inputs["value_steps"], heads)
        np.testing.assert_allclose(found[row], expected, atol=2e-3)
        looks = probabilities[head] if by_one_head else probabilities.mean(axis=0)
        if start == stop:
            assert origins[row] == start
        else:
            assert start <= origins[row] < stop
            assert looks[origins[row]] == pytest.approx(looks[start:stop].max(), rel=1e-3)


def test_the_largest_dot_product_does_not_overflow(operators):
    size = 1100
    cache = np.stack([np.full(2 * size, value, np.int8) for value in (-128, 127)])[None, None]
    inputs = cross_inputs(np.random.default_rng(0), 1, 2, 1, size)
    inputs |= {"queries": -np.ones((1, size), np.float32), "cache": cache, "tables": np.int32([[0, 0]])}
    (found,) = operators.run(
        "CrossAttention", inputs | {"lengths": np.int32([2]), "ranges": None}, heads=1, head_size=size
    )
    np.testing.assert_allclose(found[0], -128 * inputs["value_steps"], rtol=1e-5)


SHAPE = {"heads": 2, "head_size": 7}


def test_encoder_attention_refuses_what_does_not_fit(operators):
    inputs = encoder_inputs(np.random.default_rng(0), [3, 5], 2, 7)
    for _, _, wrong in misshapen(inputs):
        operators.refuse("has the shape|add up|odd", "EncoderAttention", wrong, **SHAPE)
    for lengths, message in [([0, 8], "empty"), ([-1, 9], "empty"), ([2, 6], "longer"), ([3, 4], "add up")]:
        operators.refuse(message, "EncoderAttention", inputs | {"lengths": np.int32(lengths)}, **SHAPE)


def test_self_attention_refuses_what_does_not_fit(operators):
    inputs, outputs = self_inputs(np.random.default_rng(0), 2, 5, 2, 7), ["float", "int8"]
    operators.refuse("same buffer", "SelfAttention", inputs, outputs, **SHAPE)
    for name, axis, wrong in misshapen(inputs):
        if name != "cache" or axis in (None, 3):
            operators.refuse("has the shape", "SelfAttention", wrong, outputs, **SHAPE)
    for name, value in [("positions", -1), ("positions", 5), ("positions", 2**31 - 1), ("tables", -1), ("tables", 11)]:
        wrong = inputs | {name: np.full_like(inputs[name], value)}
        operators.refuse("table", "SelfAttention", wrong, outputs, **SHAPE)


def test_cross_attention_refuses_what_does_not_fit(operators):
    inputs, outputs = cross_inputs(np.random.default_rng(0), 2, 5, 2, 7), ["float", "int32"]
    for name, axis, wrong in misshapen(inputs):
        if (name, axis) not in (("cache", 0), ("cache", 1), ("cache", 2), ("tables", 1)):
            operators.refuse("has the shape", "CrossAttention", wrong, outputs, **SHAPE)
    for name, value in [("lengths", 0), ("lengths", 6), ("tables", -1), ("tables", 11)]:
        wrong = inputs | {name: np.full_like(inputs[name], value)}
        operators.refuse("table", "CrossAttention", wrong, outputs, **SHAPE)
    for span in ([-1, 1], [1, 0], [0, 6]):
        operators.refuse("its source", "CrossAttention", inputs | {"ranges": np.int32([span] * 2)}, outputs, **SHAPE)
    for layer in (-1, 3):
        operators.refuse("lacks this layer", "CrossAttention", inputs, outputs, **SHAPE, layer=layer)
    operators.refuse(
        "lacks this layer", "CrossAttention", inputs | {"cache": inputs["cache"][:, :, :0]}, outputs, **SHAPE
    )
    operators.refuse("output is missing", "CrossAttention", inputs, **SHAPE)
