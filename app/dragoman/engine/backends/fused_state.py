"""The fused decoder's state, and reading the few best tokens that it gives for each row."""

from collections.abc import Sequence
from functools import cached_property
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dragoman.bundle.graphs import BEST_TOKENS, BLOCK_TOKENS, paged_cache_outputs
from dragoman.bundle.manifest import Manifest
from dragoman.engine.backends.bound_state import BoundDecoderState, Buffers
from dragoman.engine.backends.interface import Continuation, Floats, SourceCache
from dragoman.engine.backends.paged_cache import PagedCache
from dragoman.engine.runtime import InferenceSession
from dragoman.engine.task import Task

_NO_TOKEN = -1
_WITHOUT_BANNED, _WITH_BANNED = 0, 1  # the columns of `log_totals`, each a row's log-sum-exp
_WANTED, _UNWANTED = np.array([True]), np.array([False])


class FusedDecoderState(BoundDecoderState):
    """Each row names the cache's blocks that it reads, so no block is copied when a row moves or branches.

    A row owns the blocks that it appends to, and a task's first row owns those of the source. Beams read each other's
    blocks, and so a task's rows must be released together.
    """

    def __init__(self, manifest: Manifest, size: int) -> None:
        super().__init__(manifest, size)
        encoder, decoder = manifest.architecture.encoder, manifest.architecture.decoder
        self._cache = PagedCache(manifest.architecture, size)
        self._owned_blocks: dict[int, list[int]] = {}  # by row
        self._candidates: dict[int, tuple[int, ...]] = {}  # by row: all the tokens that a scoring task is fed
        self._banned = np.array(manifest.tokens.banned, np.int32)
        # `fused_decoder_interface`, in bundle/graphs.py, says what these are.
        self._inputs: dict[str, NDArray[Any]] = {
            "source_blocks": np.zeros((size, encoder.max_tokens), np.int32),
            "source_lengths": np.zeros(size, np.int32),
            "align_ranges": np.zeros((size, 2), np.int32),
            "counts": np.zeros(size, np.int32),
            "want_totals": np.zeros(size, np.bool_),
            "scored_tokens": np.zeros(size, np.int32),
        }
        if manifest.architecture.self_attention_layers:
            self._inputs["target_blocks"] = np.zeros((size, decoder.max_tokens), np.int32)
        self.outputs: dict[str, NDArray[Any]] = {
            "best_tokens": np.zeros((size, BEST_TOKENS), np.int32),
            "best_logits": np.zeros((size, BEST_TOKENS), np.float32),
            "log_totals": np.zeros((size, 2), np.float32),
            "scored_logits": np.zeros(size, np.float32),
            "origins": np.zeros(size, np.int32),
            "states": np.zeros((size, manifest.architecture.width), np.float32),
        }

    def add_task(self, rows: Sequence[int], task: Task, source_cache: SourceCache) -> None:
        # How many best tokens a row needs. One row may have to fill all beams, even if one of its tokens is the end.
        count = len(task.avoided) + (task.beams + 1 if task.beams > 1 else 1)
        if count > BEST_TOKENS:
            raise ValueError("a task avoids more tokens than the decoder offers")
        length, inputs = len(source_cache), self._inputs
        if length > self.manifest.architecture.encoder.max_tokens:
            raise ValueError("a task's source is longer than the model takes")
        blocks = self._cache.store(source_cache)
        super().add_task(rows, task, source_cache)
        for row in rows:
            self._owned_blocks[row] = blocks.copy() if row == rows[0] else []
            inputs["source_blocks"][row, :length] = np.repeat(blocks, BLOCK_TOKENS)[:length]
            inputs["source_lengths"][row] = length
            inputs["align_ranges"][row] = task.align or (0, 0)
            inputs["counts"][row] = count
            inputs["want_totals"][row] = task.beams > 1 or task.candidate is not None
            inputs["scored_tokens"][row] = _NO_TOKEN
            if task.candidate is not None:
                self._candidates[row] = (*task.forced, *task.candidate, self.manifest.tokens.end)

    def move(self, from_row: int, to_row: int) -> None:
        super().move(from_row, to_row)
        for array in self._inputs.values():
            array[to_row] = array[from_row]
        self._owned_blocks[to_row] = self._owned_blocks.pop(from_row)
        if from_row in self._candidates:
            self._candidates[to_row] = self._candidates.pop(from_row)

    def release(self, row: int) -> None:
        super().release(row)
        self._candidates.pop(row, None)
        self._cache.free(self._owned_blocks.pop(row))

    def _branch_cache(self, parent: int, row: int, shared: int) -> None:
        blocks, length = self._inputs["target_blocks"], self.positions[parent]
        blocks[row, :length] = blocks[parent, :length]

    def release_memory(self) -> None:
        self._cache.release_memory()

    def step(self, decoder: InferenceSession, count: int) -> "BestTokensOutput":
        for row, tokens in self._candidates.items():
            self._inputs["scored_tokens"][row] = tokens[self.positions[row]]
        self._extend(count)
        self._run(decoder, count)
        return BestTokensOutput(self, count)

    def step_logits(self, decoder: InferenceSession, count: int) -> Floats:
        logits = np.empty((count, self.manifest.architecture.decoder.vocabulary), np.float32)
        self._extend(count)
        decoder.run_with_iobinding(self._bind(decoder, count, *self._buffers(count, logits)))
        self.positions[:count] += 1
        return logits

    def _extend(self, count: int) -> None:
        """Give a new block to each row that has filled its last."""
        if "target_blocks" not in self._inputs:
            return
        for row, position in enumerate(self.positions[:count].tolist()):
            if position % BLOCK_TOKENS == 0:
                block = self._cache.allocate()
                self._owned_blocks[row].append(block)
                self._inputs["target_blocks"][row, position : position + BLOCK_TOKENS] = block

    def _buffers(self, count: int, logits: Floats | None = None) -> tuple[Buffers, Buffers]:
        inputs = {name: array[:count] for name, array in self._inputs.items()}
        inputs |= {"banned": self._banned, "want_logits": _UNWANTED if logits is None else _WANTED}
        outputs = {name: array[:count] for name, array in self.outputs.items()}
        outputs["logits"] = np.empty((count, 0), np.float32) if logits is None else logits
        inputs["cache"] = self._cache.data
        outputs |= dict.fromkeys(paged_cache_outputs(self.manifest.architecture), self._cache.data)
        return inputs, outputs


class BestTokensOutput:
    """Arrays become lists once for all rows, since that is quicker than indexing them."""

    def __init__(self, state: FusedDecoderState, count: int) -> None:
        self._state = state
        self._count = count
        self._outputs = state.outputs

    @cached_property
    def _first(self) -> list[int]:
        first: list[int] = self._outputs["best_tokens"][: self._count, 0].tolist()
        return first

    @cached_property
    def _ranked(self) -> tuple[list[list[int]], list[list[float]]]:
        """Each row's best tokens, and their log-probabilities."""
        # Banning before the softmax is the same as renormalising after it.
        column = _WITHOUT_BANNED if self._state.manifest.beam_rules.renormalise else _WITH_BANNED
        tokens = self._outputs["best_tokens"][: self._count]
        log_probs = self._outputs["best_logits"][: self._count] - self._outputs["log_totals"][: self._count, [column]]
        width = int((tokens != _NO_TOKEN).any(axis=0).sum())
        return tokens[:, :width].tolist(), log_probs[:, :width].tolist()

    def best(self, row: int) -> int:
        if self._first[row] not in self._state.tasks[row].avoided:
            return self._first[row]
        avoided = self._state.avoided(row)
        return next(int(token) for token in self._outputs["best_tokens"][row] if token not in avoided)

    def continuations(self, rows: Sequence[int], scores: Sequence[float]) -> list[Continuation]:
        tokens, log_probs = self._ranked
        left_out = (_NO_TOKEN, *self._state.avoided(rows[0]))
        found = [
            (scores[beam] + log_prob, beam, token)
            for beam, row in enumerate(rows)
            for token, log_prob in zip(tokens[row], log_probs[row], strict=True)
            if token not in left_out
        ]
        found.sort(key=itemgetter(0), reverse=True)
        return found[: 2 * len(rows)]

    def log_prob(self, row: int, token: int) -> float:
        return float(self._outputs["scored_logits"][row]) - float(self._outputs["log_totals"][row, _WITH_BANNED])

    def origin(self, row: int) -> int:
        return int(self._outputs["origins"][row])
