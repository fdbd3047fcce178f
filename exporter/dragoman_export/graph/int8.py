"""The blocks of a transformer with 8-bit matrix products. Values are [rows, 1, features].

Each row of activations has its own scale, so that a translation never depends on its neighbours in a batch.
"""

import numpy as np

from dragoman.bundle.manifest import Architecture
from dragoman_export.graph.blocks import Blocks
from dragoman_export.graph.builder import ABSENT, CONTRIB, Graph
from dragoman_export.graph.smoothing import Smoother
from dragoman_export.network.description import Array, FeedForward, Linear, Network, Norm
from dragoman_export.quantisation import Recipe, quantise_table, quantise_weight

_SIGNED, _UNSIGNED = 128, 0  # zero points
_PRODUCT_INPUTS = ("a", "b", "a_scale", "b_scale", "a_zero_point", "b_zero_point", "bias")
_WHOLE_ROW = 2**16  # a block size that no row of features reaches


class Int8Blocks(Blocks):
    def __init__(self, graph: Graph, architecture: Architecture, recipe: Recipe) -> None:
        super().__init__(graph, architecture)
        self._recipe = recipe
        self._smoother = Smoother(graph, recipe)
        self._quantised: dict[str, tuple[str, str]] = {}
        self._zero_points: dict[int, str] = {}

    def look_up(self, ids: str, name: str, table: Array) -> str:
        graph = self.graph
        values, scales = quantise_table(table)
        rows = graph.cast(graph.op("Gather", graph.weight(name, values), ids), np.float32)
        return graph.op("Mul", rows, graph.op("Gather", graph.weight(f"{name}.scale", scales), ids))

    def norm(self, x: str, name: str, norm: Norm) -> str:
        return self._smoother.track(super().norm(x, name, norm), norm)

    def linear(self, x: str, name: str, linear: Linear) -> str:
        if self._recipe.keeps_float(name):
            return super().linear(x, name, linear)
        x, linear = self._smoother.smooth(x, name, linear)
        values, scales = self._signed_rows(x)
        return self._dequantise(self._product(values, _SIGNED, name, linear.weight), scales, name, linear)

    def feed_forward(self, x: str, name: str, weights: FeedForward) -> str:
        up, down = f"{name}.up", f"{name}.down"
        if self.architecture.activation != "relu" or weights.gate or self._recipe.keeps_float(down):
            return super().feed_forward(x, name, weights)
        graph = self.graph
        values, deferred_scales = self._signed_rows(x)
        hidden = self._product(values, _SIGNED, up, weights.up.weight)
        # Without a bias the row scales commute with the ReLU, and can wait for the narrower output.
        if weights.up.bias is not None:
            hidden, deferred_scales = self._dequantise(hidden, deferred_scales, up, weights.up), ABSENT
        # Quantising to 0..255 clips the negatives, which is the ReLU, and spends all eight bits on what is left.
        scales = self.scale(graph.op("Relu", graph.op("ReduceMax", hidden, graph.constant([2]))), 1 / 255)
        values = self._quantise(hidden, scales, _UNSIGNED)
        output = self._product(values, _UNSIGNED, down, weights.down.weight)
        return self._dequantise(
            output, graph.op("Mul", scales, deferred_scales) if deferred_scales else scales, down, weights.down
        )

    def logits(self, x: str, network: Network) -> str:
        """Only this product has fixed input scales, since one more pass over the logits would add a fifth to it."""
        graph = self.graph
        factors, output = self._recipe.calibration.output_factors, self._recipe.calibration.output
        inverse_scales = graph.weight("output.input_scale", factors * np.float32(self.architecture.output_scale))
        zero = graph.constant(_SIGNED, np.uint8)
        values = graph.op("QuantizeLinear", graph.op("Mul", x, inverse_scales), graph.constant(1, np.float32), zero)
        return self._product(values, _SIGNED, "output", output.weight, bias=output.bias)

    def _signed_rows(self, x: str) -> tuple[str, str]:
        """Return `x` as bytes, and its scales: [rows, 1, 1]. A row of zeros has scale 0, and so stays zero."""
        if x not in self._quantised:
            graph = self.graph
            scales = self.scale(graph.op("ReduceMax", graph.op("Abs", x), graph.constant([2])), 1 / 127)
            self._quantised[x] = self._quantise(x, scales, _SIGNED), scales
        return self._quantised[x]

    def _quantise(self, x: str, scales: str, zero: int) -> str:
        graph = self.graph
        if zero != _UNSIGNED and zero not in self._zero_points:
            self._zero_points[zero] = graph.op("Expand", graph.constant(zero, np.uint8), graph.op("Shape", scales))
        return graph.op("QuantizeLinear", x, scales, self._zero_points.get(zero, ABSENT), axis=2, block_size=_WHOLE_ROW)

    def _product(self, values: str, zero: int, name: str, weight: Array, bias: Array | None = None) -> str:
        graph = self.graph
        quantised, scales = quantise_weight(weight)
        inputs = {
            "a": values,
            "b": graph.weight(f"{name}.weight", quantised),
            "a_scale": graph.constant(1, np.float32),
            "b_scale": graph.weight(f"{name}.scale", scales),
            "a_zero_point": graph.constant(zero, np.uint8),
        }
        if bias is not None:
            inputs["bias"] = graph.weight(f"{name}.bias", bias)
        return graph.named_op("MatMulIntegerToFloat", inputs, _PRODUCT_INPUTS, [None], domain=CONTRIB)[0]

    def _dequantise(self, product: str, scales: str, name: str, linear: Linear) -> str:
        # The product could apply the row scales itself, but it rounds differently when there is only one row.
        return self.add_bias(self.graph.op("Mul", product, scales), name, linear)
