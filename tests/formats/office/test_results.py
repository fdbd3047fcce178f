"""Translation leaves a workbook's results as they were, and translates the text that they don't depend on."""

import io
import random
import re
from typing import NamedTuple

import openpyxl
import pytest
from openpyxl.formatting.rule import CellIsRule, FormulaRule, Rule
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.formula import ArrayFormula

from dragoman.formats.office.formulae import budget
from tests.support.fake_models import translate_file, translating
from tests.support.office import book_of, converted, members, saved, with_cells, zipped

# This model gives two words one translation, changes their order and lengths, and turns one into a key of its own.
GERMAN = {
    "Kind": "Art",
    "Days": "Tage",
    "Note": "Notiz",
    "Title": "Titel",
    "Holiday": "Urlaub",
    "holiday": "Feiertag",
    "Illness": "Krankheit",
    "Training": "Schulung",
    "Vacation": "Urlaub",
    "Beach": "Strand",
    "Doctor": "Arzt",
    "School": "Schule",
    "Mountain": "Berg",
    "March": "Lenz",
}
MODEL = translating(**GERMAN)
ROWS = [
    ["Kind", "Days", "Note", None, "Title"],
    ["Holiday", 1, "Beach", None, "holiday"],
    ["Illness", 2, "Doctor", None, "Training"],
    ["Training", 4, "School", None, 3],
    ["Vacation", 8, "Mountain", None, "1 March 2020"],
]
KINDS, NOTES = "Holiday Illness Training Vacation", "Beach Doctor School Mountain"

# Each formula, with all the texts that must stay for it. "Vacation" stays where it would merge with "Holiday".
CASES = {
    "SUM(B:B)+COUNTA(A:C)+SUBTOTAL(9,B1:B5)": "",
    "SUMPRODUCT(B2:B5*B2:B5)+ROUND(MAX(B:B)/E4,1)": "",
    "A2": "",
    "IF(B2>0,C2,C3)": "",
    "IFERROR(INDEX(C:C,MATCH(MAX(B:B),B:B,0)),E1)": "",
    "LOOKUP(E4,B2:B5,C2:C5)": "",
    'SUMIF(B:B,">"&E4)+COUNTIF(B:B,">=2")': "",
    'COUNTIF(C:C,"*")+COUNTIF(C:C,"?*")+COUNTIF(C2:C5,"<>")': "",
    'IF(C2="",0,1)': "",
    "SUMIF(A:A,A2,B:B)": "Holiday",
    "SUMIF(A:A,E2,B:B)": "Holiday holiday",
    'SUMIF(A:A,"Urlaub",B:B)': "Holiday Vacation",
    'SUMIFS(B:B,A:A,"<>illness",C:C,C2)': "Illness Beach Vacation",
    'COUNTIF(A:A,"*ing")': "Training Vacation",
    'COUNTIF(C:C,"S*")': "Beach School",
    'COUNTIF(C:C,"????")': "Note Doctor Mountain",
    'COUNTIF(C2:C5,">D")': NOTES,
    'COUNTIF(C2:C5,"*"&LEFT(E1,1)&"*")': f"{NOTES} Title",
    'COUNTIF(C2:C5,"Be"&"ach")': NOTES,
    "SUMPRODUCT(1/COUNTIF(A2:A5,A2:A5))": KINDS,
    "SUMPRODUCT((A2:A5=E2)*B2:B5)": "Holiday holiday",
    "VLOOKUP(E3,A:C,3,FALSE)": "Training Vacation",
    "VLOOKUP(E3,A2:C5,2)": KINDS,
    'VLOOKUP("J",A2:C5,3,TRUE)': KINDS,
    'LEN(VLOOKUP("Holiday",A2:C5,3,0))': f"Holiday {NOTES}",
    'HLOOKUP("days",A1:C5,3,0)': "Days",
    "MATCH(E3,A2:A5)": KINDS,
    'MATCH("Doc*",C:C,0)': "Doctor",
    "INDEX(C2:C5,MATCH(E2,A2:A5,0))": "Holiday holiday",
    "A2=E2": "Holiday holiday",
    "A2=A5": "Vacation",
    "C2<C3": "Beach Doctor",
    "EXACT(A2,E2)": "Holiday holiday",
    'SUMPRODUCT(--ISNUMBER(SEARCH("r",C2:C5)))': "Beach Doctor Mountain",
    'FIND("o",C3,3)+LEN(C2)': "Beach Doctor",
    'LEFT(C2,2)&" "&C3': "Beach Doctor",
    'SUBSTITUTE(C2,"a","o")': "Beach",
    "IFERROR(E5+1,0)": "1_March_2020",
    "LEN(IF(B2>1,C2,+C3))": "Beach Doctor",
    "LEN(Copies!A1)": "Beach",
    "COUNTIF('It''s here'!A1:A2,\"Doctor\")": "Doctor",
    "SUMPRODUCT(LEN(notes))": NOTES,
    "LEN(YTD2020)": "School",
    'COUNTIF(Costs[Note],"beach")': "Beach Note",
    "SUM(Costs[[#All],[Days]])": "Days",
    "LEN(OFFSET(A1,1,2))": "Beach",
    "LEN(OFFSET(C1,E4,0))": f"{NOTES} Note",
    "SUM(OFFSET(B1,1,0,E4,1))": "",
    'LEN(INDIRECT("C2"))': "Beach",
    'SUM(INDIRECT("Costs["&B1&"]"))': "Kind Days Note",
    "SUMPRODUCT(LEN(C2:INDEX(C2:C3,2)))": "Beach Doctor",
    "LEN(C2:C3 A3:E3)": "Beach Doctor Illness Training",
    'SUM(COUNTIF(C2:C5,{"Beach","School"}))': "Beach School",
    'DSUM(A1:B5,"Days",A1:A2)': f"{KINDS} Kind Days",
    'HYPERLINK("#A1",C2)': "",
    "LEN(LOOKUP(4,B2:B5,C2))": f"{NOTES} holiday",
    'COUNTIF(C2:C5,"B~each")': "Beach",
    "LEN(INDEX(A2:C5,E4,3))": NOTES,
    'IF(LEN(C2)>0,C3&"",IF(LEN(TRIM(C4))=0,1,2))': "",
    "LEN(C2)-LEN(C3)>0": "Beach Doctor",
    'LEN(INDIRECT("C"&2))': f"{NOTES} Note",
    'IFERROR(LEN(INDIRECT("\'"&E1&"\'!C3")),0)': "Title Doctor",
}
# LibreOffice 7 doesn't calculate these.
MODERN_CASES = {
    "_xlfn.XLOOKUP(E3,A:A,C:C)": "Training Vacation",
    "_xlfn.XLOOKUP(E3,A2:A5,C2:C5,,-1)": KINDS,
    "_xlfn.XMATCH(E3,A2:A5,0,2)": KINDS,
    "_xlfn._xlws.FILTER(C2:C5,B2:B5>1)": "",
    "_xlfn._xlws.SORT(C2:C5)": NOTES,
    "_xlfn.UNIQUE(A2:A5)": KINDS,
    '_xlfn.SWITCH(A3,"Illness",C2,C3)': "Illness",
    "_xlfn.LET(_xlpm.x,E1,COUNTIF(C2:C5,_xlpm.x))": f"{NOTES} Title",
    "_xlfn.LAMBDA(_xlpm.x,LEN(_xlpm.x))(C2)": "Beach",
    "LEN(Copies!A1#)": "Beach",
    "LEN(Costs[[#This Row],[Note]])+LEN([@[Days]])": f"{NOTES} Note Days",
    "VLOOKUP(A3,[1]Prices!A:B,2,0)+Sheet!#REF!": "Illness",
    "LEN(C2)+sheet!#ref!+#ref!b2": "Beach",
    "COUNTA(Sheet:Copies!C2)+LEN(Sheet:Copies!C3)": "Doctor",
}


def book_with(*formulae):
    book = book_of(ROWS, table="A1:C5")
    for row, formula in enumerate(formulae, 1):
        cell = f"G{row}"
        book.active[cell] = ArrayFormula(cell, f"={formula}") if "{" in formula else f"={formula}"
    book.create_sheet("Copies").append(["='It''s here'!A1"])
    quoted = book.create_sheet("It's here")
    quoted["A1"], quoted["A2"] = "=Sheet!C2", "=Sheet!$C$3"
    for name, cells in {"Notes": "Sheet!$C$2:$C$5", "YTD2020": "Sheet!$C$4"}.items():
        book.defined_names[name] = DefinedName(name, attr_text=cells)
    return book


def loaded(content, **options):
    return openpyxl.load_workbook(io.BytesIO(content), **options)


def assert_only_kept(source, expected):
    """Check which of the first sheet's texts stay, and that there is a warning with a place for just those."""
    sheet = loaded(translate_file("a.xlsx", source, MODEL, warnings=(warnings := []))).active
    pairs = zip(ROWS, sheet.iter_rows(max_col=5, values_only=True), strict=False)
    kept = {old for row in pairs for old, new in zip(*row, strict=True) if isinstance(old, str) and old == new}
    assert kept == {words.replace("_", " ") for words in expected.split()}
    places = [one.place for one in warnings if "cell was kept" in one.message or "left out" in one.message]
    assert {sheet[place.removeprefix("Sheet!")].value for place in places} == kept


@pytest.mark.parametrize(("formula", "expected"), (CASES | MODERN_CASES).items())
def test_only_the_text_that_a_result_depends_on_is_kept(formula, expected):
    assert_only_kept(saved(book_with(formula)), expected)


def test_a_formula_that_is_filled_down_reads_each_of_its_rows():
    assert_only_kept(saved(book_with("1", *(f"LEN(C{row})" for row in (2, 3, 4)))), "Beach Doctor School")
    assert_only_kept(saved(book_with("1", "LEN(C2)", "1", "LEN(C4)")), "Beach School")


def with_sheet_changed(book, old, new):
    files, name = members(saved(book)), "xl/worksheets/sheet1.xml"
    files[name], count = re.subn(old, new, files[name].decode())
    assert count
    return zipped(files)


def with_shared_formula():
    master = '<f t="shared" ref="G2:G4" si="0">LEN(C2)</f>'
    spelt = {"2": master, "3": '<f t="shared" si="0"/>', "4": '<f t="shared" si="0"/>'}
    return with_sheet_changed(book_with("1", "2", "3", "4"), "<f>([234])</f>", lambda found: spelt[found[1]])


def test_a_shared_formula_reads_each_of_its_rows():
    assert_only_kept(with_shared_formula(), "Beach Doctor School")


def test_cells_that_do_not_say_where_they_are_follow_each_other():
    book = book_of([[cell or 0 for cell in row] for row in ROWS] + [["=LEN(C3)"]])
    assert_only_kept(with_sheet_changed(book, r' r="\w+"', ""), "Doctor")


def formatted(cells, rule):
    return lambda sheet: sheet.conditional_formatting.add(cells, rule)


def validated(kind, formula, cells):
    return lambda sheet: sheet.add_data_validation(DataValidation(kind, formula1=formula, sqref=cells))


def filtered(sheet):
    sheet.auto_filter.ref = "A1:C5"
    sheet.auto_filter.add_filter_column(2, ["School"])


RULES = {
    "format by value": (formatted("C1:C5", CellIsRule("equal", ['"beach"'])), "Beach"),
    "format by order": (formatted("C2:C5", CellIsRule("lessThan", ['"D"'])), NOTES),
    "format by number": (formatted("A1:C1", CellIsRule("lessThan", ["5"])), ""),
    "format by formula": (formatted("A2:B3", FormulaRule(["LEN($C2)>5"])), "Beach Doctor"),
    "format of repeats": (formatted("A2:A5", Rule("duplicateValues")), KINDS),
    "format of blanks": (formatted("A1:C5", Rule("containsBlanks", formula=["LEN(TRIM(A1))=0"])), ""),
    "list in cells": (validated("list", "$A$2:$A$5", "E2"), f"{KINDS} holiday"),
    "list by a cell": (validated("list", "INDIRECT(E1)", "F1"), f"{NOTES} Title"),
    "list by a heading": (
        validated("list", 'INDIRECT("Costs["&E1&"]")', "F1"),
        f"{KINDS} {NOTES} Title Kind Days Note",
    ),
    "length": (validated("textLength", "5", "C2 C4"), "Beach School"),
    "filter": (filtered, "School"),
}


@pytest.mark.parametrize(("add_rule", "expected"), RULES.values(), ids=RULES)
def test_formats_lists_and_filters_keep_their_text(add_rule, expected):
    book = book_with()
    add_rule(book.active)
    assert_only_kept(saved(book), expected)


@pytest.mark.filterwarnings("ignore:Unknown extension")
def test_a_list_on_another_sheet_as_excel_writes_it():
    extension = (
        '<extLst><ext uri="a" xmlns:x14="http://schemas.microsoft.com/office/spreadsheetml/2009/9/main">'
        '<x14:dataValidations xmlns:xm="http://schemas.microsoft.com/office/excel/2006/main">'
        '<x14:dataValidation type="list"><x14:formula1><xm:f>Copies!$A$1</xm:f></x14:formula1><xm:sqref>F1</xm:sqref>'
        "</x14:dataValidation></x14:dataValidations></ext></extLst></worksheet>"
    )
    assert_only_kept(with_sheet_changed(book_with(), "</worksheet>", extension), "Beach")


@pytest.mark.parametrize(
    ("source", "expected"),
    [('ref="A1:B5" sheet="Sheet"', f"{KINDS} Kind Days"), ('name="Costs"', f"{KINDS} {NOTES} Kind Days Note")],
)
def test_the_source_of_a_pivot_table_is_kept(source, expected):
    files = members(saved(book_with()))
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.pivotCacheDefinition+xml"
    override = f'<Override PartName="/xl/pivot.xml" ContentType="{kind}"/></Types>'
    files["[Content_Types].xml"] = files["[Content_Types].xml"].decode().replace("</Types>", override)
    files["xl/pivot.xml"] = (
        '<pivotCacheDefinition xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">'
        f'<cacheSource type="worksheet"><worksheetSource {source}/></cacheSource></pivotCacheDefinition>'
    )
    assert_only_kept(zipped(files), expected)


def text_cell(name, text):
    return f'<c r="{name}" t="inlineStr"><is><t>{text}</t></is></c>'


def result_cell(name, formula, text):
    return f'<c r="{name}" t="str">{formula and f"<f>{formula}</f>"}<v>{text}</v></c>'


def test_stored_results_follow_their_cells_wherever_those_stand():
    results = result_cell("A1", "Sheet1!A1", "Beach") + result_cell("B1", 'IF(1,"Doctor",Sheet1!B1)', "Doctor")
    results += result_cell("C1", 'PROPER("school")', "School") + result_cell("D1", "", "Title")
    array = '<c r="E1" t="str"><f t="array" ref="E1:F1">Sheet1!D1:E1</f><v>Kind</v></c>' + result_cell("F1", "", "Note")
    texts = "".join(map(text_cell, ["A1", "B1", "C1", "D1", "E1"], ["Beach", "Doctor", "School", "Kind", "Note"]))
    source = with_cells(f"<row>{results}{array}</row>", f"<row>{texts}</row>")
    first, second = loaded(translate_file("a.xlsx", source, MODEL), data_only=True)
    assert next(first.values) == ("Strand", "Doctor", "School", "Titel", "Art", "Notiz")
    assert next(second.values) == ("Strand", "Doctor", "School", "Art", "Notiz")


def test_numbers_are_passed_over_without_losing_count_of_cells_or_any_text():
    number = '<c r="A1"><v>1</v></c>'
    unnamed = '<c t="inlineStr"><is><t>{}</t></is></c>'.format
    rows = f'<row r="1">{number}{unnamed("Beach")}</row><row r="3"><c r="A3"><v>1</v></c></row>'
    rows += f"<row>{unnamed('Doctor')}{unnamed('School')}<c><f>LEN(B1)+LEN(A4)</f></c></row>"
    quoted = f"<row>{text_cell('A1', f'<![CDATA[Title {number * 2}]]>')}</row>"
    first, second = loaded(translate_file("a.xlsx", with_cells(rows, quoted), MODEL))
    assert [first[name].value for name in ("B1", "A4", "B4")] == ["Beach", "Doctor", "Schule"]
    assert second["A1"].value == f"Titel {number * 2}"


def test_words_that_a_formula_shows_get_a_warning_with_its_cell():
    translate_file("a.xlsx", saved(book_with("1", 'IF(B2,"Yes","No")')), MODEL, warnings=(warnings := []))
    assert [(one.place, one.message) for one in warnings] == [
        ("Sheet!G2", "the words in a formula were left as they are")
    ]


@pytest.mark.parametrize("formula", ["LEN(C2", "(" * 500 + "C2" + ")" * 500, 'LEN("C2)', "+".join(["C2"] * 500)])
def test_all_cells_are_kept_where_the_formulae_cannot_be_traced(formula, monkeypatch):
    monkeypatch.setattr(budget, "_STEPS", 5000)
    book = book_with(formula)
    book.active.oddHeader.left.text = "Title"
    sheet = loaded(translate_file("a.xlsx", saved(book), MODEL, warnings=(warnings := []))).active
    assert [list(row) for row in sheet.iter_rows(max_col=5, values_only=True)] == ROWS
    assert sheet.oddHeader.left.text == "Titel"
    assert [one.place for one in warnings] == ["Sheet!G1"]


def test_copies_of_a_formula_and_names_that_refer_to_themselves_cost_little(monkeypatch):
    monkeypatch.setattr(budget, "_STEPS", 5000)
    book = book_with(*(f"SUM($B$1:B{row})+VLOOKUP(H{row},$B:$C,1,0)" for row in range(1, 2000)))
    book.defined_names["Again"] = DefinedName("Again", attr_text="IF(1,Again,2)")
    assert_only_kept(saved(book), "")


def random_formula(chance, depth=3):
    def inner():
        return random_formula(chance, depth - 1)

    def column():
        return chance.choice(["A2:A5", "C2:C5", "A1:A5", "Notes", "E1:E3", "'It''s here'!A1:A2"])

    atoms = [
        lambda: chance.choice("ACE") + chance.choice("12345"),
        lambda: chance.choice(['"Urlaub"', '"holiday"', '"*r*"', '"S*"', '">K"', '"Berg"', "Copies!A1", "B3"]),
    ]
    calls = [
        lambda: f"IF({inner()}{chance.choice(['=', '<>', '<'])}{inner()},{inner()},{inner()})",
        lambda: f"COUNTIF({column()},{inner()})",
        lambda: f"IFERROR(MATCH({inner()},{column()},{chance.choice('01')}),{inner()})",
        lambda: f"IFERROR(VLOOKUP({inner()},A1:C5,{chance.choice('123')},{chance.choice('01')}),{inner()})",
        lambda: f"INDEX({column()},{chance.choice('12')})",
        lambda: f"{chance.choice(['LEN', 'UPPER', 'ISTEXT'])}({inner()})",
        lambda: f'IFERROR(SEARCH("{chance.choice("rou")}",{inner()}),0)',
        lambda: f"({inner()}&{inner()})",
    ]
    return chance.choice(calls + atoms * 3 * (depth < 3) if depth else atoms)()


class Calculated(NamedTuple):
    before: list
    after: list
    stored: list  # what the translated file shows until it is calculated again


def without_stored_results(content):
    """LibreOffice must calculate what has no stored result."""
    pattern = rb"(<f\b[^>]*/>|</f>)<v>[^<]*</v>"
    return zipped({name: re.sub(pattern, rb"\1", part) for name, part in members(content).items()})


def results(content):
    return [row[0] for row in loaded(content, data_only=True).active.iter_rows(min_col=7, max_col=7, values_only=True)]


def calculated(sources, translate, folder, profile):
    """Have LibreOffice calculate and save each workbook, translate what it saved, and have it calculate that anew."""

    def resaved(contents, step):
        (folder / step).mkdir()
        paths = [folder / step / f"{number}.xlsx" for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(without_stored_results(content))
        return [path.read_bytes() for path in converted(paths, "xlsx", folder / step / "saved", profile)]

    before = resaved(sources, "before")
    translated = list(map(translate, before))
    return [
        Calculated(*map(results, one)) for one in zip(before, resaved(translated, "after"), translated, strict=True)
    ]


def test_libreoffice_calculates_the_same_results(libreoffice, tmp_path):
    chance = random.Random(0)
    formulae = [*CASES, *(random_formula(chance) for _ in range(100))]
    sources = [saved(book_with(formula)) for formula in formulae] + [with_shared_formula()]
    found = calculated(sources, lambda content: translate_file("a.xlsx", content, MODEL), tmp_path, libreoffice)
    for formula, (before, after, stored) in zip([*formulae, "shared"], found, strict=True):
        assert before[0] is not None and not (formula in CASES and str(before[0]).startswith("#")), formula
        # A formula that only shows a cell shows its translation.
        shown = [
            " ".join(GERMAN.get(word, word) for word in one.split()) if isinstance(one, str) else one for one in before
        ]
        assert after in (before, shown) and stored == after, formula
    assert found[formulae.index("VLOOKUP(E3,A:C,3,FALSE)")].after[0] == "Schule"


def test_a_real_model_changes_no_sum(t5, libreoffice, tmp_path):
    def translate(content):
        (path := tmp_path / "a.xlsx").write_bytes(content)
        return t5.translate_file(path, "en", "de").content

    sources = [saved(book_with("SUMIF(A:A,A2,B:B)", "SUMIF(A:A,A5,B:B)", "VLOOKUP(E3,A:C,3,0)"))]
    ((before, after, stored),) = calculated(sources, translate, tmp_path, libreoffice)
    assert before[:2] == after[:2] == [1, 8] and stored == after
    assert before[2] == "School" and after[2].startswith("Schule")


def test_many_arrays_of_one_row_cost_little(monkeypatch):
    monkeypatch.setattr(budget, "_STEPS", 200_000)
    book = book_with()
    for row in range(1, 1000):
        book.active[f"G{row}"] = ArrayFormula(f"G{row}:H{row}", f"=_xlfn.XLOOKUP(J{row},$B$2:$B$5,$C$2:$D$5)")
    assert_only_kept(saved(book), "")
