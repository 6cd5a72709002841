"""Builds the changes that fill one of the product's own sheets, row by row."""

from collections.abc import Mapping, Sequence

from ..model.cells import Area, CellRef, CellValue
from ..model.changes import (
    AddSheet,
    Change,
    ClearSheet,
    OutlineRows,
    Position,
    SetCells,
    SetColumns,
    SetLinks,
    Style,
    StyleCells,
)
from ..model.limits import EXCEL_CELL_CHARACTERS
from . import look

_DEEPEST_OUTLINE = 7
# A character can take two of Excel's units.
LONGEST_TEXT = EXCEL_CELL_CHARACTERS // 2 - 1


class Page:
    def __init__(self, sheet: str, first_row: int = 1) -> None:
        self.sheet = sheet
        self.row = first_row - 1
        """The row last added."""
        self._cells: dict[Position, CellValue] = {}
        self._links: dict[Position, CellRef | None] = {}
        self._styles: dict[Style, list[Area]] = {}
        self._levels: dict[int, int] = {}

    def add(
        self, values: Sequence[CellValue] = (), style: Style | None = None, *, level: int = 0, left: int = 1
    ) -> None:
        self.row += 1
        for column, value in enumerate(values, left):
            if isinstance(value, str) and len(value) > LONGEST_TEXT:
                value = f"{value[:LONGEST_TEXT]}…"
            if value is not None and value != "":
                self._cells[self.row, column] = value
        if style:
            self.style(style, left, left + len(values) - 1)
        if level:
            self._levels[self.row] = min(level, _DEEPEST_OUTLINE)

    def style(self, style: Style, left: int, right: int | None = None) -> None:
        """Style cells of the row last added. Runs of like rows become one area, which a live Excel does faster."""
        areas = self._styles.setdefault(style, [])
        area = Area(self.row, left, self.row, right or left)
        if areas and (areas[-1].bottom, areas[-1].left, areas[-1].right) == (self.row - 1, area.left, area.right):
            area = Area(areas.pop().top, area.left, area.bottom, area.right)
        areas.append(area)

    def link(self, column: int, target: CellRef | None) -> None:
        if target:
            self._links[self.row, column] = target
            self.style(look.LINKED, column)

    def changes(self) -> list[Change]:
        changes: list[Change] = [SetCells(self.sheet, self._cells)]
        changes += [SetLinks(self.sheet, self._links)] if self._links else []
        changes += [StyleCells(self.sheet, areas, style) for style, areas in self._styles.items()]
        return changes + ([OutlineRows(self.sheet, self._levels)] if self._levels else [])


def fresh_sheet(sheet: str, widths: Mapping[int, float] | None = None) -> list[Change]:
    sized = (SetColumns(sheet, column, column, width) for column, width in (widths or {}).items())
    return [AddSheet(sheet, look.MUTED, gridlines=False), ClearSheet(sheet), *sized]
