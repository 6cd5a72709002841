"""The Book's contract in brief, for `doctor` to try in a real Excel. Each trial has a sheet of its own."""

from collections.abc import Callable
from datetime import date, datetime, time, timedelta

import polars as pl

from ..engine.model import changes as c
from ..engine.model.book import Book
from ..engine.model.cells import Area, Cell, CellRef, CellValue, ErrorValue
from ..engine.model.problems import Refused
from ..engine.xlsx.file_book import FileBook
from .launcher.icons import draw_swatch

Trial = Callable[[Book, str], tuple[object, object]]
"""It gives what it found, and what it should have found."""

_TEXTS = ["007", "1/2", "MARCH1", "=1+1", "TRUE", "#N/A", "12345678901234567890", "'quoted", "Zoë 東京"]


def _values(book: Book, sheet: str) -> list[list[CellValue]]:
    grid = book.read_grid(sheet)
    columns = range(1, grid.last_column + 1)
    return [[grid.cell(row, column).value for column in columns] for row in range(1, grid.last_row + 1)]


def _column(book: Book, sheet: str, *entries: CellValue | Cell) -> list[CellValue]:
    book.apply([c.AddSheet(sheet), c.SetCells(sheet, {(row, 1): one for row, one in enumerate(entries, 1)})])
    return [row[0] for row in _values(book, sheet)]


def _numbers(count: int) -> pl.DataFrame:
    return pl.DataFrame({"A": range(count), "B": range(10, 10 + count)})


def text_stays_text_in_cells(book: Book, sheet: str) -> tuple[object, object]:
    return _column(book, sheet, *_TEXTS), _TEXTS


def text_stays_text_in_tables(book: Book, sheet: str) -> tuple[object, object]:
    book.apply([c.WriteTable(sheet, pl.DataFrame({"007": _TEXTS}))])
    return _values(book, sheet), [[text] for text in ["007", *_TEXTS]]


def cells_keep_their_types(book: Book, sheet: str) -> tuple[object, object]:
    entries: list[CellValue] = [7, -2.5, True, date(2025, 3, 1), datetime(2025, 3, 1, 14, 30), time(9, 15)]
    entries += [timedelta(hours=30), ErrorValue("#N/A"), ErrorValue("#DIV/0!")]
    return _column(book, sheet, *entries), entries


def text_cells_take_numbers_and_formulas(book: Book, sheet: str) -> tuple[object, object]:
    book.apply([c.AddSheet(sheet), c.StyleCells(sheet, [Area(1, 1, 3, 1)], c.Style(number_format="@"))])
    return _column(book, sheet, 2.5, Cell(None, "=SUM(A1,1)"), "007"), [2.5, 3.5, "007"]


def tables_grow_and_shrink(book: Book, sheet: str) -> tuple[object, object]:
    found = []
    for count in (2, 5, 1, 0):
        book.apply([c.WriteTable(sheet, _numbers(count))])
        areas = [str(named.area) for named in book.named_areas() if named.sheet == sheet]
        found.append((areas, len(_values(book, sheet))))
    return found, [(["A1:B3"], 3), (["A1:B6"], 6), (["A1:B2"], 2), (["A1:B2"], 1)]


def formulas_follow_a_table(book: Book, sheet: str) -> tuple[object, object]:
    doubles = {(row, 3): Cell(None, f"=B{row}*2") for row in (2, 3)}
    book.apply([c.WriteTable(sheet, _numbers(2).with_columns(C=None)), c.SetCells(sheet, doubles)])
    book.apply([c.WriteTable(sheet, _numbers(3).select("B", "A"))])
    return _values(book, sheet), [["B", "A", "C"], [10, 0, 20], [11, 1, 22], [12, 2, 24]]


def cells_in_the_way_are_spared(book: Book, sheet: str) -> tuple[object, object]:
    _column(book, sheet, None, None, "mine")
    try:
        book.apply([c.WriteTable(sheet, _numbers(5))])
    except Refused as refusal:
        return (refusal.cell, _values(book, sheet)), (CellRef(sheet, 3, 1), [[None], [None], ["mine"]])
    return "no refusal", "a refusal"


def rows_move(book: Book, sheet: str) -> tuple[object, object]:
    _column(book, sheet, *"abcd")
    book.apply([c.MoveRows(sheet, 1, 2, 4), c.InsertRows(sheet, 2, 1), c.DeleteRows(sheet, 3, 1)])
    return _values(book, sheet), [["c"], [None], ["b"], ["d"]]


def decoration_leaves_values_alone(book: Book, sheet: str) -> tuple[object, object]:
    area = Area(1, 1, 2, 1)
    _column(book, sheet, "a", 1)
    look = c.Style("0.0", True, True, True, 12, "AA0000", "DDEEFF", "000000", "left", "top", 1, True)
    book.apply(
        [
            c.StyleCells(sheet, [area], look),
            c.SetLinks(sheet, {(1, 1): CellRef(sheet, 2, 1)}),
            c.SetValidation(sheet, [area], ["x", "y"], "Pick", "Any will do"),
            c.SetValidation(sheet, [Area(1, 2, 2, 2)], "=OFFSET($A$1,MATCH(C1,$A:$A,0),0)"),
            c.SetHighlights(sheet, area, [('=AND(A1="a",TRUE)', c.Style(colour="00AA00"))]),
            c.SetColumns(sheet, 3, 4, 20, True, 1),
            c.OutlineRows(sheet, {2: 1}),
            c.FreezeRows(sheet, 1),
            c.SetFilter(sheet, area),
            c.PlacePicture(sheet, "Square", draw_swatch("DDEEFF"), 1, 6),
        ]
    )
    return _values(book, sheet), [["a"], [1]]


def clearing_removes_tables(book: Book, sheet: str) -> tuple[object, object]:
    book.apply([c.WriteTable(sheet, _numbers(2))])
    book.apply([c.ClearSheet(sheet)])
    return (_values(book, sheet), [named for named in book.named_areas() if named.sheet == sheet]), ([], [])


def unsaved_cells_reach_the_readers(book: Book, sheet: str) -> tuple[object, object]:
    _column(book, sheet, "007", 1)
    return _values(FileBook(book.data_file(sheet)), sheet), [["007"], [1]]


TRIALS: tuple[Trial, ...] = (
    text_stays_text_in_cells,
    text_stays_text_in_tables,
    cells_keep_their_types,
    text_cells_take_numbers_and_formulas,
    tables_grow_and_shrink,
    formulas_follow_a_table,
    cells_in_the_way_are_spared,
    rows_move,
    decoration_leaves_values_alone,
    clearing_removes_tables,
    unsaved_cells_reach_the_readers,
)
