"""How fast a model could be if nothing but its int8 matrix products took time."""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx

from dragoman.engine.runtime import open_session
from dragoman_export.graph.builder import CONTRIB, Graph

_ROWS, _INPUTS, _OUTPUTS, _RUNS = 512, 512, 1024, 200


def peak_rate(threads: int) -> float:
    """Multiply-adds a second, with every thread on a product whose weights stay in its cache. The best of five."""
    with tempfile.TemporaryDirectory() as name:
        graph = Graph(21)
        weight, one = graph.weight("weight", np.ones((_INPUTS, _OUTPUTS), np.int8)), graph.constant(1, np.float32)
        graph.rename(graph.op("MatMulIntegerToFloat", "x", weight, one, one, domain=CONTRIB), "y")
        path = Path(name, "product.onnx")
        graph.save(path, {"x": ("tensor(uint8)", (_ROWS, _INPUTS))}, {"y": ("tensor(float)", (_ROWS, _OUTPUTS))})
        session = open_session(path, 1)
    inputs = {"x": np.ones((_ROWS, _INPUTS), np.uint8)}

    def seconds() -> float:
        began = time.perf_counter()
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(lambda _: session.run(None, inputs)[0].size, range(_RUNS * threads)))
        return time.perf_counter() - began

    return threads * _RUNS * _ROWS * _INPUTS * _OUTPUTS / min(seconds() for _ in range(5))


def multiply_adds(graph_file: Path) -> int:
    """What one token costs in a graph's int8 products."""
    graph = onnx.load(graph_file, load_external_data=False).graph
    sizes = {tensor.name: int(np.prod(tensor.dims)) for tensor in graph.initializer}
    return sum(sizes[node.input[1]] for node in graph.node if node.op_type == "MatMulIntegerToFloat")
