"""Finding what is not language, and what the model could not give back.

Every pattern is bounded, or possessive and anchored to a word's start, so that the search is linear on any input.
"""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import pairwise

import regex

from dragoman.text.document import OBJECT, Kept
from dragoman.text.scripts import TOKEN, WORD_CHARACTER
from dragoman.text.typography import CLUSTER, normalise

_ASCII_START = r"(?<![A-Za-z0-9_])"

_CODE = [
    r"(?m:^[ \t]{0,8}(?P<fence>```++|~~~(?!~))[^`\n]*+\n(?s:.*?)^[ \t]{0,8}(?P=fence))",
    # Between letters, a backtick is an apostrophe.
    r"(?<!`)(?!(?<=\p{L})`\p{Ll}{1,2}\b)(?P<ticks>`{1,3}+)(?!`)(?:[^`\r\n]++|(?!(?P=ticks))`){1,9}+(?P=ticks)",
]
_HOST = r"(?:(?:[a-z0-9-]{1,63}+\.){1,5}+[a-z]{2,12}+|localhost|\d{1,3}+(?:\.\d{1,3}+){3})"
_LINK = (
    rf"{_ASCII_START}(?:[A-Za-z][A-Za-z0-9+.-]{{1,15}}+://|www\.|mailto:|{_HOST}(?=/|:\d|[?#]\w))"
    rf"[^\s<>\"“”«»{OBJECT}，。、；！？（）「」]++"
)
_WIDTH = r"(?:\d{1,3}|\*(?:\d{1,3}\$)?)"
PRINTF = (
    r"(?!(?<=\d)%\p{L}{2})"  # 20%off
    rf"%(?:\d{{1,3}}\$|\([^\s()]{{1,60}}+\)|<\w{{1,60}}+>)?[-+#0']{{0,3}}{_WIDTH}?(?:\.{_WIDTH})?"
    r"(?:hh|ll|[hjlLtz])?[sdiufFeEgGxXocprm@]"
)
_PLACEHOLDERS = [
    # The syntax of an ICU message, around the texts of its branches.
    r"\{\w{1,80}+, ?(?:plural|select|selectordinal), ?(?:offset:\d++ )?=?\w{1,40}+ ?\{#?",
    r"\} ?(?:zero|one|two|few|many|other|male|female|=\d++) ?\{#?",
    r"\{\{\{?[^{}\r\n]{0,200}+\}\}\}?|\{%[^{}\r\n]{0,200}?%\}",
    r"[$#%]\{[^{}\r\n]{0,200}+\}",
    r"\{ ?[^\s{}]{0,80}+(?: [^\s{}]{1,40}+){0,2}+ ?\}",
    r"%[A-Z_][A-Z_0-9]{1,60}+%|%%",
    PRINTF,
    r"(?<!\d)%\d{1,2}(?!\d)|\$[A-Za-z_]\w{1,80}+\$?",
    r"\$t\([^()\r\n]{1,200}+\)|@(?:\.[a-z]{1,20}+)?:\w{1,80}+(?:\.\w{1,80}+){0,9}+",  # other messages, by key
    r"\[X\d{1,9}X\]|&#?\w[\w.-]{0,40}+;|\\[nrt](?![a-z])",
]
_DOMAIN = r"[\w-]{1,63}+(?:\.[\w-]{1,63}+){1,8}"
_IDENTIFIERS = [
    rf"(?<![\w.+%-])\w[\w.+%'-]{{0,63}}+@{_DOMAIN}",  # e-mail
    rf"(?<![\w@#])[@#](?=\p{{L}}){WORD_CHARACTER}++(?:@{_DOMAIN})?",  # mention, hashtag
    r"(?<![^\s(\"'])(?:~?/|\.\.?/|[A-Z]:\\)[\w.-]++(?:[/\\][\w.-]++)*+(?<!\.)|(?<!\S)--[a-z][a-z-]++",  # path, flag
    # A domain, or a file name with any folders.
    rf"{_ASCII_START}(?<![./-])(?:[\w-]{{1,80}}+/){{0,9}}+[\w-]{{2,80}}+(?:\.[a-z][a-z0-9]{{1,11}}+(?!\w)){{1,5}}",
    r"(?<![\w.])v?\d{1,9}+(?:\.\d{1,9}+){2,5}",  # version, address, dotted date
    rf"{_ASCII_START}(?:\d{{1,9}}+-)?[A-Z]{{2,12}}+-\d++(?:-[A-Z0-9]++)*+(?!\w)",  # ticket, part number
    # Long numbers. Shorter ones, such as 12,400, are left to the model, which knows the target's separators.
    rf"{_ASCII_START}(?<!\d[.,])\+?(?:\d++(?:-\d++){{2,30}}+|\d{{3}}-\d{{4}}|\d{{3,}}+-\d{{5,}}+"
    r"|\d{2,5}+(?: \d{2,8}+){2,8}+|\d{1,3}+(?:,\d{3}){1,9}+\.\d++|\d{1,3}+(?:,\d{3}){2,9}+|\d++\.\d{4,}+"
    r"|\d{5,}+(?:[.,]\d++)?)(?![A-Za-z0-9_])",
    # A word with an inner underscore, or a digit after a letter (not 3rd or 10km); camelCase; and __names__.
    rf"(?<!{WORD_CHARACTER})(?={WORD_CHARACTER}{{0,64}}?(?:[^\W_]_++[^\W_]|\p{{L}}\d)|\d{{5}}|[a-z]{{2,30}}+[A-Z][a-z]"
    rf"|__[a-z]{{1,30}}+__){WORD_CHARACTER}++(?:-(?=[A-Za-z]{{0,12}}+\d)[A-Za-z0-9]++)*+",
    rf"(?<!{WORD_CHARACTER}){WORD_CHARACTER}{{80,}}+",  # longer than any word
]
_DECORATIONS = [
    r"(?:[#*0-9]\ufe0f?\u20e3|(?=[\p{Extended_Pictographic}\p{Regional_Indicator}])\X)",
    r"</?[A-Za-z][\w:-]{0,40}+(?: [\w:-]{1,40}+=(?:\"[^\"<>\r\n]{0,300}+\"|'[^'<>\r\n]{0,300}+')){0,9}+ ?/?>",
    r"\x1b\[[\d;]{0,40}+[A-Za-z]",  # a terminal's colours
    r">>[\w-]{2,20}+<<|<\|\w{1,40}+\|>",
    r"\.{4,}+|…{2,}+|_{3,}+|-{3,}+|={3,}+|\*{3,}+",  # lines to write on, and rules
    r"[\x00-\x08\x0e-\x1b\x1f\x7f-\x84\x86-\x9f\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff\ufffd]++",
]
_PROTECTED = regex.compile(
    # Most of any text is plain words, which nothing below can begin with. Passing over them is several times as quick.
    r"(?V1)(?:[A-Za-z][a-z]{0,30}+[,.]? )++(*SKIP)(*FAIL)|"
    + "|".join(
        [*_CODE, f"(?P<link>{_LINK})", *_PLACEHOLDERS, f"(?P<decoration>{'|'.join(_DECORATIONS)})", *_IDENTIFIERS]
    )
    + f"|{OBJECT}"
)
_SEAM = regex.compile(r"(?<=(?:^|\s)\p{L}{2,40})\d{1,4}+(?!\w)")
_CLOSERS = {")": "(", "]": "[", "}": "{"}
# Tokenizers fold these into other characters, so that m² would come back as m2, and ½ as 1⁄2.
_LOSSY_FORMS = ("<super>", "<sub>", "<fraction>", "<circle>", "<font>", "<square>")


def protected_spans(text: str, anchors: Sequence[int]) -> Iterator[Kept]:
    # A number that markup sets apart, such as a footnote's, doesn't make an identifier of the word before it.
    seams = [place for place in anchors if _SEAM.match(text, place)]
    stretches = pairwise([0, *seams, len(text)])
    for found in (found for start, stop in stretches for found in _PROTECTED.finditer(text, start, stop)):
        end = found.start() + _link_length(found[0]) if found["link"] else found.end()
        yield Kept(found.start(), end, decorative=bool(found["decoration"]))


def _link_length(link: str) -> int:
    """Leave out the sentence's punctuation, and a closing bracket that the link didn't open."""
    surplus = {closer: link.count(closer) - link.count(opener) for closer, opener in _CLOSERS.items()}
    length = len(link)
    while (last := link[length - 1]) in ".,;:!?'’…*" or surplus.get(last, 0) > 0:
        surplus[last] = surplus.get(last, 0) - 1
        length -= 1
    return length


def unwritable_spans(text: str, knows: Callable[[str], bool]) -> Iterator[Kept]:
    """Words and symbols with a character that the model's vocabulary lacks."""
    clusters = {character for character in set(text) if character.isascii()}
    if not text.isascii():
        clusters.update(CLUSTER.findall(text))
    lacking = {cluster for cluster in clusters if not _writable(normalise(cluster), knows)}
    if not lacking:
        return

    @cache
    def unwritable(token: str) -> bool:
        return not lacking.isdisjoint(token) or not lacking.isdisjoint(CLUSTER.findall(token))

    yield from (Kept(*token.span()) for token in TOKEN.finditer(text) if unwritable(token[0]))


def _writable(text: str, knows: Callable[[str], bool]) -> bool:
    return all(
        character.isspace() or (knows(character) and not unicodedata.decomposition(character).startswith(_LOSSY_FORMS))
        for character in text
    )
