"""A loaded bundle: its sessions and its tokenizer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dragoman.engine.bundle import Bundle
from dragoman.engine.graphs import decoder_interface, encoder_interface
from dragoman.engine.manifest import DECODER_FILE, ENCODER_FILE, WEIGHTS_FILE, Pair
from dragoman.engine.runtime import InferenceSession, Weights, check_signature, open_session
from dragoman.engine.tokenizer import load_tokenizer

# Past this many bytes of weights a second packed copy costs too much, and the matrix products are large enough to
# share between threads well: such a model has only wide sessions, and one worker at a time.
_LARGE_MODEL = 512 * 2**20


@dataclass(frozen=True)
class Sessions:
    encoder: InferenceSession
    decoder: InferenceSession


class Model:
    """Under load every worker runs the `narrow` one-thread sessions; a worker that is alone runs the `wide` ones.

    A session's thread count is fixed when it is made, which is why there are two sets.
    """

    def __init__(self, bundle: Bundle, threads: int) -> None:
        bundle.check_files()
        self.bundle = bundle
        self.name = bundle.name
        self.manifest = bundle.manifest
        self.tokenizer = load_tokenizer(bundle)
        self._weights = Weights(bundle.folder / WEIGHTS_FILE) if WEIGHTS_FILE in self.manifest.files else None
        self._skipped = frozenset(self.manifest.tokens.skipped)

        # With more threads than heads, attention would split a row's keys, and its sums would depend on the batch.
        width = min(threads, self.manifest.architecture.decoder.heads)
        self.wide = self._open(width)
        large = sum((bundle.folder / name).stat().st_size for name in bundle.serving_files) > _LARGE_MODEL
        self.narrow = self.wide if large or width == 1 else self._open(1)
        self.threads_per_worker = width if large else 1

    def _open(self, threads: int) -> Sessions:
        sessions = []
        for name, describe in ((ENCODER_FILE, encoder_interface), (DECODER_FILE, decoder_interface)):
            path = self.bundle.folder / name
            interface = describe(self.manifest.architecture, self.manifest.cache_precision)
            sessions.append(open_session(path, threads, self._weights))
            if self._weights:
                self._weights.release()
            check_signature(sessions[-1], path, interface.inputs | interface.outputs, interface.metadata)
        return Sessions(*sessions)

    def source_ids(self, text: str, pair: Pair) -> tuple[int, ...]:
        """The encoder's whole input for a sentence."""
        return (*pair.before, *self.tokenizer.encode(pair.prefix + text), self.manifest.tokens.source_end, *pair.after)

    def target_text(self, ids: Sequence[int]) -> str:
        return self.tokenizer.decode([token for token in ids if token not in self._skipped])

    def encode(self, sources: Sequence[Sequence[int]], sessions: Sessions) -> list[NDArray[Any]]:
        """Give each source's cross-attention keys and values: [tokens, 2 * layers, heads, head size]."""
        lengths = np.array([len(source) for source in sources], np.int32)
        input_ids = np.zeros((len(sources), lengths.max()), np.int64)
        for row, source in zip(input_ids, sources, strict=True):
            row[: len(source)] = source
        (packed,) = sessions.encoder.run(None, {"input_ids": input_ids, "lengths": lengths})
        return np.split(packed, lengths.cumsum()[:-1])
