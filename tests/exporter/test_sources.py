"""The seam between the sources of models and the rest of the exporter."""

import dataclasses
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pydantic import BaseModel

import dragoman_export
from dragoman_export.pairs import PairOption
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


@pytest.mark.parametrize("name", ["marian", "mt5", "m2m100", "bart"])
def test_a_network_holds_only_arrays_and_descriptions(zoo, name):
    network = load_source_model(
        str(zoo.checkpoint(name)), None, [PairOption("en", "de" if name != "marian" else "pt")]
    ).network
    found = leaves(network)
    assert len(found) > 50
    assert [type(leaf) for leaf in found if not isinstance(leaf, np.ndarray | BaseModel | None)] == []
