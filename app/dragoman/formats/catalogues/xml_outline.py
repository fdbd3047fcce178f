"""What the catalogues in XML share, for copying elements from one file into another."""

import re

from dragoman.formats.catalogues.outline import Node
from dragoman.formats.xml import tree as xml_tree
from dragoman.formats.xml.tree import Element

_ROOT_TAG = re.compile(r"""(?s)(?:[^<]++|<\?.*?\?>|<!--.*?-->|<![^>]*+>)*+(<(?:[^>"']++|"[^"]*+"|'[^']*+')*+>)""")
_DECLARATION = re.compile(r"""\sxmlns:([\w.-]++)=["'][^"'<>]*+""")


def node_of(element: Element, name: str, children: list[Node]) -> Node:
    return Node(name, *element.span, children=children, inside=(element.content_start, element.content_end))


def with_namespaces(text: str, other: str) -> str:
    """Declare the prefixes that a text uses and that only the other document declares."""
    declared = set(_DECLARATION.findall(text))
    lacking = {found[1]: found[0] for found in _DECLARATION.finditer(other) if found[1] not in declared}
    needed = "".join(f'{spelt}"' for prefix, spelt in lacking.items() if re.search(rf"[<\s]{re.escape(prefix)}:", text))
    if not needed or not (root := _ROOT_TAG.match(text)):
        return text
    return text[: root.start(1)] + xml_tree.with_namespaces(root[1], needed) + text[root.end(1) :]
