import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.kernels.harness import generators, misshapen, normal, seeded

OUTPUTS = ["float", "float"]


def inputs_for(chance, rows, width, gate_size=3):
    projections = np.hstack([normal(chance, rows, width), gate_size * normal(chance, rows, width)])
    return {"projections": projections, "cell": normal(chance, rows, width), "residual": normal(chance, rows, width)}


@seeded
@given(generators, st.integers(0, 6), st.sampled_from([1, 15, 16, 33, 256]), st.sampled_from([3, 500]))
def test_it_equals_numpy(operators, chance, rows, width, gate_size):
    inputs = inputs_for(chance, rows, width, gate_size)
    y, cell = operators.run("Recurrence", inputs, OUTPUTS)
    values, gates = np.split(inputs["projections"].astype(np.float64), 2, axis=1)
    kept = (1 + np.tanh(gates / 2)) / 2
    expected = kept * inputs["cell"] + (1 - kept) * values
    np.testing.assert_allclose(cell, expected, atol=1e-5)
    np.testing.assert_allclose(y, np.maximum(expected, 0) + inputs["residual"], atol=1e-5)


def test_every_wrong_shape_is_refused(operators):
    for _, _, wrong in misshapen(inputs_for(np.random.default_rng(0), 3, 20)):
        operators.refuse("has the shape", "Recurrence", wrong, OUTPUTS)
