"""The cell references inside Excel formulas, found and rewritten without parsing the rest."""

import re
from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from ..model.cells import Area, column_letters, column_number
from ..model.limits import EXCEL_COLUMNS, EXCEL_ROWS

_CELL = r"\$?[A-Za-z]{1,3}\$?[0-9]{1,7}"
_BRACKETS = r"\[(?:'.|[^\[\]']|\[(?:'.|[^\[\]'])*+\])*+\]"
_TOKEN = re.compile(
    rf"""
    "(?:[^"]|"")*+"
    | (?P<sheet>'(?:[^']|'')*+'!|(?:\[\d+\])?[\w.]++(?::[\w.]++)?!|\#REF!)?
      (?P<address>{_CELL}(?::{_CELL})?|\$?[A-Za-z]{{1,3}}:\$?[A-Za-z]{{1,3}}|\$?[0-9]{{1,7}}:\$?[0-9]{{1,7}})
      (?![\w.(\[!])
    | '(?:[^']|'')*+'
    | {_BRACKETS}
    | [\w.\\]++
    """,
    re.VERBOSE,
)
_CORNER = re.compile(r"(?:(\$?)([A-Za-z]+))?(?:(\$?)([0-9]+))?")


class Corner(Struct, frozen=True):
    """The row is 0 in a reference to whole columns, and the column is 0 in one to whole rows."""

    row: int
    column: int
    fixed_row: bool
    fixed_column: bool

    def __str__(self) -> str:
        column = "$" * self.fixed_column + column_letters(self.column)
        return column + ("$" * self.fixed_row + str(self.row) if self.row else "")


class Reference(Struct, frozen=True):
    sheet: str | None
    corners: tuple[Corner, ...]

    @property
    def area(self) -> Area:
        first, last = self.corners[0], self.corners[-1]
        top, bottom = sorted((first.row or 1, last.row or EXCEL_ROWS))
        left, right = sorted((first.column or 1, last.column or EXCEL_COLUMNS))
        return Area(top, left, bottom, right)

    def covering(self, area: Area) -> str:
        """The address of another area, in the same form and with the same dollar signs."""
        edges = ((area.top, area.left), (area.bottom, area.right))
        return ":".join(
            str(replace(corner, row=corner.row and row, column=corner.column and column))
            for corner, (row, column) in zip(self.corners, edges, strict=False)
        )


def rewrite(formula: str, new_address: Callable[[Reference], str | None]) -> str:
    """Replace the address of each reference for which `new_address` gives one."""

    def rewritten(token: re.Match[str]) -> str:
        if not token["address"] or Area.parse(token["address"]) is None:
            return token[0]
        prefix = token["sheet"] or ""
        sheet = prefix[1:-2].replace("''", "'") if prefix.startswith("'") else prefix[:-1]
        address = new_address(Reference(sheet or None, tuple(map(_corner, token["address"].split(":")))))
        return token[0] if address is None else prefix + address

    return _TOKEN.sub(rewritten, formula)


def copied(formula: str, down: int, across: int) -> str:
    """The formula as it reads when copied to another cell."""

    def moved(corner: Corner) -> str:
        row, column = corner.row, corner.column
        if row and not corner.fixed_row:
            row = (row + down - 1) % EXCEL_ROWS + 1
        if column and not corner.fixed_column:
            column = (column + across - 1) % EXCEL_COLUMNS + 1
        return str(replace(corner, row=row, column=column))

    return rewrite(formula, lambda reference: ":".join(map(moved, reference.corners)))


def fill_pattern(formula: str, row: int) -> list[str | int]:
    """The formula of a cell on `row` as texts and, for each row number that fills down, its offset."""

    def marked(corner: Corner) -> str:
        if corner.fixed_row or not corner.row:
            return str(corner)
        return f"{replace(corner, row=0)}\0{corner.row - row}\0"

    pieces = rewrite(formula, lambda reference: ":".join(map(marked, reference.corners))).split("\0")
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)]


def _corner(address: str) -> Corner:
    found = _CORNER.fullmatch(address)
    assert found
    return Corner(int(found[4] or 0), column_number(found[2] or ""), bool(found[3]), bool(found[1]))
