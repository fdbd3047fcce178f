"""Bundles of format 1, written by the exporter that released it, which is taken from git."""

import io
import json
import os
import subprocess
import sys
import tarfile

import pytest

from tests.support.checkpoints import phrases
from tests.support.programs import needs
from tests.support.server import serve
from tests.support.zoo import ROOT

pytestmark = pytest.mark.slow

RELEASE = "1a0602f"
TEXTS = phrases(12)
_EXPORT_AND_TRANSLATE = """
import json, sys
import dragoman, dragoman_export.cli
checkpoint, *texts = sys.argv[1:]
found = {}
for precision in ("fp32", "int8"):
    flags = ["--model_name", checkpoint, "--output_dir", precision, "--precision", precision]
    assert dragoman_export.cli.main(flags) == 0
    with dragoman.Translator(precision) as translator:
        searches = [translator.translate(texts, target="pt", raw=True, beam_size=beams) for beams in (1, 3)]
    found[precision] = [[one.text for one in translations] for translations in searches]
print(json.dumps([dragoman.__file__, dragoman_export.__file__, found]))
"""


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    archive = subprocess.run([needs("git"), "archive", RELEASE, "app", "exporter"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"this checkout lacks the commit {RELEASE}")
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as tar:
        tar.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="module")
def translations(zoo, release):
    """Has the release export a bundle in each precision, into its own folder, and translate with it."""
    command = [sys.executable, "-c", _EXPORT_AND_TRANSLATE, zoo.checkpoint("marian"), *TEXTS]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(release / "app"), str(release / "exporter")])}
    output = subprocess.check_output(command, env=environment, cwd=release, text=True)
    app, exporter, found = json.loads(output.splitlines()[-1])
    assert app.startswith(str(release)) and exporter.startswith(str(release))
    return found


@pytest.mark.parametrize("precision", ["fp32", "int8"])
def test_it_is_served_as_that_release_translated_with_it(release, translations, precision):
    greedy, with_beams = translations[precision]
    assert greedy != TEXTS
    assert len(set(greedy)) > len(TEXTS) / 2

    with serve(release / precision) as server:
        (model,) = server.get("/models").json()
        assert (model["precision"], model["kernels"]) == (precision, "stock")
        # Raw, since the text layer's repairs are no part of the format.
        assert server.translate(TEXTS, target="pt", raw=True).json()["translatedText"] == greedy
        assert server.translate(TEXTS, target="pt", raw=True, beam_size=3).json()["translatedText"] == with_beams
