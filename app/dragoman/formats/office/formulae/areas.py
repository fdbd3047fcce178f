"""Rectangles of cells, and the A1 notation for them."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

LAST_ROW, LAST_COLUMN = 2**20, 2**14

_CORNER = re.compile(r"(\$?[A-Za-z]{1,3})?(\$?\d{1,7})?")

Offsets = tuple[int, int]  # the least and the greatest


class Area(NamedTuple):
    sheet: str  # its name, in lower case
    top: int = 1
    left: int = 1
    bottom: int = LAST_ROW
    right: int = LAST_COLUMN

    @property
    def size(self) -> int:
        return (self.bottom - self.top + 1) * (self.right - self.left + 1)

    def overlaps(self, other: "Area") -> bool:
        has_row = self.top <= other.bottom and other.top <= self.bottom
        return has_row and self.left <= other.right and other.left <= self.right


class Placement(NamedTuple):
    """Where a formula applies, as offsets from the cell that it is written for. Its relative references move so."""

    sheet: str
    rows: Offsets = (0, 0)
    columns: Offsets = (0, 0)


class Reference(NamedTuple):
    """All the cells that a reference takes in, from anywhere in its formula's placement."""

    area: Area
    row_slack: int = 0  # how far below the area's top the reference's first row may lie
    column_slack: int = 0

    def column(self, index: int) -> Area:
        left = self.area.left + index
        return self.area._replace(left=left, right=left + self.column_slack)

    def row(self, index: int) -> Area:
        top = self.area.top + index
        return self.area._replace(top=top, bottom=top + self.row_slack)


@lru_cache(maxsize=1024)
def column_number(letters: str) -> int:
    number = 0
    for letter in letters.upper():
        number = number * 26 + ord(letter) - ord("A") + 1
    return number


def cell_name(row: int, column: int) -> str:
    letters = ""
    while column:
        column, rest = divmod(column - 1, 26)
        letters = chr(ord("A") + rest) + letters
    return f"{letters}{row}"


def reference(spelt: str, placement: Placement) -> Reference:
    """Read a reference such as `$A1:B$2` or `A:A`. One that makes no sense stands for the whole sheet."""
    corners = [found for corner in spelt.split(":") if (found := _CORNER.fullmatch(corner))]
    left, right, column_slack = _extent([corner[1] for corner in corners], placement.columns, LAST_COLUMN)
    top, bottom, row_slack = _extent([corner[2] for corner in corners], placement.rows, LAST_ROW)
    return Reference(Area(placement.sheet, top, left, bottom, right), row_slack, column_slack)


def area_of(spelt: str, sheet: str) -> Area:
    return reference(spelt, Placement(sheet)).area


def _extent(ends: list[str | None], offsets: Offsets, last: int) -> tuple[int, int, int]:
    """Return the lowest and highest row or column that two ends take in, and the slack of the lower end."""
    lows, highs = [], []
    for end in filter(None, ends):
        bare = end.removeprefix("$")
        number = int(bare) if bare.isdigit() else column_number(bare)
        least, greatest = offsets if end == bare else (0, 0)
        lows.append(number + least)
        highs.append(number + greatest)
    if not lows:
        return 1, last, 0
    if min(lows) < 1 or max(highs) > last:  # a reference that leaves the sheet comes in again at its other edge
        return 1, last, last
    return min(lows), max(highs), min(highs) - min(lows)


def enclosing(areas: Collection[Area]) -> Area:
    """Return the smallest area that holds some areas of one sheet."""
    sheets, tops, lefts, bottoms, rights = zip(*areas, strict=True)
    return Area(sheets[0], min(tops), min(lefts), max(bottoms), max(rights))


def placed_over(area: Area, row: int, column: int) -> Placement:
    """Return the placement of a formula that is written for one cell, and applies to an area."""
    return Placement(area.sheet, (area.top - row, area.bottom - row), (area.left - column, area.right - column))
