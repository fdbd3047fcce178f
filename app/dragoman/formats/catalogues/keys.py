"""Keys in nested files, and the values under them that are settings and not language."""

import regex

from dragoman.errors import TooLargeError

_MAX_KEY = 2000  # each value has its whole key, so a long one above many would take memory for each
# These keys hold settings, as in "icon": "delete". A label under such a key has a capital, or repeats the key.
_SETTING_KEY = regex.compile(
    r"(?:.*(?:[_.-]|(?<=\p{Ll})(?=\p{Lu})))?"
    r"(?i:locale|lang|language(?:_?code)?|charset|encoding|icon|font(?:_?family)?)"
)
_LAYOUT_KEY = regex.compile(r"(?i).*(?:dir|direction|align|alignment)")
_LAYOUT_VALUES = ("auto", "left", "right", "center", "start", "end", "justify")
_SETTING_VALUE = regex.compile(r"[a-z][a-z0-9_-]*+")


def key_within(parent: str, name: str | int) -> str:
    """Return the full key of a member or an item, such as `menu.sizes[2]`."""
    if len(parent) > _MAX_KEY:
        raise TooLargeError(f"a group of values has a key of more than {_MAX_KEY} characters, with those above it")
    if isinstance(name, int):
        return f"{parent}[{name}]"
    return f"{parent}.{name}" if parent else name


def is_setting(name: str, value: str) -> bool:
    if value in _LAYOUT_VALUES and _LAYOUT_KEY.fullmatch(name):
        return True
    return bool(_SETTING_VALUE.fullmatch(value) and _SETTING_KEY.fullmatch(name)) and not name.lower().endswith(value)
