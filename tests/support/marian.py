"""Marian itself, in float32. It runs in a process of its own, since it aborts on any error."""

import json
import subprocess
import sys

import numpy as np
import yaml

from dragoman_export.sources.firefox.files import read_folder
from dragoman_export.sources.firefox.tensors import read_model

LENGTH_FACTOR = 2

_PROGRAM = """
import json, sys, _pymarian
options, lines, path = json.load(sys.stdin)
json.dump(_pymarian.Translator(options).translate(lines), open(path, "w"))
"""


def marian_pieces(folder, lines, scratch, batch):
    """Give the pieces of each line's greedy translation. Its length limit follows the longest source of its `batch`."""
    files = read_folder(folder)
    model = read_model(files.model)
    settings = np.frombuffer(yaml.safe_dump(model.settings).encode() + b"\0", np.int8)
    # This Marian has no intgemm8, so it gets the weights as floats.
    np.savez(scratch / "model.npz", **model.tensors, **{"special:model.yml": settings})
    options = (
        f"-m {scratch / 'model.npz'} -v {files.source_vocabulary.name} {files.target_vocabulary.name} --cpu-threads 1 "
        f"-b 1 --mini-batch {batch} --maxi-batch 1 --max-length-factor {LENGTH_FACTOR} --no-spm-decode --quiet"
    )
    task = json.dumps([options, lines, str(scratch / "output.json")])
    subprocess.run([sys.executable, "-c", _PROGRAM], input=task, text=True, check=True)
    return [line.split() for line in json.loads((scratch / "output.json").read_text())]
