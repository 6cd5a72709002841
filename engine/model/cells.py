"""Cells, their addresses, and grids of them. Rows and columns count from 1, as in Excel."""

import re
from collections.abc import Mapping
from datetime import date, datetime, time, timedelta

from msgspec import Struct, field

from .limits import EXCEL_COLUMNS, EXCEL_ROWS

_CORNER = re.compile(r"\$?([A-Za-z]{1,3})?\$?([0-9]{1,7})?")


class ErrorValue(Struct, frozen=True):
    """An Excel error value, such as `#N/A`."""

    code: str


CellValue = str | int | float | bool | date | datetime | time | timedelta | ErrorValue | None


class Cell(Struct, frozen=True):
    value: CellValue = None
    formula: str | None = None
    """A real Excel formula, with its leading `=`. `value` is then its last result, if there is one."""
    number_format: str = "General"


EMPTY_CELL = Cell()


def column_letters(column: int) -> str:
    letters = ""
    while column:
        column, digit = divmod(column - 1, 26)
        letters = chr(ord("A") + digit) + letters
    return letters


def column_number(letters: str) -> int:
    number = 0
    for letter in letters.upper():
        number = number * 26 + ord(letter) - ord("A") + 1
    return number


def quote_sheet(sheet: str) -> str:
    return "'" + sheet.replace("'", "''") + "'"


def split_sheet(reference: str) -> tuple[str, str | None]:
    """`'My sheet'!B5` as the sheet's name and the address; the address is None if there is none."""
    sheet, mark, address = reference.strip().rpartition("!")
    if not mark or Area.parse(address) is None:
        return reference.strip(), None
    sheet = sheet.strip()
    if len(sheet) > 1 and sheet[0] == sheet[-1] == "'":
        sheet = sheet[1:-1].replace("''", "'")
    return sheet, address.strip()


class CellRef(Struct, frozen=True, order=True):
    sheet: str
    row: int
    column: int

    @property
    def address(self) -> str:
        return f"{column_letters(self.column)}{self.row}"

    def __str__(self) -> str:
        return f"{quote_sheet(self.sheet)}!{self.address}"


class Area(Struct, frozen=True):
    """A rectangle of cells, edges included."""

    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def of_cell(cls, row: int, column: int) -> Area:
        return cls(row, column, row, column)

    @classmethod
    def parse(cls, address: str) -> Area | None:
        """`B5`, `$A$1:$D$9`, `A:C` or `2:7`; None for anything else."""
        corners = [_CORNER.fullmatch(corner) for corner in address.strip().split(":")]
        first, last = corners[0], corners[-1]
        if len(corners) > 2 or first is None or last is None:
            return None
        shape = (bool(first[1]), bool(first[2]))
        if shape != (bool(last[1]), bool(last[2])) or not (all if len(corners) == 1 else any)(shape):
            return None
        top, bottom = sorted((int(first[2] or 1), int(last[2] or EXCEL_ROWS)))
        left, right = sorted((column_number(first[1] or "A"), column_number(last[1] or "XFD")))
        inside = top >= 1 and bottom <= EXCEL_ROWS and right <= EXCEL_COLUMNS
        return cls(top, left, bottom, right) if inside else None

    @property
    def height(self) -> int:
        return self.bottom - self.top + 1

    @property
    def width(self) -> int:
        return self.right - self.left + 1

    def contains(self, row: int, column: int) -> bool:
        return self.top <= row <= self.bottom and self.left <= column <= self.right

    def overlaps(self, other: Area) -> bool:
        rows_meet = self.top <= other.bottom and other.top <= self.bottom
        return rows_meet and self.left <= other.right and other.left <= self.right

    def __str__(self) -> str:
        first = f"{column_letters(self.left)}{self.top}"
        return first if self.height == self.width == 1 else f"{first}:{column_letters(self.right)}{self.bottom}"


class Grid(Struct, frozen=True):
    """The cells of a sheet that hold a value or a formula, by row and then by column, ascending."""

    sheet: str
    rows: Mapping[int, Mapping[int, Cell]] = field(default_factory=dict)
    merges: tuple[Area, ...] = ()
    """The merged ranges, whose values are in their first cells. Only a whole sheet's grid need have them."""

    def cell(self, row: int, column: int) -> Cell:
        return self.rows.get(row, {}).get(column, EMPTY_CELL)

    @property
    def last_row(self) -> int:
        return max(self.rows, default=0)

    @property
    def last_column(self) -> int:
        return max((max(cells, default=0) for cells in self.rows.values()), default=0)
