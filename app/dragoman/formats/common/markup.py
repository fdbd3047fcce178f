"""What the readers of marked-up text share. They copy all markup from the source, and never serialise it anew."""

import io
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from typing import NamedTuple, Protocol

from dragoman.errors import TooLargeError
from dragoman.fibers import paced
from dragoman.results import TranslationWarning
from dragoman.text.document import OBJECT, Passage, Piece, Section, Translations
from dragoman.text.restoring.tags import Tag, place_tags
from dragoman.text.scripts import LETTER

SECTION_PARTS = 64  # a reader that has this many ends its section
_PIECES_AT_ONCE = 4096  # more than any real paragraph has


def check_depth(depth: int, max_depth: int) -> None:
    if depth > max_depth:
        raise TooLargeError(f"the markup is nested more than {max_depth} deep; close its elements")


class TagRules(NamedTuple):
    """Elements, by name, that a caller wants treated in a certain way."""

    kept: Collection[str] = ()
    splitting: Collection[str] = ()  # they end a sentence
    inline: Collection[str] = ()  # they don't


NO_RULES = TagRules()


class Spelling:
    """A decoded text, and how the source spelt it: `&eacute;` for é, say.

    So what isn't translated comes back byte for byte, and translated text is escaped as the source would have it.
    """

    def __init__(self) -> None:
        self.length = 0
        self.has_text = False  # other than whitespace
        self._parts: list[str] = []
        self._spellings: dict[int, str] = {}  # by place, where they aren't the character itself
        self._escapes: dict[str, str] = {}  # by character: how translated text is to spell it

    @property
    def text(self) -> str:
        return "".join(self._parts)

    @property
    def ends_in_word(self) -> bool:
        return next((part for part in reversed(self._parts) if part), "")[-1:].isalnum()

    def add(self, raw: str) -> None:
        self._parts.append(raw)
        self.length += len(raw)
        self.has_text = self.has_text or bool(raw.strip())

    def add_spelt(self, text: str, raw: str, *, reuse: bool = True) -> None:
        """Add text that the source has as `raw`. With `reuse`, translated text spells that character so too."""
        for offset in range(len(text)):
            self._spellings[self.length + offset] = raw if offset == 0 else ""
        if reuse and len(text) == 1:
            self._escapes[text] = raw
        Spelling.add(self, text)

    def may_cut_after(self, piece: Piece) -> bool:
        """Whether what follows can be encoded by itself. Markup and escapes are in ASCII, and begin with no space."""
        last = piece.text[-1:]
        return last.isspace() or not last.isascii()

    def encode(self, pieces: Sequence[Piece]) -> str:
        return "".join(map(self._spell, pieces))

    def _spell(self, piece: Piece) -> str:
        if piece.exact and piece.origin:
            return "".join(self._spellings.get(place, one) for place, one in enumerate(piece.text, piece.origin[0]))
        return "".join(self._escapes.get(character, character) for character in piece.text)


class Part(Protocol):
    def render(self, translations: Translations, /) -> str: ...


Markup = list[str | Part]


def render(markup: Markup, translations: Translations) -> str:
    return "".join(part if isinstance(part, str) else part.render(translations) for part in paced(markup))


class Run:
    """Text with its inline markup, which becomes one passage."""

    def __init__(self, spelling: Spelling) -> None:
        self.spelling = spelling
        self.tags: list[Tag[Markup]] = []
        self.passage = Passage("", wrapped=True)
        self._objects: set[int] = set()  # their places

    def add_tag(self, markup: Markup, opener: Tag[Markup] | None = None) -> Tag[Markup]:
        self.tags.append(Tag(self.spelling.length, markup, opener))
        return self.tags[-1]

    def add_object(self, markup: Markup) -> None:
        """Something that stands in a sentence as a word does. Placed like any element, it stays inside its parent."""
        opener = self.add_tag(markup)
        self._objects.add(opener.place)
        self.spelling.add(OBJECT)
        self.add_tag([], opener)

    def render(self, translations: Translations) -> str:
        return self.write(place_tags(translations[self.passage], self.tags), translations)

    def write(self, items: Iterable[Piece | Tag[Markup]], translations: Translations) -> str:
        output, pieces = io.StringIO(newline=""), list[Piece]()
        previous: Piece | Tag[Markup] | None = None
        for item in paced(items):
            if isinstance(item, Tag):
                opener = item.opener
                if opener and opener is previous and LETTER.search(self.passage.text, opener.place, item.place):
                    self.passage.emptied = (opener.place, item.place)
                output.write(self.spelling.encode(pieces))
                output.write(render(item.markup, translations))
                pieces = []
            elif not (item.exact and item.origin and item.origin[0] in self._objects):
                pieces.append(item)
                if len(pieces) >= _PIECES_AT_ONCE and self.spelling.may_cut_after(item):
                    output.write(self.spelling.encode(pieces))
                    pieces = []
            previous = item
        return output.getvalue() + self.spelling.encode(pieces)


class OpenTags:
    """Pairs tags by name, where nothing closes an element but its own end tag. One out of turn only marks a place."""

    def __init__(self, max_depth: int) -> None:
        self._max_depth = max_depth
        self._open: list[tuple[str, Tag[Markup]]] = []

    def start(self, run: Run, name: str, raw: str) -> None:
        self._open.append((name, run.add_tag([raw])))
        check_depth(len(self._open), self._max_depth)

    def end(self, run: Run, name: str, raw: str) -> None:
        opener = None
        if self._open and self._open[-1][0] == name:
            _, opener = self._open.pop()
        run.add_tag([raw], opener)


class DocumentBuilder:
    """Makes a document's sections of runs, and of the fixed markup between them."""

    def __init__(self, spelling: Callable[[], Spelling]) -> None:
        self._spelling = spelling
        self.run = Run(spelling())  # the one that is being read
        self.parts: Markup = []
        self.passages: list[Passage] = []
        self._finished_passages = 0  # those after them are attributes within the run in progress

    def register(self, run: Run) -> Run:
        run.passage.text, run.passage.anchors = run.spelling.text, [tag.place for tag in run.tags]
        self.passages.append(run.passage)
        return run

    def end_run(self) -> None:
        if self.run.spelling.length or self.run.tags:
            self.parts.append(self.register(self.run))
            self.run = Run(self._spelling())
        self._finished_passages = len(self.passages)

    def add_fixed(self, markup: Markup) -> None:
        self.end_run()
        self.parts += markup

    def take_finished(self, warnings: Sequence[TranslationWarning] = ()) -> Section:
        """All that has been read since the last section, but for the run in progress."""
        count = self._finished_passages
        section = Section(self.passages[:count], partial(render, self.parts), list(warnings))
        self.parts, self.passages, self._finished_passages = [], self.passages[count:], 0
        return section

    def take_all(self, warnings: Sequence[TranslationWarning] = ()) -> Section:
        self.end_run()
        return self.take_finished(warnings)
