"""The events that pyromark finds in Markdown, with their exact places in characters."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from operator import attrgetter
from sys import intern
from typing import Any, NamedTuple

import pyromark
from pyromark import Options

from dragoman.fibers import paced
from dragoman.formats.markdown.constructs import Construct
from dragoman.formats.markdown.dialects import DialectScanner

INLINE_OPTIONS = Options.ENABLE_STRIKETHROUGH | Options.ENABLE_MATH | Options.ENABLE_WIKILINKS
_OPTIONS = (
    INLINE_OPTIONS
    | Options.ENABLE_FOOTNOTES
    | Options.ENABLE_GFM
    | Options.ENABLE_HEADING_ATTRIBUTES
    | Options.ENABLE_TABLES
    | Options.ENABLE_TASKLISTS
)
_PADDING = "%"  # punctuation that means nothing, and may stand in a link's target
_PRICE = re.compile(r"(?<=[^\s\\$])\$(?=\d)")  # as in Pandoc, this ends no formula: from $5 to US$10
# This table has 1 for each byte that begins a character in UTF-8, and 0 for one that continues it.
_STARTS_CHARACTER = bytes(0 if 0x80 <= byte < 0xC0 else 1 for byte in range(256))


class Event(NamedTuple):
    edge: str  # Start, End, or empty for what has no content
    kind: str  # the parser's, or a construct's
    detail: Any  # the text, the HTML or the construct; for a link, its kind
    start: int
    end: int


class Page:
    """A Markdown text, with the constructs that documentation sites add to it."""

    def __init__(self, source: str) -> None:
        self.source = source
        self._constructs: list[Construct] = []
        text = re.sub(r"\r(?!\n)", "\n", source)  # the parser doesn't end every kind of line at a lone CR
        scanner, chunks, done = DialectScanner(text), [], 0
        for construct in scanner.constructs():
            length = construct.end - construct.start
            chunks += [text[done : construct.start], construct.shown[:length].ljust(length, _PADDING)]
            done = construct.end
            self._constructs.append(construct)
        self._shown = _PRICE.sub(_PADDING, "".join(chunks) + text[done:])  # the source as the parser is shown it
        self.takes_heading_ids = scanner.takes_heading_ids

    def constructs_in(self, start: int, end: int) -> Iterator[Construct]:
        """Yield the constructs that overlap a span."""
        index = bisect_right(self._constructs, start, key=attrgetter("end"))
        while index < len(self._constructs) and self._constructs[index].start < end:
            yield self._constructs[index]
            index += 1

    def events(self, options: Options = _OPTIONS) -> Iterator[Event]:
        shown = self._shown
        places = _character_places(shown)
        done = 0
        # The parser makes each event when asked. A list of them takes hundreds of times the memory of their text.
        for event, span in paced(pyromark.events_with_range(shown, options=options)):
            edge, (kind, detail) = "", _unpack(event)
            if kind in ("Start", "End"):
                edge, (kind, detail) = kind, _unpack(detail)
            start, end = places[span["start"]], places[span["end"]]
            if kind == "Link" and detail:
                detail = _unpack(detail["link_type"])[0]
            # An escape's backslash is in no event.
            escaped = kind == "Text" and start > done and shown[start - 1] == "\\"
            if kind == "Text" and detail == shown[start:end]:
                for inner in self._text_events(max(start, done), end):
                    yield inner._replace(start=start - 1) if escaped and inner.start == start else inner
                    done = inner.end
                continue
            yield Event(edge=edge, kind=kind, detail=detail, start=start - 1 if escaped else start, end=end)
            done = start if edge == "Start" else end

    def _text_events(self, start: int, end: int) -> Iterator[Event]:
        for construct in self.constructs_in(start, end):
            if construct.start > start:
                yield Event("", "Text", self.source[start : construct.start], start, construct.start)
            yield Event("", construct.kind, construct, construct.start, construct.end)
            start = construct.end
        if start < end:
            yield Event("", "Text", self.source[start:end], start, end)


def _character_places(text: str) -> Sequence[int]:
    """Map each offset in the text's UTF-8, which is what the parser gives, to its place in the text."""
    if text.isascii():
        return range(len(text) + 1)
    return array("i", accumulate(text.encode().translate(_STARTS_CHARACTER), initial=0))


def _unpack(value: Any) -> tuple[str, Any]:
    name, detail = (value, None) if isinstance(value, str) else next(iter(value.items()))
    return intern(name), detail  # the parser makes a new string for every event
