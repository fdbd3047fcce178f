"""The text of a group of entries, cut so that one can be put in or taken out with its comments and its comma."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import astuple, dataclass

from dragoman.formats.catalogues.outline import LINE_END, Node

_AFTER_NODE = re.compile(r"(?P<comma>\s*+,)?(?P<tail>[^\r\n]*+(?=[\r\n])|[ \t]++#.*+)?")


@dataclass
class Item:
    """A node's text, with what stands between it and its siblings. The fields are in the order of the text."""

    heading: str  # comments that a blank line parts from the node
    space: str
    comment: str  # this runs up to the node's first character
    body: str
    comma: str = ""
    tail: str = ""  # the rest of its last line


class Siblings:
    def __init__(self, text: str, group: Node, line_end: str) -> None:
        self.nodes = by_name(group)
        self.items: dict[str, Item] = {}
        self._has_commas = group.has_commas
        self._removed: Collection[str] = ()
        self._heirs: Collection[str] = ()
        self._inserted: dict[str | None, list[Item]] = {}
        done = group.inside[0]
        ends = [*(node.start for node in group.children[1:]), group.inside[1]]
        for (name, node), end in zip(self.nodes.items(), ends, strict=True):
            after = _AFTER_NODE.match(text, node.end, end)
            assert after, "it matches the empty string"
            self.items[name] = Item(*_parted(text[done : node.start]), text[node.start : node.end], *after.groups(""))
            done = after.end()
        first, *others = self.items.values()
        if first.comment and not any(item.comment for item in others):  # it is about the whole group, as a licence is
            lead = first.heading + first.space + first.comment
            first.heading, first.space, first.comment = lead.rstrip(), lead[len(lead.rstrip()) :], ""
        self.opening, self.closing = text[group.start : group.inside[0]], text[group.inside[1] : group.end]
        self._before, self._first_space, self._after = first.heading, first.space, text[done : group.inside[1]]
        self._last_comma = (first, *others)[-1].comma
        spaces = Counter(item.space for item in others)
        if spaces:
            self.usual_space = max(spaces, key=lambda space: (spaces[space], -line_breaks(space)))
        elif line_breaks(first.space) or not self.opening or group.is_indented:
            self.usual_space = line_end + group.children[0].indent_in(text)
        else:
            self.usual_space = " " * group.has_commas
        first.heading, first.space = "", self.usual_space  # the first place keeps its own, whoever stands there

    def insert(self, item: Item, *, after: str | None) -> None:
        self._inserted.setdefault(after, []).append(item)

    def remove(self, names: Collection[str], heirs: Collection[str]) -> None:
        """Remove some items. The comment of one passes to the next if that is among `heirs`, and has none."""
        self._removed, self._heirs = names, heirs

    def __str__(self) -> str:
        items = list(self._in_order())
        nodes = [item for item in items if item.body]
        for item in nodes:
            item.comma = self._last_comma if item is nodes[-1] else item.comma or "," * self._has_commas
        inside = "".join(text for item in items for text in astuple(item)).lstrip()
        return self.opening + self._before + (inside and self._first_space + inside) + self._after + self.closing

    def _in_order(self) -> Iterator[Item]:
        inserted, removed = self._inserted.get(None, []), None
        for name, item in self.items.items():
            # A section's blank line and its comment stay at its head, whichever item now stands there.
            if removed and not item.heading and line_breaks(item.space) < 2:
                item.space = max(item.space, removed.space, key=line_breaks)
                if name in self._heirs or name in self._removed:
                    item.comment = item.comment or removed.comment
            if inserted and item.comment and inserted[0].comment.split() == item.comment.split():
                inserted[0].space, item.space, item.comment = item.space, self.usual_space, ""
            yield from inserted
            removed = item if name in self._removed else None
            yield Item(item.heading, "", "", "") if removed else item
            inserted = self._inserted.get(name, [])
        yield from inserted


def by_name(group: Node) -> dict[str, Node]:
    """Return a group's children by name, with a number added to any name that is repeated."""
    seen, found = Counter[str](), {}
    for node in group.children:
        seen[node.name] += 1
        found[f"{node.name}\0{seen[node.name]}" if seen[node.name] > 1 else node.name] = node
    return found


def line_breaks(space: str) -> int:
    return len(LINE_END.findall(space))


def _parted(lead: str) -> tuple[str, str, str]:
    """Part the text before a node into a heading, a space and a comment, at its last blank line."""
    cut = max((space.start() for space in re.finditer(r"\s++", lead) if line_breaks(space[0]) > 1), default=0)
    comment = lead[cut:].lstrip()
    return lead[:cut], lead[cut : len(lead) - len(comment)], comment
