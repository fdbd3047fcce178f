"""Giving the `plural` and `selectordinal` arguments of an ICU message the target's branches."""

from typing import NamedTuple

import regex

from dragoman.formats.catalogues.plurals import CATEGORIES, is_one_alone, target_forms

_TOKEN = regex.compile(
    r"''|'[{}#<][^']*+'"  # quoted
    r"|\{\s*+[\w.]{1,80}+\s*+,\s*+(?P<kind>plural|selectordinal)\s*+,(?:\s*+offset:\s*+\d++)?|[{}]"
)
_SELECTOR = regex.compile(r"(?P<space>\s*+)(?:(?P<name>=?[\w.]++)(?P<gap>\s*+)\{|\})")
_MAX_NESTING = 2  # plural arguments are adapted to this depth, since each may make a message six times as long
_MAX_DEPTH = 40


class _MalformedError(Exception):
    pass


class _Branch(NamedTuple):
    space: str  # before its selector
    gap: str  # the space after its selector
    text: str


def with_target_forms(message: str, target: str) -> str:
    if "plural" not in message and "selectordinal" not in message:
        return message
    try:
        text, end = _message(message, 0, target, nesting=0, depth=0)
    except _MalformedError:
        return message
    return text if end == len(message) else message


def _message(source: str, start: int, target: str, nesting: int, depth: int) -> tuple[str, int]:
    """Adapt a message up to the brace that closes it. Return its text and the place of that brace."""
    if depth > _MAX_DEPTH:
        raise _MalformedError
    chunks, done = [], start
    while (token := _TOKEN.search(source, done)) and token[0] != "}":
        chunks.append(source[done : token.end()])
        done = token.end()
        if token["kind"]:
            text, done = _branches(source, done, token["kind"], target, nesting + 1, depth + 1)
            chunks.append(text)
        elif token[0] == "{":
            text, done = _message(source, done, target, nesting, depth + 1)
            chunks.append(text + "}")
            done += 1
    if depth and not token:
        raise _MalformedError
    end = token.start() if token else len(source)
    return "".join(chunks) + source[done:end], end


def _branches(source: str, start: int, kind: str, target: str, nesting: int, depth: int) -> tuple[str, int]:
    branches: dict[str, _Branch] = {}
    while (selector := _SELECTOR.match(source, start)) and selector["name"] and selector["name"] not in branches:
        text, end = _message(source, selector.end(), target, nesting, depth)
        branches[selector["name"]], start = _Branch(selector["space"], selector["gap"], text), end + 1
    if not selector or selector["name"] or "other" not in branches:
        raise _MalformedError
    if nesting <= _MAX_NESTING:
        branches = _adapted(branches, target, ordinal=kind == "selectordinal")
    spelt = "".join(f"{space}{name}{gap}{{{text}}}" for name, (space, gap, text) in branches.items())
    return spelt + selector[0], selector.end()


def _adapted(branches: dict[str, _Branch], target: str, *, ordinal: bool) -> dict[str, _Branch]:
    forms = {name: branch.text for name, branch in branches.items() if name in CATEGORIES}
    has_exact_one = "=1" in branches and "one" not in branches
    if has_exact_one and not ordinal:
        forms["one"] = branches["=1"].text
    wanted = target_forms(forms, target, ordinal=ordinal)
    if has_exact_one and not ordinal and is_one_alone(target):
        del wanted["one"]  # it could never be chosen
    if wanted.keys() == branches.keys() & set(CATEGORIES):
        return {name: branch._replace(text=wanted.get(name, branch.text)) for name, branch in branches.items()}
    exact = {name: branch for name, branch in branches.items() if name not in CATEGORIES}
    return exact | {name: branches.get(name, branches["other"])._replace(text=text) for name, text in wanted.items()}
