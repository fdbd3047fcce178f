"""Finding where an HTML file declares its encoding."""

import re

from dragoman.formats.html.lexer import Lexer, Token
from dragoman.formats.xml import tree as xml_tree
from dragoman.text.document import Span

_CHARSET = re.compile(r"""(?i)\bcharset\s{0,9}=\s{0,9}["']?([\w.:-]{1,40})""")
# Anything that looks like a tag in these elements is text. The lexer already knows that of scripts and styles.
_TEXT_ELEMENTS = ("textarea", "title")


def charset_spans(source: str) -> list[Span]:
    """Find the encoding's name in the first <meta> that has one and in the XML declaration, in order of precedence."""
    spans = xml_tree.charset_spans(source)
    mentions = list(_CHARSET.finditer(source))
    if not mentions:
        return spans
    place, inside = 0, None
    end = source.find(">", mentions[-1].end()) + 1 or len(source)  # nothing after this can declare
    for token in Lexer(source[:end]).tokens():
        if inside:
            if token.kind == "end" and token.name == inside:
                inside = None
        elif token.kind == "start" and token.name in _TEXT_ELEMENTS:
            inside = token.name
        elif token.name == "meta" and _is_declaration(token) and (found := _CHARSET.search(token.raw)):
            return [(place + found.start(1), place + found.end(1)), *spans]
        place += len(token.raw)
    return spans


def _is_declaration(meta: Token) -> bool:
    """Tell whether a <meta> declares a charset, and doesn't merely mention one, as a description may."""
    return "charset" in meta.attributes or meta.attributes.get("http-equiv") == "content-type"
