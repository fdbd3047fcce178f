"""XLIFF 1.2 and 2.0."""

from dragoman.formats.catalogues.file import CatalogueFormat
from dragoman.formats.catalogues.xliff import catalogue
from dragoman.formats.xml.tree import charset_spans

XLIFF = CatalogueFormat((".xlf", ".xliff"), "application/xliff+xml", catalogue=catalogue, charset_spans=charset_spans)
