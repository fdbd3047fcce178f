"""Writing a translated paragraph of Markdown, so that its marks mean what they did."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from dragoman.formats.common.markup import Markup, Spelling, render
from dragoman.formats.markdown.events import INLINE_OPTIONS, Page
from dragoman.text.document import Piece, Translations

WRAP = "\0"  # stands for a soft line break until the paragraph is put together
AFTER_CODE = "\ufdd0"  # marks the end of a code span, since two that touch would be read as one
_DOUBLED_LABEL = re.compile(r"\[([^\[\]]++)\]\[\1\](?![\[(]|: ?\S+$)")
_ENTITY = re.compile(r"&#?\w{1,32};")
_SPECIAL = "\\`*_[]<>&|~$#!"
_ESCAPE_ALL = str.maketrans({"\n": WRAP} | {character: "\\" + character for character in _SPECIAL})


def _syntax(paragraph: str) -> Counter[str]:
    """Count each kind of mark in a paragraph, except those of the lists and quotations that it stands in."""
    page = Page(re.sub(r"(?<=[\r\n])[ \t>]+", "", paragraph))
    return Counter(event.kind for event in page.events(INLINE_OPTIONS) if event.kind not in ("Text", "SoftBreak"))


class Paragraph:
    """The inline content of a block.

    Whether a mark counts depends on its neighbours, which translating changes. So a paragraph is written with the
    source's own marks, and parsed again. If its syntax has changed, it is written once more in safe syntax: with HTML
    tags for emphasis, every special character escaped, and on one line.
    """

    def __init__(self) -> None:
        self.use_safe_syntax = False
        self.source = ""
        self.markup: Markup = []
        self.wraps: list[str] = []  # each soft line break, with the indentation or quotation marks after it
        self.labels: dict[str, list[str]] = {}  # links that are their own label: written out in full, and as they were

    def render(self, translations: Translations) -> str:
        self.use_safe_syntax = False
        text = self._text(translations)
        if text == self.source or _syntax(self.source) == _syntax(text):
            return text
        self.use_safe_syntax = True
        return self._text(translations)

    def _text(self, translations: Translations) -> str:
        wraps, lines = iter(self.wraps), []
        # A soft line break beside the paragraph's edge, or beside another break, would make a blank line.
        edges = [True, *(isinstance(item, str) and bool(re.search(r"[\r\n]", item)) for item in self.markup), True]
        for item, edge_before, edge_after in zip(self.markup, edges, edges[2:], strict=False):
            text = render([item], translations)
            text = text.replace(AFTER_CODE + "`", " `").replace(AFTER_CODE, "")
            if self.use_safe_syntax and not isinstance(item, str):  # escape what would begin a list or a heading
                text = re.sub(r"^(\d{1,9}(?=[.)](?:\s|$))|(?=[-+=]))", r"\1\\", text.lstrip())
            text = re.sub(rf"{WRAP}[ {WRAP}]+", WRAP, text)
            if edge_before:
                text = text.lstrip(WRAP)
            if edge_after:
                text = text.rstrip(WRAP)
            # The comparison with the source can't see this mark, since it takes those of a quotation away.
            line_start = f"{WRAP}|^ *" if edge_before else WRAP
            text = re.sub(f"({line_start})>", r"\1\\>", text)
            lines.append(re.sub(WRAP, lambda _: " " if self.use_safe_syntax else next(wraps, " "), text))
        # A link whose text hasn't changed needs no label, unless what follows could be taken for one.
        short = {full: iter(forms) for full, forms in self.labels.items()}
        return _DOUBLED_LABEL.sub(lambda link: next(short.get(link[0], iter(())), link[0]), "".join(lines))


class Escapes(Spelling):
    def __init__(self, paragraph: Paragraph) -> None:
        super().__init__()
        self._paragraph = paragraph
        self._escapes |= {character: "\\" + character for character in "\\`*_[]<|"}

    def add(self, raw: str) -> None:
        super().add(raw)
        self._escapes |= {character: character for character in _SPECIAL if character in raw}

    def encode(self, pieces: Sequence[Piece]) -> str:
        if not self._paragraph.use_safe_syntax and not _ENTITY.search(
            "".join(one.text for one in pieces if not one.exact)
        ):
            return super().encode(pieces)
        return "".join(map(self._escape_fully, pieces))

    def _escape_fully(self, piece: Piece) -> str:
        # A masked span, such as a bare link, must stay as it is. A lone mark is no such span.
        if piece.exact and piece.text not in _SPECIAL:
            return self._spell(piece)
        return piece.text.translate(_ESCAPE_ALL)


@dataclass(slots=True)
class Mark:
    """Markup that is spelt in one of two ways, as its paragraph needs."""

    paragraph: Paragraph
    usual: str
    safe: str

    def render(self, translations: Translations) -> str:
        return self.safe if self.paragraph.use_safe_syntax else self.usual
