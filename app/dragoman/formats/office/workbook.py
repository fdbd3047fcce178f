"""Excel's cells, comments, headers and tables. Text that a formula depends on stays, so that its result does."""

import html
from collections.abc import Iterator
from functools import partial
from heapq import merge
from operator import attrgetter
from pathlib import PurePosixPath

import regex

from dragoman.fibers import paced
from dragoman.formats.common.slots import Part, Slot, UnwritableError, notice
from dragoman.formats.office import cell_text, drawing
from dragoman.formats.office.left_alone import left_alone
from dragoman.formats.office.package import Package, elements
from dragoman.formats.office.paragraph import paragraph_slots, text_of, without_tags
from dragoman.formats.xml.tree import Element, escape, with_attribute
from dragoman.results import WarningCode
from dragoman.text.document import Span

_MAIN, _SHEET, _STRINGS, _COMMENTS, _TABLE, _PIVOT = (
    f"spreadsheetml.{kind}+xml"
    for kind in ("sheet.main", "worksheet", "sharedStrings", "comments", "table", "pivotCacheDefinition")
)
_THREADS, _CHART_SHEET, _STYLES = "ms-excel.threadedcomments+xml", "chartsheet+xml", "spreadsheetml.styles+xml"
PART_TYPES = (_MAIN, _SHEET, _CHART_SHEET, _STYLES, _STRINGS, _COMMENTS, _TABLE, _PIVOT, _THREADS)

# Excel calls a file damaged if a cell, a header or a column's name has more characters than this.
_MAX_CELL, _MAX_HEADER, _MAX_COLUMN_NAME = 32_767, 255, 255
_SLICE_CHARACTERS = 2**19

# Sheets are mostly numbers, and searching them is many times as quick as parsing them.
_PREFIX = r"<(?:\w{1,20}+:)?"
_FORMULA = regex.compile(rf"{_PREFIX}(f|formula[12]?|definedName|\w{{1,20}}Formula)(?:\s[^<>]*+)?>([^<]++)")
_NAMED_VALUE = regex.compile(rf'{_PREFIX}(?:(?:customF|f)ilter\s[^<>]*?\bval|cacheField\s[^<>]*?\bname)="([^"]*+)"')
_SHARED_CELL = regex.compile(rf'{_PREFIX}c r="(\w{{1,12}}+)"[^<>]{{0,200}}? t="s"[^<>]*+>\s*+{_PREFIX}v>(\d{{1,9}}+)<')
_HEADER = regex.compile(rf"{_PREFIX}(?:odd|even|first)(?:Header|Footer)(?:\s[^<>/]*+)?>([^<]++)</[^<>]++>")
_SHOWN_TEXT = regex.compile(
    rf' t="str"[^<>]*+>\s*+{_PREFIX}f\b[^<>]*+(?:(?<=/)>|>[^<]*+</[^<>]++>)\s*+{_PREFIX}v>([^<]++)'
)
_TABLE_NAME = regex.compile(r' displayName="([^"]++)"')
_REFERENCE = regex.compile(r'\br="(\w{1,12})"')
_LITERAL_OR_COLUMN = regex.compile(r'"((?:[^"]|"")*+)"|\[@?([^\[\]]++)\]')
_LEFT_ALONE = {
    r' t="str"[^<>]*+>\s*+<[^<>]*+>[^<]*?(?:"|&quot;)[^<"]*?\p{L}{2}': "the words in formulae were left as they are",
    r' (?:prompt|error)="[^"]': "the messages and lists of data validation were left as they are",
}
_FORMATS_LEFT_ALONE = {r'formatCode="[^"]*?&quot;[^"&]*?\p{L}{3}': "the words in number formats were left as they are"}
_MENTIONS = WarningCode.UNTRANSLATED.warning("a comment that mentions someone was left as it is")
_COMPARED = WarningCode.UNTRANSLATED.warning("the cell was kept, since a formula, a list or a filter names its text")
_PIVOT_KEPT = WarningCode.UNTRANSLATED.warning("a pivot table keeps its own copy of the text until it is refreshed")


def parts(package: Package, language: str) -> Iterator[Part]:
    return _Workbook(package).parts()


class _Workbook:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._sheet_names: dict[str, str] = {}  # by part, also for the comments of a sheet
        self._first_cells: dict[int, str] = {}  # the first cell that uses each shared string, by its number
        self._named: set[str] = set()  # the texts that formulae and filters name, in lower case, as Excel ignores case
        # A table repeats the text of its headings, and Excel calls the file damaged if the two differ.
        self._headings: dict[str, str | None] = {}  # each heading, with its translation once it has one
        self._taken_headings: set[str] = set()
        self._translations: dict[str, str] = {}  # by the source text of each cell that has been written

    def parts(self) -> Iterator[Part]:
        package = self._package
        self._survey()
        for kind, read in (
            (_STRINGS, self._shared_strings),
            (_SHEET, self._sheet),
            (_CHART_SHEET, self._sheet),
            (_COMMENTS, self._comments),
            (_THREADS, self._comments),
            (_TABLE, self._table),  # after the cells, whose translations it takes
        ):
            for name in package.parts_of_type(kind):
                text = package.text(name)
                yield Part(name, text, read(name, text))
        for name in package.parts_of_type(_STYLES):
            yield Part("", "", left_alone(package.text(name), "styles", _FORMATS_LEFT_ALONE))
        yield Part("", "", [notice(0, PurePosixPath(name).stem, _PIVOT_KEPT) for name in package.parts_of_type(_PIVOT)])

    def _survey(self) -> None:
        """Collect the sheets' names, the tables' headings and the texts that formulae name."""
        package, names, has_indirect = self._package, set[str](), False
        for main in package.parts_of_type(_MAIN):
            related = package.related(main)
            for sheet in elements(main, package.text(main), ["s:sheet", "s:definedName"]):
                names.add(sheet.attributes.get("name", ""))
                if (part := related.get(sheet.attributes.get("r:id", ""))) and part not in self._sheet_names:
                    for name in (part, *package.related(part).values()):
                        self._sheet_names[name] = sheet.attributes.get("name", "")
        for name in package.parts_of_type(_MAIN, _SHEET, _TABLE, _PIVOT):
            text = package.text(name)
            for start, end in paced(_slices(text)):
                self._named |= {value.strip().casefold() for value in _named_values(text, start, end)}
                has_indirect = has_indirect or text.find("INDIRECT(", start, end) >= 0
                for cell in _SHARED_CELL.finditer(text, start, end):
                    if int(cell[2]) not in self._first_cells:
                        self._first_cells[int(cell[2])] = f"{self._sheet_name(name)}!{cell[1]}"
            names |= set(_TABLE_NAME.findall(text) if package.types[name].endswith(_TABLE) else ())
            for column in elements(name, text, ["s:tableColumn"]) if package.types[name].endswith(_TABLE) else ():
                self._headings |= dict.fromkeys(_labels(column).values())
        if has_indirect:  # INDIRECT takes a cell's text for the name of a sheet or a range, often with _ for a space
            self._named |= {spelling.casefold() for name in names for spelling in (name, name.replace("_", " "))}
        self._taken_headings = {heading.casefold() for heading in self._headings}

    def _sheet_name(self, part: str) -> str:
        return self._sheet_names.get(part, PurePosixPath(part).stem)

    def _shared_strings(self, name: str, text: str) -> Iterator[Slot]:
        for number, element in enumerate(elements(name, text, ["s:si"])):
            yield from self._cell(text, element, self._first_cells.get(number, f"shared string {number}"))

    def _sheet(self, name: str, text: str) -> Iterator[Slot]:
        sheet = self._sheet_name(name)
        yield from left_alone(text, sheet, _LEFT_ALONE)
        shown = (
            self._shown_text(found) for start, end in _slices(text) for found in _SHOWN_TEXT.finditer(text, start, end)
        )
        yield from merge(shown, self._inline_strings(name, text), key=attrgetter("start"))
        for found in _HEADER.finditer(text, concurrent=True):
            element = Element("", "", {}, found.start(), *found.span(1), found.end(), text=html.unescape(found[1]))
            for slot in paragraph_slots(text, element, [cell_text.header_paragraph(element)], f"{sheet}, page margin"):
                yield slot._replace(write=partial(_write_header, slot))

    def _inline_strings(self, name: str, text: str) -> Iterator[Slot]:
        sheet = self._sheet_name(name)
        for element in elements(name, text, ["s:is"]) if "inlineStr" in text else ():
            cell = _REFERENCE.search(text, text.rfind("<", 0, element.start), element.start)
            yield from self._cell(text, element, f"{sheet}!{cell[1]}" if cell else sheet)

    def _shown_text(self, result: regex.Match[str]) -> Slot:
        """Return a slot for a formula's stored result, which shows until recalculated and may be a cell's text."""

        def write(nothing: str) -> str:
            translated = self._translations.get(cell_text.decode(html.unescape(result[1])))
            return escape(cell_text.encode(translated)) if translated else result[1]

        return Slot(*result.span(1), "", write)

    def _comments(self, name: str, text: str) -> Iterator[Slot]:
        for comment in elements(name, text, ["s:comment", "?:threadedComment"]):
            place = f"{self._sheet_name(name)}!{comment.attributes.get('ref', '')}, comment"
            if comment.child("?:mentions"):  # mentions refer to places in the text
                yield notice(comment.start, place, _MENTIONS)
                continue
            for element in comment.find_all("s:text", "?:text"):
                is_rich = element.name == "s:text"
                paragraph = cell_text.string_paragraph(text, element) if is_rich else drawing.plain_paragraph(element)
                yield from paragraph_slots(text, element, [paragraph], place)

    def _cell(self, text: str, element: Element, place: str) -> Iterator[Slot]:
        paragraph = cell_text.string_paragraph(text, element)
        words = text_of(paragraph.nodes)
        for slot in paragraph_slots(text, element, [paragraph], place):
            if words.strip().casefold() in self._named:
                yield notice(element.start, place, _COMPARED)
            else:
                yield slot._replace(write=partial(self._write_cell, slot, words))

    def _write_cell(self, slot: Slot, words: str, translation: str) -> str:
        translated = without_tags(translation)
        if len(translated) > _MAX_CELL:
            raise UnwritableError(f"a cell holds at most {_MAX_CELL} characters")
        written = slot.write(translation)
        if words not in self._headings or translated == (self._headings[words] or words):
            self._translations[words] = translated
            return written
        is_taken = translated.casefold() in self._taken_headings - {words.casefold()}
        if self._headings[words] or is_taken or len(translated) > _MAX_COLUMN_NAME:
            raise UnwritableError("a table's columns must have short names that differ")
        self._headings[words] = self._translations[words] = translated
        self._taken_headings.add(translated.casefold())
        return written

    def _table(self, name: str, text: str) -> Iterator[Slot]:
        for column in elements(name, text, ["s:tableColumn"]):
            tag = text[column.start : column.content_start]
            yield Slot(column.start, column.content_start, "", partial(self._write_column, column, tag))

    def _write_column(self, column: Element, tag: str, translation: str) -> str:
        for attribute, words in _labels(column).items():
            if translated := self._headings[words]:
                tag = with_attribute(tag, attribute, cell_text.encode(translated).replace("\n", "_x000a_"))
        return tag


def _labels(column: Element) -> dict[str, str]:
    return {
        key: cell_text.decode(value) for key, value in column.attributes.items() if key in ("name", "totalsRowLabel")
    }


def _slices(text: str) -> Iterator[Span]:
    """Cut a sheet's text into spans of whole rows, so that no search holds the interpreter for long."""
    start = 0
    while start < len(text):
        end = text.find("row>", start + _SLICE_CHARACTERS) + 1 or len(text)
        yield start, end
        start = end


def _named_values(text: str, start: int, end: int) -> Iterator[str]:
    """Yield the texts that formulae compare with, list or call a column, and those that filters and pivots pick."""
    yield from map(html.unescape, _NAMED_VALUE.findall(text, start, end, concurrent=True))
    for kind, formula in set(_FORMULA.findall(text, start, end, concurrent=True)):
        for literal, column in _LITERAL_OR_COLUMN.findall(html.unescape(formula)):
            value = literal.replace('""', '"').lstrip("=<>") or regex.sub("'(.)", r"\1", column)
            yield from map(str.strip, value.split(",")) if kind == "formula1" else [value]


def _write_header(slot: Slot, translation: str) -> str:
    written = slot.write(translation)
    if len(html.unescape(written[written.index(">") + 1 : written.rindex("<")])) > _MAX_HEADER:
        raise UnwritableError(f"a header or footer holds at most {_MAX_HEADER} characters")
    return written
