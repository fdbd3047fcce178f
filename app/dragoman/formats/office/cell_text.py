"""Excel's own spellings of text: a cell's or a comment's string, and a sheet's header or footer."""

import html
import re

from dragoman.formats.office.paragraph import Fixed, Node, Paragraph, Style, Text
from dragoman.formats.xml import tree as xml_tree
from dragoman.formats.xml.tree import Element

_ESCAPE = re.compile(r"_x((?![Dd][89A-Fa-f])[0-9A-Fa-f]{4})_")  # for what XML can't hold
_NEEDS_ESCAPE = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)|[\x00-\x08\x0b-\x1f]")
# &L begins the left section, &P is the page's number, and the rest set fonts and colours.
_HEADER_CODE = re.compile(r'&&|&(?:(?P<b>[LCR])|(?P<o>P(?:[+-]\d++)?|[NDTFAZG])|"[^"]*+"|K[\w+-]{6}|\d++ ?|.)')
_BARE = Style("", "", "")


def decode(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)


def encode(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def string_text(element: Element) -> str:
    """Return the text of a string, without its pronunciation guide."""
    return "".join(_text(child) for child in element.children if child.name in ("s:t", "s:r"))


def _text(run: Element) -> str:
    return decode("".join(one.text for one in run.find_all("s:t")))


def string_paragraph(source: str, element: Element) -> Paragraph:
    """Read a string as a paragraph. It is one text, or runs with their own fonts. A pronunciation guide may follow."""
    content = [child for child in element.children if child.name in ("s:t", "s:r")]
    is_rich = any(child.name == "s:r" for child in content)

    def style(properties: Element | None) -> Style:
        prefix, spelt = element.prefix, source[properties.start : properties.end] if properties else ""
        before, after = f'<{prefix}t xml:space="preserve">', f"</{prefix}t>"
        return (
            Style(spelt, f"<{prefix}r>{spelt}{before}", f"{after}</{prefix}r>") if is_rich else Style("", before, after)
        )

    nodes = [Text(_text(child), style(child.child("s:rPr")), [child.span]) for child in content]
    # The pronunciation guide is for the source's characters, so it is replaced with them.
    replaced = [child for child in element.children if child.name in ("s:t", "s:r", "s:rPh")]
    span = (replaced[0].start, replaced[-1].end) if replaced else (element.content_start, element.content_start)
    return Paragraph(element.span, span, nodes, style(None), escape)


def value_paragraph(element: Element) -> Paragraph:
    """Read a cell's value that is plain text, as a formula's stored result is."""
    content = (element.content_start, element.content_end)
    return Paragraph(element.span, content, [Text(decode(element.text), _BARE, [content])], _BARE, escape)


def escape(text: str) -> str:
    return xml_tree.escape(encode(text))


def header_paragraph(element: Element) -> Paragraph:
    text, done = decode(element.text), 0
    nodes: list[Node] = []
    for code in _HEADER_CODE.finditer(text):
        nodes.append(Text(text[done : code.start()], _BARE, ()))
        done = code.end()
        if code[0] == "&&":
            nodes.append(Text("&", _BARE, ()))
        else:
            spelt = html.escape(code[0], quote=False) + " " * code[0][1:].isdigit()  # or a number would join the size
            nodes.append(Fixed("b" if code["b"] else "o" if code["o"] else "m", [spelt]))
    nodes.append(Text(text[done:], _BARE, ()))
    content = (element.content_start, element.content_end)
    return Paragraph(element.span, content, nodes, _BARE, lambda words: escape(words.replace("&", "&&")))
