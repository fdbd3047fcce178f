"""Weights in the process's own memory. A mapped file would change, or vanish, when someone overwrote the bundle."""

import mmap
from collections import defaultdict
from collections.abc import Sequence
from posixpath import dirname

from dragoman.bundle.files import Bundle, damaged
from dragoman.bundle.manifest import FUSED_WEIGHTS_FILE, WEIGHTS_FILE
from dragoman.engine.backends.memory import reserve

# Field numbers in onnx.proto. The `onnx` package knows them, but an installation that only serves doesn't have it.
_MODEL_GRAPH = 7
_GRAPH_NODE, _GRAPH_INITIALIZER = 1, 5
_NODE_INPUT, _NODE_OP_TYPE = 1, 4
_TENSOR_NAME, _TENSOR_EXTERNAL_DATA = 8, 13
_KEY, _VALUE = 1, 2


def load_weights(bundle: Bundle, name: str, *, huge_pages: bool = False) -> mmap.mmap | None:
    """Read and check a weights file. Return None for a model so small that its graphs hold all of its weights."""
    if name not in bundle.manifest.files:
        return None
    memory = reserve(max(1, bundle.size(name)), huge_pages=huge_pages)
    bundle.read_into(name, memory)
    return memory


def matrix_spans(graphs: Sequence[bytes]) -> list[set[tuple[int, int]]]:
    """Return, for each graph, the spans in the weights file of the tensors that only matrix products use."""
    by_graph, others = [], set[tuple[int, int]]()
    for content in graphs:
        matrices = set[tuple[int, int]]()
        by_graph.append(matrices)
        graph = _fields(_fields(content)[_MODEL_GRAPH][0])
        spans = _tensor_spans(graph)
        for node in map(_fields, graph[_GRAPH_NODE]):
            for index, name in enumerate(node[_NODE_INPUT]):
                if name in spans:
                    is_matrix = index == 1 and node[_NODE_OP_TYPE][0].startswith(b"MatMul")
                    if is_matrix:
                        matrices.add(spans[name])
                    else:
                        others.add(spans[name])
    return [matrices - others for matrices in by_graph]


def check_weights_lengths(bundle: Bundle) -> None:
    """Notice a weights file that was cut off, which is the usual damage, without reading it."""
    for name in bundle.manifest.files.keys() & {WEIGHTS_FILE, FUSED_WEIGHTS_FILE}:
        graphs = [one for one in bundle.manifest.files if one.endswith(".onnx") and dirname(one) == dirname(name)]
        for graph in graphs:
            spans = _tensor_spans(_fields(_fields(bundle.read(graph))[_MODEL_GRAPH][0]))
            if max((stop for _, stop in spans.values()), default=0) > bundle.size(name):
                raise damaged(bundle.folder / name, "is cut off")


def _tensor_spans(graph: dict[int, list[bytes]]) -> dict[bytes, tuple[int, int]]:
    spans = {}
    for tensor in map(_fields, graph[_GRAPH_INITIALIZER]):
        properties = map(_fields, tensor[_TENSOR_EXTERNAL_DATA])
        if place := {one[_KEY][0]: one[_VALUE][0] for one in properties}:
            start = int(place[b"offset"])
            spans[tensor[_TENSOR_NAME][0]] = (start, start + int(place[b"length"]))
    return spans


def _fields(message: bytes) -> dict[int, list[bytes]]:
    from google.protobuf import empty_pb2, unknown_fields  # one model on the fused back end needs none

    fields = defaultdict(list)
    for field in unknown_fields.UnknownFieldSet(empty_pb2.Empty.FromString(message)):  # type: ignore[attr-defined]
        fields[field.field_number].append(field.data)
    return fields
