"""Reads cells a block at a time."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from ...engine.model.cells import Area, Cell, CellValue, Grid
from ...engine.model.changes import Position
from ...engine.xlsx.serials import from_serial, showing
from .native import native
from .workbook import Workbook, area_of

BLOCK_CELLS = 100_000


def read_grid(workbook: Workbook, sheet: str, area: Area | None) -> Grid:
    held = read_contents(workbook, sheet, area)
    if any(formula for _, formula in held.values()) and workbook.app.calculation == "manual":
        workbook.recalculate()
        held = read_contents(workbook, sheet, area)
    rows: dict[int, dict[int, Cell]] = {}
    formats = read_formats(workbook, sheet, list(held))
    for (row, column), (value, formula) in sorted(held.items()):
        code = formats[row, column]
        rows.setdefault(row, {})[column] = Cell(_typed(value, code, workbook), formula, code)
    merges = () if area else tuple(sorted(_merges(workbook, sheet, list(held)), key=str))
    return Grid(workbook.sheet_name(sheet), rows, merges)


def read_contents(workbook: Workbook, sheet: str, area: Area | None) -> dict[Position, tuple[Any, str | None]]:
    """The raw value and the formula of each cell that has either."""
    held = {}
    used = area_of(workbook.sheet(sheet).used_range)
    for block in filled_blocks(workbook, sheet, overlap(used, area or used)):
        cells = workbook.cells(sheet, block)
        rows = zip(native.read_values(cells), native.read_formulas(cells), strict=True)
        for row, (values, typed) in enumerate(rows, block.top):
            for column, (value, text) in enumerate(zip(values, typed, strict=True), block.left):
                formula = formula_of(value, text)
                if formula or value not in (None, ""):
                    held[row, column] = (value, formula)
    return held


def formula_of(value: Any, typed: Any) -> str | None:
    """Text such as `=1+1` is its own "formula"."""
    return typed if isinstance(typed, str) and typed.startswith("=") and typed != value else None


def read_formats(workbook: Workbook, sheet: str, positions: list[Position]) -> dict[Position, str]:
    """Excel tells a block's format only if all its cells agree, so blocks are split until they do."""
    if not positions:
        return {}
    area = bounds(positions)
    code = native.number_format(workbook.cells(sheet, area))
    if code is not None or len(positions) == 1:
        return dict.fromkeys(positions, code or "General")
    one, other = _parted(positions)
    return read_formats(workbook, sheet, one) | read_formats(workbook, sheet, other)


def _merges(workbook: Workbook, sheet: str, positions: list[Position]) -> set[Area]:
    """Those that these cells are in."""
    if not positions or (cells := workbook.cells(sheet, bounds(positions))).merge_cells is False:
        return set()
    if len(positions) == 1:
        return {area_of(cells.merge_area)}
    one, other = _parted(positions)
    return _merges(workbook, sheet, one) | _merges(workbook, sheet, other)


def _parted(positions: list[Position]) -> tuple[list[Position], list[Position]]:
    area = bounds(positions)
    first = _halves(area, by_columns=area.width > 1)[0]
    return [at for at in positions if first.contains(*at)], [at for at in positions if not first.contains(*at)]


def filled_blocks(workbook: Workbook, sheet: str, area: Area | None) -> Iterator[Area]:
    """One stray format can make a sheet's used range vast, so its empty stretches are passed over."""
    if area is None:
        return
    if area.height * area.width <= BLOCK_CELLS:
        yield area
    elif native.count_filled(workbook.cells(sheet, area)):
        for half in _halves(area, by_columns=area.width > area.height):
            yield from filled_blocks(workbook, sheet, half)


def bounds(positions: list[Position]) -> Area:
    rows, columns = zip(*positions, strict=True)
    return Area(min(rows), min(columns), max(rows), max(columns))


def overlap(one: Area, other: Area) -> Area | None:
    if not one.overlaps(other):
        return None
    return Area(
        max(one.top, other.top), max(one.left, other.left), min(one.bottom, other.bottom), min(one.right, other.right)
    )


def _halves(area: Area, *, by_columns: bool) -> tuple[Area, Area]:
    if by_columns:
        middle = (area.left + area.right) // 2
        return replace(area, right=middle), replace(area, left=middle + 1)
    middle = (area.top + area.bottom) // 2
    return replace(area, bottom=middle), replace(area, top=middle + 1)


def _typed(value: Any, number_format: str, workbook: Workbook) -> CellValue:
    if type(value) is not float:
        return value  # type: ignore[no-any-return]
    if (shown := showing(number_format)) != "number":
        return from_serial(value, shown, workbook.date1904)
    return int(value) if value.is_integer() and abs(value) < 2**53 else value
