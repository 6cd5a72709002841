"""Real Excel formulas in definitions, whose saved results may be stale when no Excel has recalculated them."""

from collections.abc import Callable, Collection, Mapping
from datetime import datetime
from typing import cast

import polars as pl
from msgspec import Struct
from msgspec.structs import replace

from .. import formulas
from ..model.book import Book
from ..model.cells import Area, Cell, CellRef, CellValue, ErrorValue, Grid
from ..model.chain import Entry
from ..model.limits import FORMULA_NESTING
from ..model.names import find, fold
from ..model.problems import ChainsheetError
from .parameters import Unknown


class _CellScope(Struct, frozen=True):
    locale: str | None
    now: datetime
    parameter: Callable[[str], object]
    checking: bool = False

    def step_column(self, step: str, column: str) -> pl.Series:
        raise ChainsheetError(f"it reads the table {step}.")


class CellFormulas:
    def __init__(
        self, book: Book, now: datetime, overrides: Mapping[CellRef, object], rewritten: Callable[[str], bool]
    ) -> None:
        """`overrides` are the cells that `--set` stands in for; `rewritten` tells a sheet that runs write."""
        self._book = book
        self._scope = _CellScope(None, now, self._named_value)
        self._overrides = overrides
        self._rewritten = rewritten
        self._grids: dict[str, Grid] = {}
        self._staleness: dict[tuple[CellRef, frozenset[str]], str | None] = {}
        self._values: dict[CellRef, CellValue] = {}
        self._path: list[CellRef] = []

    def fresh(self, entry: Entry, unsaved_sheets: Collection[str] = ()) -> Entry:
        """The entry with a result that can be trusted. `unsaved_sheets` have writes waiting in this run."""
        if entry.formula:
            cell = Cell(entry.value, entry.formula)
            try:
                self._why_stale(entry.cell, cell, frozenset(map(fold, unsaved_sheets)))
                value = self._value(entry.cell, cell)
            except ChainsheetError as error:
                raise ChainsheetError(error.message, cell=entry.cell) from error
            if value is not entry.value:
                entry = replace(entry, value=value, text=formulas.show(value, entry.number_format))
        if isinstance(entry.value, ErrorValue):
            raise ChainsheetError(
                f"this cell shows {entry.value.code}. Mend its formula, or format the cell as Text and type it again.",
                cell=entry.cell,
            )
        return entry

    def _value(self, place: CellRef, cell: Cell) -> CellValue:
        if place in self._overrides:
            return cast(CellValue, self._overrides[place])
        reason = self._why_stale(place, cell, frozenset())
        if not (reason and cell.formula):
            return cell.value
        if place not in self._values:
            try:
                value = formulas.evaluate_cell(cell.formula, place.sheet, self._read, self._scope)
            except ChainsheetError as error:
                raise ChainsheetError(
                    f"the formula in {place} {reason}, and it cannot be worked out without Excel: "
                    f"{error.message.rstrip('.')}. Type the value, or use a parameter."
                ) from error
            self._values[place] = cast(CellValue, value)
        return self._values[place]

    def _why_stale(self, place: CellRef, cell: Cell, unsaved: frozenset[str]) -> str | None:
        if self._overrides.get(place) is Unknown.VALUE:
            raise ChainsheetError(
                f"this formula reads {place}, whose value comes from a chain. Work it out in a step, with Calculate."
            )
        if place in self._overrides:
            return "depends on a value given with --set or --date"
        if not cell.formula:
            return None
        if (place, unsaved) not in self._staleness:
            if place in self._path or len(self._path) > FORMULA_NESTING:
                raise ChainsheetError(f"the formula in {place} is circular or nested too deeply. Type the value.")
            self._path.append(place)
            try:
                self._staleness[place, unsaved] = self._trace(place, cell.formula, cell.value, unsaved)
            finally:
                self._path.pop()
        return self._staleness[place, unsaved]

    def _trace(self, place: CellRef, formula: str, saved: CellValue, unsaved: frozenset[str]) -> str | None:
        areas, volatile = self._references(formula, place.sheet)
        reasons = []
        if not self._book.live:
            reasons += ["has no saved result"] if saved is None else []
            reasons += ["depends on the day or on cells that cannot be traced"] if volatile else []
        for sheet, area in areas:
            if fold(sheet) in unsaved:
                raise ChainsheetError(
                    f"the formula in {place} reads {sheet}, which this run has rewritten. "
                    "Use Step[Column] or ${Step.rows} for a value that the chain works out."
                )
            if not self._book.live and self._rewritten(sheet):
                reasons.append(f"reads {sheet}, which runs rewrite")
                continue
            for each, cell in self._cells(sheet, area):
                reasons += filter(None, [self._why_stale(each, cell, unsaved)])
        return reasons[0] if reasons else None

    def _references(self, formula: str, sheet: str) -> tuple[list[tuple[str, Area]], bool]:
        """The areas that it reads and whether it is volatile, also through names that stand for formulas."""
        areas, names, volatile = formulas.cell_references(formula, sheet)
        followed = list(dict.fromkeys(map(fold, names)))
        for name in followed:
            named = [(each.sheet, each.area) for each in self._book.named_areas() if fold(each.name) == name]
            areas += named
            if not named and (meaning := self._book.formula_of(name)):
                more, further, changes = formulas.cell_references(f"={meaning}", sheet)
                areas, volatile = areas + more, volatile or changes
                followed += [each for each in dict.fromkeys(map(fold, further)) if each not in followed]
        return areas, volatile

    def _grid(self, sheet: str) -> Grid:
        name = find(sheet, self._book.sheet_names())
        if name is None:
            return Grid(sheet)
        if name not in self._grids:
            self._grids[name] = self._book.read_grid(name)
        return self._grids[name]

    def _cells(self, sheet: str, area: Area) -> list[tuple[CellRef, Cell]]:
        grid = self._grid(sheet)
        rows = range(area.top, min(area.bottom, grid.last_row) + 1)
        found = {
            CellRef(grid.sheet, row, column): cell
            for row in rows
            for column, cell in grid.rows.get(row, {}).items()
            if area.contains(row, column)
        }
        for place in self._overrides:
            if place.sheet == grid.sheet and area.contains(place.row, place.column):
                found.setdefault(place, Cell())
        return list(found.items())

    def _read(self, sheet: str, area: Area) -> list[list[CellValue]]:
        if find(sheet, self._book.sheet_names()) is None:
            raise ChainsheetError(f"it reads {sheet}, which is not in this workbook.")
        grid = self._grid(sheet)
        bottom = max(min(area.bottom, grid.last_row), area.top)
        right = max(min(area.right, grid.last_column), area.left)
        return [
            [self._value(CellRef(grid.sheet, row, at), grid.cell(row, at)) for at in range(area.left, right + 1)]
            for row in range(area.top, bottom + 1)
        ]

    def _named_value(self, name: str) -> object:
        for each in self._book.named_areas():
            if fold(each.name) == fold(name) and each.area.height == each.area.width == 1:
                return self._read(each.sheet, each.area)[0][0]
        raise ChainsheetError(f"{name} is not the name of one cell.")
