"""XML of any vocabulary. The formats that are written in XML build on `tree`."""

from functools import partial

from dragoman.formats.common.file import Format
from dragoman.formats.common.markup import TagRules
from dragoman.formats.xml.reader import xml_document
from dragoman.formats.xml.tree import charset_spans

_RULES = TagRules(kept=("script", "style"))

XML = Format((".xml",), "application/xml", partial(xml_document, rules=_RULES), charset_spans=charset_spans)
