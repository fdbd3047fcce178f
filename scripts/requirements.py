"""Prints the requirements that pyproject.toml lists under some names. Each is an extra, or `dependencies`."""

import sys
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
lists = {"dependencies": project["dependencies"], **project["optional-dependencies"]}
for name in sys.argv[1:]:
    print(*lists[name], sep="\n")
