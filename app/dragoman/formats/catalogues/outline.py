"""Where a catalogue's entries stand in its text, and how they nest."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from dragoman.text.document import Span

LINE_END = re.compile(r"\r\n?|\n")
_INDENT = re.compile(r"[ \t]*+")


@dataclass(eq=False)
class Node:
    """An entry, a group of entries, or something else that stands among them, such as a note."""

    name: str  # what tells it from its siblings
    start: int
    end: int
    keys: list[str] = field(default_factory=list)  # of the entries that it holds itself
    children: list["Node"] = field(default_factory=list)
    inside: Span = (0, 0)  # the text that holds its children, without brackets or tags
    has_commas: bool = False  # between its children
    is_list: bool = False
    is_indented: bool = False  # its indentation is syntax, so all its lines must move together
    content: object = None  # where this differs between two files, the node is copied whole
    describes: str | None = None  # the name of the sibling with which it comes and goes
    is_needed: bool = False  # a translation needs it, though it holds no entry

    @property
    def is_group(self) -> bool:
        """Whether its children come and go one by one. An entry's own children are only its parts."""
        return bool(self.children) and not self.keys

    def indent_in(self, text: str) -> str:
        """Return the indentation of its line or, where that is syntax, as many spaces as its column."""
        start = text.rfind("\n", 0, self.start) + 1
        found = _INDENT.match(text, start, self.start)
        return " " * (self.start - start) if self.is_indented or not found else found[0]

    def walk(self) -> Iterator["Node"]:
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += reversed(node.children)

    def all_keys(self) -> Iterator[str]:
        return (key for node in self.walk() for key in node.keys)


def flat_outline(text: str, nodes: list[Node]) -> Node:
    return Node("", 0 if nodes else len(text), len(text), children=nodes, inside=(0, len(text)))


def line_end_of(text: str) -> str:
    found = LINE_END.search(text)
    return found[0] if found else "\n"
