from pathlib import Path

import pytest

from chainsheet.engine.formats.sheet_scan import scan_sheet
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
        ("out", ["Out!B1+Out!B20", "Out!B2+Out!B21"], False),
        ("out", ["SUM(OFFSET(Other!A1,3,1,5))", "Q1!B5"], False),
    ],
)
def test_every_formula_of_a_column_is_followed(sheet, formulas, is_stale):
    book = Workbook(Package(Path("in.xlsx"), workbook([[f"={text}"] for text in formulas])))
    data = book.worksheet("Data")
    found = stale_cells([(sheet, Area(4, 2, 9, 2))], "", book, data, scan_sheet(book, data).formulas())
    assert bool(found) == is_stale
