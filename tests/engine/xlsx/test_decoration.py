import re

import openpyxl
import pytest
from openpyxl.styles import Font
from openpyxl.worksheet.datavalidation import DataValidation

from chainsheet.engine.model.cells import Area
from chainsheet.engine.model.changes import (
    AddSheet,
    ClearSheet,
    FreezeRows,
    PlacePicture,
    SetCells,
    SetColumns,
    SetHighlights,
    SetLinks,
    SetValidation,
    Style,
    StyleCells,
)
from chainsheet.engine.model.limits import EXCEL_COLUMNS, EXCEL_ROWS
from chainsheet.engine.model.problems import Refused
from support.workbooks import FIRST_SHEET, assert_sound, blank_book, decorations, parts, png, typed_book


@pytest.fixture
def path(tmp_path):
    yield tmp_path / "book.xlsx"
    assert_sound(tmp_path / "book.xlsx")


def opened(path, sheet="Sheet1"):
    return openpyxl.load_workbook(path)[sheet]


def test_another_reader_sees_each_change(path):
    blank_book(path).apply(decorations("Sheet1"))
    sheet = opened(path)
    cell, (validation,), (highlight,) = (
        sheet["AN1"],
        sheet.data_validations.dataValidation,
        sheet.conditional_formatting,
    )
    font, alignment = cell.font, cell.alignment
    assert (font.b, font.i, font.u, font.sz, font.color.rgb, font.name) == (
        True,
        True,
        "single",
        14,
        "FF112233",
        "Calibri",
    )
    assert (cell.fill.fgColor.rgb, cell.border.top.color.rgb, cell.number_format) == ("FFFFEECC", "FF445566", "0.0%")
    assert (alignment.horizontal, alignment.vertical, alignment.indent, alignment.wrap_text) == (
        "right",
        "top",
        1,
        True,
    )
    assert (cell.hyperlink.location, sheet["AN3"].value) == ("'Sheet1'!AN3", "=_xlfn.IFNA(AN2,0)")
    assert (validation.formula1, validation.promptTitle, validation.showErrorMessage) == ('"a,b"""', "Title", False)
    assert (highlight.rules[0].formula, highlight.rules[0].dxf.fill.bgColor.rgb) == (["$AN1>0"], "FFFFEECC")
    assert (sheet.column_dimensions["AN"].width, sheet.column_dimensions["AP"].number_format) == (18, "0.0%")
    assert (sheet.row_dimensions[3].outlineLevel, sheet.sheet_properties.outlinePr.summaryBelow) == (2, False)
    assert (sheet.freeze_panes, sheet.auto_filter.ref, len(sheet._images)) == ("A2", "AN1:AO3", 1)
    assert sheet.parent.defined_names["Decorated"].value == "'Sheet1'!$AN$1:$AO$3"


def test_decorating_again_adds_nothing(path):
    book = blank_book(path)
    book.apply(decorations("Sheet1") * 2)
    first = parts(path)
    book.apply(decorations("Sheet1"))
    again = parts(path)
    assert again.keys() == first.keys()
    assert [again[name] == first[name] for name in (FIRST_SHEET, "xl/styles.xml")] == [True, True]


def test_clearing_leaves_a_bare_sheet(path):
    blank_book(path).apply([*decorations("Sheet1"), ClearSheet("Sheet1")])
    sheet = opened(path)
    assert (sheet.dimensions, sheet._images, sheet.auto_filter.ref, dict(sheet.column_dimensions)) == (
        "A1:A1",
        [],
        None,
        {},
    )
    assert not any("media" in name for name in parts(path))


def test_decorations_can_be_taken_away(path):
    area = Area(1, 40, 3, 41)
    undo = [SetLinks("Sheet1", {(1, 40): None}), SetValidation("Sheet1", [area]), SetHighlights("Sheet1", area, [])]
    undo += [
        FreezeRows("Sheet1", 0),
        StyleCells("Sheet1", [area], Style(bold=False, fill="", colour="", top_border="")),
    ]
    blank_book(path).apply([*decorations("Sheet1"), *undo])
    assert not any(tag in parts(path)[FIRST_SHEET] for tag in (b"<hyperlink", b"<dataVal", b"<conditional", b"<pane"))
    cell = opened(path)["AN1"]
    assert (cell.font.b, cell.font.i, cell.fill.patternType, cell.border.top.style) == (False, True, None, None)


def test_a_new_sheets_options(path):
    blank_book(path).apply([AddSheet("Log", "1f4e79", hidden=True, gridlines=False)])
    sheet = opened(path, "Log")
    assert (sheet.sheet_properties.tabColor.rgb, sheet.sheet_state) == ("FF1F4E79", "hidden")
    assert (sheet.sheet_view.showGridLines, sheet.sheet_view.tabSelected) == (False, None)


def test_styling_changes_only_what_is_named_and_makes_few_cells(path):
    book = typed_book(
        path, {"Sheet1": [["a", "b"]] * 2}, lambda made: setattr(made.active["A2"], "font", Font("Arial"))
    )
    below, row = Area(2, 1, EXCEL_ROWS, 1), Area(1, 1, 1, EXCEL_COLUMNS)
    book.apply([StyleCells("Sheet1", [below], Style(bold=True)), StyleCells("Sheet1", [row], Style(italic=True))])
    sheet = opened(path)
    assert (sheet["A2"].font.name, sheet["A2"].font.b, sheet["A1"].font.b, sheet["B1"].font.i) == (
        "Arial",
        True,
        False,
        True,
    )
    assert (sheet.dimensions, sheet.column_dimensions["A"].font.b, sheet.row_dimensions[1].font.i) == (
        "A1:B2",
        True,
        True,
    )


def test_one_column_of_a_span_changes_alone(path):
    blank_book(path).apply([SetColumns("Sheet1", 1, 5, width=20), SetColumns("Sheet1", 3, 3, hidden=True)])
    spans = [(span.min, span.max, span.width, span.hidden) for span in opened(path).column_dimensions.values()]
    assert spans == [(1, 2, 20, False), (3, 3, 20, True), (4, 5, 20, False)]


def test_the_users_validation_keeps_its_other_cells(path):
    theirs = DataValidation(type="custom", formula1="A1>0", sqref="A1:A9")
    book = typed_book(path, {"Sheet1": []}, lambda made: made.active.add_data_validation(theirs))
    book.apply([SetValidation("Sheet1", [Area(1, 1, 2, 1)], "=$C$1:$C$3", tip="x" * 300)])
    rules = opened(path).data_validations.dataValidation
    assert [(str(rule.sqref), rule.formula1) for rule in rules] == [("A3:A9", "A3>0"), ("A1:A2", "$C$1:$C$3")]
    assert len(rules[1].prompt) == 255


def test_a_list_that_excel_cannot_hold_is_refused(path):
    with pytest.raises(Refused, match="dropdown"):
        blank_book(path).check([SetValidation("Sheet1", [Area.of_cell(1, 1)], ["a, b"])])


def test_a_picture_replaces_only_its_namesake(path):
    pictures = [("One", "red"), ("Two", "green"), ("One", "blue")]
    blank_book(path).apply([PlacePicture("Sheet1", name, png(colour), 1, 1) for name, colour in pictures])
    assert {data for name, data in parts(path).items() if "media" in name} == {png("green"), png("blue")}


def test_rows_are_made_tall_enough_for_wrapped_text(path):
    book = typed_book(path, {"Sheet1": []}, lambda made: setattr(made.active.row_dimensions[3], "height", 20))
    texts = {(1, 1): "short", (2, 1): "eighteen letters a " * 2 + "\nmore", (3, 1): "long " * 50}
    wrapping = StyleCells("Sheet1", [Area(1, 1, EXCEL_ROWS, 1)], Style(wrap=True))
    book.apply([wrapping, SetCells("Sheet1", texts), SetColumns("Sheet1", 1, 1, 20)])
    assert [opened(path).row_dimensions[row].height for row in (1, 2, 3)] == [None, 45, 20]


def test_a_new_font_is_in_the_schemas_order_though_the_old_one_is_not(tmp_path):
    book = typed_book(tmp_path / "book.xlsx", {"Data": [["a"]]})
    book.apply([StyleCells("Data", [Area.of_cell(1, 1)], Style(bold=True))])
    font = parts(book.path)["xl/styles.xml"].decode().rpartition("<font>")[2].partition("</font>")[0]
    assert re.findall(r"<(\w+)", font) == ["b", "sz", "color", "name", "family", "scheme"]
