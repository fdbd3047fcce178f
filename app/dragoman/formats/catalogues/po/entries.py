"""The entries of a gettext catalogue, with their places in the source.

polib reads them, but would rewrap and reorder them on saving, so they are edited in place.
"""

import re
from dataclasses import dataclass

import polib

from dragoman.errors import InputError
from dragoman.fibers import paced
from dragoman.text.document import Span

MAX_FORMS = 10  # no language has more than six, and each one repeats the translation

_NOT_PO = "not PO as gettext writes it; msgcat can tidy it, or say what is wrong"
_LINE = re.compile(
    r"[ \t]*+(?P<keyword>#~|#|msgctxt|msgid(?=[ \t])|msgid_plural|msgstr|\")?[^\r\n]*+(?P<end>\r{0,2}\n|\r|)"
)
# polib doesn't read these as gettext does: comments with no space after their mark, and some escapes.
_COMMENT = re.compile(r"(?:^|(?<=[\r\n]))[ \t]*#(?:,([^\r\n]*)|[^\r\n]*)")
_ESCAPE = re.compile(r"\\(?:(?P<bell>a)|(?P<octal>[0-7]{1,3})|x(?P<hex>[0-9A-Fa-f]{1,2})|.)")
# Python ends a line at these too, and so would polib in the middle of a string.
_HIDE = str.maketrans(dict(zip("\v\f\x1c\x1d\x1e\x85\u2028\u2029", map(chr, range(0xFDD0, 0xFDD8)), strict=True)))
_SHOW = {ord(hidden): shown for shown, hidden in _HIDE.items()}


@dataclass
class PoEntry:
    start: int  # of its comments
    id_start: int  # of its msgctxt or msgid
    msgstrs: list[Span]  # each from its keyword to its last quotation mark
    read: polib.POEntry

    @property
    def end(self) -> int:
        return self.msgstrs[-1][1]

    @property
    def is_header(self) -> bool:
        return not self.read.msgid and self.read.msgctxt is None

    @property
    def key(self) -> str:
        return "\x04".join(text for text in (self.read.msgctxt, self.read.msgid) if text is not None).translate(_SHOW)

    @property
    def sources(self) -> tuple[str, str]:
        """The singular, and the plural if it has one."""
        return self.read.msgid.translate(_SHOW), self.read.msgid_plural.translate(_SHOW)

    @property
    def translations(self) -> list[str]:
        plural = self.read.msgstr_plural
        return [text.translate(_SHOW) for text in ([plural[form] for form in sorted(plural)] or [self.read.msgstr])]


def read_entries(source: str) -> list[PoEntry]:
    """Return the entries that aren't obsolete, including the header, in the order of the file."""
    unplaced, found = iter(_entries(source)), list[PoEntry]()
    start = id_start = None
    last_keyword = ""
    for line in paced(_LINE.finditer(source)):
        keyword, end = line["keyword"], line.start() + len(line[0].rstrip())
        if keyword == "#~":  # an obsolete entry, to which the comments above it belong
            start = None
        elif keyword in ("#", "msgctxt", "msgid"):
            start = line.start() if start is None else start
            id_start = line.start() if id_start is None and keyword != "#" else id_start
            if keyword == "msgid" and id_start is not None:
                if (read := next(unplaced, None)) is None:
                    raise InputError(f"it is {_NOT_PO}")
                found.append(PoEntry(start, id_start, [], read))
                start = id_start = None
        elif keyword == "msgstr" and found:
            found[-1].msgstrs.append((line.start("keyword"), end))
            if len(found[-1].msgstrs) > MAX_FORMS:
                raise InputError(f"an entry has more than {MAX_FORMS} plural forms")
        elif keyword == '"' and last_keyword == "msgstr" and found:
            found[-1].msgstrs[-1] = (found[-1].msgstrs[-1][0], end)
        last_keyword = keyword if keyword and keyword != '"' else last_keyword
    is_other_text = not found and source.strip() and not source.lstrip().startswith("#")
    if (
        is_other_text
        or next(unplaced, None) is not None
        or any(len(one.msgstrs) != len(one.translations) for one in found)
    ):
        raise InputError(f"it is {_NOT_PO}")
    return found


def _entries(source: str) -> list[polib.POEntry]:
    plain = _ESCAPE.sub(_unescape, _COMMENT.sub(lambda found: f"#, {found[1]}" if found[1] else "", source))
    # polib takes away the last entry without a msgid, as the header, and drops the last of all if a comment follows it.
    # Padded, the text also can't be the name of a file, which polib would open.
    padded = f'msgid "start"\nmsgstr ""\n{plain.translate(_HIDE)}\n\nmsgid ""\nmsgstr "end"\n'
    try:
        catalogue = polib.pofile(padded, encoding="utf-8")
    except (OSError, ValueError, IndexError) as error:
        line = re.search(r"\(line (\d+)\)", str(error))
        place = f"line {min(int(line[1]) - 2, len(source.splitlines()))} is" if line else "it is"
        raise InputError(f"{place} {_NOT_PO}") from None
    return list(catalogue)[1:]


def _unescape(found: re.Match[str]) -> str:
    if found["bell"]:
        code = ord("\a")
    elif found["octal"]:
        code = int(found["octal"], 8)
    elif found["hex"]:
        code = int(found["hex"], 16)
    else:
        return found[0]
    return polib.escape(chr(code)) if 0 < code < 128 else found[0]


def _escape(line: str) -> str:
    return re.sub(r"[\x01-\x1f\x7f]", lambda found: f"\\{ord(found[0]):03o}", polib.escape(line))


def quoted(line_end: str, translation: str) -> str:
    """Quote a string as gettext does, with a line of the file for each line of the string."""
    lines = re.findall(r"[^\n]*\n|[^\n]+", translation)
    return line_end.join(f'"{_escape(line)}"' for line in (lines if len(lines) == 1 else ["", *lines]))
