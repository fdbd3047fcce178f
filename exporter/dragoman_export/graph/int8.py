"""The same parts with 8-bit matrix products. Values are [rows, 1, features].

Each row of activations has its own scale, so that a translation never depends on its neighbours in a batch.
"""

import numpy as np

from dragoman.engine.manifest import Architecture
from dragoman_export.description import Array, FeedForward, Linear
from dragoman_export.graph.blocks import Blocks
from dragoman_export.graph.builder import CONTRIB, Graph
from dragoman_export.quantise import Recipe, quantise_table, quantise_weight


class Int8Blocks(Blocks):
    def __init__(self, graph: Graph, architecture: Architecture, recipe: Recipe) -> None:
        super().__init__(graph, architecture)
        self._recipe = recipe
        self._quantised: dict[str, tuple[str, str]] = {}
        self._zero_points: dict[int, str] = {}

    def look_up(self, ids: str, name: str, table: Array) -> str:
        graph = self.graph
        values, scales = quantise_table(table)
        rows = graph.cast(graph.op("Gather", graph.weight(name, values), ids), np.float32)
        return graph.op("Mul", rows, graph.op("Gather", graph.weight(f"{name}.scale", scales), ids))

    def linear(self, x: str, name: str, linear: Linear) -> str:
        if self._recipe.keeps_float(name):
            return super().linear(x, name, linear)
        values, scales = self._signed_rows(x)
        return self.add_bias(self._product(values, scales, 128, name, linear), name, linear)

    def feed_forward(self, x: str, name: str, weights: FeedForward) -> str:
        if self.architecture.activation != "relu" or weights.gate or self._recipe.keeps_float(f"{name}.down"):
            return super().feed_forward(x, name, weights)
        # Quantising to 0..255 clips the negatives, which is the ReLU, and spends all eight bits on what is left.
        graph = self.graph
        hidden = self.linear(x, f"{name}.up", weights.up)
        scales = self.scale(graph.op("Relu", graph.op("ReduceMax", hidden, graph.constant([2]))), 1 / 255)
        output = self._product(self._quantise(hidden, scales, 0), scales, 0, f"{name}.down", weights.down)
        return self.add_bias(output, f"{name}.down", weights.down)

    def _signed_rows(self, x: str) -> tuple[str, str]:
        """`x` as bytes around 128, and its scales: [rows, 1, 1]. A row of zeros has scale 0, and stays zero."""
        if x not in self._quantised:
            graph = self.graph
            scales = self.scale(graph.op("ReduceMax", graph.op("Abs", x), graph.constant([2])), 1 / 127)
            self._quantised[x] = self._quantise(x, scales, 128), scales
        return self._quantised[x]

    def _quantise(self, x: str, scales: str, zero: int) -> str:
        graph = self.graph
        scales = graph.reshape(scales, -1)
        if zero and zero not in self._zero_points:
            self._zero_points[zero] = graph.op("Expand", graph.constant(zero, np.uint8), graph.op("Shape", scales))
        return graph.op("QuantizeLinear", x, scales, self._zero_points.get(zero, ""), axis=0)

    def _product(self, values: str, scales: str, zero: int, name: str, linear: Linear) -> str:
        graph = self.graph
        weight, weight_scales = quantise_weight(linear.weight)
        product = graph.op(
            "MatMulIntegerToFloat",
            values,
            graph.weight(f"{name}.weight", weight),
            graph.constant(1, np.float32),
            graph.weight(f"{name}.scale", weight_scales),
            graph.constant(zero, np.uint8),
            domain=CONTRIB,
        )
        # Given the row scales itself, the operator would round differently for a batch of one row.
        return graph.op("Mul", product, scales)
