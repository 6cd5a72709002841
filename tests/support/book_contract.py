"""What every Book must do. A subclass supplies a `book` fixture: a workbook with no sheet named as below."""

from datetime import date, datetime, time, timedelta
from decimal import Decimal

import polars as pl
import pytest

from chainsheet.engine.model.cells import Area, Cell, CellRef, ErrorValue
from chainsheet.engine.model.changes import (
    AddSheet,
    ClearSheet,
    DefineName,
    DeleteRows,
    FreezeRows,
    InsertRows,
    MoveRows,
    OutlineRows,
    SetCells,
    SetColumns,
    SetFilter,
    SetHighlights,
    SetLinks,
    SetValidation,
    Style,
    StyleCells,
    WriteTable,
)
from chainsheet.engine.model.limits import EXCEL_ROWS
from chainsheet.engine.model.problems import ChainsheetError

AWKWARD_TEXT = [
    "007",
    "1/2",
    "MARCH1",
    "=1+1",
    "+1",
    "-2",
    "@x",
    "1e5",
    "TRUE",
    "#N/A",
    "2025-03",
    "50%",
    "12345678901234567890",
    "'quoted",
    " padded ",
    "two\nlines",
    "<a & b>",
    "_x0041_",
    "Zoë 東京 🙂",
]


def values(book, sheet):
    """A sheet's values as rows, from A1 to its last cell."""
    grid = book.read_grid(sheet)
    columns = range(1, grid.last_column + 1)
    return [[grid.cell(row, column).value for column in columns] for row in range(1, grid.last_row + 1)]


def tables(book, sheet):
    return [str(named.area) for named in book.named_areas() if named.is_table and named.sheet == sheet]


def column_of(sheet, entries):
    return [AddSheet(sheet), SetCells(sheet, {(row, 1): entry for row, entry in enumerate(entries, 1)})]


def sales(count):
    numbers = pl.int_range(1, count + 1, eager=True)
    return pl.DataFrame({"Item": "item " + numbers.cast(pl.String), "Qty": numbers})


def sales_rows(count):
    return [["Item", "Qty"], *map(list, sales(count).rows())]


class BookContract:
    def test_sheets_are_added_last_and_once(self, book):
        before = book.sheet_names()
        book.apply([AddSheet("Notes"), AddSheet("NOTES"), AddSheet("Tom's & <Co>")])
        assert book.sheet_names() == [*before, "Notes", "Tom's & <Co>"]
        assert book.read_grid("notes").sheet == "Notes"

    @pytest.mark.parametrize("name", ["", "a/b", "x" * 32, "'edge", "History", "what?"])
    def test_a_name_that_excel_forbids_is_refused(self, book, name):
        with pytest.raises(ChainsheetError, match="cannot be called"):
            book.apply([AddSheet(name)])

    def test_a_missing_sheet_is_named(self, book):
        with pytest.raises(ChainsheetError, match="Nowhere"):
            book.read_grid("Nowhere")

    def test_text_stays_text_in_cells(self, book):
        book.apply(column_of("Notes", AWKWARD_TEXT))
        assert values(book, "Notes") == [[text] for text in AWKWARD_TEXT]
        assert not any(cells[1].formula for cells in book.read_grid("Notes").rows.values())

    def test_text_stays_text_in_tables(self, book):
        book.apply([WriteTable("Result", pl.DataFrame({"007": AWKWARD_TEXT}))])
        assert values(book, "Result") == [[text] for text in ["007", *AWKWARD_TEXT]]
        assert not any(cells[1].formula for cells in book.read_grid("Result").rows.values())

    def test_cells_keep_their_types(self, book):
        typed = [7, -2.5, True, False, date(2025, 3, 1), datetime(2025, 3, 1, 14, 30, 5), time(9, 15)]
        typed += [timedelta(hours=30), ErrorValue("#N/A"), ErrorValue("#DIV/0!")]
        book.apply(column_of("Notes", typed))
        read = [row[0] for row in values(book, "Notes")]
        assert [(type(value), value) for value in read] == [(type(value), value) for value in typed]

    def test_what_excel_would_round_or_misdate_is_text(self, book):
        book.apply(column_of("Notes", [12345678901234567890, 999_999_999_999_999, date(1850, 5, 6)]))
        assert values(book, "Notes") == [["12345678901234567890"], [999_999_999_999_999], ["1850-05-06"]]

    def test_only_a_cell_object_makes_a_formula(self, book):
        book.apply(column_of("Notes", [2, Cell(4, "=A1*2")]))
        assert book.read_grid("Notes").cell(2, 1).formula == "=A1*2"

    def test_none_empties_a_cell(self, book):
        book.apply([*column_of("Notes", ["a", "b"]), SetCells("Notes", {(1, 1): None})])
        assert list(book.read_grid("Notes").rows) == [2]

    def test_an_area_limits_what_is_read(self, book):
        book.apply([WriteTable("Result", sales(5))])
        grid = book.read_grid("Result", Area(2, 2, 3, 2))
        assert {row: list(cells) for row, cells in grid.rows.items()} == {2: [2], 3: [2]}

    def test_writing_keeps_a_cells_format(self, book):
        percent = StyleCells("Notes", [Area.of_cell(1, 1)], Style(number_format="0.0%"))
        book.apply([AddSheet("Notes"), percent])
        book.apply([SetCells("Notes", {(1, 1): 0.25})])
        assert book.read_grid("Notes").cell(1, 1) == Cell(0.25, None, "0.0%")

    def test_cells_written_later_follow_their_column(self, book):
        book.apply([AddSheet("Notes"), StyleCells("Notes", [Area(1, 2, EXCEL_ROWS, 2)], Style("0.00"))])
        book.apply([SetCells("Notes", {(40, 2): 1})])
        assert book.read_grid("Notes").cell(40, 2).number_format == "0.00"

    def test_decoration_leaves_values_alone(self, book):
        area = Area(1, 1, 2, 1)
        book.apply(column_of("Notes", ["a", "b"]))
        book.apply(
            [
                StyleCells("Notes", [area], Style(bold=True, fill="DDEEFF", wrap=True)),
                SetLinks("Notes", {(1, 1): CellRef("Notes", 2, 1)}),
                SetValidation("Notes", [area], ["x", "y"], "Pick", "Any will do"),
                SetColumns("Notes", 1, 2, width=20),
                OutlineRows("Notes", {2: 1}),
                FreezeRows("Notes", 1),
                SetFilter("Notes", area),
            ]
        )
        assert values(book, "Notes") == [["a"], ["b"]]

    def test_highlights_leave_values_alone(self, book):
        rules = [('=A1="a"', Style(colour="AA0000"))]
        book.apply([*column_of("Notes", ["a"]), SetHighlights("Notes", Area(1, 1, 9, 1), rules)])
        assert values(book, "Notes") == [["a"]]

    def test_a_name_is_defined_and_redefined(self, book):
        book.apply([AddSheet("Notes"), DefineName("Rates", "Notes", Area(1, 1, 2, 2))])
        book.apply([DefineName("Rates", "Notes", Area(1, 1, 5, 2))])
        found = [(named.sheet, str(named.area)) for named in book.named_areas() if named.name == "Rates"]
        assert found == [("Notes", "A1:B5")]
        assert (book.formula_of("rates").replace("'", ""), book.formula_of("Fees")) == ("Notes!$A$1:$B$5", "")

    def test_clearing_removes_cells_and_tables(self, book):
        book.apply([WriteTable("Result", sales(2))])
        book.apply([ClearSheet("Result")])
        assert (values(book, "Result"), tables(book, "Result")) == ([], [])

    @pytest.mark.parametrize(
        ("change", "expected"),
        [
            (InsertRows("Notes", 2, 2), "a--bcd"),
            (DeleteRows("Notes", 2, 2), "ad"),
            (MoveRows("Notes", 1, 2, 4), "cabd"),
            (MoveRows("Notes", 4, 1, 1), "dabc"),
            (MoveRows("Notes", 2, 2, 4), "abcd"),
        ],
    )
    def test_rows_shift(self, book, change, expected):
        book.apply([*column_of("Notes", "abcd"), change])
        assert "".join(row[0] or "-" for row in values(book, "Notes")) == expected

    def test_references_follow_inserted_rows(self, book):
        book.apply([*column_of("Notes", [1, 2]), *column_of("Result", [Cell(3, "=SUM(Notes!A1:A2)")])])
        book.apply([InsertRows("Notes", 2, 3)])
        assert book.read_grid("Result").cell(1, 1).formula == "=SUM(Notes!A1:A5)"

    def test_a_table_holds_typed_cells(self, book):
        row = {
            "whole": 3,
            "number": 0.1,
            "money": Decimal("19.90"),
            "flag": False,
            "day": date(2025, 3, 1),
            "moment": datetime(2025, 3, 1, 14, 30),
            "clock": time(9, 15),
            "span": timedelta(hours=30),
            "id": 1234567890123456789,
            "list": [1, 2],
            "record": {"a": "b"},
        }
        frame = pl.DataFrame([row])
        book.apply([WriteTable("Result", pl.concat([frame.clear(1), frame]))])
        stored = row | {"money": 19.9, "id": "1234567890123456789", "list": "[1,2]", "record": '{"a":"b"}'}
        assert values(book, "Result") == [list(row), [None] * len(row), list(stored.values())]

    @pytest.mark.parametrize("count", [6, 3, 1, 0])
    def test_a_table_grows_and_shrinks(self, book, count):
        book.apply([WriteTable("Result", sales(3))])
        names = [named.name for named in book.named_areas()]
        book.apply([WriteTable("Result", sales(count))])
        assert values(book, "Result") == sales_rows(count)
        assert tables(book, "Result") == [f"A1:B{max(count, 1) + 1}"]
        assert [named.name for named in book.named_areas()] == names

    def test_a_table_takes_new_columns(self, book):
        book.apply([WriteTable("Result", sales(2).with_columns(Old=1, Older=2))])
        book.apply([WriteTable("Result", pl.DataFrame({"Qty": [5], "New": ["x"]}))])
        assert (values(book, "Result"), tables(book, "Result")) == ([["Qty", "New"], [5, "x"]], ["A1:B2"])

    def test_appending_goes_by_column_name(self, book):
        book.apply([WriteTable("Result", sales(0))])
        book.apply([WriteTable("Result", sales(1), append=True)])
        book.apply([WriteTable("Result", pl.DataFrame({"Note": ["late"], "qty": [9]}), append=True)])
        assert values(book, "Result") == [["Item", "Qty", "Note"], ["item 1", 1, None], [None, 9, "late"]]

    def test_a_refill_keeps_the_users_format(self, book):
        book.apply([WriteTable("Result", sales(2)), StyleCells("Result", [Area(2, 2, 3, 2)], Style("0.000"))])
        book.apply([WriteTable("Result", sales(4))])
        assert {book.read_grid("Result").cell(row, 2).number_format for row in range(2, 6)} == {"0.000"}

    def test_a_refill_fills_the_users_formula_down(self, book):
        doubles = {(row, 3): Cell(None, f"=B{row}*2") for row in (2, 3)}
        book.apply([WriteTable("Result", sales(2).with_columns(Double=None)), SetCells("Result", doubles)])
        book.apply([WriteTable("Result", sales(4))])
        grid = book.read_grid("Result")
        assert [grid.cell(row, 3).formula for row in range(2, 6)] == [f"=B{row}*2" for row in range(2, 6)]

    @pytest.mark.parametrize("blanks", [["A"], ["B"], ["A", "B"]])
    def test_cells_beside_blank_cells_of_a_table_are_kept(self, book, blanks):
        table = WriteTable("Result", pl.DataFrame({name: [None if name in blanks else 1, 2] for name in "AB"}), 1, 3)
        beside = {(2, 2): "left", (2, 6): "right", (2, 7): "further"}
        book.apply([table, SetCells("Result", beside), StyleCells("Result", [Area.of_cell(2, 1)], Style(bold=True))])
        book.apply([table])
        grid = book.read_grid("Result")
        assert {place: grid.cell(*place).value for place in beside} == beside

    def test_cells_around_a_table_are_kept(self, book):
        around = {(1, 1): "title", (4, 1): "left", (5, 5): "right", (9, 2): "below"}
        book.apply([AddSheet("Result"), SetCells("Result", around), WriteTable("Result", sales(4), 3, 2)])
        book.apply([WriteTable("Result", sales(1), 3, 2)])
        grid = book.read_grid("Result")
        assert {place: grid.cell(*place).value for place in around} == around
        assert (tables(book, "Result"), grid.cell(5, 2).value) == (["B3:C4"], None)

    def test_a_cell_in_the_way_is_named_and_nothing_changes(self, book):
        book.apply([WriteTable("Result", sales(1)), SetCells("Result", {(4, 2): "mine"})])
        before, batch = values(book, "Result"), [AddSheet("Notes"), WriteTable("Result", sales(5))]
        for attempt in (book.check, book.apply):
            with pytest.raises(ChainsheetError, match="B4"):
                attempt(batch)
        assert values(book, "Result") == before
        assert "Notes" not in book.sheet_names()

    def test_tables_share_a_sheet_but_never_overlap(self, book):
        book.apply([WriteTable("Result", sales(3)), WriteTable("Result", sales(1), 1, 4)])
        assert sorted(tables(book, "Result")) == ["A1:B4", "D1:E2"]
        with pytest.raises(ChainsheetError, match="D1"):
            book.apply([WriteTable("Result", sales(1).with_columns(c=1, d=2))])

    def test_excels_limits_are_refused_and_never_cut(self, book):
        with pytest.raises(ChainsheetError, match="32,767"):
            book.apply([WriteTable("Result", pl.DataFrame({"Text": ["x" * 32_768]}))])
        with pytest.raises(ChainsheetError, match="1,048,576"):
            book.apply([WriteTable("Result", sales(2), EXCEL_ROWS - 1)])

    def test_checking_changes_nothing(self, book):
        before = book.sheet_names()
        book.check([WriteTable("Result", sales(1))])
        assert book.sheet_names() == before

    def test_the_data_file_holds_the_sheet_as_it_is_now(self, book):
        from chainsheet.engine.xlsx.file_book import FileBook

        book.apply([WriteTable("Result", sales(2))])
        assert values(FileBook(book.data_file("Result")), "Result") == sales_rows(2)
