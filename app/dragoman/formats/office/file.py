"""The `File` for Word, PowerPoint and Excel packages."""

from collections.abc import Iterator, Mapping, Sequence

import regex

from dragoman.errors import InputError
from dragoman.formats.common.file import File, Format
from dragoman.formats.common.slots import Part, notice
from dragoman.formats.office import drawing, slides, word, workbook
from dragoman.formats.office.package import Package
from dragoman.languages import with_region
from dragoman.results import WarningCode

_READERS = {".docx": word, ".pptx": slides, ".xlsx": workbook}
_WORDS = regex.compile(
    rb"(?s)<(?:\w{1,20}+:)?(?:t|text)(?:\s[^<>]*+)?>((?:[^<]++|<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z))*+)"
)
# Python gives every character of a text as many bytes as its widest needs. These begin the wide ones in UTF-8.
_NEEDS_TWO_BYTES, _NEEDS_FOUR_BYTES = regex.compile(rb"[\xc4-\xef]"), regex.compile(rb"[\xf0-\xf4]")
# These costs keep all but a few of the largest files out of memory. 64 MiB of XML in memory take half of the default
# queue, and more take three quarters, which leaves room for other callers.
_XML_BYTES_PER_COST, _PACKED_BYTES_PER_COST, _MAX_XML_COST = 64, 128, 1_500_000
_EMBEDDED = WarningCode.UNTRANSLATED.warning("an embedded document or object was left as it is")


class OfficeFile(File):
    def __init__(self, name: str, content: bytes, formats: Sequence[Format], named: Format | None) -> None:
        """Open a package, which must be in one of `formats`, and in the `named` format if there is one."""
        self.name = name
        with self.errors_named():
            self._package = package = Package(content)
            found = next((one for one in formats if package.parts_of_type(f"{one.media_type}.main+xml")), None)
            if not found:
                raise InputError("it is damaged, or a template or a file with macros; save it as .docx, .pptx or .xlsx")
            if named and named is not found:
                raise InputError(f"it is in fact a {found.extensions[0]} file; rename it")
            super().__init__(name, found)
            self._reader = _READERS[found.extensions[0]]
            words, memory = [], 0
            for part in package.parts_of_type(*self._reader.PART_TYPES, *drawing.PART_TYPES):
                xml = package.utf8(part)
                memory += _memory_as_text(xml)
                # Every presentation has some thousand characters of prompts, which aren't translated.
                if not package.types[part].endswith(slides.MASTERS):
                    words += _WORDS.findall(xml, concurrent=True)
            self.text = b"".join(words).decode()
            xml_cost = min(memory // _XML_BYTES_PER_COST, _MAX_XML_COST)
            self.extra_cost = xml_cost + len(content) // _PACKED_BYTES_PER_COST

    def parts(self, target: str) -> Iterator[Part]:
        language = with_region(target)
        yield from self._reader.parts(self._package, language)
        yield from drawing.parts(self._package, language, has_cells=self._reader is workbook)
        embedded = [name for name in self._package.types if "/embeddings/" in name]
        charts = self._package.parts_of_type(drawing.CHART)
        of_charts = {name for chart in charts for name in self._package.related(chart).values()}
        yield Part("", "", [notice(0, name, _EMBEDDED) for name in embedded if name not in of_charts])

    def pack(self, changed: Mapping[str, bytes]) -> bytes:
        return self._package.repack(changed)


def _memory_as_text(xml: bytes) -> int:
    """Return the most bytes that this UTF-8 can take as a Python string."""
    if _NEEDS_FOUR_BYTES.search(xml, concurrent=True):
        return 4 * len(xml)
    return 2 * len(xml) if _NEEDS_TWO_BYTES.search(xml, concurrent=True) else len(xml)
