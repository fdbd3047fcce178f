"""Graphs in standard operators only, for other runtimes: whole sequences, explicit masks, and no cache."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import onnx

from dragoman.bundle.manifest import StackShape
from dragoman_export.errors import ExportError
from dragoman_export.graph.blocks import Attend, Blocks
from dragoman_export.graph.builder import Graph, Tensors, WeightFile
from dragoman_export.network.description import Attention, Network, Norm

DEFAULT_OPSET, _MIN_OPSET = 17, 16
# A little under protobuf's 2 GB, to leave room for the nodes.
_MAX_INLINE_BYTES = 2**31 - 2**24
# Scores that the softmax turns into zero. The future is lower still, so that a position with only padding behind it
# attends to that padding, and not to later tokens.
_PADDING, _FUTURE = -1e30, -3e38

_SOURCE, _TARGET = ("batch", "source_length"), ("batch", "target_length")


def check_opset(opset: int) -> None:
    highest = onnx.defs.onnx_opset_version()
    if not _MIN_OPSET <= opset <= highest:
        raise ExportError(f"the opset version must be from {_MIN_OPSET} to {highest}, not {opset}")


class _StandardBlocks(Blocks):
    def norm(self, x: str, name: str, norm: Norm) -> str:
        graph, architecture = self.graph, self.architecture
        if architecture.norm == "layer":
            if graph.opset >= 17:
                return super().norm(x, name, norm)
            x = graph.op("Sub", x, self._mean(x))
        variance = graph.op("Add", self._mean(graph.op("Mul", x, x)), self._number(architecture.norm_epsilon))
        x = graph.op("Mul", graph.op("Div", x, graph.op("Sqrt", variance)), graph.weight(f"{name}.gain", norm.gain))
        return self.add_bias(x, name, norm)

    def activation(self, x: str) -> str:
        op = self.graph.op
        match self.architecture.activation:
            case "relu":
                return super().activation(x)
            case "swish":
                return op("Mul", x, op("Sigmoid", x))
            case "gelu":
                curve = op("Erf", self.scale(x, 0.5**0.5))
            case "gelu_tanh":
                cubic = op("Add", x, self.scale(op("Mul", x, op("Mul", x, x)), 0.044715))
                curve = op("Tanh", self.scale(cubic, (2 / np.pi) ** 0.5))
        return op("Mul", self.scale(x, 0.5), op("Add", curve, self._number(1)))

    def _number(self, value: float) -> str:
        return self.graph.constant(value, np.float32)

    def _mean(self, x: str) -> str:
        if self.graph.opset >= 18:
            return self.graph.op("ReduceMean", x, self.graph.constant([-1]))
        return self.graph.op("ReduceMean", x, axes=[-1])

    def positions(self, ids: str, columns: str) -> str:
        """Return each token's position as Transformers numbers it, which skips a token that has no position."""
        graph, uncounted = self.graph, self.architecture.positionless_token
        if uncounted is None:
            return columns
        counted = graph.cast(graph.op("Not", graph.op("Equal", ids, graph.constant(uncounted))), np.int64)
        return graph.op("Sub", graph.op("CumSum", counted, graph.constant(1)), graph.constant(1))

    def padding(self, mask: str, like: str, shape: tuple[str, str]) -> str:
        """Turn a mask, [batch, keys], into a bias to add to the scores: [batch, 1, 1, keys]."""
        graph = self.graph
        # A mask of another shape might broadcast silently. This way it fails, and the error quotes the node's name.
        sizes = graph.op("Shape", like, end=2)
        (mask,) = graph.ops("Reshape", [mask, sizes], [None], label=f"{mask} must have shape [{', '.join(shape)}]")
        return graph.unsqueeze(graph.op("Where", graph.cast(mask, bool), self._number(0), self._number(_PADDING)), 1, 2)

    def attention(self, shape: StackShape, *biases: str, memory: str | None = None) -> Attend:
        graph = self.graph

        def heads(x: str, order: list[int]) -> str:
            return graph.op("Transpose", graph.reshape(x, 0, 0, shape.heads, shape.head_size), perm=order)

        def attend(x: str, index: int, name: str, weights: Attention) -> str:
            query = heads(self.linear(x, f"{name}.query", weights.query), [0, 2, 1, 3])
            key = heads(self.linear(memory or x, f"{name}.key", weights.key), [0, 2, 3, 1])
            value = heads(self.linear(memory or x, f"{name}.value", weights.value), [0, 2, 1, 3])
            scores = self.scale(graph.op("MatMul", query, key), shape.attention_scale)  # [batch, heads, queries, keys]
            for bias in filter(None, biases):
                scores = graph.op("Add", scores, bias)
            mixed = graph.op("MatMul", graph.op("Softmax", scores, axis=-1), value)
            return graph.reshape(graph.op("Transpose", mixed, perm=[0, 2, 1, 3]), 0, 0, -1)

        return attend


def write_portable_encoder(network: Network, path: Path, opset: int) -> None:
    graph, architecture = Graph(opset), network.architecture
    blocks = _StandardBlocks(graph, architecture)
    columns = graph.count_to(graph.size("input_ids", 1))
    bias = blocks.position_bias(graph.unsqueeze(columns, 0), columns, "encoder", network.encoder)
    attend = blocks.attention(architecture.encoder, bias, blocks.padding("attention_mask", "input_ids", _SOURCE))
    x = blocks.embed("input_ids", blocks.positions("input_ids", columns), "encoder", network.encoder)
    graph.rename(blocks.stack(x, "encoder", network.encoder, attend), "hidden_states")
    inputs = dict.fromkeys(["input_ids", "attention_mask"], ("tensor(int64)", _SOURCE))
    _save(graph, path, inputs, {"hidden_states": ("tensor(float)", (*_SOURCE, architecture.width))}, {})


def write_portable_decoder(network: Network, path: Path, opset: int, metadata: Mapping[str, str]) -> None:
    graph, architecture = Graph(opset), network.architecture
    blocks, shape, memory = _StandardBlocks(graph, architecture), architecture.decoder, "encoder_hidden_states"
    columns = graph.count_to(graph.size("input_ids", 1))
    bias = blocks.position_bias(graph.unsqueeze(columns, 0), columns, "decoder", network.decoder)
    future = graph.op("Greater", columns, graph.unsqueeze(columns, 1))  # [queries, keys]
    padding = blocks.padding("decoder_attention_mask", "input_ids", _TARGET)
    attend_self = blocks.attention(shape, bias, graph.op("Where", future, graph.constant(_FUTURE, np.float32), padding))
    attend_source = blocks.attention(shape, blocks.padding("encoder_attention_mask", memory, _SOURCE), memory=memory)
    x = blocks.embed("input_ids", blocks.positions("input_ids", columns), "decoder", network.decoder)
    x = blocks.stack(x, "decoder", network.decoder, attend_self, attend_source)
    graph.rename(blocks.logits(x, network), "logits")
    inputs: Tensors = {
        "input_ids": ("tensor(int64)", _TARGET),
        memory: ("tensor(float)", (*_SOURCE, architecture.width)),
        "encoder_attention_mask": ("tensor(int64)", _SOURCE),
        "decoder_attention_mask": ("tensor(int64)", _TARGET),
    }
    _save(graph, path, inputs, {"logits": ("tensor(float)", (*_TARGET, shape.vocabulary))}, metadata)


def _save(graph: Graph, path: Path, inputs: Tensors, outputs: Tensors, metadata: Mapping[str, str]) -> None:
    """Save the graph as one file if its weights fit, since that is the easiest to take elsewhere."""
    weights = WeightFile(path.with_name(f"{path.name}.data")) if graph.weight_bytes > _MAX_INLINE_BYTES else None
    graph.save(path, inputs, outputs, metadata, weights)
