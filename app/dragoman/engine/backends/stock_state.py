"""The stock decoder's state, and choosing tokens from its logits in NumPy."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dragoman.bundle.graphs import cache_names, updated
from dragoman.bundle.manifest import Manifest
from dragoman.engine.backends.bound_state import BoundDecoderState, Buffers
from dragoman.engine.backends.interface import Continuation, DecoderState, Floats, SourceCache
from dragoman.engine.backends.memory import release_pages, reserve
from dragoman.engine.runtime import InferenceSession
from dragoman.engine.task import Task

# A row that held more tokens than this gives its pages back; below it, faulting them in again isn't worth it.
_KEPT_TOKENS = 64
_FOLD = 512  # the width to which `_top_k_superset` folds a row of logits


def cache_type(manifest: Manifest) -> np.dtype[np.generic]:
    return np.dtype(np.int8 if manifest.cache_precision == "int8" else np.float32)


class _KVCache:
    """Keys and values: [2 * layers, rows, heads, capacity, head size].

    Every row has address space for the longest sentence, but only written pages take memory. So that follows the tokens
    in flight, and the buffers never move, which keeps the session bindings valid.
    """

    def __init__(self, manifest: Manifest, layers: int, rows: int, capacity: int) -> None:
        decoder, dtype = manifest.architecture.decoder, cache_type(manifest)
        shape = (2 * layers, rows, decoder.heads, capacity, decoder.head_size)
        self._memory = reserve(max(1, math.prod(shape) * dtype.itemsize))
        self.data: NDArray[Any] = np.ndarray(shape, dtype, self._memory)

    def release_all(self) -> None:
        release_pages(self._memory, 0, len(self._memory))

    def release(self, row: int) -> None:
        tensor_bytes, row_bytes = self.data.strides[:2]
        for start in range(row * row_bytes, self.data.nbytes, tensor_bytes):
            release_pages(self._memory, start, start + row_bytes)

    def copy(self, from_row: int, to_row: int, stop: int, start: int = 0) -> None:
        # One tensor at a time: across the whole buffer NumPy would suspect an overlap and copy twice.
        for tensor in self.data:
            tensor[to_row, :, start:stop] = tensor[from_row, :, start:stop]


class StockDecoderState(BoundDecoderState):
    """A row's caches stand at its own index, so they are copied when it moves or branches."""

    def __init__(self, manifest: Manifest, size: int) -> None:
        super().__init__(manifest, size)
        architecture = manifest.architecture
        self.source_ends = np.zeros(size, np.int32)
        self._source = _KVCache(manifest, architecture.decoder.layers, size, architecture.encoder.max_tokens)
        self._target = _KVCache(manifest, architecture.self_attention_layers, size, architecture.decoder.max_tokens)
        self._attention = np.empty((size, architecture.encoder.max_tokens), np.float32)
        self._logits = np.empty((size, architecture.decoder.vocabulary), np.float32)
        self._banned = np.array(manifest.tokens.banned, np.intp)

    def add_task(self, rows: Sequence[int], task: Task, source_cache: SourceCache) -> None:
        super().add_task(rows, task, source_cache)
        length = len(source_cache)  # [tokens, 2 * layers, heads, head size]
        for row in rows:
            self._source.data[:, row, :, :length] = source_cache.transpose(1, 2, 0, 3)
            self.source_ends[row] = length - 1

    def move(self, from_row: int, to_row: int) -> None:
        super().move(from_row, to_row)
        self._source.copy(from_row, to_row, self.source_ends[from_row] + 1)
        self._target.copy(from_row, to_row, self.positions[from_row])
        self.source_ends[to_row] = self.source_ends[from_row]
        self._release_long_row(from_row)

    def release(self, row: int) -> None:
        super().release(row)
        self._release_long_row(row)

    def _release_long_row(self, row: int) -> None:
        if self.source_ends[row] >= _KEPT_TOKENS:
            self._source.release(row)
        if self.positions[row] > _KEPT_TOKENS:
            self._target.release(row)

    def _branch_cache(self, parent: int, row: int, shared: int) -> None:
        self._target.copy(parent, row, self.positions[parent], shared)

    def release_memory(self) -> None:
        self._source.release_all()
        self._target.release_all()

    def step(self, decoder: InferenceSession, count: int) -> "LogitsOutput":
        return LogitsOutput(self, self.step_logits(decoder, count), self._attention, self._banned)

    def step_logits(self, decoder: InferenceSession, count: int) -> Floats:
        self._run(decoder, count)
        return self._logits[:count]

    def _buffers(self, count: int) -> tuple[Buffers, Buffers]:
        inputs: dict[str, NDArray[Any]] = {"source_ends": self.source_ends[:count]}
        outputs = {"logits": self._logits[:count], "attention": self._attention[:count]}
        for side, kv_cache in (("source", self._source), ("target", self._target)):
            for name, tensor in zip(cache_names(side, len(kv_cache.data) // 2), kv_cache.data, strict=True):
                inputs[name] = outputs[updated(name)] = tensor[:count]
        return inputs, outputs


class LogitsOutput:
    """A step's logits, [rows, vocabulary], with the banned tokens at minus infinity."""

    def __init__(self, state: DecoderState, logits: Floats, attention: Floats, banned: NDArray[np.intp]) -> None:
        self._state = state
        self._logits = logits
        self._attention = attention
        self._banned = banned
        self._banned_logits = logits[:, banned]
        logits[:, banned] = -np.inf

    @cached_property
    def _largest(self) -> list[int]:
        """For all rows in one call, since each NumPy call may hand the interpreter to another worker."""
        largest: list[int] = self._logits.argmax(axis=1).tolist()
        return largest

    def best(self, row: int) -> int:
        avoided = self._state.avoided(row)
        if self._largest[row] not in avoided:
            return self._largest[row]
        logits = self._logits[row].copy()
        logits[list(avoided)] = -np.inf
        return int(logits.argmax())

    def continuations(self, rows: Sequence[int], scores: Sequence[float]) -> list[Continuation]:
        """In fp32 and in Transformers' order of operations, so that near ties fall the same way."""
        logits, so_far = self._logits[list(rows)], np.array(scores, np.float32)
        # Banning before the softmax is the same as renormalising after it.
        totals = self._log_normalisers(rows, with_banned=not self._state.manifest.beam_rules.renormalise)
        logits[:, list(self._state.avoided(rows[0]))] = -np.inf
        count = 2 * len(rows)
        beams, tokens = _top_k_superset(logits, so_far - totals, count)
        sums = (logits[beams, tokens] - totals[beams]) + so_far[beams]
        best = np.argsort(-sums, kind="stable")[:count]
        return list(zip(sums[best].tolist(), beams[best].tolist(), tokens[best].tolist(), strict=True))

    def log_prob(self, row: int, token: int) -> float:
        banned = self._banned_logits[row, self._banned == token]
        logit = banned[0] if banned.size else self._logits[row, token]
        return float(logit) - float(self._log_normalisers([row], with_banned=True)[0])

    def origin(self, row: int) -> int:
        start, stop = self._state.tasks[row].align or (0, 1)
        return start + int(self._attention[row, start:stop].argmax())

    def _log_normalisers(self, rows: Sequence[int], *, with_banned: bool) -> Floats:
        """What to take from each row's logits to make them log-probabilities."""
        totals = np.array([_log_sum_exp(self._logits[row]) for row in rows], np.float32)
        if with_banned and self._banned.size:
            totals = np.logaddexp(totals, np.logaddexp.reduce(self._banned_logits[list(rows)], axis=1))
        return totals


def _log_sum_exp(logits: Floats) -> float:
    # Logits are nearly always small enough for exp(), which saves the two passes that make it safe.
    with np.errstate(over="ignore"):
        total = float(np.einsum("i->", np.exp(logits)))  # three times as quick as sum()
    if 1e-25 < total < 1e35:
        return math.log(total)
    peak = logits.max()
    return float(peak) + math.log(np.exp(logits - peak).sum())


def _top_k_superset(logits: Floats, offsets: Floats, count: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The places of a few values of logits + offsets, among which are the `count` largest.

    Partitioning a whole vocabulary is slow. Folding it by a maximum is quick, and since the folded values are real
    ones, their count-th largest is a floor that nothing wanted lies under.
    """
    rows, size = logits.shape
    folded = logits[:, : size - size % _FOLD].reshape(rows, -1, _FOLD).max(axis=1) if size >= _FOLD else logits
    floor = np.partition(folded + offsets[:, None], -count, axis=None)[-count]
    margin = 1e-5 * (1 + np.abs(offsets))  # for rounding
    return np.divmod(np.flatnonzero(logits >= (floor - offsets - margin)[:, None]), size)
