"""Where things go on the sheets of definitions that the product makes, and how the plain lists among them look."""

from collections.abc import Iterable

from ..model.cells import Area, Grid
from ..model.chain import Header
from ..model.changes import Change, FreezeRows, Position, SetCells, SetColumns, Style, StyleCells
from ..model.limits import EXCEL_ROWS
from . import look

CHAIN_TAB = look.BRAND
SETUP_TAB = "7FA8B8"

CHAIN_WIDTHS = {
    Header.STEP: 16,
    Header.ACTION: 14,
    Header.SETTING: 21,
    Header.VALUE: 50,
    Header.FROM: 20,
    Header.WHEN: 14,
    Header.OFF: 4.5,
    Header.DEBUG: 7.5,
    Header.ICON: 5.5,
    Header.GROUP: 11,
    Header.STATUS: 9,
    Header.IN: 8,
    Header.OUT: 8,
    Header.TIME: 7,
    Header.COLOUR: 9,
    Header.NOTE: 55,
}
"""Every column of a chain sheet, in the order of a new one."""

_LISTING_WIDTHS = {"Name": 22, "Value": 30, "Type": 14, "From chain": 18, "Note": 70}
_LISTING_WIDTHS |= {"Chain": 16, "Test": 26, "Description": 32, "Input": 64, "Expected": 56, "Parameters": 44}
_TYPED_AS_TEXT = ("Value", "Input", "Expected", "Parameters")


def new_chain_cells(description: str) -> dict[Position, str]:
    lines = description.strip().splitlines()
    above = {(row, 1): line for row, line in enumerate(lines, 1) if line}
    return above | header_cells(CHAIN_WIDTHS, max(len(lines), 1) + 2)


def header_cells(headers: Iterable[str], row: int = 1) -> dict[Position, str]:
    return {(row, column): str(header) for column, header in enumerate(headers, 1)}


def whole_column(column: int) -> Area:
    return Area(1, column, EXCEL_ROWS, column)


def as_text(grid: Grid, column: int) -> list[Change]:
    """Format a column as Text, but for its numbers, dates and formulas, which that would change."""
    others = ((row, grid.cell(row, column)) for row in grid.rows)
    return [
        StyleCells(grid.sheet, [whole_column(column)], Style(number_format="@", align="left")),
        *(
            StyleCells(grid.sheet, [Area.of_cell(row, column)], Style(number_format=cell.number_format))
            for row, cell in others
            if cell.formula or not isinstance(cell.value, str | None)
        ),
    ]


def listing_look(grid: Grid, header_row: int = 1) -> list[Change]:
    """For `ETL Parameters` and `ETL Tests`."""
    sheet, last = grid.sheet, max(grid.last_column, 1)
    changes: list[Change] = [StyleCells(sheet, [Area(1, 1, EXCEL_ROWS, last)], Style(vertical="top", wrap=True))]
    for column, cell in grid.rows.get(header_row, {}).items():
        changes.append(SetColumns(sheet, column, column, width=_LISTING_WIDTHS.get(str(cell.value), 18)))
        changes += as_text(grid, column) if cell.value in _TYPED_AS_TEXT else []
    changes += description_look(sheet, 1, header_row - 1, last) if header_row > 1 else []
    return [
        *changes,
        StyleCells(sheet, [Area(header_row, 1, header_row, last)], look.HEADER),
        frozen(sheet, header_row),
    ]


def range_look(name: str, grid: Grid, area: Area) -> list[Change]:
    """For a named range of rows, with its name above it where there is room."""
    sheet, title = grid.sheet, (area.top - 1, area.left)
    changes: list[Change] = [
        *(SetColumns(sheet, at, at, width=_fitted(grid, at)) for at in range(area.left, area.right + 1)),
        StyleCells(sheet, [Area(area.top, area.left, area.top, area.right)], look.SECTION),
        StyleCells(sheet, [area], Style(align="left")),
    ]
    if area.top > 1 and area.top - 1 not in grid.rows:
        changes += [SetCells(sheet, {title: name}), StyleCells(sheet, [Area.of_cell(*title)], look.SUBTITLE)]
    return changes


def _fitted(grid: Grid, column: int) -> int:
    values = (grid.cell(row, column).value for row in grid.rows)
    longest = max((len(value) for value in values if isinstance(value, str)), default=0)
    return min(max(longest + 4, 14), 50)


def frozen(sheet: str, header_row: int) -> Change:
    """A header far down would leave no room to scroll."""
    return FreezeRows(sheet, header_row if header_row <= 8 else 0)


def description_look(sheet: str, top: int, bottom: int, width: int) -> list[Change]:
    """The first line is the title."""
    return [
        StyleCells(
            sheet, [Area(top, 1, bottom, width)], Style(wrap=False, bold=False, size=11, colour=look.MUTED, fill="")
        ),
        *[StyleCells(sheet, [Area(1, 1, 1, width)], Style(bold=True, size=13, colour=look.BRAND))] * (top == 1),
    ]
