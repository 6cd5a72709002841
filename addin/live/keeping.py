"""Keeps what cells hold, so that a batch which Excel stops halfway can be taken back."""

import pickle
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from ...engine.model.cells import EMPTY_CELL, Area, Cell, ErrorValue
from ...engine.model.changes import Position, SetCells
from .native import native
from .reading import bounds, formula_of, read_contents
from .workbook import Workbook
from .writing import AS_TEXT, row_blocks, set_cells


def keep_cells(workbook: Workbook, sheet: str, positions: Collection[Position]) -> Callable[[], None]:
    """Gives the function that writes them back."""
    held = _cells(workbook, sheet, bounds(list(positions)))
    return partial(set_cells, workbook, SetCells(sheet, {at: held.get(at, EMPTY_CELL) for at in positions}))


def keep_filled(workbook: Workbook, sheet: str, area: Area) -> Callable[[], None]:
    """Likewise for an area that will be empty by then."""
    return partial(set_cells, workbook, SetCells(sheet, _cells(workbook, sheet, area)))


def keep_blocks(workbook: Workbook, sheet: str, area: Area, *, formulas: bool) -> Callable[[], None]:
    """Likewise for a table's rows. Pickled, they take a fraction of the memory."""
    kept = {}
    for block in row_blocks(area):
        cells = workbook.cells(sheet, block)
        values = native.read_values(cells)
        kept[block] = pickle.dumps((values, native.read_formulas(cells) if formulas else values))

    def write_back() -> None:
        for block, packed in kept.items():
            rows = [list(map(_entry, *row, strict=True)) for row in zip(*pickle.loads(packed), strict=True)]
            native.write_values(workbook.cells(sheet, block), rows)

    return write_back


def _cells(workbook: Workbook, sheet: str, area: Area) -> dict[Position, Cell]:
    return {at: Cell(value, formula) for at, (value, formula) in read_contents(workbook, sheet, area).items()}


def _entry(value: Any, typed: Any) -> object:
    """What must be typed to have this in a cell."""
    if formula := formula_of(value, typed):
        return formula
    if isinstance(value, ErrorValue):
        return value.code
    return AS_TEXT + value if isinstance(value, str) else value
