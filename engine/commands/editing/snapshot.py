"""What a person typed on a sheet: comparing it, keeping it as JSON, and putting it back."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping
from datetime import date, datetime, time, timedelta
from hashlib import sha256
from typing import Any

from ...model.book import Book
from ...model.cells import EMPTY_CELL, Area, Cell, CellValue, ErrorValue, Grid
from ...model.chain import CHAIN_PREFIX, Header
from ...model.changes import Change, Position, SetCells, Style, StyleCells
from ...model.names import find, fold
from ...sheets.reading import read_chain

OUTCOME_HEADERS = (Header.STATUS, Header.IN, Header.OUT, Header.TIME)

_READERS: dict[str, Callable[[Any], CellValue]] = {
    "date": date.fromisoformat,
    "datetime": datetime.fromisoformat,
    "time": time.fromisoformat,
    "seconds": lambda seconds: timedelta(seconds=seconds),
    "error": ErrorValue,
}


def is_chain_sheet(sheet: str) -> bool:
    return fold(sheet).startswith(CHAIN_PREFIX.casefold())


def grid_or_empty(book: Book, sheet: str) -> Grid:
    name = find(sheet, book.sheet_names())
    return book.read_grid(name) if name else Grid(sheet)


def typed_cells(grid: Grid) -> dict[Position, Cell]:
    """All cells but those that a run fills in."""
    chain = read_chain(grid) if is_chain_sheet(grid.sheet) else None
    filled = {chain.columns.get(header) for header in OUTCOME_HEADERS} if chain else set()
    return {
        (row, column): cell
        for row, cells in grid.rows.items()
        for column, cell in cells.items()
        if not (chain and row > chain.header_row and column in filled)
    }


def fingerprint(book: Book, sheet: str) -> str:
    """Changes when what was typed does, and not for a run or a recalculation. Blank for no cells."""
    return fingerprint_of(typed_cells(grid_or_empty(book, sheet)))


def fingerprint_of(cells: Mapping[Position, Cell]) -> str:
    typed = [(position, _typed(cell)) for position, cell in cells.items()]
    return sha256(json.dumps(typed).encode()).hexdigest() if typed else ""


def _typed(cell: Cell) -> object:
    """The same whether it was read from the file or from Excel, which has only floats and date-times."""
    value = cell.value
    if cell.formula:
        return {"formula": cell.formula}
    if type(value) is int:
        return float(value)
    return _value_to_json(datetime.combine(value, time()) if type(value) is date else value)


def cell_to_json(cell: Cell) -> list[object]:
    return [_value_to_json(cell.value), cell.formula, cell.number_format]


def cell_from_json(kept: list[Any]) -> Cell:
    value, formula, number_format = kept
    if isinstance(value, dict):
        ((kind, text),) = value.items()
        value = _READERS[kind](text)
    return Cell(value, formula, number_format)


def _value_to_json(value: CellValue) -> object:
    if isinstance(value, date | time):
        return {type(value).__name__: value.isoformat()}
    if isinstance(value, timedelta):
        return {"seconds": value.total_seconds()}
    return {"error": value.code} if isinstance(value, ErrorValue) else value


def writing(sheet: str, cells: Mapping[Position, Cell]) -> list[Change]:
    """Write cells with their number formats, which decide the text that a number or a date gives."""
    by_format: dict[str, list[Area]] = defaultdict(list)
    for position, cell in cells.items():
        if cell != EMPTY_CELL and (cell.formula or not isinstance(cell.value, str) or cell.number_format == "@"):
            by_format[cell.number_format].append(Area.of_cell(*position))
    formats = [StyleCells(sheet, areas, Style(number_format=code)) for code, areas in by_format.items()]
    return [*formats, SetCells(sheet, cells)] if cells else []


def restoring(grid: Grid, wanted: Mapping[Position, Cell]) -> list[Change]:
    """Formulas are always written again, since deleting rows may have broken their references."""
    present = typed_cells(grid)
    cleared = dict.fromkeys(present.keys() - wanted.keys(), EMPTY_CELL)
    differing = {at: cell for at, cell in wanted.items() if cell.formula or present.get(at) != cell}
    return writing(grid.sheet, cleared | differing)
