"""Text between HTML tags: decoded for translating, and encoded so that it can never be read as markup."""

import html
from collections.abc import Sequence

import regex

from dragoman.text.document import OBJECT, Piece

_REFERENCE = regex.compile(r"(&(?:#[0-9]{1,8}+|#[xX][0-9a-fA-F]{1,8}+|[A-Za-z][A-Za-z0-9]{1,31}+);?)")
_OPENS_MARKUP = regex.compile(r"<(?:[A-Za-z/!?]|\Z)")
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}


class Decoded:
    """Remembers how each character was spelt, so that what isn't translated comes back byte for byte."""

    def __init__(self) -> None:
        self.length = 0
        self._parts: list[str] = []
        self._spellings: dict[int, str] = {}  # by place, for references
        self._habits = dict(_ESCAPES)  # by character, for new text

    @property
    def text(self) -> str:
        return "".join(self._parts)

    @property
    def ends_in_word(self) -> bool:
        return next((part for part in reversed(self._parts) if part), "")[-1:].isalnum()

    def add(self, raw: str) -> None:
        for index, part in enumerate(_REFERENCE.split(raw)):
            text = html.unescape(part) if index % 2 else part
            if text == part or not text or OBJECT in text:
                text = part
                self._habits |= {character: character for character in _ESCAPES if character in part}
            else:
                self._spellings |= {self.length + offset: "" if offset else part for offset in range(len(text))}
                if len(text) == 1 and part.endswith(";"):
                    self._habits[text] = part
            self._parts.append(text)
            self.length += len(text)

    def encode(self, pieces: Sequence[Piece], quote: str | None) -> str:
        """`quote` is the mark around the attribute value that these pieces are, if they are one."""
        text = "".join(piece.text for piece in pieces)
        spelt = "".join(map(self._spell, pieces))
        # The source's habits are harmless in its own order, but a bare < or & may now stand before other letters.
        if _OPENS_MARKUP.search(spelt) or html.unescape(spelt) != text or (quote == "" and ">" in spelt):
            spelt = html.escape(text, quote=False)
        mark = None if quote is None else quote or '"'
        return spelt.replace(mark, html.escape(mark)) if mark else spelt

    def _spell(self, piece: Piece) -> str:
        if piece.exact and piece.origin:
            return "".join(self._spellings.get(place, one) for place, one in enumerate(piece.text, piece.origin[0]))
        return "".join(self._habits.get(character, character) for character in piece.text)
