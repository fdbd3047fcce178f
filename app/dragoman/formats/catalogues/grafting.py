"""Adding entries to a catalogue's text and taking others away, so that all its other lines stay as they are."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

from dragoman.formats.catalogues.outline import LINE_END, Node, line_end_of
from dragoman.formats.catalogues.siblings import Item, Siblings, by_name, line_breaks

_LINE_START = re.compile(r"(?:\r\n?|\n)(?P<indent>[ \t]*+)(?=(?P<blank>[\r\n])?)")

_Respace = Callable[[str], str]  # gives fresh text the line ends and the indentation of the place that it is copied to


@dataclass
class Graft:
    text: str
    fresh: str  # a catalogue with all the right entries, in another layout
    optional: Collection[str]  # the keys that `text` needn't get
    kept: Collection[str]  # the keys that stay, though `fresh` lacks them
    renamed: Mapping[str, str]  # each new key's old one, whose place it takes

    def apply(self, old: Node, new: Node) -> str:
        """Return the edited text. `old` is its outline, and `new` that of the fresh catalogue."""
        is_glued = old.start == len(self.text) and not self.text.endswith(("\r", "\n"))
        body = self._node(old, new, self._respacing(old, new, old, new))
        return self.text[: old.start] + self._line_end * is_glued + body + self.text[old.end :]

    @cached_property
    def _line_end(self) -> str:
        return line_end_of(self.text if LINE_END.search(self.text) else self.fresh)

    def _node(self, old: Node, new: Node, respace: _Respace) -> str:
        if _are_like_groups(old, new):
            return str(self._group(old, new))
        is_same = old.content == new.content and sorted(old.all_keys()) == sorted(new.all_keys())
        return self.text[old.start : old.end] if is_same else self._copy(new, respace)

    def _group(self, old: Node, new: Node | None) -> Siblings:
        """Edit a group. With no fresh counterpart it only loses entries."""
        siblings, news = Siblings(self.text, old, self._line_end), by_name(new) if new else {}
        respace = self._respacing(old, new, old.children[0], new.children[0]) if new else str
        gone = {name for name, node in siblings.nodes.items() if name not in news and self._is_gone(node, old)}
        gone |= {name for name, node in siblings.nodes.items() if node.describes in gone}
        for name, node in siblings.nodes.items():
            if name in news:
                siblings.items[name].body = self._node(node, news[name], respace)
            elif name not in gone and node.is_group and any(node.all_keys()):
                siblings.items[name].body = str(self._group(node, None))
        heirs = set[str]()
        if new and news.keys() != siblings.nodes.keys():
            fresh = Siblings(self.fresh, new, self._line_end)
            gone -= self._add(siblings, fresh, gone, respace)
            heirs = {name for name, item in fresh.items.items() if item.comment}  # the source begins a section there
        siblings.remove(gone, heirs)
        return siblings

    def _add(self, siblings: Siblings, fresh: Siblings, gone: Collection[str], respace: _Respace) -> set[str]:
        """Put each new node after the one that it follows in the source, or in its place under a former name.

        Return the names of the places that were taken so.
        """
        lacking = {name: node for name, node in fresh.nodes.items() if name not in siblings.nodes}
        added = {name for name, node in lacking.items() if self._is_needed(node)}
        added |= {name for name, node in lacking.items() if node.describes in added}
        vacant = {key: name for name in gone for key in siblings.nodes[name].all_keys()}
        previous, taken = None, set[str]()
        for name, node in fresh.nodes.items():
            if name not in added:
                previous = name if name in siblings.nodes else previous
                continue
            places = (vacant.get(self.renamed[key]) for key in node.all_keys() if key in self.renamed)
            if place := next((place for place in places if place and place not in taken), None):
                siblings.items[place].body = self._renamed(siblings.nodes[place], node, respace)
                taken.add(previous := place)
                continue
            item, space = fresh.items[name], siblings.usual_space
            usual_breaks = line_breaks(fresh.usual_space if len(siblings.nodes) > 1 else space)
            if line_breaks(space) and line_breaks(item.space) > usual_breaks:
                space = respace(item.space)  # it begins a section
            body = self._copy(node, respace)
            siblings.insert(Item("", space, respace(item.comment), body, tail=item.tail), after=previous)
        return taken

    def _renamed(self, old: Node, new: Node, respace: _Respace) -> str:
        if old.has_commas != new.has_commas or not _are_like_groups(old, new):
            return self._copy(new, respace)
        group, opening = self._group(old, new), self.fresh[new.start : new.inside[0]]
        group.opening = respace(opening.rstrip()) + group.opening[len(group.opening.rstrip()) :]
        group.closing = self.fresh[new.inside[1] : new.end]
        return str(group)

    def _is_gone(self, node: Node, group: Node) -> bool:
        """Tell whether a node that the source lacks is to go. One with no entries may be a translator's note."""
        keys = list(node.all_keys())
        return (bool(keys) or group.is_list) and not any(key in self.kept for key in keys)

    def _is_needed(self, node: Node) -> bool:
        return any(one.is_needed or any(key not in self.optional for key in one.keys) for one in node.walk())

    def _respacing(self, old: Node, new: Node, old_child: Node, new_child: Node) -> _Respace:
        def line_start(found: re.Match[str]) -> str:
            old_indent, new_indent = old_child.indent_in(self.text), new_child.indent_in(self.fresh)
            if (found["blank"] and not new_child.is_indented) or not found["indent"].startswith(new_indent):
                return self._line_end + found["indent"]
            deeper = found["indent"].removeprefix(new_indent)
            old_step = old_indent.removeprefix(old.indent_in(self.text))
            new_step = new_indent.removeprefix(new.indent_in(self.fresh))
            if old_step and new_step and not new_child.is_indented:
                deeper = deeper.replace(new_step, old_step)
            return self._line_end + (old_indent + deeper if found["indent"] or not found["blank"] else "")

        return lambda text: _LINE_START.sub(line_start, text)

    def _copy(self, node: Node, respace: _Respace) -> str:
        if node.is_indented:
            return respace(self.fresh[node.start : node.end])
        pieces, done = [], node.start
        for leaf in (one for one in node.walk() if not one.children):  # the spaces within a value are its text
            pieces.append(respace(self.fresh[done : leaf.start]))
            pieces.append(LINE_END.sub(self._line_end, self.fresh[leaf.start : leaf.end]))
            done = leaf.end
        return "".join(pieces) + respace(self.fresh[done : node.end])


def _are_like_groups(old: Node, new: Node) -> bool:
    """Tell whether the children of a fresh group could stand in an old one. In YAML, only flow pairs fit any style."""
    fits = old.has_commas == new.has_commas or (new.has_commas and not new.is_list)
    return fits and old.is_group and new.is_group and (old.content, old.is_list) == (new.content, new.is_list)
