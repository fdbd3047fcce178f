"""Gettext's catalogues and templates."""

from dragoman.formats.catalogues.file import CatalogueFormat
from dragoman.formats.catalogues.po import catalogue
from dragoman.formats.catalogues.po.header import charset_spans

PO = CatalogueFormat((".po", ".pot"), "text/x-gettext-translation", catalogue=catalogue, charset_spans=charset_spans)
