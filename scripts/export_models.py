"""Fills the image's folder of bundles, from the build arguments PAIRS, MODELS, REGISTRY, PRECISION and EXPORT_FLAGS.

With --extra in the place of the folder, it prints the extra that those exports need.
"""

import argparse
import os
import shlex
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

DEFAULT_MODEL = "google-t5/t5-small"


def exports(arguments: Mapping[str, str], folder: Path) -> list[list[str]]:
    """Return the flags for each run of dragoman-export."""
    pairs, models = _words(arguments, "PAIRS"), _words(arguments, "MODELS")
    if not pairs and not models:
        models = [DEFAULT_MODEL]
    flags = ["--precision", arguments.get("PRECISION") or "int8", *_words(arguments, "EXPORT_FLAGS")]
    runs = []
    for model in models:
        _check_folder(model)
        runs.append(["--model_name", model, "--output_dir", str(folder / Path(model).name), *flags])
    if pairs:
        if models:
            flags = _without_checkpoint_flags(flags)
        wanted = [word for pair in pairs for word in ("--pair", pair)]
        if registry := arguments.get("REGISTRY"):
            wanted += ["--registry", registry]
        runs.append([*wanted, "--models", str(folder), *flags])
    return runs


def extra(arguments: Mapping[str, str]) -> str:
    only_pairs = _words(arguments, "PAIRS") and not _words(arguments, "MODELS")
    names_the_hub = any("huggingface" in arguments.get(name, "") for name in ("REGISTRY", "EXPORT_FLAGS"))
    return "firefox" if only_pairs and not names_the_hub else "export"


def _words(arguments: Mapping[str, str], name: str) -> list[str]:
    try:
        return shlex.split(arguments.get(name, ""))
    except ValueError as error:
        sys.exit(f"{name} can't be split into words ({error}); quote it as for a shell")


def _check_folder(model: str) -> None:
    """Refuse a mistyped checkpoints/NAME, which would be sought on the hub, where a stranger could own that name."""
    if model.startswith(("checkpoints/", ".", "/", "~")) and not Path(model).is_dir():
        sys.exit(f"the build has no folder {model}; copy it into checkpoints/, and name it like checkpoints/my-model")


def _without_checkpoint_flags(flags: list[str]) -> list[str]:
    """Drop the flags that describe a checkpoint of MODELS, since they don't fit the recommended ones."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--pair", "--prefix", "--revision")
    return parser.parse_known_args(flags)[1]


def main() -> None:
    if sys.argv[1] == "--extra":
        print(extra(os.environ))
        return
    for flags in exports(os.environ, Path(sys.argv[1])):
        print("dragoman-export", shlex.join(flags), flush=True)
        if status := subprocess.call([sys.executable, "-m", "dragoman_export", *flags]):
            sys.exit(status)


if __name__ == "__main__":
    main()
