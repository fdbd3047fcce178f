"""Parsing YAML into events, and finding the root key that names a file's language."""

from collections.abc import Iterator
from typing import Any

import regex

from dragoman.errors import InputError
from dragoman.fibers import paced
from dragoman.formats.catalogues.plurals import locale_of

MAX_DEPTH = 128
_LANGUAGE = regex.compile(r"[a-z]{2,3}(?:[-_](?:[A-Za-z]{2}|\d{3}|[A-Z][a-z]{3})(?![A-Za-z]))*+")
PROPERTIES = regex.compile(r"(?:[&!]\S*+(?:\s++|#[^\r\n]*+)*+)*+")  # an anchor and a tag


def events(source: str) -> Iterator[Any]:
    import yaml

    try:
        yield from paced(yaml.parse(source, yaml.CSafeLoader))
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}" if error.problem_mark else "it"
        raise InputError(f"{line} is not valid YAML: {error.problem}") from None
    except yaml.YAMLError:
        raise InputError("it is not valid YAML: it holds a control character") from None


def language_keys(source: str) -> Iterator[Any]:
    """Yield the root key of each document that has all its values under the name of its language, as in Rails."""
    import yaml

    depth, top = 0, list[Any]()
    for event in events(source):
        if isinstance(event, yaml.NodeEvent) and depth <= 1 and len(top) < 4:
            top.append(event)
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            return
        if isinstance(event, yaml.DocumentEndEvent):
            kinds = [yaml.MappingStartEvent, yaml.ScalarEvent, yaml.MappingStartEvent]
            if list(map(type, top)) == kinds and names_language(top[1].value):
                yield top[1]
            top = []


def names_language(name: str) -> bool:
    return bool(_LANGUAGE.fullmatch(name) and locale_of(name.replace("_", "-")))
