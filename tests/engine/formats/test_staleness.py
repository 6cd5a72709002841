from pathlib import Path

import pytest
from openpyxl.workbook.defined_name import DefinedName

from chainsheet.engine.formats.sheet_scan import scan_sheet, sheet_pieces
from chainsheet.engine.formats.staleness import stale_cells
from chainsheet.engine.model.cells import Area
from chainsheet.engine.xlsx.package import Package
from chainsheet.engine.xlsx.workbook import Workbook
from support.reading import workbook


@pytest.mark.parametrize(
    ("sheet", "formulas", "is_stale"),
    [
        ("q2", ["Q1!B5", "Q2!B5", "Q3!B5"], True),
        ("sales q2", ["'Sales Q1'!B5", "'Sales Q2'!B5"], True),
        ("out", ["Out!B1", "Out!B5", "Out!B2"], True),
        ("out", ["Out!B20", "Out!B5", "Out!B30"], True),
        ("out", ["Out!B1+Out!B1", "Out!B5+Out!B6", "Out!B20+Out!B21"], True),
        ("out", ["SUM(OFFSET(Out!A1,3,1,5))"], True),
        ("out", ['INDIRECT("Out!B"&5)'], True),
        ("out", ["12+7.5", "Out!B5", "(3-1)*2"], True),
        ("out", ["12+7.5", "4+5"], False),
        ("out", ["Out!B1+Out!B20", "Out!B2+Out!B21"], False),
        ("out", ["SUM(OFFSET(Other!A1,3,1,5))", "Q1!B5"], False),
    ],
)
def test_every_formula_of_a_column_is_followed(sheet, formulas, is_stale):
    book = Workbook(Package(Path("in.xlsx"), workbook([[f"={text}"] for text in formulas])))
    data = book.worksheet("Data")
    found = stale_cells([(sheet, Area(4, 2, 9, 2))], "", book, data, scan_sheet(sheet_pieces(book, data)).formulas())
    assert bool(found) == is_stale


@pytest.mark.parametrize(
    ("names", "is_stale"),
    [
        ({"Total": "SUM(Out!$B$1:$B$20)"}, True),
        ({"Total": "Part*2", "Part": "Out!$B$5+Total"}, True),
        ({"Total": "OFFSET(Out!$A$1,0,0,COUNTA(Other!$A:$A))"}, True),
        ({"Total": "Out!$A$1,Out!$B$5"}, True),
        ({"Total": "Out!A1"}, True),
        ({"Total": "SUM(Out!$D$1:$D$20)*Rate", "Rate": "0.2"}, False),
        ({"Total": "Out!$A$1"}, False),
    ],
)
def test_names_are_followed_through_their_formulas(names, is_stale):
    def define(sheet):
        sheet.parent.create_sheet("Out")
        for name, formula in names.items():
            sheet.parent.defined_names[name] = DefinedName(name, attr_text=formula)

    book = Workbook(Package(Path("in.xlsx"), workbook([["=total+1"]], edit=define)))
    data = book.worksheet("Data")
    assert (
        bool(stale_cells([("out", Area(4, 2, 9, 2))], "", book, data, scan_sheet(sheet_pieces(book, data)).formulas()))
        == is_stale
    )


def test_a_name_of_one_sheet_is_followed_beside_the_workbooks():
    def define(sheet):
        sheet.parent.defined_names["Total"] = DefinedName("Total", attr_text="Data!$Z$1")
        sheet.defined_names["Total"] = DefinedName("Total", attr_text="Out!$B$5")

    book = Workbook(Package(Path("in.xlsx"), workbook([["=Total"]], edit=define)))
    data = book.worksheet("Data")
    assert stale_cells([("out", Area(4, 2, 9, 2))], "", book, data, scan_sheet(sheet_pieces(book, data)).formulas())
