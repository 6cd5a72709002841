import re

import openpyxl
import pytest
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.formatting.rule import FormulaRule
from openpyxl.styles import Font
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.formula import ArrayFormula

from chainsheet.engine.model.changes import DeleteRows, InsertRows, MoveRows, SetCells, WriteTable
from chainsheet.engine.model.limits import EXCEL_ROWS
from chainsheet.engine.model.problems import Refused
from support.book_contract import sales, tables, values
from support.workbooks import assert_sound, blank_book, book_of_xml, parts, typed_book


@pytest.fixture
def path(tmp_path):
    yield tmp_path / "book.xlsx"
    assert_sound(tmp_path / "book.xlsx")


def furnished(path):
    """Six rows, with everything attached to the third."""

    def finish(workbook):
        sheet = workbook["My data"]
        sheet["A3"].font, sheet.row_dimensions[3].height = Font(bold=True), 33
        sheet["A3"].comment, sheet["A3"].hyperlink = Comment("note", "me"), "other.xlsx"
        sheet["B3"] = "=A3+$A$1"
        sheet.merge_cells("C3:D3")
        sheet.add_data_validation(DataValidation(type="custom", formula1="A3>$A$6", sqref="A3"))
        sheet.conditional_formatting.add("A1:A6", FormulaRule(formula=["$A1>2"]))
        chart = BarChart()
        chart.add_data(Reference(sheet, 1, 1, 1, 6))
        sheet.add_chart(chart, "F3")
        workbook.defined_names["Third"] = DefinedName("Third", attr_text="'My data'!$A$3")

    other = [["='My data'!A3", "=SUM('my data'!A1:A6)", "=A3"]]
    return typed_book(path, {"My data": [[number] for number in range(1, 7)], "Other": other}, finish)


@pytest.mark.parametrize(
    ("change", "row", "last"),
    [
        (InsertRows("My data", 2, 2), 5, 8),
        (DeleteRows("My data", 2, 1), 2, 5),
        (MoveRows("My data", 3, 1, 6), 5, 6),
        (MoveRows("My data", 4, 2, 2), 5, 6),
    ],
)
def test_everything_goes_with_its_row(path, change, row, last):
    furnished(path).apply([change])
    workbook = openpyxl.load_workbook(path)
    sheet, cell = workbook["My data"], workbook["My data"].cell(row, 1)
    assert (cell.value, cell.font.b, cell.comment.text, cell.hyperlink.target) == (3, True, "note", "other.xlsx")
    assert (sheet.row_dimensions[row].height, str(sheet.merged_cells)) == (33, f"C{row}:D{row}")
    assert sheet.cell(row, 2).value == f"=A{row}+$A$1"
    (validation,), (highlight,) = sheet.data_validations.dataValidation, sheet.conditional_formatting
    assert (str(validation.sqref), validation.formula1) == (f"A{row}", f"A{row}>$A${last}")
    assert (str(highlight.sqref), highlight.rules[0].formula) == (f"A1:A{last}", ["$A1>2"])
    assert workbook.defined_names["Third"].value == f"'My data'!$A${row}"
    assert [cell.value for cell in workbook["Other"][1]] == [f"='My data'!A{row}", f"=SUM('my data'!A1:A{last})", "=A3"]
    content = parts(path)
    assert f"$A$1:$A${last}<".encode() in content["xl/charts/chart1.xml"]
    assert f"<row>{row - 1}</row>".encode() in content["xl/drawings/drawing1.xml"]
    assert re.findall(rb":Row>(\d+)", content["xl/drawings/commentsDrawing1.vml"]) == [b"%d" % (row - 1)]


def test_everything_goes_when_its_row_is_deleted(path):
    furnished(path).apply([DeleteRows("My data", 3, 1)])
    workbook = openpyxl.load_workbook(path)
    sheet = workbook["My data"]
    assert not any(cell.comment or cell.hyperlink or cell.font.b for cell in sheet["A"])
    assert (len(sheet.merged_cells.ranges), sheet.data_validations.count) == (0, 0)
    assert workbook["Other"]["A1"].value == "='My data'!#REF!"


def test_new_rows_look_like_the_row_above(path):
    furnished(path).apply([InsertRows("My data", 4, 1)])
    sheet = openpyxl.load_workbook(path)["My data"]
    assert (sheet["A4"].value, sheet["A4"].font.b, sheet.row_dimensions[4].height) == (None, True, 33)


def test_a_table_stretches_with_its_rows(path):
    book = blank_book(path)
    book.apply([WriteTable("Data", sales(3)), InsertRows("Data", 3, 2), InsertRows("Data", 1, 1)])
    book.apply([DeleteRows("Data", 4, 1), MoveRows("Data", 3, 1, 7)])
    assert tables(book, "Data") == ["A2:B6"]
    assert [row[1] for row in values(book, "Data")] == [None, "Qty", None, 2, 3, 1]


@pytest.mark.parametrize("change", [DeleteRows("Data", 1, 1), DeleteRows("Data", 2, 3), MoveRows("Data", 1, 1, 3)])
def test_a_table_keeps_its_header_and_a_row(path, change):
    with pytest.raises(Refused, match="break up the table"):
        blank_book(path).apply([WriteTable("Data", sales(3)), change])


def test_arrays_and_merges_move_whole_or_not_at_all(path):
    def finish(workbook):
        workbook["Data"]["B1"] = ArrayFormula("B1:B2", "=A1:A2*2")
        workbook["Data"].merge_cells("A4:A5")

    book = typed_book(path, {"Data": [[1], [2]]}, finish)
    for change in (InsertRows("Data", 2, 1), MoveRows("Data", 5, 1, 9), SetCells("Data", {(2, 2): 0})):
        with pytest.raises(Refused, match=r"array formula|merged cells"):
            book.apply([change])
    book.apply([InsertRows("Data", 1, 1)])
    array = openpyxl.load_workbook(path)["Data"]["B2"].value
    assert (array.ref, array.text) == ("B2:B3", "=A2:A3*2")


@pytest.mark.parametrize(
    ("change", "expected"),
    [(DeleteRows("Sheet1", 1, 1), {1: "=A1"}), (SetCells("Sheet1", {(1, 2): 5}), {1: None, 2: "=A2"})],
)
def test_a_shared_formula_outlives_its_first_cell(path, change, expected):
    book = book_of_xml(
        path,
        '<row r="1"><c r="B1"><f t="shared" ref="B1:B2" si="0">A1</f></c></row>'
        '<row r="2"><c r="B2"><f t="shared" si="0"/></c></row>',
    )
    book.apply([change])
    assert {row: cells[2].formula for row, cells in book.read_grid("Sheet1").rows.items()} == expected


def test_no_cell_is_pushed_off_the_sheet(path):
    with pytest.raises(Refused, match="1,048,576"):
        blank_book(path).apply([SetCells("Sheet1", {(EXCEL_ROWS, 1): 1}), InsertRows("Sheet1", 1, 1)])
