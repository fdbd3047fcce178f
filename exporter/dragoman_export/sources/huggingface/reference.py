"""Transformers as the reference that a bundle is calibrated on and verified against."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property, partial
from typing import Any

import numpy as np
import torch
from transformers import DynamicCache, EncoderDecoderCache
from transformers.modeling_outputs import BaseModelOutput

from dragoman.bundle.manifest import Pair, Tokens
from dragoman.engine.task import Task
from dragoman_export.network.description import Array, Linear, Norm
from dragoman_export.source_model import Activations, Trace
from dragoman_export.sources.huggingface.families import Family
from dragoman_export.sources.huggingface.weights import array

_LONG_SOURCE = 64  # tokens. Longer sources get a batch of their own, so that the others aren't padded to their length
_ENCODER_ROWS = 8


class TransformersReference:
    """Implements `Reference`, whose docstrings describe the methods."""

    name = "Transformers"

    def __init__(self, model: Any, tokenizer: Any, family: Family, tokens: Tokens) -> None:
        model.set_attn_implementation("eager")  # the only implementation that returns its probabilities
        self._model, self._tokenizer, self._family, self._tokens = model, tokenizer, family, tokens

    @cached_property
    def ordinary_ids(self) -> list[int]:
        return sorted(set(self._tokenizer.get_vocab().values()) - set(self._tokenizer.all_special_ids))

    @cached_property
    def special_spellings(self) -> list[str]:
        return list(self._tokenizer.all_special_tokens)

    def source_ids(self, text: str, pair: Pair) -> list[int]:
        return self._family.reference_ids(self._tokenizer, text, pair)

    def target_text(self, ids: Sequence[int]) -> str:
        return str(self._tokenizer.decode(ids, skip_special_tokens=True, clean_up_tokenization_spaces=False))

    def translate(self, tasks: Sequence[Task], traced: int) -> Iterator[tuple[int, list[int], Trace | None]]:
        batches: dict[bool, list[int]] = {}
        for index in sorted(range(len(tasks)), key=lambda index: len(tasks[index].source)):
            batches.setdefault(len(tasks[index].source) > _LONG_SOURCE, []).append(index)
        for indices in batches.values():
            sources, mask = self._padded([tasks[index].source for index in indices])
            # generate() turns the checkpoint's settings into rules, and hands those to the loop that it is given.
            finished = self._model.generate(
                custom_generate=partial(_greedy_search, [row for row, index in enumerate(indices) if index < traced]),
                encoder_outputs=self._encode(sources, mask),
                attention_mask=mask,
                num_beams=1,
                num_return_sequences=1,
                decoder_input_ids=torch.tensor([[self._tokens.start, *tasks[index].forced] for index in indices]),
                max_new_tokens=tasks[0].max_tokens - len(tasks[0].forced),
            )
            yield from ((indices[row], output, trace) for row, output, trace in finished)

    @torch.inference_mode()
    def activations(self, source: Sequence[int], output: Sequence[int], layers: Sequence[Linear | Norm]) -> Activations:
        outputs: dict[Linear | Norm, Array] = {}
        states = []

        def keep_output(layer: Linear | Norm, module: Any, inputs: Any, values: Any) -> None:
            outputs[layer] = array(values[0]).copy()

        def keep_states(module: Any, inputs: Any) -> Any:
            states.append(array(inputs[0][0]))
            return inputs[0][:, :0]  # no logits are wanted, so the largest product gets no rows

        with ExitStack() as hooks:
            hooks.enter_context(self._model.lm_head.register_forward_pre_hook(keep_states))
            for layer in layers:
                module = self._modules[(layer.weight if isinstance(layer, Linear) else layer.gain).ctypes.data]
                hooks.enter_context(module.register_forward_hook(partial(keep_output, layer)))
            fed = torch.tensor([[self._tokens.start, *output[:-1]]])
            self._model(input_ids=torch.tensor([source]), decoder_input_ids=fed, use_cache=False)
        return Activations(outputs, states[0])

    @cached_property
    def _modules(self) -> dict[int, Any]:
        """Each module, by the address of its weight. That identifies a layer, whose arrays are views of the weights."""
        return {module.weight.data_ptr(): module for module in self._model.modules() if hasattr(module, "weight")}

    def _padded(self, sources: Sequence[Sequence[int]]) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the ids and the attention mask, each [sources, longest]."""
        rows, pad = [torch.tensor(source) for source in sources], torch.nn.utils.rnn.pad_sequence
        ids = pad(rows, batch_first=True, padding_value=self._tokens.pad)
        return ids, pad([torch.ones_like(row) for row in rows], batch_first=True)

    @torch.no_grad()
    def _encode(self, sources: torch.Tensor, mask: torch.Tensor) -> Any:
        """Run the encoder on a few rows at a time. They are sorted by length, so little of the work is on padding."""
        states = []
        for ids, real in zip(torch.split(sources, _ENCODER_ROWS), torch.split(mask, _ENCODER_ROWS), strict=True):
            longest = int(real[-1].sum())
            found = self._model.get_encoder()(input_ids=ids[:, :longest], attention_mask=real[:, :longest])[0]
            states.append(torch.nn.functional.pad(found, (0, 0, 0, sources.shape[1] - longest)))
        return BaseModelOutput(last_hidden_state=torch.cat(states))


@torch.inference_mode()
def _greedy_search(
    traced: Sequence[int],
    model: Any,
    input_ids: torch.Tensor,
    logits_processor: Any,
    stopping_criteria: Any,
    **prepared: Any,
) -> Iterator[tuple[int, list[int], Trace | None]]:
    """Yield each row's number and output as it finishes, with its trace if the row is among `traced`.

    Transformers' own loop keeps finished rows in the batch until the last one ends, which about doubles the work.
    """
    states, mask = prepared["encoder_outputs"].last_hidden_state, prepared["attention_mask"]
    # The default cache is sized by the encoder's layers, and fails where the decoder has more.
    cache = EncoderDecoderCache(DynamicCache(), DynamicCache())
    rows, ids, fed = torch.arange(len(input_ids)), input_ids, 0
    steps: dict[int, list[Trace]] = {row: [] for row in traced}
    source_lengths = mask.sum(dim=1).tolist()
    while len(rows):
        step = model(
            encoder_outputs=(states,),
            attention_mask=mask,
            decoder_input_ids=ids[:, fed:],
            cache=cache,
            use_cache=True,
            output_attentions=True,
        )
        fed = ids.shape[1]
        logits = array(step.logits)  # [rows, tokens fed, vocabulary]
        attention = array(torch.stack(step.cross_attentions, dim=1).mean(dim=2))  # [rows, layers, tokens fed, source]
        for place, row in enumerate(rows.tolist()):
            if row in steps:
                steps[row].append(Trace(logits[place].copy(), attention[place, :, :, : source_lengths[row]]))
        scores = logits_processor(ids, step.logits[:, -1])
        ids = torch.cat([ids, scores.argmax(dim=1, keepdim=True)], dim=1)
        if (ended := stopping_criteria(ids, scores)).any():
            for row, output in zip(rows[ended].tolist(), ids[ended, 1:].tolist(), strict=True):
                yield row, output, _joined(steps.pop(row)) if row in steps else None
            running = (~ended).nonzero()[:, 0]
            rows, ids, states, mask = rows[running], ids[running], states[running], mask[running]
            cache.batch_select_indices(running)


def _joined(steps: Sequence[Trace]) -> Trace:
    return Trace(
        np.concatenate([step.logits for step in steps]),
        np.concatenate([step.cross_attention for step in steps], axis=1),
    )
