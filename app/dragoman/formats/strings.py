"""The readers for a request's strings, which come without a file."""

import re
from functools import partial
from typing import Literal

from dragoman.formats.common.markup import NO_RULES, TagRules
from dragoman.formats.html.reader import html_document
from dragoman.formats.plain.reader import flowing_document, plain_document
from dragoman.formats.xml.reader import xml_document
from dragoman.text.document import Reader

Syntax = Literal["text", "flowing text", "html", "xml"]

_END_TAG = re.compile(r"</[A-Za-z]\w{0,20}>")


def reader_for(syntax: Syntax, max_depth: int, *, rules: TagRules = NO_RULES, outline: bool = True) -> Reader:
    """Return the reader for a syntax. `rules` apply to HTML and XML, and `outline` to XML; see `xml_document`."""
    match syntax:
        case "text":
            return plain_document
        case "flowing text":
            return flowing_document
        case "html":
            return partial(html_document, max_depth=max_depth, rules=rules)
        case "xml":
            return partial(xml_document, max_depth=max_depth, rules=rules, outline=outline)


def guess_syntax(text: str) -> Syntax:
    """Tell HTML from text, for a caller who has no way to name the syntax. Forums send their posts as HTML."""
    return "html" if _END_TAG.search(text) else "text"
