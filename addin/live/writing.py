"""Writes single cells, gathered into as few blocks as their neighbours allow."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from datetime import date, time, timedelta

from msgspec.structs import replace

from ...engine.model.cells import Area, Cell, CellValue, ErrorValue
from ...engine.model.changes import Position, SetCells
from ...engine.xlsx.rules import loses_digits
from ...engine.xlsx.serials import suits, to_serial, usual_format
from .native import native
from .reading import BLOCK_CELLS, bounds, read_contents, read_formats
from .workbook import Workbook

AS_TEXT = "'"
"""Excel parses a string as if it were typed, unless it starts with this."""
TEXT_FORMAT = "@"

Raw = str | float | bool | None


def set_cells(workbook: Workbook, change: SetCells) -> None:
    sheet = change.sheet
    cells = {at: given if isinstance(given, Cell) else Cell(given) for at, given in change.cells.items()}
    raw = {at: None if cell.formula else _raw(cell.value, workbook.date1904) for at, cell in cells.items()}
    typed = {at: entry for at, cell in cells.items() if (entry := cell.formula or _error_code(cell.value))}
    not_text = [at for at, value in raw.items() if at in typed or isinstance(value, float | bool)]
    old = read_formats(workbook, sheet, not_text)
    formats = {at: code for at, cell in cells.items() if (code := _new_format(cell, old.get(at, "General")))}
    # A cell that is formatted as Text would make text of a number or a formula.
    were_text = [at for at, code in old.items() if code == TEXT_FORMAT]
    _set_formats(workbook, sheet, dict.fromkeys(were_text, "General"))
    for area in _blocks(workbook, sheet, raw):
        columns = range(area.left, area.right + 1)
        rows = [[raw.get((row, column)) for column in columns] for row in range(area.top, area.bottom + 1)]
        native.write_values(workbook.cells(sheet, area), rows)
    for at, entry in typed.items():
        native.write_formula(workbook.cells(sheet, Area.of_cell(*at)), entry)
    _set_formats(workbook, sheet, dict.fromkeys(were_text, TEXT_FORMAT) | formats)


def row_blocks(area: Area) -> list[Area]:
    height = max(BLOCK_CELLS // area.width, 1)
    tops = range(area.top, area.bottom + 1, height)
    return [replace(area, top=top, bottom=min(top + height - 1, area.bottom)) for top in tops]


def _raw(value: CellValue, date1904: bool) -> Raw:
    if isinstance(value, date | time | timedelta):
        serial = to_serial(value, date1904)
        return AS_TEXT + str(value) if serial is None else serial
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, ErrorValue) or value == "" or _error_code(value):
        return None
    if isinstance(value, str) or (isinstance(value, int) and loses_digits(value)):
        return AS_TEXT + str(value)
    return float(value)


def _error_code(value: CellValue) -> str | None:
    if isinstance(value, float) and not math.isfinite(value):
        return "#NUM!"
    return value.code if isinstance(value, ErrorValue) else None


def _new_format(cell: Cell, old: str) -> str | None:
    if cell.number_format != "General":
        return cell.number_format
    if isinstance(cell.value, date | time | timedelta) and not suits(old, usual_format(cell.value)):
        return usual_format(cell.value)
    return None


def _set_formats(workbook: Workbook, sheet: str, formats: Mapping[Position, str]) -> None:
    by_code = defaultdict(list)
    for at, code in formats.items():
        by_code[code].append(at)
    for code, positions in by_code.items():
        for area in rectangles(positions):
            native.set_number_format(workbook.cells(sheet, area), code)


def _blocks(workbook: Workbook, sheet: str, positions: Collection[Position]) -> list[Area]:
    if len(positions) < 2:
        return rectangles(positions, stacked=False)
    box = bounds(list(positions))
    # Excel misplaces a block that spans filtered rows.
    if box.height > 1 and native.is_filtered(workbook.sheet(sheet)):
        return rectangles(positions, stacked=False)
    exact = rectangles(positions)
    is_compact = box.height * box.width <= max(BLOCK_CELLS, 10 * len(positions))
    if len(exact) > 4 and is_compact and not native.protected(workbook.sheet(sheet)):
        gaps_are_empty = all(at in positions for at in read_contents(workbook, sheet, box))
        exact = [box] if gaps_are_empty else exact
    return [block for area in exact for block in row_blocks(area)]


def rectangles(positions: Collection[Position], *, stacked: bool = True) -> list[Area]:
    """Runs along each row, joined to the same run in the row above if `stacked`."""
    runs: list[Area] = []
    for row, column in sorted(positions):
        if runs and (runs[-1].top, runs[-1].right) == (row, column - 1):
            runs[-1] = Area(row, runs[-1].left, row, column)
        else:
            runs.append(Area.of_cell(row, column))
    tops: dict[tuple[int, int, int], int] = {}
    for run in runs:
        above = tops.pop((run.top - 1, run.left, run.right), run.top) if stacked else run.top
        tops[run.top, run.left, run.right] = above
    return [Area(top, left, bottom, right) for (bottom, left, right), top in tops.items()]
