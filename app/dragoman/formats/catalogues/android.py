"""Android's string resources: strings, arrays and plurals."""

import re
from collections.abc import Collection, Iterator
from functools import partial

from dragoman.formats.catalogues.file import CatalogueFormat
from dragoman.formats.catalogues.inline_xml import InlineXml, Role
from dragoman.formats.catalogues.monolingual import Monolingual, Value
from dragoman.formats.catalogues.outline import Node
from dragoman.formats.catalogues.plurals import CATEGORIES, Form, form_edits
from dragoman.formats.catalogues.xml_outline import node_of, with_namespaces
from dragoman.formats.common.slots import Edit, UnwritableError
from dragoman.formats.xml import tree as xml_tree
from dragoman.formats.xml.tree import Element, with_attribute

_RESOURCES = ("string", "string-array", "plurals")
_REFERENCE = re.compile(r"\s*+[@?]")
# By custom, names like these hold the key that a preference is stored under, or the values that are stored.
_SETTING_NAME, _IDENTIFIER = re.compile(r"(?i)_key$|^key_|_?values\["), re.compile(r"[a-z][\w.]*+")
_ESCAPE_OR_SPACE = re.compile(r'\\u([0-9A-Fa-f]{4})|\\(.)|"|[ \t\r\n]++', re.DOTALL)
_ESCAPES = {
    ord("\\"): "\\\\",
    ord("'"): "\\'",
    ord('"'): '\\"',
    ord("\n"): "\\n",
    ord("\t"): "\\t",
    ord("\r"): "\\u000d",
}
_ELEMENT = re.compile(
    r"""(?s)<(?P<name>[^\s/>]++)(?P<attributes>(?:[^>"']++|"[^"]*+"|'[^']*+')*+)>(?:(?P<content>.*)</[^<>]++>)?"""
)
_FRAGILE_SPACE = re.compile(r"^ | $|(?<= ) ")


def _resources(source: str) -> list[Element]:
    return [resource for root in xml_tree.elements(source, ["resources"]) for resource in root.children]


def _is_message(resource: Element) -> bool:
    return resource.name in _RESOURCES and resource.attributes.get("translatable") != "false"


def _name(resource: Element) -> str:
    return "/".join(filter(None, map(resource.attributes.get, ("name", "product"))))


def _nodes(source: str) -> Node:
    root, *_ = *xml_tree.elements(source, ["resources"]), None
    if not root:
        return Node("", 0, len(source))
    nodes = []
    for resource in root.children:
        items = resource.children if _is_message(resource) and resource.name != "string" else []
        children = [Node(item.attributes.get("quantity", str(index)), *item.span) for index, item in enumerate(items)]
        nodes.append(node_of(resource, f"{resource.name}/{_name(resource)}", children))
    return node_of(root, "", nodes)


def _values(source: str) -> Iterator[Value]:
    for resource in _resources(source):
        name = _name(resource)
        if not _is_message(resource):  # a copy would hide later changes of the original, so it is kept up to date
            whole = " ".join(source[resource.start : resource.end].split())
            yield Value(f"@{resource.name}/{name}", *resource.span, whole, None, is_optional=True)
        elif resource.name == "string":
            yield _value(source, resource, name)
        else:
            for index, item in enumerate(resource.children):
                yield _value(source, item, f"{name}[{item.attributes.get('quantity', index)}]")


def _value(source: str, element: Element, key: str) -> Value:
    content = InlineXml(source, element, _role)
    text, raw = _decode(content.message), " ".join(source[element.content_start : element.content_end].split())
    is_setting = _REFERENCE.match(content.message) or (_SETTING_NAME.search(key) and _IDENTIFIER.fullmatch(text))

    def write(translation: str) -> str:
        tag = source[element.start : element.content_start].removesuffix(">").removesuffix("/") + ">"
        # aapt takes two per cent signs for placeholders, as in "20 % or 30 %".
        if translation.count("%") > max(1, text.count("%")):
            if element.name != "string":
                raise UnwritableError("Android would take its per cent signs for placeholders")
            tag = with_attribute(tag, "formatted", "false")
        return f"{tag}{content.write(_encode(translation))}</{element.prefix}{element.name}>"

    is_language = not is_setting and element.attributes.get("translatable") != "false"
    return Value(key, *element.span, text, write if is_language else None, content=raw)


def _role(element: Element) -> Role:
    return Role("object" if element.name == "g" else "encloses")  # xliff:g marks what is not to be translated


def _decode(text: str) -> str:
    """Decode a string as aapt does: escapes are resolved, quotes dropped, and whitespace outside them collapsed."""
    is_quoted = False

    def decoded(found: re.Match[str]) -> str:
        nonlocal is_quoted
        if found[1]:
            return chr(int(found[1], 16))
        if found[2]:
            return {"n": "\n", "t": "\t"}.get(found[2], found[2])
        if found[0] == '"':
            is_quoted = not is_quoted
            return ""
        return found[0] if is_quoted else " "

    halves = _ESCAPE_OR_SPACE.sub(decoded, text.strip(" \t\r\n"))
    return halves.encode("utf-16le", "surrogatepass").decode("utf-16le", "replace")


def _encode(text: str) -> str:
    spelt = _FRAGILE_SPACE.sub(r"\\u0020", text.translate(_ESCAPES))
    return "\\" + spelt if spelt.startswith(("@", "?")) else spelt


def _edits(source: str, target: str, also: Collection[str]) -> Iterator[Edit]:
    for resource in filter(_is_message, _resources(source) if "plurals" in source else ()):
        categories = [item.attributes.get("quantity") for item in resource.children]
        if "other" in categories and len(set(categories) & set(CATEGORIES)) == len(categories):
            forms = [_form(source, resource.attributes.get("name", ""), item) for item in resource.children]
            yield from form_edits(source, forms, target, also, commas=False, keeps_zero=False)


def _form(source: str, name: str, item: Element) -> Form:
    """Return a plural's item as a form, whose text is the XML itself so that it can be copied with its tags."""
    text = source[item.content_start : item.content_end]
    category = item.attributes["quantity"]
    return Form(category, f"{name}[{category}]", *item.span, text, partial(_spell, source, item))


def _spell(source: str, item: Element, category: str, content: str) -> str:
    tag = with_attribute(source[item.start : item.content_start], "quantity", category)
    return tag + content + source[item.content_end : item.end]


def _renamed(own: str, other: str) -> str:
    """Put the content of another string or item into this one's tags."""
    ours, theirs = _ELEMENT.fullmatch(own), _ELEMENT.fullmatch(other)
    assert ours and theirs
    tag = f"<{ours['name']}{ours['attributes'].removesuffix('/')}>"
    if ours["name"] == "string" and re.search(r"""\sformatted\s*+=\s*+["']false""", theirs["attributes"]):
        tag = with_attribute(tag, "formatted", "false")
    return f"{tag}{theirs['content'] or ''}</{ours['name']}>"


# The format has no extension of its own, since the root element tells it from other XML.
ANDROID = CatalogueFormat(
    (),
    "application/xml",
    catalogue=Monolingual(_values, _nodes, _edits, with_namespaces, _renamed, positional=True),
    charset_spans=xml_tree.charset_spans,
)
