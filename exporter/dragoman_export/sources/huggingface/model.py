"""Loads a Hugging Face checkpoint as a `SourceModel`."""

from functools import partial

import torch
import transformers

from dragoman.engine.cpu import available_threads
from dragoman_export.pairs import PairOption
from dragoman_export.source_model import SourceModel
from dragoman_export.sources.huggingface.families import FAMILIES
from dragoman_export.sources.huggingface.generation import beam_rules, drop_unsupported_settings, special_tokens
from dragoman_export.sources.huggingface.loading import load_checkpoint
from dragoman_export.sources.huggingface.portable import write_portable
from dragoman_export.sources.huggingface.reference import TransformersReference


def load_source_model(name: str, revision: str | None, wanted: list[PairOption]) -> SourceModel:
    """Load a hub id or a folder, to serve the `wanted` pairs or, if there are none, all that the checkpoint records."""
    transformers.logging.set_verbosity_error()
    # torch counts the host's cores, and so many threads would be throttled in a container with a quota.
    torch.set_num_threads(min(torch.get_num_threads(), available_threads()))
    checkpoint = load_checkpoint(name, revision, FAMILIES)
    model, tokenizer, family = checkpoint.model, checkpoint.tokenizer, FAMILIES[checkpoint.source.family]
    notes = list(checkpoint.notes)
    if dropped := drop_unsupported_settings(model):
        notes.append(f"the bundle decodes, and is verified, without the checkpoint's {', '.join(dropped)}")
    network, pairs, tokens = family.describe(model), family.pairs(checkpoint, wanted), special_tokens(model, tokenizer)
    return SourceModel(
        source=checkpoint.source,
        network=network,
        pairs=pairs,
        tokens=tokens,
        beam_rules=beam_rules(model),
        reference=TransformersReference(model, tokenizer, family, tokens),
        write_tokenizer=partial(family.write_tokenizer, tokenizer, network.architecture),
        write_portable=partial(write_portable, model, tokenizer),
        notes=notes,
    )
