"""Word's paragraphs, with their runs, links, fields and tracked changes."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import PurePosixPath

from dragoman.formats.common.slots import Part, Slot, edit, notice
from dragoman.formats.office import drawing
from dragoman.formats.office.fields import (
    FIELD_ELEMENTS,
    RESULT_KEPT,
    field_node,
    fold_fields,
    fold_ranges,
    is_computed,
)
from dragoman.formats.office.left_alone import left_alone
from dragoman.formats.office.package import Package
from dragoman.formats.office.paragraph import (
    Fixed,
    Group,
    Node,
    Paragraph,
    Style,
    Text,
    as_marks_within_words,
    paragraph_slots,
    text_of,
)
from dragoman.formats.office.word_properties import RevisionIds, language_tag, paragraph_head, run_style
from dragoman.formats.xml.tree import Element
from dragoman.results import TranslationWarning, WarningCode

_STORIES = tuple(
    f"wordprocessingml.{story}+xml"
    for story in ("document.main", "header", "footer", "footnotes", "endnotes", "comments", "document.glossary")
)
_STYLES, _NUMBERING = "wordprocessingml.styles+xml", "wordprocessingml.numbering+xml"
PART_TYPES = (*_STORIES, _STYLES, _NUMBERING)

_DELETED = ("w:del", "w:moveFrom")
_CONTAINERS = {"w:hyperlink", "w:ins", "w:moveTo", "w:smartTag", "w:customXml", "w:dir", "w:bdo", "w:fldSimple"}
_CHARACTERS = {"w:noBreakHyphen": "\u2011", "w:softHyphen": ""}
_BREAKS = {"w:br", "w:cr", "w:tab", "w:ptab", *FIELD_ELEMENTS}
_OBJECTS = {"w:sym", "w:object", "w:ruby", "w:pgNum", "?:oMath", "?:oMathPara"}
_STALE = {"w:proofErr", "w:lastRenderedPageBreak"}  # Word works these out again
_PARTLY_TRACKED = WarningCode.RESTORED.warning(
    "a tracked insertion was put on the nearest words; check it before you reject it"
)
_LEFT_ALONE = {
    r"<\w+:ruby>": "words with a guide to their pronunciation were left as they are",
    r"<\w+:textpath [^<>]{0,1000}?string=\"[^\"]": "WordArt or a watermark was left as it is",
    r"<\w+:altChunk\b": "content that is included from another format was left as it is",
    r"<\w+:list(?:Item|Entry)\b": "the choices of a drop-down list were left as they are",
    r"<\w+:dataBinding\b": "a content control is bound to the document's properties, and Word may restore its text",
    r"<\w+:lvlText [^<>]{0,300}?\p{L}{3}[^<>\"]{0,300}+\" ?/>": "the words in a numbering format were left as they are",
}


def parts(package: Package, language: str) -> Iterator[Part]:
    stories = package.parts_of_type(*_STORIES)
    ids = RevisionIds(lambda: chain.from_iterable(map(package.text_chunks, stories)))
    for name in stories:
        story = PurePosixPath(name).stem
        yield left_alone(package.text_chunks(name), story, _LEFT_ALONE)
        yield from package.edited(name, ["w:p"], _Story(story, language, ids).slots)
    for name in package.parts_of_type(_STYLES):
        yield from package.edited(name, ["w:lang"], partial(_language_slots, language))
    for name in package.parts_of_type(_NUMBERING):
        yield left_alone(package.text_chunks(name), "numbering", _LEFT_ALONE)


class _Story:
    def __init__(self, name: str, language: str, ids: RevisionIds) -> None:
        self._name, self._language, self._ids = name, language, ids
        self._count = 0  # of the paragraphs so far
        self._open_fields: list[str] = []  # the instructions of fields that span paragraphs, such as a bibliography

    def slots(self, source: str, unit: Element) -> Iterator[Slot]:
        self._count += 1
        if not unit.children:
            return
        place = f"{self._name}, paragraph {self._count}"
        if is_computed(unit, self._open_fields):
            yield notice(unit.start, place, RESULT_KEPT)
            return
        paragraphs = [
            _Reader(source, found.prefix, self._language).paragraph(found)
            if found.name == "w:p"
            else drawing.paragraph(source, found, self._language)
            for found in unit.find_all("w:p", "a:p", skip=_DELETED)
        ]
        for slot in paragraph_slots(source, unit.span, paragraphs, place):
            yield slot._replace(write=partial(self._write, slot))

    def _write(self, slot: Slot, translation: str) -> str:
        written = slot.write(translation)
        return written if translation == slot.text else self._ids.made_unique(written)


def _language_slots(language: str, source: str, old: Element) -> list[Slot]:
    return [edit(*old.span, language_tag(source, old, old.prefix, language))]


def _is_hidden(run: Element) -> bool:
    vanish = properties.child("w:vanish") if (properties := run.child("w:rPr")) else None
    return vanish is not None and vanish.attributes.get("w:val") not in ("0", "false", "off")


def _cuts_a_field(element: Element) -> bool:
    """Tell whether this is a container that holds only some of a field's elements, as a tracked insertion may."""
    if element.name not in (*_CONTAINERS, "w:sdt"):
        return False
    roles = [one.attributes.get("w:fldCharType") for one in element.find_all(*FIELD_ELEMENTS, skip=["w:txbxContent"])]
    return bool(roles) and (roles[0] != "begin" or roles[-1] != "end" or roles.count("begin") != roles.count("end"))


class _Reader:
    def __init__(self, source: str, prefix: str, language: str) -> None:
        self._source, self._prefix, self._language = source, prefix, language
        self._warnings: list[TranslationWarning] = []
        self._has_visible_text = False
        self._styles: dict[str, Style] = {}  # by the properties as they are spelt

    def paragraph(self, element: Element) -> Paragraph:
        start, content = self._content(element)
        runs = [run for run in element.find_all("w:r", skip=(*_DELETED, "w:r")) if run.child("w:t")]
        self._has_visible_text = not all(map(_is_hidden, runs))
        nodes = self._nodes(content)
        inserted = sum(
            len(text.text) for one in element.find_all("w:ins", skip=["w:r"]) for text in one.find_all("w:t")
        )
        text = text_of(nodes)
        if 0 < inserted < len(text):
            self._warnings.append(_PARTLY_TRACKED)
        head = paragraph_head(self._source, element, text, self._language)
        span = (start, element.content_end)
        return Paragraph(element.span, span, nodes, self._style(None), warnings=self._warnings, head=head)

    def _content(self, element: Element) -> tuple[int, list[Element]]:
        """Return where an element's content starts, after its properties, and the children from there on."""
        first = element.children[0] if element.children else None
        if first and first.name.endswith(("Pr", "fldData")):
            return first.end, element.children[1:]
        return element.content_start, element.children

    def _nodes(self, children: Sequence[Element]) -> Sequence[Node]:
        nodes: list[Node] = []
        for child in children:
            inner = child.child("w:sdtContent") if child.name == "w:sdt" else child
            if child.name == "w:r" and self._has_visible_text and _is_hidden(child) and child.child("w:t"):
                nodes.append(Fixed("m", [child.span]))  # within the sentence, it would take visible words with it
            elif child.name == "w:r":
                nodes += self._run(child)
            elif _cuts_a_field(child):
                nodes += self._opened(child)
            elif inner and inner.children and (inner is not child or child.name in _CONTAINERS):
                start, content = self._content(inner)
                group = Group([(child.start, start)], self._nodes(content), [(inner.content_end, child.end)])
                is_field = child.name == "w:fldSimple"
                nodes.append(
                    field_node(child.attributes.get("w:instr", ""), group, self._warnings) if is_field else group
                )
            elif child.name not in _STALE:
                nodes.append(Fixed("o" if child.name in _OBJECTS else "m", [child.span], child))
        return fold_ranges(fold_fields(as_marks_within_words(nodes), self._warnings))

    def _opened(self, container: Element) -> Iterator[Node]:
        """Yield a container's content between two breaks, so that the field's elements keep their order."""
        inner = container.child("w:sdtContent") or container
        start, content = self._content(inner)
        yield Fixed("b", [(container.start, start)])
        yield from self._nodes(content)
        yield Fixed("b", [(inner.content_end, container.end)])

    def _run(self, run: Element) -> Iterator[Node]:
        start, content = self._content(run)
        style = self._style(run.child("w:rPr"))
        opener, closer = (run.start, start), (run.content_end, run.end)
        for child in content:
            raw = (opener, child.span, closer)  # a run of its own
            if child.name == "w:t" or child.name in _CHARACTERS:
                if text := _CHARACTERS.get(child.name, child.text):
                    yield Text(text, style, raw)
            elif child.name in _BREAKS:
                yield Fixed("b", raw, child)
            elif child.name not in _STALE:
                # A picture in the line is a word of the sentence. A floating one is only anchored there.
                is_object = child.name in _OBJECTS or bool(child.child("?:inline"))
                yield Fixed("o" if is_object else "m", raw, child)

    def _style(self, properties: Element | None) -> Style:
        spelt = self._source[properties.start : properties.end] if properties else ""
        if spelt not in self._styles:
            self._styles[spelt] = run_style(self._source, properties, self._prefix, self._language)
        return self._styles[spelt]
