"""The shapes that the text layer's stages hand to each other."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

Span = tuple[int, int]

# In a text, the place of something that is not text: an image, say, or a span that the model must not see.
OBJECT = "\ufffc"


class Kept(NamedTuple):
    """A span that the model doesn't see. It comes back as it was, or as `replacement`."""

    start: int
    end: int
    replacement: str | None = None
    decorative: bool = False  # plays no part in the grammar, so at a sentence's edge it can simply stay outside


class Piece(NamedTuple):
    """A bit of a translation, and the span of the source that it stands for, where that is known."""

    text: str
    origin: Span | None = None
    exact: bool = False  # it is that span, unchanged


class Block(NamedTuple):
    """The translation of one span of a passage: a sentence, or what lies between two."""

    span: Span
    pieces: list[Piece]
    translated: bool = False  # otherwise its pieces are in the order of the source


class Problem(NamedTuple):
    code: str
    message: str


def joined(blocks: Sequence[Block]) -> str:
    return "".join(piece.text for block in blocks for piece in block.pieces)


@dataclass(eq=False)
class Passage:
    """A run of language in a document, free of the document's syntax."""

    text: str
    wrapped: bool = False  # a line break is only a space, as in HTML; otherwise it ends a sentence
    anchors: Sequence[int] = ()  # sorted places, such as tags', whose counterparts in the translation are wanted
    one_sentence: bool = False  # the caller says so, whatever its punctuation


@dataclass(frozen=True)
class Document:
    """A text taken apart. `render` puts it together again, given each passage's translation."""

    passages: list[Passage]
    render: Callable[[dict[Passage, list[Block]]], str]
    problems: list[Problem] = field(default_factory=list)


Reader = Callable[[str], Document]


def plain_document(text: str) -> Document:
    passage = Passage(text)
    return Document([passage], lambda translations: joined(translations[passage]))
