"""YAML, as Rails and others keep their messages."""

from dragoman.formats.catalogues.file import CatalogueFormat
from dragoman.formats.catalogues.yaml_locale.values import CATALOGUE

YAML = CatalogueFormat((".yml", ".yaml"), "application/yaml", catalogue=CATALOGUE)
