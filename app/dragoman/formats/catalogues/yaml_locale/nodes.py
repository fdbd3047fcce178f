"""The outline of a YAML catalogue."""

from collections.abc import Iterator
from typing import Any

import regex

from dragoman.formats.catalogues.outline import Node
from dragoman.formats.catalogues.yaml_locale.events import PROPERTIES, events, names_language
from dragoman.languages import canonical, language_only

_SPACE = regex.compile(r"(?:\s++|#[^\r\n]*+)*+")
_COMMENT = regex.compile(r"[ \t]++#[^\r\n]*+")


def nodes(source: str) -> Node:
    import yaml

    stream = events(source)
    documents = [_node(source, event, stream) for event in stream if isinstance(event, yaml.NodeEvent)]
    for document in documents:
        if len(document.children) == 1 and names_language((root := document.children[0]).name):
            root.name, root.content = "", language_only(canonical(root.name) or "")
    if len(documents) == 1 and documents[0].children:
        return documents[0]
    return Node("", 0, len(source), children=documents * (len(documents) > 1), inside=(0, len(source)))


def _node(source: str, event: Any, stream: Iterator[Any]) -> Node:
    """Read the node that starts with this event. Its parent then widens it to take in its key or its dash."""
    import yaml

    start, end = event.start_mark.index, event.end_mark.index
    if not isinstance(event, yaml.CollectionStartEvent):
        end = start + len(source[start:end].rstrip(" \t\r\n"))
        return Node("", start, end, is_indented=True)
    node = Node("", start, start, has_commas=bool(event.flow_style), is_indented=True)
    node.is_list = isinstance(event, yaml.SequenceStartEvent)
    done = _end_of(PROPERTIES, source, start) if event.anchor or event.tag else start
    first: Any
    while not issubclass(type(first := next(stream)), yaml.CollectionEndEvent):
        child = _node(source, first, stream)
        if not node.is_list:
            key, child = child, _node(source, next(stream), stream)
            child.name, child.start = getattr(first, "value", ""), key.start
        else:
            child.name = str(len(node.children))
            child.start = child.start if node.has_commas else _end_of(_SPACE, source, done)
        node.children.append(child)
        done = child.end
    if node.has_commas:
        node.is_needed = not node.children
        node.inside, node.end = (end, first.start_mark.index), first.end_mark.index
    else:
        # A comment on the last line goes with the last child, and so must be within the group.
        node.end = _end_of(_COMMENT, source, done)
        node.inside = node.children[0].start, node.end
    return node


def _end_of(pattern: regex.Pattern[str], source: str, start: int) -> int:
    return found.end() if (found := pattern.match(source, start)) else start
