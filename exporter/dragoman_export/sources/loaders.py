"""Each source's way in. A source is imported late, since that takes seconds and it may not be installed."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from dragoman.recommended import Recommendations
from dragoman_export.errors import ExportError
from dragoman_export.pairs import PairOption
from dragoman_export.progress import stage
from dragoman_export.source_model import SourceModel
from dragoman_export.sources.firefox.files import is_model_folder

# Loads a model by its name and revision, to serve some pairs.
Load = Callable[[str, str | None, list[PairOption]], SourceModel]


def loader_for(name: str) -> Load:
    """Return the loader for a folder or a hub id."""
    path = Path(name).expanduser()
    if path.is_file():
        raise ExportError(f"{name} is a file; name the folder that holds the model's files")
    if not is_model_folder(path):
        return hugging_face()
    with _importing("firefox", "Importing ONNX"):
        from dragoman_export.sources.firefox.model import load_folder
    return load_folder


def hugging_face() -> Load:
    # torch's threads spin while they wait for each other. With the default count, an export on a machine that has other
    # work to do takes several times as long.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    with _importing("export", "Importing ONNX, torch and Transformers"):
        from dragoman_export.sources.huggingface.model import load_source_model
    return load_source_model


def firefox_registry() -> tuple[Recommendations, Load]:
    """Ask Mozilla's registry what it has."""
    with _importing("firefox", "Importing ONNX"):
        from dragoman_export.sources.firefox.registry import FirefoxRegistry
    registry = FirefoxRegistry.fetch()
    return registry.recommendations, registry.load


@contextmanager
def _importing(extra: str, title: str) -> Iterator[None]:
    try:
        with stage(title):
            import_module("onnx")  # every export needs it, and should say so before it downloads anything
            yield
    except ModuleNotFoundError as error:
        raise ExportError(f"exporting needs {error.name}; install Dragoman with its [{extra}] extra") from error
