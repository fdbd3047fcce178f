"""The fused decoder's KV cache: one pool of blocks for the sources and targets of a batch."""

import heapq
import math
from collections.abc import Sequence

import numpy as np

from dragoman.bundle.graphs import BLOCK_TOKENS, paged_cache_block
from dragoman.bundle.manifest import Architecture
from dragoman.engine.backends.interface import SourceCache
from dragoman.engine.backends.memory import release_pages, reserve

_KEPT_BYTES = 4 * 2**20  # by an empty pool, so that sentences that come one at a time find their pages there


class PagedCache:
    """The pool has address space for the longest sentence in every row, and always uses its lowest free block.

    So memory follows the tokens in flight, and is dense enough for huge pages, without which attention spends a quarter
    of its time on address translation.
    """

    def __init__(self, architecture: Architecture, rows: int) -> None:
        stacks = (architecture.encoder, architecture.decoder)
        blocks = rows * sum(math.ceil(stack.max_tokens / BLOCK_TOKENS) for stack in stacks)
        shape = (blocks, *paged_cache_block(architecture))
        self._memory = reserve(math.prod(shape), huge_pages=True)
        self.data = np.frombuffer(self._memory, np.int8).reshape(shape)
        self._touched = 0  # blocks from this one on are free too
        self._free: list[int] = []  # a heap

    def allocate(self) -> int:
        if self._free:
            return heapq.heappop(self._free)
        self._touched += 1
        return self._touched - 1

    def store(self, source_cache: SourceCache) -> list[int]:
        """Copy [tokens, layers * 2 * features] into new blocks."""
        layers, _, token_bytes = self.data.shape[1:]
        by_layer = source_cache.reshape(-1, layers, token_bytes).swapaxes(0, 1)
        blocks = []
        for start in range(0, len(source_cache), BLOCK_TOKENS):
            tokens = by_layer[:, start : start + BLOCK_TOKENS]
            blocks.append(self.allocate())
            self.data[blocks[-1], :, : tokens.shape[1]] = tokens
        return blocks

    def free(self, blocks: Sequence[int]) -> None:
        for block in blocks:
            heapq.heappush(self._free, block)
        if len(self._free) == self._touched and self._touched * self.data.strides[0] > _KEPT_BYTES:
            self.release_memory(_KEPT_BYTES)

    def release_memory(self, kept_bytes: int = 0) -> None:
        """Give the pool's pages back to the system. Every block must be free."""
        release_pages(self._memory, kept_bytes, len(self._memory))
        self._touched, self._free = 0, []
