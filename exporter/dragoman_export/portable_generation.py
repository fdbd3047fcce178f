"""Greedy generation on portable graphs. It reruns the prefix at every step: an example and a check, not an engine."""

import json
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from dragoman.errors import InputError
from dragoman.languages import canonical, matches


def generate_with_onnx(
    encoder_session: Any,
    decoder_session: Any,
    tokenizer: Any,
    text: str | Sequence[str],
    max_length: int | None = None,
    *,
    target: str | None = None,
) -> str | list[str]:
    """Translate a string, or a list of them, as Transformers' greedy `generate` does.

    A T5 prefix or a Marian tag belongs in the text. `target` is the language that M2M100, NLLB or mBART-50 is forced
    to write. `max_length` counts the start token. Without it, only an output that runs on and on is cut.
    """
    _check_sessions(encoder_session, decoder_session)
    metadata = {key: json.loads(value) for key, value in decoder_session.get_modelmeta().custom_metadata_map.items()}
    first, end, limit = _first_token(metadata, target), metadata["eos_token_id"], metadata["max_positions"]
    if max_length is not None and max_length < 2:
        raise InputError("max_length must be at least 2, since it counts the start token")
    texts = [text] if isinstance(text, str) else list(text)
    if not texts:
        return []
    encoded = tokenizer(texts, padding=True)
    source, mask = (np.array(encoded[name], np.int64) for name in ("input_ids", "attention_mask"))
    if limit and source.shape[1] > limit:
        raise InputError(f"text has {source.shape[1]} tokens, and the model takes {limit}; split it into sentences")
    (states,) = encoder_session.run(None, {"input_ids": source, "attention_mask": mask})

    longest = max_length or _room_for(source.shape[1], limit)
    outputs = [[metadata["decoder_start_token_id"]] for _ in texts]
    live = list(range(len(texts)))
    for length in range(1, longest):
        if limit and length > limit:
            raise InputError(f"the output has passed the model's {limit} positions; lower max_length")
        ids = np.array([outputs[row] for row in live], np.int64)
        # The mask is all ones, and is not made from the ids: Marian's and T5's start token is the pad token.
        masks = {"encoder_attention_mask": mask[live], "decoder_attention_mask": np.ones_like(ids)}
        logits = decoder_session.run(None, {"input_ids": ids, "encoder_hidden_states": states[live], **masks})[0][:, -1]
        logits[:, metadata["banned_token_ids"]] = -np.inf
        forced = first if length == 1 else None
        if length == longest - 1 and metadata["forced_eos_token_id"] is not None:
            forced = end
        for row, best in zip(live, logits.argmax(axis=1).tolist(), strict=True):
            outputs[row].append(best if forced is None else forced)
        if not (live := [row for row in live if outputs[row][-1] != end]):
            break
    if max_length is None and any(len(output) == longest for output in outputs):
        warnings.warn(f"an output had not ended after {longest} tokens, and was cut there", stacklevel=2)
    translations: list[str] = [tokenizer.decode(output, skip_special_tokens=True) for output in outputs]
    return translations[0] if isinstance(text, str) else translations


def _room_for(source_tokens: int, positions: int | None) -> int:
    """More than any translation of a text takes, as far as the model's positions allow."""
    room = 3 * source_tokens + 64
    return min(room, positions or room)


def _check_sessions(encoder: Any, decoder: Any) -> None:
    for side, session, needed in (
        ("encoder", encoder, "attention_mask"),
        ("decoder", decoder, "decoder_attention_mask"),
    ):
        inputs = {port.name for port in session.get_inputs()}
        if inputs & {"lengths", "source_ends"}:
            raise InputError(
                f"{side}_session is a bundle's serving graph; export with --portable, and use the files in portable/"
            )
        if needed not in inputs:
            raise InputError(f"{side}_session has no input {needed}; it must be portable/{side}.onnx")
    if "banned_token_ids" not in decoder.get_modelmeta().custom_metadata_map:
        raise InputError("decoder_session has no special tokens in its metadata; it must be portable/decoder.onnx")


def _first_token(metadata: dict[str, Any], target: str | None) -> int | None:
    languages: dict[str, int] = metadata["language_token_ids"]
    default: int | None = metadata["forced_bos_token_id"]
    if target is None:
        if languages and default is None:
            raise InputError("target is needed: this model writes many languages")
        return default
    if not languages:
        raise InputError("target is for M2M100, NLLB and mBART-50; put a T5 prefix or a Marian tag in the text")
    code = canonical(target)
    if not code or not (found := matches(code, languages)):
        raise InputError(f"target {target!r} is not one of the model's languages")
    return languages[found[0]]
