"""Workbooks that real programs saved, put through every change and judged by other people's readers."""

import csv
import shutil
import subprocess
import sys
from collections import Counter
from datetime import date

import polars as pl
import pytest

from chainsheet.engine.model.cells import Cell
from chainsheet.engine.model.changes import AddSheet, DeleteRows, InsertRows, SetCells, WriteTable
from chainsheet.engine.model.problems import Refused
from chainsheet.engine.xlsx.file_book import FileBook
from support import needs
from support.book_contract import sales, sales_rows, values
from support.workbooks import assert_sound, blank_book, decorations, parts

FOLDER = needs.corpus_folder()
WORKBOOKS = sorted(FOLDER.glob("workbooks/*.xls[xm]")) if FOLDER else []
WRITABLE = [path for path in WORKBOOKS if "protected" not in path.name]
each_workbook = pytest.mark.parametrize("original", WRITABLE, ids=lambda path: path.name)


def copy_of(original, folder):
    return FileBook(shutil.copyfile(original, folder / original.name))


def named(name):
    return needs.corpus() / "workbooks" / name


def validation_errors(path):
    result = needs.module("openxml_audit").OpenXmlValidator(max_errors=0).validate(path)
    return Counter((error.part_uri, error.description) for error in result.errors if error.severity.name == "ERROR")


def table_rows(book, table, count):
    """Rows with a table's own headers."""
    grid, area = book.read_grid(table.sheet, table.area), table.area
    headers = [grid.cell(area.top, column).value for column in range(area.left, area.right + 1)]
    return pl.DataFrame({header: range(count) for header in headers})


@each_workbook
def test_results_on_new_sheets_leave_the_rest_intact(original, tmp_path):
    book = copy_of(original, tmp_path)
    book.apply([AddSheet("Our log"), *decorations("Our log")])
    for count in (3, 5, 0, 2):
        book.apply([WriteTable("Our result", sales(count))])
        assert values(book, "Our result") == sales_rows(count)
    assert_sound(book.path)
    command = [sys.executable, needs.corpus().parent / "tools" / "intact.py", original, book.path]
    assert subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip() == "intact"


@each_workbook
def test_inserting_rows_and_deleting_them_restores_every_cell(original, tmp_path):
    book, before = copy_of(original, tmp_path), FileBook(original)
    sheets = book.sheet_names()[:3]
    book.apply([InsertRows(sheet, 1, 2) for sheet in sheets])
    assert_sound(book.path)
    assert values(book, sheets[0])[2:] == values(before, sheets[0])
    book.apply([DeleteRows(sheet, 1, 2) for sheet in sheets])
    assert [book.read_grid(sheet) for sheet in sheets] == [before.read_grid(sheet) for sheet in sheets]
    assert book.named_areas() == before.named_areas()


@each_workbook
def test_the_users_own_sheets_and_tables_stay_valid(original, tmp_path):
    book = copy_of(original, tmp_path)
    for table in [area for area in book.named_areas() if area.is_table][:3]:
        book.apply([WriteTable(table.sheet, table_rows(book, table, 1), table.area.top, table.area.left)])
    book.apply(decorations(book.sheet_names()[0]))
    assert_sound(book.path)
    assert set(parts(original)) - set(parts(book.path)) <= {"xl/calcChain.xml"}
    if original.stat().st_size < 30_000:
        assert validation_errors(book.path).keys() <= validation_errors(original).keys()


def test_the_protected_workbook_is_refused_and_unchanged(tmp_path):
    original = named("poi-workbookProtection_workbook_structure_protected.xlsx")
    book = copy_of(original, tmp_path)
    with pytest.raises(Refused, match="protected"):
        book.apply([WriteTable("Result", sales(1))])
    assert book.path.read_bytes() == original.read_bytes()


def test_a_pivot_fed_by_the_table_refreshes_on_load(tmp_path):
    book = copy_of(named("poi-DataTableCities.xlsx"), tmp_path)
    cache, table = "xl/pivotCache/pivotCacheDefinition1.xml", book.named_areas()[1]
    book.apply([WriteTable("Other", sales(1))])
    assert b"refreshOnLoad" not in parts(book.path)[cache]
    book.apply([WriteTable(table.sheet, table_rows(book, table, 2), table.area.top, table.area.left)])
    assert b'refreshOnLoad="1"' in parts(book.path)[cache]


@pytest.mark.parametrize(
    ("name", "reason"), [("openxlsx-table_slicer.xlsx", "slicer"), ("openxlsx-connection.xlsx", "query")]
)
def test_columns_that_excel_depends_on_stay(tmp_path, name, reason):
    book = copy_of(named(name), tmp_path)
    table = book.named_areas()[0]
    book.apply([WriteTable(table.sheet, table_rows(book, table, 1), table.area.top, table.area.left)])
    with pytest.raises(Refused, match=reason):
        book.check([WriteTable(table.sheet, sales(1).drop("Qty"), table.area.top, table.area.left)])


def test_a_new_workbook_has_no_validation_error(tmp_path):
    book = blank_book(tmp_path / "new.xlsx")
    book.apply([WriteTable("Result", sales(2).with_columns(Day=date(2025, 1, 2))), *decorations("Sheet1")])
    assert not validation_errors(book.path)


def test_libreoffice_opens_and_calculates_what_is_written(tmp_path):
    new = blank_book(tmp_path / "new.xlsx")
    doubles = {(2, 3): Cell(None, "=Sheet1[[#This Row],[Qty]]*2")}
    new.apply([WriteTable("Sheet1", sales(1).with_columns(Double=None)), SetCells("Sheet1", doubles)])
    new.apply([WriteTable("Sheet1", sales(2).with_columns(Day=date(2025, 1, 2)))])
    books = [new, *(copy_of(original, tmp_path) for original in WRITABLE)]
    for book in books:
        book.apply([WriteTable("Our result", sales(2)), AddSheet("Our log"), *decorations("Our log")])
    every_sheet = "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,false,true,true,false,false,-1"
    needs.convert_with_libreoffice([book.path for book in books], every_sheet, tmp_path)

    def exported(book, sheet):
        with (tmp_path / f"{book.path.stem}-{sheet}.csv").open(encoding="utf-8") as file:
            return list(csv.reader(file))

    assert exported(new, "Sheet1")[2] == ["item 2", "2", "2025-01-02", "4"]
    assert all(exported(book, "Our result")[2] == ["item 2", "2"] for book in books)
