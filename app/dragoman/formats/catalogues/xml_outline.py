"""What the catalogues in XML share, for copying elements from one file into another."""

import re
from xml.sax import saxutils

from dragoman.formats.catalogues.outline import Node
from dragoman.formats.xml.tree import Element, with_attribute

_ROOT_TAG = re.compile(r"""(?s)(?:[^<]++|<\?.*?\?>|<!--.*?-->|<![^>]*+>)*+(<(?:[^>"']++|"[^"]*+"|'[^']*+')*+>)""")
_DECLARATION = re.compile(r"""\sxmlns:([\w.-]++)=["']([^"'<>]*+)""")
_PREFIX = re.compile(r"[<\s]([\w.-]++):")


def node_of(element: Element, name: str, children: list[Node]) -> Node:
    return Node(name, *element.span, children=children, inside=(element.content_start, element.content_end))


def with_namespaces(text: str, other: str) -> str:
    """Declare the prefixes that a text uses and that only the other document declares."""
    declared = dict(_DECLARATION.findall(text))
    lacking = {prefix: uri for prefix, uri in _DECLARATION.findall(other) if prefix not in declared}
    if not lacking or not (root := _ROOT_TAG.match(text)):
        return text
    tag, used = root[1], set(_PREFIX.findall(text))
    for prefix in filter(used.__contains__, lacking):
        tag = with_attribute(tag, f"xmlns:{prefix}", saxutils.unescape(lacking[prefix]))
    return text[: root.start(1)] + tag + text[root.end(1) :]
