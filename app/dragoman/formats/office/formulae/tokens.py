"""The syntax of formulae, as files have them: in English, with A1 references and commas between arguments."""

import re
from collections.abc import Iterator

from dragoman.formats.office.formulae.areas import LAST_COLUMN, column_number

Token = re.Match[str]  # its kind is its `lastgroup`

_STRING = r'"(?:[^"]|"")*+"'
_QUOTED_SHEET = r"'(?:[^']|'')*+'"
_IN_BRACKETS = r"(?:[^\[\]']|'.)"  # an apostrophe escapes the next character
_SPECIFIERS = rf"\[(?:{_IN_BRACKETS}|\[{_IN_BRACKETS}*+\])*+\]"  # [Price], [[#This Row],[Price]]
_NAME = r"""[^\s"'\[\](){},;:!#@%&*/^+<>=-]++"""
_COLUMN, _ROW = r"\$?[A-Za-z]{1,3}+", r"\$?[0-9]{1,7}+"
_NAME_ENDS = r"(?![\w.(!\[\\?])"
_TOKEN = re.compile(
    rf"(?P<string>{_STRING})"
    r"|(?P<error>(?i:#(?:N/A|[A-Z][A-Z_/0]*+[!?]?)))"
    rf"|(?P<cells>(?:{_COLUMN}{_ROW}(?::{_COLUMN}{_ROW})?|{_COLUMN}:{_COLUMN}|{_ROW}:{_ROW}){_NAME_ENDS})"
    r"|(?P<number>(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[Ee][-+]?[0-9]++)?(?![\w!]))"
    rf"|(?P<sheet>(?:{_QUOTED_SHEET}|(?:\[[0-9]++\])?(?:{_NAME}(?::{_NAME})?)?)!)"
    rf"|(?P<function>{_NAME}\()"
    rf"|(?P<table>(?:{_NAME})?{_SPECIFIERS})"
    rf"|(?P<name>{_NAME})"
    r"|(?P<space>\s++)"
    r"|(?P<sign><>|<=|>=|[(){},;:#@%&*/^+<>=-])"
    r"|(?P<unknown>.++)",
    re.DOTALL,
)
_SPECIFIER = re.compile(rf"\[(@?)({_IN_BRACKETS}*+)\]", re.DOTALL)
_CELL = re.compile(
    rf"""{_STRING}|{_QUOTED_SHEET}|{_SPECIFIERS}|["'\[].*+"""
    rf"|(?<![\w.$\\])(?P<column>{_COLUMN})(?P<row>{_ROW}){_NAME_ENDS}"
    rf"|(?<![\w.$\\])(?P<first>{_COLUMN}):(?P<last>{_COLUMN}){_NAME_ENDS}",
    re.DOTALL,
)
# LEN(A1)>0 and LEN(TRIM(A1))=0 ask only whether there is a text. The first branch passes over strings.
_BLANK_TEST = re.compile(
    rf"{_STRING}|(?<![^(,])LEN\((?P<trim>TRIM\()?(?P<cell>[\w$!]++)(?(trim)\))\)(?:=|>|<>)0(?![^),])", re.IGNORECASE
)


def tokens(formula: str) -> Iterator[Token]:
    formula = _BLANK_TEST.sub(
        lambda found: f"ISBLANK({found['cell']})" if found["cell"] else found[0], formula.removeprefix("=")
    )
    return (token for token in _TOKEN.finditer(formula) if token.lastgroup != "space")


def unquoted(spelt: str) -> str:
    """Return a string or a sheet's name without its quotation marks."""
    quote = spelt[:1]
    return spelt[1:-1].replace(2 * quote, quote) if quote in ("'", '"') else spelt


def specifiers(brackets: str) -> tuple[set[str], list[str]]:
    """Return the keywords of a structured reference, such as "#headers", and the columns that it names."""
    keywords, columns = {"#this row"} if brackets.startswith("[@") else set(), []
    for _, spelt in _SPECIFIER.findall(brackets):
        if spelt.strip().startswith("#"):
            keywords.add(spelt.strip().lower())
        elif spelt:
            columns.append(re.sub("(?s)'(.)", r"\1", spelt))
    return keywords, columns


def shape(formula: str, row: int, column: int) -> str:
    """Respell a formula's references relative to its cell, so that copies of one formula are equal."""

    def relative_column(spelt: str) -> str:
        return spelt if spelt[0] == "$" else str(column_number(spelt) - column)

    def relative(found: Token) -> str:
        if (spelt := found["row"]) and column_number(found["column"].removeprefix("$")) <= LAST_COLUMN:
            return f"\0{relative_column(found['column'])},{spelt if spelt[0] == '$' else int(spelt) - row}\0"
        if found["first"]:
            return f"\0{relative_column(found['first'])}:{relative_column(found['last'])}\0"
        return found[0]

    return _CELL.sub(relative, formula)
