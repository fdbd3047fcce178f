"""The decoder's state for a batch: one row a sequence, in buffers that ONNX Runtime updates in place."""

import math
import mmap
import sys
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from dragoman.engine.graphs import cache_names, updated
from dragoman.engine.manifest import Manifest
from dragoman.engine.runtime import InferenceSession, IOBinding, OrtValue

# A row that held more tokens than this gives its pages back; below it, faulting them in again isn't worth it.
_KEPT_TOKENS = 64


def _cache_type(manifest: Manifest) -> DTypeLike:
    return np.int8 if manifest.cache_precision == "int8" else np.float32


def bytes_per_token(manifest: Manifest) -> int:
    """What one source or target token takes in the cache."""
    shape = manifest.architecture.decoder
    return 2 * shape.layers * shape.heads * shape.head_size * np.dtype(_cache_type(manifest)).itemsize


def _reserve(size: int) -> mmap.mmap:
    if sys.platform != "linux":
        return mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
    # Without NORESERVE, which Python names from 3.13 on, a small machine refuses more address space than it has memory.
    memory = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE | getattr(mmap, "MAP_NORESERVE", 0x4000))
    with suppress(OSError):  # a kernel built without huge pages
        memory.madvise(mmap.MADV_NOHUGEPAGE)  # one would back many rows' unused space
    return memory


class Cache:
    """Keys and values: [2 * layers, rows, heads, capacity, head size].

    Every row has address space for the longest sentence, but the system only backs the pages that are written. So
    memory follows the tokens in flight, and the buffers never move, which keeps the session bindings valid.
    """

    def __init__(self, manifest: Manifest, rows: int, capacity: int) -> None:
        decoder = manifest.architecture.decoder
        shape = (2 * decoder.layers, rows, decoder.heads, capacity, decoder.head_size)
        dtype = np.dtype(_cache_type(manifest))
        self._memory = _reserve(math.prod(shape) * dtype.itemsize)
        self.data: NDArray[Any] = np.frombuffer(self._memory, dtype).reshape(shape)

    def copy(self, origin: int, destination: int, stop: int, start: int = 0) -> None:
        # One tensor at a time: across the whole buffer NumPy would suspect an overlap and copy twice.
        for tensor in self.data:
            tensor[destination, :, start:stop] = tensor[origin, :, start:stop]

    def release_all(self) -> None:
        if hasattr(mmap, "MADV_DONTNEED"):
            self._memory.madvise(mmap.MADV_DONTNEED)

    def release(self, row: int, length: int) -> None:
        if length <= _KEPT_TOKENS or not hasattr(mmap, "MADV_DONTNEED"):
            return
        tensor_bytes, row_bytes = self.data.strides[:2]
        for offset in range(row * row_bytes, self.data.nbytes, tensor_bytes):
            start = offset + -offset % mmap.PAGESIZE
            size = (offset + row_bytes - start) // mmap.PAGESIZE * mmap.PAGESIZE
            if size > 0:
                self._memory.madvise(mmap.MADV_DONTNEED, start, size)


class Rows:
    """Live rows are always the first ones, so a step runs on a prefix of every buffer."""

    def __init__(self, manifest: Manifest, size: int) -> None:
        architecture = manifest.architecture
        self.size = size
        self.tokens = np.zeros(size, np.int64)  # each row's next input
        self.positions = np.zeros(size, np.int32)  # and where that input stands
        self.source_ends = np.zeros(size, np.int32)
        self.source = Cache(manifest, size, architecture.encoder.max_tokens)
        self.target = Cache(manifest, size, architecture.decoder.max_tokens)
        self.attention = np.empty((size, architecture.encoder.max_tokens), np.float32)  # of the last step
        self._logits = np.empty((size, architecture.decoder.vocabulary), np.float32)
        self._start = manifest.tokens.start
        self._layers = architecture.decoder.layers
        self._bindings: dict[tuple[InferenceSession, int], IOBinding] = {}

    def fill(self, row: int, source_cache: NDArray[Any]) -> None:
        """Begin a sequence, given its source's [tokens, 2 * layers, heads, head size]."""
        length = len(source_cache)
        self.source.data[:, row, :, :length] = source_cache.transpose(1, 2, 0, 3)
        self.tokens[row], self.positions[row], self.source_ends[row] = self._start, 0, length - 1

    def move(self, origin: int, destination: int) -> None:
        self.source.copy(origin, destination, self.source_ends[origin] + 1)
        self.target.copy(origin, destination, self.positions[origin])
        for array in (self.tokens, self.positions, self.source_ends):
            array[destination] = array[origin]
        self.release(origin)

    def branch(self, parent: int, row: int, shared: int) -> None:
        """Give a row the history of another with the same source. Their first `shared` positions are alike already."""
        self.target.copy(parent, row, self.positions[parent], shared)

    def release(self, row: int) -> None:
        self.source.release(row, self.source_ends[row] + 1)
        self.target.release(row, self.positions[row])

    def step(self, decoder: InferenceSession, count: int) -> NDArray[np.float32]:
        """Feed the first `count` rows their tokens. The logits, [count, vocabulary], last until the next step."""
        key = (decoder, count)
        if key not in self._bindings:
            self._bindings[key] = self._bind(decoder, count)
        decoder.run_with_iobinding(self._bindings[key])
        self.positions[:count] += 1
        return self._logits[:count]

    def _bind(self, decoder: InferenceSession, count: int) -> IOBinding:
        def view(array: NDArray[Any]) -> OrtValue:
            return OrtValue.ortvalue_from_numpy(array[:count])  # shares the array's memory

        binding = decoder.io_binding()
        binding.bind_ortvalue_input("tokens", view(self.tokens))
        binding.bind_ortvalue_input("positions", view(self.positions))
        binding.bind_ortvalue_input("source_ends", view(self.source_ends))
        binding.bind_ortvalue_output("logits", view(self._logits))
        binding.bind_ortvalue_output("attention", view(self.attention))
        for side, cache in (("source", self.source), ("target", self.target)):
            for name, tensor in zip(cache_names(side, self._layers), cache.data, strict=True):
                shared = view(tensor)
                binding.bind_ortvalue_input(name, shared)
                binding.bind_ortvalue_output(updated(name), shared)
        return binding
