"""Turning an XML element's mixed content into a message, with a short tag for each element in it, and back again."""

import html
import re
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from dragoman.formats.common.slots import UnwritableError
from dragoman.formats.xml import tree as xml_tree
from dragoman.formats.xml.tree import Element

_CHARACTER_DATA = re.compile(r"<!\[CDATA\[(?P<data>.*?)\]\]>|(?P<aside><!--.*?-->|<\?.*?\?>)|[^<]++", re.DOTALL)
_ONE_SECTION = re.compile(r"(\s*+)<!\[CDATA\[(?:(?!\]\]>).)*+\]\]>(\s*+)", re.DOTALL)


class Role(NamedTuple):
    """What an element does in a message. Two that open and close with the same `match_id` enclose words together."""

    kind: Literal["encloses", "object", "opens", "closes"]
    match_id: str = ""


class InlineXml:
    def __init__(self, source: str, element: Element, role_of: Callable[[Element], Role]) -> None:
        self._source, self._role_of = source, role_of
        self._raw = source[element.content_start : element.content_end]
        self._markup: dict[str, str] = {}  # the source's markup for each short tag
        # The text may hold escaped tags of its own.
        taken = {len(letters) for letters in re.findall(r"</?(x++)", html.unescape(self._raw))}
        self._name = "x" * next(length for length in range(1, len(taken) + 2) if length not in taken)
        self._tag = re.compile(rf"(</?{self._name}\d++/?>)")
        self.message = "".join(self._content(element))

    @property
    def has_markup(self) -> bool:
        return bool(self._markup)

    def _content(self, element: Element) -> Iterator[str]:
        source, done = self._source, element.content_start
        partners = self._partners(element.children)
        closers: dict[Element, str] = {}
        for child in element.children:
            yield from self._text(done, child.start)
            done, name = child.end, f"{self._name}{len(self._markup)}"
            if child in closers:
                yield self._add(closers[child], source[child.start : child.end])
            elif child in partners:
                closers[partners[child]] = f"</{name}>"
                yield self._add(f"<{name}>", source[child.start : child.end])
            elif self._role_of(child).kind == "encloses" and child.content_start < child.content_end:
                yield self._add(f"<{name}>", source[child.start : child.content_start])
                yield from self._content(child)
                yield self._add(f"</{name}>", source[child.content_end : child.end])
            else:
                yield self._add(f"<{name}/>", source[child.start : child.end])
        yield from self._text(done, element.content_end)

    def _partners(self, siblings: list[Element]) -> dict[Element, Element]:
        """Map each element that opens a span to the sibling that closes it, where they nest properly."""
        partners, opened = {}, list[tuple[str, Element]]()
        for element in siblings:
            kind, match_id = self._role_of(element)
            if kind == "opens":
                opened.append((match_id, element))
            elif kind == "closes" and opened and opened[-1][0] == match_id:
                partners[opened.pop()[1]] = element
        return partners

    def _text(self, start: int, end: int) -> Iterator[str]:
        for found in _CHARACTER_DATA.finditer(self._source, start, end):
            if found["aside"]:
                yield self._add(f"<{self._name}{len(self._markup)}/>", found[0])
            else:
                yield html.unescape(found[0]) if found["data"] is None else found["data"]

    def _add(self, tag: str, markup: str) -> str:
        self._markup[tag] = markup
        return tag

    def write(self, message: str) -> str:
        """Return the element's content for a message. Everything in the message but the short tags becomes text."""
        if message == self.message:
            return self._raw
        if (section := _ONE_SECTION.fullmatch(self._raw)) and message.isprintable() and "]]>" not in message:
            return f"{section[1]}<![CDATA[{message.strip()}]]>{section[2]}"
        chunks, opened = self._tag.split(message), list[str]()
        for tag in chunks[1::2]:
            if tag not in self._markup or (tag.startswith("</") and opened[-1:] != [tag[2:]]):
                raise UnwritableError("its tags could not be put back")
            if tag.startswith("</"):
                opened.pop()
            elif not tag.endswith("/>"):
                opened.append(tag[1:])
        if opened:
            raise UnwritableError("its tags could not be put back")
        return "".join(self._markup[chunk] if index % 2 else _escape(chunk) for index, chunk in enumerate(chunks))


def _escape(text: str) -> str:
    return xml_tree.escape(text).replace("&#13;\n", "\r\n").replace("&#13;", "\r")  # line ends, as the source had them
