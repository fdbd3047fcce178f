"""Bundles that claim other languages than they were exported for."""

import json
import shutil

from tests.support.checkpoints import edit_json


def relabelled(bundle, copy, pairs, language_names):
    """Each of `pairs` has the fields in which it differs from the bundle's first."""
    path = shutil.copytree(bundle, copy) / "manifest.json"
    first = json.loads(path.read_text("utf-8"))["pairs"][0]
    edit_json(path, pairs=[first | pair for pair in pairs], language_names=language_names)
