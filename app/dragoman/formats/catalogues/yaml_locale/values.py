"""Finding the values of a YAML catalogue. Only scalars are edited, so comments, anchors and layout stay.

PyYAML reads the same version of YAML as Ruby, and says where each scalar is.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import regex

from dragoman.errors import TooLargeError
from dragoman.formats.catalogues.keys import is_setting, key_within
from dragoman.formats.catalogues.monolingual import Monolingual, Value
from dragoman.formats.catalogues.plurals import CATEGORIES, Form, form_edits, is_plural
from dragoman.formats.catalogues.yaml_locale import anchors
from dragoman.formats.catalogues.yaml_locale import scalars as yaml_scalars
from dragoman.formats.catalogues.yaml_locale.events import MAX_DEPTH, PROPERTIES, events, language_keys
from dragoman.formats.catalogues.yaml_locale.nodes import nodes
from dragoman.formats.common.slots import Edit, apply_edits
from dragoman.languages import canonical

if TYPE_CHECKING:
    from yaml import ScalarEvent

_STARTS_LINE = regex.compile(r"(?<=[\r\n] *)")
_RAILS_SETTING = regex.compile(r"date\.order\[\d\]|number\..*round_mode")


@dataclass(eq=False)
class _Collection:
    key: str
    is_mapping: bool
    is_flow: bool
    is_key: bool  # it is, or is within, the key of a mapping
    items: int = 0  # keys count too
    name: Any = None  # the event of the last key
    scalars: int = 0  # how many of its values are scalars with no anchor


class _Member(NamedTuple):
    value: Value
    parent: _Collection
    name: "ScalarEvent | None"


def _members(source: str) -> Iterator[_Member]:
    import yaml

    opened: list[_Collection] = []
    anchored: dict[str, str] = {}  # the text of each anchor
    roots = {event.start_mark.index for event in language_keys(source)}
    for event in events(source):
        if isinstance(event, yaml.CollectionEndEvent):
            opened.pop()
        if not isinstance(event, yaml.NodeEvent):
            continue
        parent = opened[-1] if opened else _Collection("", is_mapping=False, is_flow=False, is_key=False)
        is_key = parent.is_key or (parent.is_mapping and parent.items % 2 == 0)
        name = parent.name if parent.is_mapping and isinstance(parent.name, yaml.ScalarEvent) else None
        if is_key or not opened or (name and name.start_mark and name.start_mark.index in roots):
            key = ""
        else:
            key = key_within(parent.key, name.value if name else parent.items)
        parent.items, parent.name = parent.items + 1, event
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append(_Collection(key, isinstance(event, yaml.MappingStartEvent), bool(event.flow_style), is_key))
            if len(opened) > MAX_DEPTH:
                raise TooLargeError(f"the YAML is nested more than {MAX_DEPTH} deep")
        elif isinstance(event, yaml.AliasEvent):
            if not is_key and event.start_mark and event.end_mark:
                # An alias of a text counts as that text, and any other as a setting.
                span, text = (event.start_mark.index, event.end_mark.index), anchored.get(event.anchor or "")
                value = Value(key, *span, f"*{event.anchor}" if text is None else text, None, is_portable=text is None)
                yield _Member(value, parent, name)
        elif (
            isinstance(event, yaml.ScalarEvent)
            and not is_key
            and (event.value or event.style or (name and not parent.is_flow))
        ):
            parent.scalars += not event.anchor
            if event.anchor and yaml_scalars.is_string(event):
                anchored[event.anchor] = event.value
            yield _Member(_value(source, event, key, name.value if name else "", parent.is_flow), parent, name)


def _value(source: str, event: Any, key: str, name: str, is_flow: bool) -> Value:
    properties = PROPERTIES.match(source, event.start_mark.index)
    start = properties.end() if properties else event.start_mark.index
    raw = source[start : event.end_mark.index].rstrip(" \t\r\n")
    is_language = (
        yaml_scalars.is_string(event) and not is_setting(name, event.value) and not _RAILS_SETTING.fullmatch(key)
    )
    write = partial(yaml_scalars.spell, raw, event.style, is_flow) if is_language else None
    # The line break that ends a block is left out of the value, here as in the text.
    text = event.value.rstrip("\n") if event.style in ("|", ">") else event.value
    text = "" if raw in ("~", "null") else text
    is_portable = not write or ("\n" not in raw and "\r" not in raw and not is_flow)
    return Value(key, start, start + len(raw), text, write, is_portable)


def _values(source: str) -> Iterator[Value]:
    return (member.value for member in _members(source))


def _edits(source: str, target: str, also: Collection[str]) -> Iterator[Edit]:
    for key in language_keys(source):
        start, end = key.start_mark.index, key.end_mark.index
        yield Edit(start, end, yaml_scalars.spell(source[start:end], key.style, True, target))
    groups: defaultdict[_Collection, list[Form]] = defaultdict(list)
    for value, parent, name in _members(source):
        if name and name.value in CATEGORIES and value.write and name.start_mark:
            start = name.start_mark.index
            spell = partial(_spell, source, value, source[start : value.start], name.value)
            groups[parent].append(Form(name.value, value.key, start, value.end, value.text, spell))
    for parent, forms in groups.items():
        if (
            2 * len(forms) == 2 * parent.scalars == parent.items
            and is_plural(forms)
            and _is_tidy(source, parent, forms)
        ):
            yield from form_edits(source, forms, target, also, commas=parent.is_flow, keeps_zero=True)


def _is_tidy(source: str, parent: _Collection, forms: list[Form]) -> bool:
    """Tell whether entries can be added and removed: each has its own lines, or else no comment is among them."""
    if parent.is_flow:
        return all("#" not in source[first.end : second.start] for first, second in pairwise(forms))
    return bool(_STARTS_LINE.match(source, forms[0].start))


def _spell(source: str, value: Value, head: str, name: str, category: str, text: str) -> str:
    return head.replace(name, category, 1) + value.spelt(source, text)


def _completed(source: str, other: str) -> str:
    """Keep the other's spelling of the root key, such as `no` or `pt-br`, by which the program knows its language."""
    edits = (
        Edit(key.start_mark.index, key.end_mark.index, other[old.start_mark.index : old.end_mark.index])
        for key, old in zip(language_keys(source), language_keys(other), strict=False)
        if canonical(key.value) == canonical(old.value)
    )
    return anchors.completed(apply_edits(source, edits), other)


CATALOGUE = Monolingual(
    _values, nodes, _edits, _completed, quote=partial(yaml_scalars.spell, "", '"', False), aligned=anchors.aligned
)
