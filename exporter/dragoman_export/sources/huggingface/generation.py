"""Translates a checkpoint's generation settings into the engine's terms."""

from typing import Any

from dragoman.bundle.manifest import BeamRules, Tokens
from dragoman_export.errors import ExportError

# Settings that change generate()'s output and that the engine lacks, with the value that switches each off.
_UNSUPPORTED: dict[str, Any] = {
    "repetition_penalty": 1.0,
    "encoder_repetition_penalty": 1.0,
    "no_repeat_ngram_size": 0,
    "encoder_no_repeat_ngram_size": 0,
    "min_length": 0,
    "min_new_tokens": 0,
    "begin_suppress_tokens": None,
    "sequence_bias": None,
    "exponential_decay_length_penalty": None,
    "do_sample": False,
}


def drop_unsupported_settings(model: Any) -> list[str]:
    """Switch off the settings that the engine lacks, so that the reference does without them too, and list them."""
    settings = model.generation_config
    dropped = [name for name, off in _UNSUPPORTED.items() if getattr(settings, name, None) not in (None, off)]
    for name in dropped:
        setattr(settings, name, _UNSUPPORTED[name])
    # On a short text, BART repeats its forced <s> to the limit, and n-gram blocking was all that stopped it.
    if "no_repeat_ngram_size" in dropped and forced_start(model) == (settings.bos_token_id,):
        settings.bad_words_ids = [*(settings.bad_words_ids or ()), [settings.bos_token_id]]
    if any(len(words) > 1 for words in settings.bad_words_ids or ()):
        settings.bad_words_ids = [words for words in settings.bad_words_ids if len(words) == 1] or None
        dropped.append("bad_words_ids of several tokens")
    return dropped


def special_tokens(model: Any, tokenizer: Any) -> Tokens:
    settings = model.generation_config
    start, end = _single(settings, "decoder_start_token_id"), _single(settings, "eos_token_id")
    if start is None or end is None:
        raise ExportError("the checkpoint must set decoder_start_token_id and eos_token_id")
    forced_end = _single(settings, "forced_eos_token_id")
    if forced_end not in (None, end):
        raise ExportError(f"forced_eos_token_id is {forced_end} but eos_token_id is {end}; make them equal")
    bad_words = {words[0] for words in settings.bad_words_ids or () if len(words) == 1} - {end}
    banned = sorted(bad_words.union(settings.suppress_tokens or ()))
    for token in (start, end, *banned, *forced_start(model)):
        if not 0 <= token < model.lm_head.out_features:
            raise ExportError(f"the generation settings name the token {token}, which is not in the vocabulary")
    return Tokens(
        start=start,
        end=end,
        pad=tokenizer.pad_token_id,
        source_end=tokenizer.eos_token_id,
        source_unknown=tokenizer.unk_token_id,
        banned=tuple(banned),
        skipped=tuple(sorted(tokenizer.all_special_ids)),
        force_end=forced_end is not None,
    )


def beam_rules(model: Any) -> BeamRules:
    settings = model.generation_config
    return BeamRules(
        length_penalty=1.0 if settings.length_penalty is None else settings.length_penalty,
        early_stopping=settings.early_stopping or False,
        renormalise=bool(settings.renormalize_logits),
    )


def forced_start(model: Any) -> tuple[int, ...]:
    token = _single(model.generation_config, "forced_bos_token_id")
    return () if token is None else (token,)


def _single(settings: Any, name: str) -> int | None:
    value = getattr(settings, name, None)
    if isinstance(value, list) and len(set(value)) != 1:
        raise ExportError(f"{name} is {value}, but only one token is supported")
    return value[0] if isinstance(value, list) else value
