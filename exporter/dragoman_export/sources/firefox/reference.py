"""The model in plain NumPy, straight from Marian's tensors. The tests hold it to Marian itself."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from dragoman.bundle.manifest import Pair
from dragoman.engine.task import Task
from dragoman_export.network.description import Array, Linear, Norm
from dragoman_export.source_model import Activations, Trace
from dragoman_export.sources.firefox.settings import Settings
from dragoman_export.sources.firefox.vocabulary import END, Vocabularies

_ROWS = 64  # in a batch


@dataclass(frozen=True)
class NumPyReference:
    tensors: Mapping[str, Array]
    settings: Settings
    vocabularies: Vocabularies
    layer_names: Mapping[Linear | Norm, str]
    name: str = "NumPy"
    special_spellings: Collection[str] = ()

    @property
    def ordinary_ids(self) -> Sequence[int]:
        return self.vocabularies.ordinary_source_ids

    def source_ids(self, text: str, pair: Pair) -> list[int]:
        return [*self.vocabularies.source.encode(text), END]

    def target_text(self, ids: Sequence[int]) -> str:
        return str(self.vocabularies.target.decode(list(ids)))

    def translate(self, tasks: Sequence[Task], traced: int) -> Iterator[tuple[int, list[int], Trace | None]]:
        for first in range(0, len(tasks), _ROWS):
            yield from self._translate_batch(dict(enumerate(tasks[first : first + _ROWS], first)), traced)

    def _translate_batch(self, tasks: dict[int, Task], traced: int) -> Iterator[tuple[int, list[int], Trace | None]]:
        model = _Pass(self.tensors, self.settings)
        sources = {index: model.encode(task.source) for index, task in tasks.items()}
        outputs: dict[int, list[int]] = {index: [] for index in tasks}
        steps: dict[int, list[tuple[Array, Array]]] = {index: [] for index in tasks if index < traced}
        banned = list(self.vocabularies.tokens.banned)
        while outputs:
            fed = np.array([output[-1:] or [END] for output in outputs.values()])
            states, attention = model.decode(fed, [sources[index] for index in outputs])
            for index, logits, looked_at in zip(list(outputs), model.logits(states[:, 0]), attention, strict=True):
                if index in steps:
                    steps[index].append((logits.copy(), looked_at[:, 0]))
                logits[banned] = -np.inf
                outputs[index].append(token := int(logits.argmax()))
                if token == END or len(outputs[index]) == tasks[index].max_tokens:
                    yield index, outputs.pop(index), _trace(steps.pop(index)) if index in steps else None

    def activations(self, source: Sequence[int], output: Sequence[int], layers: Sequence[Linear | Norm]) -> Activations:
        seen: dict[str, Array] = {}
        model = _Pass(self.tensors, self.settings, seen)
        states, _ = model.decode(np.array([[END, *output[:-1]]]), [model.encode(source)])
        return Activations({layer: seen[self.layer_names[layer]] for layer in layers}, states[0])


def _trace(steps: Sequence[tuple[Array, Array]]) -> Trace:
    logits, attention = zip(*steps, strict=True)
    return Trace(np.stack(logits), np.stack(attention, axis=1))


@dataclass
class _Sentence:
    """What the decoder keeps of one sentence. Each list has an entry for each layer."""

    keys: list[Array]  # [source tokens, width]
    values: list[Array]
    cells: list[Array]  # [width]
    position: int = 0


@dataclass(frozen=True)
class _Pass:
    tensors: Mapping[str, Array]
    settings: Settings
    seen: dict[str, Array] = field(default_factory=dict)  # each layer's last output, as [tokens, features]

    def encode(self, source: Sequence[int]) -> _Sentence:
        x = self._embed(self.tensors[self.settings.source_embedding][list(source)], np.arange(len(source)))
        for layer in (f"encoder_l{index + 1}" for index in range(self.settings.encoder_layers)):
            heads, _ = self._attend(*(self._affine(x, f"{layer}_self", part) for part in "qkv"))
            x = self._norm(x + self._affine(heads, f"{layer}_self", "o"), f"{layer}_self_Wo")
            x = self._feed_forward(x, layer)
        keys, values = ([self._affine(x, f"{layer}_context", part) for layer in self._decoder_layers] for part in "kv")
        return _Sentence(keys, values, cells=[np.zeros_like(x[0]) for _ in keys])

    def decode(self, tokens: NDArray[np.int_], sentences: Sequence[_Sentence]) -> tuple[Array, list[Array]]:
        """Feed each sentence its next tokens, [sentences, steps].

        Return the last states, [sentences, steps, width], and each sentence's cross-attention, [layers, steps, source].
        """
        positions = np.array([sentence.position for sentence in sentences])[:, None] + np.arange(tokens.shape[1])
        embeddings = self.tensors[self.settings.target_embedding][tokens]
        embeddings[positions == 0] = 0  # there is no start token
        x = self._embed(embeddings, positions)
        attention = []
        for index, layer in enumerate(self._decoder_layers):
            x = self._norm(x + self._recur(x, index, sentences), f"{layer}_rnn_ffn")
            queries = zip(self._affine(x, f"{layer}_context", "q"), sentences, strict=True)
            attended = [self._attend(query, one.keys[index], one.values[index]) for query, one in queries]
            heads, probabilities = zip(*attended, strict=True)
            attention.append(probabilities)
            x = self._norm(x + self._affine(np.stack(heads), f"{layer}_context", "o"), f"{layer}_context_Wo")
            x = self._feed_forward(x, layer)
        for sentence in sentences:
            sentence.position += tokens.shape[1]
        return x, [np.stack(by_layer) for by_layer in zip(*attention, strict=True)]

    def logits(self, states: Array) -> Array:
        return states @ self.tensors[self.settings.target_embedding].T + self.tensors["decoder_ff_logit_out_b"]

    @property
    def _decoder_layers(self) -> list[str]:
        return [f"decoder_l{index + 1}" for index in range(self.settings.decoder_layers)]

    def _embed(self, embeddings: Array, positions: NDArray[np.int_]) -> Array:
        width = embeddings.shape[-1]
        angles = positions[..., None] * 10_000 ** (-np.arange(width // 2) / (width // 2 - 1))
        signal = np.concatenate([np.sin(angles), np.cos(angles)], axis=-1).astype(np.float32)
        embedded: Array = embeddings * np.float32(np.sqrt(width)) + signal
        return embedded

    def _recur(self, x: Array, index: int, sentences: Sequence[_Sentence]) -> Array:
        name = f"{self._decoder_layers[index]}_rnn"
        values = _product(x, self.tensors[f"{name}_W"])
        kept = (1 + np.tanh(self._affine(x, name, "f") / 2)) / 2  # the sigmoid, in a form that can't overflow
        cells, outputs = np.stack([sentence.cells[index] for sentence in sentences]), np.empty_like(x)
        for step in range(x.shape[1]):
            cells = kept[:, step] * cells + (1 - kept[:, step]) * values[:, step]
            outputs[:, step] = np.maximum(cells, 0)
        for sentence, cell in zip(sentences, cells, strict=True):
            sentence.cells[index] = cell
        return outputs

    def _attend(self, queries: Array, keys: Array, values: Array) -> tuple[Array, Array]:
        """Return the heads' outputs side by side, and their mean attention, [queries, keys]."""
        q, k, v = (x.reshape(len(x), self.settings.heads, -1).swapaxes(0, 1) for x in (queries, keys, values))
        scores = q @ k.swapaxes(1, 2) / np.float32(np.sqrt(q.shape[-1]))
        weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
        weights /= weights.sum(axis=-1, keepdims=True)
        return (weights @ v).swapaxes(0, 1).reshape(queries.shape), weights.mean(axis=0)

    def _feed_forward(self, x: Array, layer: str) -> Array:
        hidden = np.maximum(self._affine(x, f"{layer}_ffn", "1"), 0)
        return self._norm(x + self._affine(hidden, f"{layer}_ffn", "2"), f"{layer}_ffn_ffn")

    def _affine(self, x: Array, sublayer: str, suffix: str) -> Array:
        name = f"{sublayer}_W{suffix}"
        return self._record(name, _product(x, self.tensors[name]) + self.tensors[f"{sublayer}_b{suffix}"])

    def _norm(self, x: Array, name: str) -> Array:
        standard = (x - x.mean(axis=-1, keepdims=True)) / np.sqrt(x.var(axis=-1, keepdims=True) + 1e-6)
        return self._record(f"{name}_ln", standard * self.tensors[f"{name}_ln_scale"] + self.tensors[f"{name}_ln_bias"])

    def _record(self, name: str, output: Array) -> Array:
        self.seen[name] = output.reshape(-1, output.shape[-1])
        return output


def _product(x: Array, weight: Array) -> Array:
    """NumPy would multiply each sentence's row by itself, which is many times as slow."""
    return (x.reshape(-1, x.shape[-1]) @ weight).reshape(*x.shape[:-1], -1)
