"""The seam between the sources of models and the rest of the exporter."""

import dataclasses
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from pydantic import BaseModel
from transformers import AutoModelForSeq2SeqLM

import dragoman_export
from dragoman_export.pairs import PairOption
from dragoman_export.samples import make_samples
from dragoman_export.sources.huggingface.model import load_source_model


def test_all_but_the_hugging_face_source_is_imported_without_torch():
    root = Path(dragoman_export.__file__).parent
    paths = [path.relative_to(root.parent).with_suffix("") for path in root.rglob("[!_]*.py")]
    modules = [".".join(path.parts) for path in paths if "huggingface" not in path.parts]
    assert {"dragoman_export.export", "dragoman_export.calibration.shortlist"} <= set(modules)
    program = f"import sys, {', '.join(modules)}; print(*sys.modules)"
    imported = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert imported >= set(modules)
    assert imported.isdisjoint({"torch", "transformers", "huggingface_hub", "safetensors"})


def leaves(value):
    if dataclasses.is_dataclass(value):
        value = list(vars(value).values())
    return [leaf for item in value for leaf in leaves(item)] if isinstance(value, list) else [value]


@pytest.fixture(scope="module", params=["marian", "mt5", "m2m100", "bart"])
def source(zoo, request):
    pair = PairOption("en", "pt" if request.param == "marian" else "de")
    checkpoint = str(zoo.checkpoint(request.param))
    return checkpoint, load_source_model(checkpoint, None, [pair])


def test_a_network_holds_only_arrays_and_descriptions(source):
    found = leaves(source[1].network)
    assert len(found) > 50
    assert [type(leaf) for leaf in found if not isinstance(leaf, np.ndarray | BaseModel | None)] == []


@torch.inference_mode()
def test_a_trace_from_a_batch_is_what_the_model_gives_for_that_sample_alone_and_without_a_cache(source):
    checkpoint, model = source
    plain = AutoModelForSeq2SeqLM.from_pretrained(checkpoint, attn_implementation="eager").float()
    samples, traces, _ = make_samples(model, [], calibration=True)
    for sample, trace in zip(samples, traces, strict=True):
        found = plain(
            input_ids=torch.tensor([sample.task.source]),
            decoder_input_ids=torch.tensor([[model.tokens.start, *sample.output[:-1]]]),
            use_cache=False,
            output_attentions=True,
        )
        logits, attention = found.logits[0].numpy(), torch.cat(found.cross_attentions).mean(dim=1).numpy()
        np.testing.assert_allclose(trace.logits, logits, atol=1e-4 * np.abs(logits).max(), strict=True)
        np.testing.assert_allclose(trace.cross_attention, attention, atol=1e-3, strict=True)
