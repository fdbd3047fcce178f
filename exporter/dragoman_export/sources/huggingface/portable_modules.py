"""Torch modules with the portable graphs' interfaces. They are what those graphs are checked against."""

from typing import Any

import torch
from torch import Tensor

from dragoman.errors import InputError


def _described(value: object) -> str:
    return f"{value.dtype} of shape {list(value.shape)}" if isinstance(value, Tensor) else type(value).__name__


def _check_ids(name: str, ids: Tensor, length: str) -> None:
    if not isinstance(ids, Tensor) or ids.dtype not in (torch.int64, torch.int32) or ids.dim() != 2:
        raise InputError(f"{name} must be a tensor of int64 with shape [batch, {length}], not {_described(ids)}")


def _check_mask(name: str, mask: Tensor, like: Tensor, length: str) -> None:
    if not isinstance(mask, Tensor) or mask.shape != like.shape[:2]:
        raise InputError(f"{name} must have shape [batch, {length}] = {list(like.shape[:2])}, not {_described(mask)}")


class EncoderReference(torch.nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.encoder = model.get_encoder()
        self.training = model.training

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        """Give the hidden states: [batch, source_length, width]."""
        _check_ids("input_ids", input_ids, "source_length")
        _check_mask("attention_mask", attention_mask, input_ids, "source_length")
        hidden_states: Tensor = self.encoder(input_ids=input_ids, attention_mask=attention_mask)[0]
        return hidden_states


class DecoderReference(torch.nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        self.training = model.training

    def forward(
        self,
        decoder_input_ids: Tensor,
        encoder_hidden_states: Tensor,
        encoder_attention_mask: Tensor,
        decoder_attention_mask: Tensor | None = None,
    ) -> Tensor:
        """Give every position's logits, [batch, target_length, vocabulary], under the causal and padding masks."""
        _check_ids("decoder_input_ids", decoder_input_ids, "target_length")
        states, batch, width = encoder_hidden_states, len(decoder_input_ids), self.model.config.d_model
        if not isinstance(states, Tensor) or states.dim() != 3 or (len(states), states.shape[2]) != (batch, width):
            raise InputError(
                f"encoder_hidden_states must have shape [{batch}, source_length, {width}], not {_described(states)}"
            )
        _check_mask("encoder_attention_mask", encoder_attention_mask, states, "source_length")
        if decoder_attention_mask is not None:
            _check_mask("decoder_attention_mask", decoder_attention_mask, decoder_input_ids, "target_length")
        # The whole model and not its decoder alone, which would leave out the output layer's scale and bias.
        logits: Tensor = self.model(
            encoder_outputs=(states,),
            attention_mask=encoder_attention_mask,
            decoder_input_ids=decoder_input_ids,
            decoder_attention_mask=decoder_attention_mask,
            use_cache=False,
        ).logits
        return logits


class MarianEncoderONNX(EncoderReference):
    """A MarianMTModel's encoder, called as the portable encoder.onnx is."""


class MarianDecoderONNX(DecoderReference):
    """A MarianMTModel's decoder and output layer, called as the portable decoder.onnx is."""
