"""The changes that a Book can make. A batch of them is applied in order."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from .cells import Area, Cell, CellRef, CellValue

if TYPE_CHECKING:
    import polars as pl

Position = tuple[int, int]
"""A row and a column."""


class Style(Struct, frozen=True):
    """What to change in a cell's look; None leaves that part alone. Colours are `RRGGBB`, or "" for none."""

    number_format: str | None = None
    bold: bool | None = None
    italic: bool | None = None
    underline: bool | None = None
    size: float | None = None
    colour: str | None = None
    fill: str | None = None
    top_border: str | None = None
    align: Literal["left", "center", "right"] | None = None
    vertical: Literal["top", "center", "bottom"] | None = None
    indent: int | None = None
    wrap: bool | None = None


class AddSheet(Struct, frozen=True):
    """Add a sheet after the last, unless there is one of that name. The active sheet stays active."""

    sheet: str
    tab_colour: str | None = None
    hidden: bool = False
    gridlines: bool = True


class ClearSheet(Struct, frozen=True):
    """Empty one of the product's own sheets: cells, styles, links, outlines, tables and placed pictures."""

    sheet: str


class SetCells(Struct, frozen=True):
    """Write values, keeping each cell's look. Text stays text; only a `Cell` can carry a real formula."""

    sheet: str
    cells: Mapping[Position, CellValue | Cell]


class StyleCells(Struct, frozen=True):
    """An area that spans every row styles the columns themselves, so that cells typed later follow."""

    sheet: str
    areas: Sequence[Area]
    style: Style


class InsertRows(Struct, frozen=True):
    """As in Excel: what lies below moves down, and references to it follow."""

    sheet: str
    before: int
    count: int


class DeleteRows(Struct, frozen=True):
    sheet: str
    first: int
    count: int


class MoveRows(Struct, frozen=True):
    """Cut whole rows and insert them above the row that is numbered `before` ahead of the move."""

    sheet: str
    first: int
    count: int
    before: int


class SetLinks(Struct, frozen=True):
    """Make cells jump to other cells of the workbook; None removes a link. Values are left alone."""

    sheet: str
    links: Mapping[Position, CellRef | None]


class SetValidation(Struct, frozen=True):
    """Replace the validation of these cells: a dropdown that still accepts anything typed, a tip, or neither."""

    sheet: str
    areas: Sequence[Area]
    choices: Sequence[str] | str | None = None
    """The entries, or a formula (with `=`, relative to the first area's first cell) that gives a range."""
    title: str = ""
    tip: str = ""


class SetHighlights(Struct, frozen=True):
    """Replace the conditional formats that cover exactly this area."""

    sheet: str
    area: Area
    rules: Sequence[tuple[str, Style]]
    """A formula (with `=`, relative to the area's first cell) and the look of cells where it holds."""


class SetColumns(Struct, frozen=True):
    sheet: str
    first: int
    last: int
    width: float | None = None
    hidden: bool | None = None
    outline: int | None = None


class OutlineRows(Struct, frozen=True):
    """Give rows their outline levels (0 to 7), with each group's summary row above it."""

    sheet: str
    levels: Mapping[int, int]


class FreezeRows(Struct, frozen=True):
    sheet: str
    rows: int


class SetFilter(Struct, frozen=True):
    """Put filter buttons on the first row of an area."""

    sheet: str
    area: Area


class DefineName(Struct, frozen=True):
    name: str
    sheet: str
    area: Area


class PlacePicture(Struct, frozen=True):
    """Place a PNG at a cell, replacing the sheet's picture of the same name."""

    sheet: str
    name: str
    png: bytes
    row: int
    column: int


class WriteTable(Struct, frozen=True):
    """Fill the Excel table whose header starts at this cell, making it (and the sheet) if need be.

    The user's formats and formula columns are kept, and no cell outside the table is overwritten.
    """

    sheet: str
    rows: pl.DataFrame
    row: int = 1
    column: int = 1
    append: bool = False


Change = (
    AddSheet
    | ClearSheet
    | SetCells
    | StyleCells
    | InsertRows
    | DeleteRows
    | MoveRows
    | SetLinks
    | SetValidation
    | SetHighlights
    | SetColumns
    | OutlineRows
    | FreezeRows
    | SetFilter
    | DefineName
    | PlacePicture
    | WriteTable
)
