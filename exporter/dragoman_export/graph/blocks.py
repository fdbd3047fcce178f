"""The building blocks of a transformer, in fp32. Values are [any, any, features] throughout."""

from collections.abc import Callable

import numpy as np

from dragoman.bundle.graphs import cell_names, updated
from dragoman.bundle.manifest import Architecture
from dragoman_export.graph.builder import ABSENT, CONTRIB, Graph
from dragoman_export.network.description import Array, Attention, FeedForward, Linear, Network, Norm, Recurrence, Stack

# (normalised input, layer index, weight name, weights) -> the heads' outputs side by side
Attend = Callable[[str, int, str, Attention], str]


class Blocks:
    def __init__(self, graph: Graph, architecture: Architecture) -> None:
        self.graph = graph
        self.architecture = architecture

    def stack(self, x: str, name: str, stack: Stack, attend_self: Attend, attend_source: Attend | None = None) -> str:
        """Run the layers on embedded tokens. How attention finds its keys and values is up to the caller."""
        for index, layer in enumerate(stack.layers):
            if cell := layer.recurrence:
                sublayer = f"{name}.{index}.recurrence"
                update = self._recur(self._pre_norm(x, sublayer, cell.norm), index, sublayer, cell)
                x = self._add_residual(x, update, sublayer, cell.norm)
            attentions = (("self", layer.self_attention, attend_self), ("cross", layer.cross_attention, attend_source))
            for kind, attention, attend in attentions:
                if attention and attend:
                    sublayer = f"{name}.{index}.{kind}_attention"
                    heads = attend(self._pre_norm(x, sublayer, attention.norm), index, sublayer, attention)
                    x = self._add_residual(
                        x, self.linear(heads, f"{sublayer}.output", attention.output), sublayer, attention.norm
                    )
            sublayer, weights = f"{name}.{index}.feed_forward", layer.feed_forward
            x = self._add_residual(
                x,
                self.feed_forward(self._pre_norm(x, sublayer, weights.norm), sublayer, weights),
                sublayer,
                weights.norm,
            )
        return self.norm(x, f"{name}.final_norm", stack.final_norm) if stack.final_norm else x

    def _recur(self, x: str, index: int, name: str, weights: Recurrence) -> str:
        """Add one step of a cell. Its output may share its input's buffer, since it is written after that is read."""
        graph, cell = self.graph, cell_names(self.architecture)[index]
        value = graph.reshape(self.linear(x, f"{name}.value", weights.value), -1, self.architecture.width)
        gate = graph.reshape(self.linear(x, f"{name}.gate", weights.gate), -1, self.architecture.width)
        kept = graph.op("Mul", graph.op("Sigmoid", gate), graph.op("Sub", cell, value))
        graph.ops("Add", [value, kept], [updated(cell)])
        return graph.unsqueeze(graph.op("Relu", updated(cell)), 1)

    def _pre_norm(self, x: str, sublayer: str, norm: Norm) -> str:
        return self.norm(x, f"{sublayer}.norm", norm) if self.architecture.norm_first else x

    def _add_residual(self, x: str, update: str, sublayer: str, norm: Norm) -> str:
        x = self.graph.op("Add", x, update)
        return x if self.architecture.norm_first else self.norm(x, f"{sublayer}.norm", norm)

    def embed(self, ids: str, positions: str, name: str, stack: Stack) -> str:
        graph, scale = self.graph, self.architecture.embedding_scale
        x = self.look_up(ids, f"{name}.embedding", stack.embedding)
        if name == "decoder" and self.architecture.blank_start:
            scales = np.full((self.architecture.decoder.max_tokens, 1), scale, np.float32)
            scales[0] = 0
            x = graph.op("Mul", x, graph.op("Gather", graph.weight(f"{name}.embedding_scales", scales), positions))
        else:
            x = self.scale(x, scale)
        if self.architecture.positions == "absolute":
            x = graph.op("Add", x, self._position_vectors(ids, positions, name, stack))
        return self.norm(x, f"{name}.embedding_norm", stack.embedding_norm) if stack.embedding_norm else x

    def _position_vectors(self, ids: str, positions: str, name: str, stack: Stack) -> str:
        graph = self.graph
        if (token := self.architecture.positionless_token) is not None:
            last = graph.constant(len(stack.positions) - 1)
            positions = graph.op("Where", graph.op("Equal", ids, graph.constant(token)), last, positions)
        return graph.op("Gather", graph.weight(f"{name}.positions", stack.positions), positions)

    def position_bias(self, queries: str, keys: str, name: str, stack: Stack) -> str:
        """Return the bias, [batch or 1, heads, queries, keys], for positions [batch or 1, queries] and [keys].

        The result is ABSENT for a model with absolute positions.
        """
        if self.architecture.positions != "relative":
            return ABSENT
        graph, reach = self.graph, len(stack.positions) // 2
        offsets = graph.op("Add", graph.op("Sub", keys, graph.unsqueeze(queries, 2)), graph.constant(reach))
        rows = graph.op("Clip", offsets, graph.constant(0), graph.constant(2 * reach))
        bias = graph.op("Gather", graph.weight(f"{name}.positions", stack.positions), rows)
        return graph.op("Transpose", bias, perm=[0, 3, 1, 2])

    def logits(self, x: str, network: Network) -> str:
        return self.linear(self.scale(x, self.architecture.output_scale), "output", network.output)

    def scale(self, x: str, factor: float) -> str:
        return x if factor == 1 else self.graph.op("Mul", x, self.graph.constant(factor, np.float32))

    def look_up(self, ids: str, name: str, table: Array) -> str:
        return self.graph.op("Gather", self.graph.weight(name, table), ids)

    def linear(self, x: str, name: str, linear: Linear) -> str:
        return self.add_bias(
            self.graph.op("MatMul", x, self.graph.weight(f"{name}.weight", linear.weight)), name, linear
        )

    def add_bias(self, x: str, name: str, weights: Linear | Norm) -> str:
        return x if weights.bias is None else self.graph.op("Add", x, self.graph.weight(f"{name}.bias", weights.bias))

    def feed_forward(self, x: str, name: str, weights: FeedForward) -> str:
        hidden = self.activation(self.linear(x, f"{name}.up", weights.up))
        if weights.gate:
            hidden = self.graph.op("Mul", hidden, self.linear(x, f"{name}.gate", weights.gate))
        return self.linear(hidden, f"{name}.down", weights.down)

    def norm(self, x: str, name: str, norm: Norm) -> str:
        graph = self.graph
        inputs = [x, graph.weight(f"{name}.gain", norm.gain)]
        if norm.bias is not None:
            inputs.append(graph.weight(f"{name}.bias", norm.bias))
        kind = "SimplifiedLayerNormalization" if self.architecture.norm == "rms" else "LayerNormalization"
        return graph.op(kind, *inputs, axis=-1, epsilon=self.architecture.norm_epsilon)

    def activation(self, x: str) -> str:
        match self.architecture.activation:
            case "relu":
                return self.graph.op("Relu", x)
            case "swish":
                return self.graph.op("QuickGelu", x, alpha=1.0, domain=CONTRIB)  # x * sigmoid(alpha * x)
            case "gelu":
                return self.graph.op("Gelu", x, domain=CONTRIB)
            case "gelu_tanh":
                return self.graph.op("FastGelu", x, domain=CONTRIB)
