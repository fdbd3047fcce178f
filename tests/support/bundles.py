"""Folders of bundles, and bundles that claim other languages or origins than their own, or that are slow to load."""

import json
import os
import shutil

from dragoman.bundle.files import bundle_folders, open_bundle
from dragoman.engine.backends.kernels import choose_kernels
from dragoman.engine.pool.memory import MEGABYTE, footprint
from tests.support.checkpoints import edit_json


def relabelled(bundle, copy, pairs, language_names):
    """Each of `pairs` has the fields in which it differs from the bundle's first."""
    path = shutil.copytree(bundle, copy) / "manifest.json"
    first = json.loads(path.read_text("utf-8"))["pairs"][0]
    edit_json(path, pairs=[first | pair for pair in pairs], language_names=language_names)


def folder_of_pairs(bundle, folder, *pairs):
    """A copy for each pair, such as en-de, named after it."""
    for pair in pairs:
        source, target = pair.split("-")
        relabelled(bundle, folder / pair, [{"source": source, "target": target}], {source: source, target: target})
    return folder


def room_for(count, bundle, threads=2):
    """The megabytes that hold so many models like this one, and no more."""
    opened = open_bundle(bundle)
    return (count + 0.5) * footprint(opened, choose_kernels(opened, "auto").name, threads) / MEGABYTE


def hold_loading(bundle):
    """Make the manifest a pipe, on which the loader blocks. Calling the returned function lets it go on."""
    manifest = bundle / "manifest.json"
    content = manifest.read_bytes()
    manifest.unlink()
    os.mkfifo(manifest)
    return lambda: manifest.write_bytes(content)


def pair_flags(pairs):
    return [word for pair in pairs.split() for word in ("--pair", pair)]


def served(models):
    return {
        bundle.name: sorted(f"{pair.source}-{pair.target}" for pair in bundle.manifest.pairs)
        for bundle in map(open_bundle, bundle_folders(models) if models.exists() else [])
    }


def place_bundle(zoo, folder, checkpoint):
    """An fp32 bundle of en-pt and en-pt-BR, as if exported from a checkpoint of that name."""
    shutil.copytree(zoo.bundle("marian"), folder)
    source = open_bundle(folder).manifest.source.model_dump()
    edit_json(folder / "manifest.json", source=source | {"name": checkpoint})
