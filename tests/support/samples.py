"""A small file of each text format."""

from pathlib import Path

from tests.support.fake_models import shouting, translate_file

FOLDER = Path(__file__).parents[1] / "formats" / "samples"
SAMPLES = {path.name: path.read_text("utf-8") for path in sorted(FOLDER.iterdir())}


def changes(name):
    """The lines of a sample's translation that aren't the sample's."""
    before = SAMPLES[name].splitlines()
    return [line for line in translate_file(name, SAMPLES[name], shouting).splitlines() if line not in before]
