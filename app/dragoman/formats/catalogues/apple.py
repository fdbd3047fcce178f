"""Apple's .strings files. openstep-plist checks a file and decodes its strings, but doesn't say where they are."""

import re
from collections.abc import Iterator

from dragoman.errors import InputError, one_line
from dragoman.formats.catalogues.file import CatalogueFormat
from dragoman.formats.catalogues.monolingual import Monolingual, Value
from dragoman.formats.catalogues.outline import Node, flat_outline

_TOKEN = re.compile(
    r"""/\*.*?(?:\*/|\Z)|//[^\r\n]*+|(?P<mark>[=;{(<])|(?P<string>"(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|[\w$/:.-]++)""",
    re.DOTALL,
)
_ESCAPES = {ord("\\"): "\\\\", ord('"'): '\\"', ord("\n"): "\\n", ord("\r"): "\\r", ord("\t"): "\\t"}


def _values(source: str) -> Iterator[Value]:
    import openstep_plist

    tokens = [token for token in _TOKEN.finditer(source) if token.lastgroup]
    if any(token[0] in "{(<" for token in tokens):
        raise InputError('it is a property list, and no .strings file of "key" = "value"; lines')
    try:
        is_table = isinstance(openstep_plist.loads(source), dict)
    except openstep_plist.ParseError as error:
        raise InputError(f"it is not a valid .strings file: {one_line(error)}") from None
    if not is_table:
        raise InputError('it is not a valid .strings file, of "key" = "value"; lines')
    for key, mark, value in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if mark[0] == "=":
            name, text = openstep_plist.loads(key[0]), openstep_plist.loads(value[0])
            if re.search("[\ud800-\udfff]", name + text):
                raise InputError(f"line {source.count(chr(10), 0, key.start()) + 1} has half of a surrogate pair")
            yield Value(name, *value.span(), text, _write)


def _nodes(source: str) -> Node:
    import openstep_plist

    tokens = [token for token in _TOKEN.finditer(source) if token.lastgroup]
    nodes = [
        Node(openstep_plist.loads(key[0]), key.start(), last.end())
        for key, mark, last in zip(tokens, tokens[1:], tokens[3:], strict=False)
        if mark[0] == "="
    ]
    return flat_outline(source, nodes)


def _write(translation: str) -> str:
    return f'"{translation.translate(_ESCAPES)}"'


STRINGS = CatalogueFormat((".strings",), "text/plain", catalogue=Monolingual(_values, _nodes, positional=True))
