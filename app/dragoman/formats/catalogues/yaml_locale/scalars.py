"""Writing a text as a YAML scalar, in the style of the one that it replaces where that can hold it."""

import re
import sys
from typing import Any

# Ruby takes more spellings for booleans than PyYAML does, and a word after a colon for a symbol.
_RUBY_CONSTANT = re.compile(r"(?i)y|n|yes|no|on|off|true|false|null|:.*|[-+]?[\d,_.]++")
_BLOCK = re.compile(r"(?P<indicators>[|>][-+\d]*+)(?P<comment>[^\r\n]*+)(?P<end>\r\n?|\n)[\r\n]*+(?P<indent> *+)")
_STRING_TAG = "tag:yaml.org,2002:str"


def is_string(event: Any) -> bool:
    import yaml

    if event.tag:
        return event.tag in ("!", _STRING_TAG)
    if event.style:
        return True
    resolved = yaml.resolver.Resolver().resolve(yaml.ScalarNode, event.value, (True, False))  # type: ignore[no-untyped-call]
    return bool(resolved == _STRING_TAG) and not _RUBY_CONSTANT.fullmatch(event.value)


def spell(old: str, style: str, is_flow: bool, text: str) -> str:
    """Spell a text in the style of the scalar `old` if possible, or else in double quotes, which hold anything."""
    import yaml

    block = _BLOCK.match(old) if style in ("|", ">") else None
    if block:
        indicators = block["indicators"]
        # In a folded block one line break is a space, and each further one a break.
        lines = (re.sub(r"\n++", lambda breaks: breaks[0] + "\n", text) if style == ">" else text).split("\n")
        spelt = (
            indicators + block["comment"] + "".join(block["end"] + (line and block["indent"] + line) for line in lines)
        )
        if not re.search(r"\d", indicators) and _reads_as(f"k: {spelt}", text):
            return spelt
    elif text.isprintable():
        if style == "'":
            return "'" + text.replace("'", "''") + "'"
        is_word = text[:1].isalpha() and not _RUBY_CONSTANT.fullmatch(text)
        if not style and is_word and _reads_as(f"{{k: {text}}}" if is_flow else f"k: {text}", text):
            return text
    # A block ends in a line break, unless it is marked with a minus.
    text += "\n" if block and "-" not in block["indicators"] else ""
    quoted = yaml.dump(text, Dumper=yaml.SafeDumper, default_style='"', allow_unicode=True, width=sys.maxsize)
    return quoted.rstrip("\n") + (block["comment"] if block else "")


def _reads_as(document: str, text: str) -> bool:
    import yaml

    try:
        found = [event for event in yaml.parse(document, yaml.CSafeLoader) if isinstance(event, yaml.ScalarEvent)]
    except yaml.YAMLError:
        return False
    return [event.value.rstrip("\n") for event in found] == ["k", text] and is_string(found[1])
