"""YAML's anchors and aliases, which a translation may have under other names than its source, or have written out."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from dragoman.errors import InputError, TooLargeError
from dragoman.formats.catalogues.yaml_locale.events import events, language_keys
from dragoman.formats.common.slots import Edit, apply_edits

_MERGE = "<<"
_MAX_GROWTH = 100  # how many times its own length a file's aliases may stand for

_Path = tuple[str | int, ...]


@dataclass(eq=False)
class _Node:
    event: Any
    key: Any  # the event of its key, in a mapping
    parent: "_Node | None"
    children: dict[str | int, "_Node"] = field(default_factory=dict)
    target: "_Node | None" = None  # what it stands for, if it is an alias

    @property
    def is_alias(self) -> bool:
        return type(self.event).__name__ == "AliasEvent"

    def members(self) -> dict[str | int, "_Node"]:
        """Return its children, with those that a merge key brings in."""
        merged = self.children.get(_MERGE)
        sources = [] if not merged else [merged] if merged.is_alias else list(merged.children.values())
        inherited = {key: node for one in reversed(sources) if one.target for key, node in one.target.members().items()}
        return inherited | {key: node for key, node in self.children.items() if key != _MERGE}


def aligned(source: str, existing: str) -> str:
    """Give the source's anchors the names that the translation has, and write out the aliases that it wrote out."""
    if "&" not in source:
        return source
    ours, theirs = _by_path(source), _by_path(existing)
    taken = {node.event.anchor for node in ours.values()}
    names, edits, writer = {}, [], _Writer(source)
    for path, node in ours.items():
        other, start = theirs.get(path), node.event.start_mark.index
        if not node.is_alias:
            if node.event.anchor and other and not other.is_alias and other.event.anchor not in (None, *taken):
                names[node], start = other.event.anchor, source.index("&", start) + 1
                edits.append(Edit(start, start + len(node.event.anchor), names[node]))
        elif edit := writer.written_out(path, node, theirs):
            edits.append(edit)
        elif node.target in names:
            edits.append(Edit(start, node.event.end_mark.index, f"*{names[node.target]}"))
    return apply_edits(source, edits)


def completed(text: str, other: str) -> str:
    """Mend each alias that lacks its anchor, by what the other text has in the same places."""
    if "*" not in text or not _dangling(_by_path(text)):
        return text
    theirs = _by_path(other)
    text = apply_edits(text, _aliases_anew(_by_path(text), theirs, _Writer(other)))
    text = apply_edits(text, _anchors_anew(text, _by_path(text), theirs))
    for node in _dangling(_by_path(text)).values():
        raise InputError(f"the alias *{node.event.anchor} would have no anchor")
    return text


def _dangling(nodes: dict[_Path, _Node]) -> dict[_Path, _Node]:
    return {path: node for path, node in nodes.items() if node.is_alias and not node.target}


def _aliases_anew(ours: dict[_Path, _Node], theirs: dict[_Path, _Node], writer: "_Writer") -> Iterator[Edit]:
    for path, node in _dangling(ours).items():
        if other := theirs.get(path):
            spelt = f"*{other.event.anchor}" if other.is_alias else writer.flow(other)
            yield Edit(node.event.start_mark.index, node.event.end_mark.index, spelt)


def _anchors_anew(text: str, ours: dict[_Path, _Node], theirs: dict[_Path, _Node]) -> Iterator[Edit]:
    lacking = {node.event.anchor for node in _dangling(ours).values()}
    for path, anchored in theirs.items():
        node, name = ours.get(path), anchored.event.anchor
        if name in lacking and not anchored.is_alias and node and not node.event.anchor:
            if not node.children or node.event.flow_style:
                yield Edit(node.event.start_mark.index, node.event.start_mark.index, f"&{name} ")
            elif node.key:
                start = text.index(":", node.key.end_mark.index) + 1
                yield Edit(start, start, f" &{name}")


class _Writer:
    """Writes what aliases stand for, in flow style, which fits at any indentation."""

    def __init__(self, source: str) -> None:
        self._source, self._room = source, _MAX_GROWTH * len(source)

    def written_out(self, path: _Path, alias: _Node, theirs: dict[_Path, _Node]) -> Edit | None:
        """Return the edit that writes out an alias of a group, if the translation has that group's members there."""
        start, end, group = alias.event.start_mark.index, alias.event.end_mark.index, alias.parent
        if not alias.target or not alias.target.children or not group:
            return None
        if path[-1] != _MERGE:
            return Edit(start, end, self.flow(alias)) if path in theirs and theirs[path].children else None
        inherited = {key: node for key, node in group.members().items() if key not in group.children}
        if path in theirs or not any((*path[:-1], key) in theirs for key in inherited):
            return None
        separator = ", " if group.event.flow_style else "\n" + " " * alias.key.start_mark.column
        return Edit(alias.key.start_mark.index, end, separator.join(map(self._pair, inherited.values())))

    def _pair(self, node: _Node) -> str:
        return f"{self._source[node.key.start_mark.index : node.key.end_mark.index]}: {self.flow(node)}"

    def flow(self, node: _Node) -> str:
        import yaml

        node = node.target or node
        self._room -= 1 + len(getattr(node.event, "value", ""))
        if self._room < 0:
            raise TooLargeError(f"its aliases stand for more than {_MAX_GROWTH} times its length")
        if isinstance(node.event, yaml.MappingStartEvent):
            return "{" + ", ".join(self._pair(one) for one in node.members().values() if one.key) + "}"
        if isinstance(node.event, yaml.SequenceStartEvent):
            return "[" + ", ".join(map(self.flow, node.children.values())) + "]"
        value: str = getattr(node.event, "value", "")
        if not getattr(node.event, "style", None) and not set(value) & set(",[]{}\n"):
            return value or "null"
        return yaml.dump(value, default_style='"', allow_unicode=True, width=sys.maxsize).rstrip("\n")


def _by_path(source: str) -> dict[_Path, _Node]:
    """Return the nodes in the order of the text. A root key that names the language is "" in their paths."""
    return dict(_read(source, {event.start_mark.index for event in language_keys(source)}))


def _read(source: str, roots: set[int]) -> Iterator[tuple[_Path, _Node]]:
    import yaml

    opened: list[tuple[_Path, _Node]] = [((), _Node(None, None, None))]
    anchors: dict[str, _Node] = {}
    key: Any = None
    for event in events(source):
        path, parent = opened[-1]
        if isinstance(event, yaml.CollectionEndEvent):
            key = None
            opened.pop()
            anchors |= {parent.event.anchor: parent} if parent.event.anchor else {}  # not before: nothing holds itself
        elif isinstance(event, yaml.ScalarEvent | yaml.AliasEvent) and not key and _is_mapping(parent):
            key = event
        elif isinstance(event, yaml.NodeEvent):
            node = _Node(event, key, parent)
            name = (
                len(parent.children) if not key else "" if key.start_mark.index in roots else getattr(key, "value", "")
            )
            parent.children[name], key = node, None
            if isinstance(event, yaml.AliasEvent):
                node.target = anchors.get(event.anchor or "")
            elif isinstance(event, yaml.CollectionStartEvent):
                opened.append(((*path, name), node))
            elif event.anchor:
                anchors[event.anchor] = node
            yield (*path, name), node


def _is_mapping(node: _Node) -> bool:
    return type(node.event).__name__ == "MappingStartEvent"
