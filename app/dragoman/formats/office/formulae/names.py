"""What a workbook's formulae can refer to by name: its sheets, tables and defined names."""

from dataclasses import dataclass, field
from typing import NamedTuple

from dragoman.formats.office.formulae.areas import Area, Reference


class Table(NamedTuple):
    area: Area
    columns: dict[str, tuple[int, str]]  # each one's number in the sheet and its name, by that name in lower case
    has_header: bool

    def reference(self, keywords: set[str], numbers: list[int]) -> Reference:
        """Return the cells for a structured reference's keywords, and for the columns from one to another."""
        area = self.area._replace(left=min(numbers), right=max(numbers)) if numbers else self.area
        if keywords == {"#headers"}:
            return Reference(area._replace(bottom=area.top))
        if self.has_header and not keywords & {"#all", "#headers"}:
            area = area._replace(top=area.top + 1)
        return Reference(area, area.bottom - area.top if keywords & {"#this row", "#totals"} else 0)


@dataclass
class Names:
    """Every key is in lower case, since Excel ignores case."""

    sheets: dict[str, int] = field(default_factory=dict)  # each with its position
    tables: dict[str, Table] = field(default_factory=dict)
    definitions: dict[str, list[str]] = field(default_factory=dict)  # a name may mean something else on each sheet

    def sheets_in(self, spelt: str) -> list[str]:
        """Return the sheet that a reference names, or the sheets from one to another. No name may mean any sheet."""
        first, _, last = spelt.casefold().partition(":")
        if first in self.sheets and not last:
            return [first]
        if first in self.sheets and last in self.sheets:
            low, high = sorted([self.sheets[first], self.sheets[last]])
            return [sheet for sheet, position in self.sheets.items() if low <= position <= high]
        return [] if first and not last else list(self.sheets)
