"""A file of any format, from its bytes to the bytes of its translation."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import PurePath
from typing import NamedTuple

from dragoman.errors import InputError
from dragoman.formats import json_locale, po, subtitles
from dragoman.formats.encoding import WESTERN, decode
from dragoman.formats.slots import Slot, whole_file
from dragoman.text.document import Document, Problem, Reader, plain_document
from dragoman.text.html import html_document
from dragoman.text.markdown import markdown_document
from dragoman.text.message import message_document
from dragoman.text.translate import Result


@dataclass(frozen=True)
class Format:
    extensions: tuple[str, ...]
    media_type: str
    slots: Callable[[str], list[Slot]]
    read: Callable[[str, int], Document]  # a slot's text, with the limit on depth
    charsets: Sequence[re.Pattern[str]] = ()  # the group of each is an encoding that a file names
    bilingual: bool = False  # a file may hold text in the target language already


_META_CHARSET = re.compile(r"""(?i)<meta\s[^<>]{0,200}?\bcharset\s{0,9}=\s{0,9}["']?([\w.:-]{1,40})""")
_XML_ENCODING = re.compile(r"""\A<\?xml\s[^<>]{0,200}?\bencoding=["']([\w.:-]{1,40})""")
_REORDERED = Problem(
    "untranslated", "a translation was left out, since it reorders placeholders that can't be numbered"
)

FORMATS = {
    "text": Format((".txt",), "text/plain", whole_file, lambda text, _: plain_document(text)),
    "markdown": Format((".md", ".markdown"), "text/markdown", whole_file, markdown_document),
    "html": Format((".html", ".htm"), "text/html", whole_file, html_document, [_META_CHARSET, _XML_ENCODING]),
    "srt": Format((".srt",), "application/x-subrip", subtitles.srt_slots, subtitles.srt_cue),
    "vtt": Format((".vtt",), "text/vtt", subtitles.vtt_slots, subtitles.vtt_cue),
    "po": Format(
        (".po", ".pot"), "text/x-gettext-translation", po.slots, message_document, [po.CHARSET], bilingual=True
    ),
    "json": Format((".json",), "application/json", json_locale.slots, message_document),
}


def format_of(name: str) -> Format | None:
    extension = PurePath(name).suffix.lower()
    return next((one for one in FORMATS.values() if extension in one.extensions), None)


class FileWarning(NamedTuple):
    line: int | None  # unknown in a format that is translated as a whole
    code: str
    message: str


class TranslatedFile(NamedTuple):
    content: bytes  # UTF-8, with a byte-order mark if the source had one
    warnings: list[FileWarning]


class TextFile:
    def __init__(self, name: str, content: bytes, kind: Format) -> None:
        self.name, self.format = name, kind
        declared = (found[1] for pattern in kind.charsets if (found := pattern.search(content.decode("latin-1"))))
        with self._named():
            self.text, self._marked, self._guessed = decode(content, next(declared, None))

    def slots(self) -> list[Slot]:
        with self._named():
            return self.format.slots(self.text)

    def reader(self, max_depth: int) -> Reader:
        return lambda text: self.format.read(text, max_depth)

    def check_encoding(self, source: str, target: str) -> None:
        for language in [source, target] if self.format.bilingual else [source]:
            if self._guessed and not WESTERN.fullmatch(language.partition("-")[0]):
                with self._named():
                    raise InputError(f"it is not UTF-8, and Windows-1252 doesn't suit {language}; save it as UTF-8")

    def unchanged(self, problem: Problem) -> TranslatedFile:
        return TranslatedFile(self._encoded(self.text), [FileWarning(None, *problem)])

    def filled(self, slots: Sequence[Slot], results: Sequence[Result]) -> TranslatedFile:
        parts, warnings, done, line = [], [], 0, 1
        for slot, (versions, problems) in zip(slots, results, strict=True):
            line += self.text.count("\n", done, slot.start)
            if (written := slot.write(versions[0])) is None:
                written, problems = self.text[slot.start : slot.end], [_REORDERED]
            parts += [self.text[done : slot.start], written]
            whole = slot.end - slot.start == len(self.text)
            warnings += [FileWarning(None if whole else line, *problem) for problem in problems]
            line += self.text.count("\n", slot.start, slot.end)
            done = slot.end
        return TranslatedFile(self._encoded("".join(parts) + self.text[done:]), warnings)

    def _encoded(self, text: str) -> bytes:
        """Always in UTF-8, since the source's encoding may lack the target's letters."""
        for pattern in self.format.charsets:
            if (declared := pattern.search(text)) and declared[1].lower() not in ("utf-8", "utf8"):
                text = f"{text[: declared.start(1)]}UTF-8{text[declared.end(1) :]}"
        return text.encode("utf-8-sig" if self._marked else "utf-8")

    @contextmanager
    def _named(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise type(error)(f"{self.name}: {error}") from None
