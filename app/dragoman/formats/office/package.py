"""The zip archive of an Office file, and its limits."""

import codecs
import io
import posixpath
import zipfile
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from typing import IO
from urllib.parse import unquote

from dragoman.errors import InputError, TooLargeError
from dragoman.fibers import paced
from dragoman.formats.xml import tree as xml_tree
from dragoman.formats.xml.tree import Element

_MAX_MEMBERS = 10_000
_MAX_UNPACKED_MIB, _MAX_XML_MIB = 512, 64
_CHUNK_BYTES = 2**18
_TYPES = "[Content_Types].xml"

# Each namespace has one name in the usual, "transitional" form of the standard, and another in the strict one.
_NAMESPACES = {
    "w:": ("wordprocessingml/2006/main", "wordprocessingml/main"),
    "a:": ("drawingml/2006/main", "drawingml/main"),
    "p:": ("presentationml/2006/main", "presentationml/main"),
    "s:": ("spreadsheetml/2006/main", "spreadsheetml/main"),
    "r:": ("officeDocument/2006/relationships", "officeDocument/relationships"),
}
_LABELS = {
    namespace: label
    for label, (usual, strict) in _NAMESPACES.items()
    for namespace in (f"http://schemas.openxmlformats.org/{usual}", f"http://purl.oclc.org/ooxml/{strict}")
}


def elements(name: str, text: str, wanted: Collection[str]) -> Iterator[Element]:
    """Yield a part's wanted elements, named with the usual prefixes, or with "?:" in any other namespace."""
    try:
        yield from xml_tree.elements(text, wanted, _LABELS)
    except TooLargeError:
        raise
    except InputError as error:
        raise InputError(f"it is damaged: in {name!r}, {error}") from None


class Package:
    def __init__(self, content: bytes) -> None:
        if content.count(b"PK\x01\x02") > 2 * _MAX_MEMBERS:  # listing them would take memory; pictures have a few too
            raise TooLargeError(f"it holds more than {_MAX_MEMBERS} files")
        with _damage_reported():
            self._archive = zipfile.ZipFile(io.BytesIO(content))
        members = self._archive.infolist()
        _check_members(members)
        self._members = {member.filename: member for member in members}
        if len(self._members) < len(members):
            raise InputError("it is damaged: it holds two files of one name")
        if _TYPES not in self._members:
            raise InputError("it is a zip archive, but no Word, PowerPoint or Excel file, and that is not supported")
        self._xml_read: dict[str, int] = {}
        self.types = self._content_types()  # each part's content type

    def _content_types(self) -> dict[str, str]:
        by_extension, by_name = {}, {}
        for element in elements(_TYPES, self.text(_TYPES), ("?:Default", "?:Override")):
            kind = element.attributes.get("ContentType", "")
            by_extension[element.attributes.get("Extension", "/").lower()] = kind
            by_name[unquote(element.attributes.get("PartName", "")).lower()] = kind
        return {
            name: by_name.get(f"/{name.lower()}") or by_extension.get(name.rpartition(".")[2].lower(), "")
            for name in self._members
        }

    def parts_of_type(self, *endings: str) -> list[str]:
        """Name the parts whose content type has one of these endings, such as "wordprocessingml.header+xml"."""
        return [name for name, kind in self.types.items() if kind.endswith(endings)]

    def text(self, name: str) -> str:
        text = ""
        for chunk in self._text_chunks(name):
            text += chunk  # the string grows in place, whereas joining would need the part in memory twice
        return text

    def utf8(self, name: str) -> bytes:
        """Return a part's text as UTF-8, which can take much less memory than a string."""
        content = io.BytesIO()
        content.writelines(chunk.encode() for chunk in self._text_chunks(name))
        return content.getvalue()

    def _text_chunks(self, name: str) -> Iterator[str]:
        self._xml_read[name] = self._members[name].file_size
        if sum(self._xml_read.values()) > _MAX_XML_MIB * 2**20:
            raise TooLargeError(f"its text and formatting unpack to more than {_MAX_XML_MIB} MiB; split it")
        with _damage_reported():
            content = _chunks(self._archive.open(name))
            start = next(content, b"")
            is_utf16 = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            chunks = codecs.iterdecode(chain([start], content), "utf-16" if is_utf16 else "utf-8-sig")
            head = next(chunks, "")
            for first, last in xml_tree.charset_spans(head) if is_utf16 else ():
                head = f"{head[:first]}UTF-8{head[last:]}"
            yield head
            yield from chunks

    def related(self, name: str) -> dict[str, str]:
        """Return the names of the parts that a part refers to, by the id that it uses."""
        folder, base = posixpath.split(name)
        listing = posixpath.join(folder, "_rels", f"{base}.rels")
        found = elements(listing, self.text(listing), ["?:Relationship"]) if listing in self._members else ()
        targets = {one.attributes.get("Id", ""): unquote(one.attributes.get("Target", "")) for one in found}
        return {key: posixpath.normpath(posixpath.join("/", folder, path))[1:] for key, path in targets.items()}

    def repack(self, changed: Mapping[str, bytes]) -> bytes:
        """Write the archive with the same members, order and dates, so that one translation gives the same bytes."""
        output = io.BytesIO()
        with _damage_reported(), zipfile.ZipFile(output, "w") as archive:
            for name, member in self._members.items():
                copy = zipfile.ZipInfo(name, member.date_time)
                copy.compress_type, copy.external_attr = member.compress_type, member.external_attr
                source = io.BytesIO(changed[name]) if name in changed else self._archive.open(member)
                with archive.open(copy, "w") as target:
                    for chunk in paced(_chunks(source)):
                        target.write(chunk)
        return output.getvalue()


def _check_members(members: list[zipfile.ZipInfo]) -> None:
    """Refuse an archive that is too large or unreadable. Declared sizes can be trusted, since zipfile stops at them."""
    if len(members) > _MAX_MEMBERS:
        raise TooLargeError(f"it holds more than {_MAX_MEMBERS} files")
    if sum(member.file_size for member in members) > _MAX_UNPACKED_MIB * 2**20:
        raise TooLargeError(f"it unpacks to more than {_MAX_UNPACKED_MIB} MiB")
    if any(member.flag_bits & 1 for member in members):
        raise InputError("it is encrypted; remove its password, and save it again")
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise InputError("it is damaged: it is compressed in a way that Office doesn't use")


def _chunks(stream: IO[bytes]) -> Iterator[bytes]:
    """Read a member in chunks, or one that lies about its size would be unpacked whole before that was noticed."""
    with stream:
        while chunk := stream.read(_CHUNK_BYTES):
            yield chunk


@contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OverflowError, ValueError):
        raise InputError("it is damaged or cut off, or is no Office file; open it and save it again") from None
