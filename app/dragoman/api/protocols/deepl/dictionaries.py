"""A glossary's dictionaries as DeepL's clients send them."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, Field

from dragoman.errors import InputError, check_limit
from dragoman.formats.glossary import is_for_pair
from dragoman.languages import canonical, language_only
from dragoman.service.requests import MAX_TERM_BYTES, Name, Text
from dragoman.storage.records import Dictionaries, Pair

_IN_A_FORM = re.compile(r"dictionaries\[(\d{1,4})\]\.(\w++)")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def _language(code: str) -> str:
    if not (found := canonical(code)):
        raise ValueError("is not supported, since it is no language code")
    return language_only(found)


def _name(name: str) -> str:
    if not name.strip() or _CONTROL.search(name):
        raise ValueError("must be one line, and not empty")
    return name


Language = Annotated[Name, AfterValidator(_language)]
GlossaryName = Annotated[Text, Field(max_length=1024), AfterValidator(_name)]


class PairFields(BaseModel):
    source_lang: Language = Field(examples=["en"])
    target_lang: Language = Field(examples=["de"])

    @property
    def pair(self) -> Pair:
        return Pair(self.source_lang, self.target_lang)


class DictionaryFields(PairFields):
    entries: Text = Field(description="A line for each: source term, then target term.", examples=["bicycle\tRad"])
    entries_format: Literal["tsv", "csv"] = "tsv"


def with_dictionaries_nested(fields: dict[str, Any]) -> dict[str, Any]:
    """A form has them as `dictionaries[0].entries`."""
    nested: defaultdict[int, dict[str, Any]] = defaultdict(dict)
    for name, value in fields.items():
        if found := _IN_A_FORM.fullmatch(name):
            nested[int(found[1])][found[2]] = value
    return fields | {"dictionaries": [nested[index] for index in sorted(nested)]} if nested else fields


def read_dictionaries(given: Sequence[DictionaryFields], max_entries: int) -> Dictionaries:
    dictionaries = {one.pair: _entries(one, max_entries) for one in given}
    if len(dictionaries) < len(given):
        raise InputError("two dictionaries have the same source_lang and target_lang")
    return dictionaries


def _entries(fields: DictionaryFields, max_entries: int) -> dict[str, str]:
    if fields.source_lang == fields.target_lang:
        raise InputError("source_lang and target_lang must differ")
    entries: dict[str, str] = {}
    for line, cells in _rows(fields):
        # In CSV an entry may name its languages, and those of other pairs are passed over.
        languages = cells[2:4] if fields.entries_format == "csv" else []
        if len(cells) < 2 or any(cells[2 + len(languages) :]):
            raise InputError(f"Invalid glossary entries: line {line} must have a source term and a target term")
        if not all(canonical(code) for code in languages if code) or (any(languages) and len(languages) < 2):
            raise InputError(
                f"Invalid glossary entries: line {line} may have only two language codes after its two terms; "
                "put quotes around a term with a comma"
            )
        if not is_for_pair(languages, *fields.pair):
            continue
        source, target = cells[:2]
        if not all(0 < len(term.encode()) <= MAX_TERM_BYTES and not _CONTROL.search(term) for term in (source, target)):
            raise InputError(
                f"Invalid glossary entries: a term on line {line} is not 1 to {MAX_TERM_BYTES} bytes of plain text"
            )
        if entries.setdefault(source, target) != target:
            raise InputError(f"Invalid glossary entries: line {line} repeats a source term, with another translation")
        check_limit(len(entries), max_entries, "glossary terms")
    if not entries:
        raise InputError("Invalid glossary entries: there are none")
    return entries


def _rows(fields: DictionaryFields) -> Iterator[tuple[int, list[str]]]:
    lines = io.StringIO(fields.entries.removeprefix("\ufeff"), newline="")
    reader = (
        csv.reader(lines) if fields.entries_format == "csv" else csv.reader(lines, "excel-tab", quoting=csv.QUOTE_NONE)
    )
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield reader.line_num, cells
    except csv.Error:
        raise InputError(f"Invalid glossary entries: line {reader.line_num} is not {fields.entries_format}") from None
