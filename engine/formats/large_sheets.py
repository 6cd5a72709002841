"""Large xlsx sheets: only the top for a preview, and column by column for a run."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime, time
from typing import Any

import polars as pl

from ..model.cells import Area
from ..model.limits import EXCEL_COLUMNS
from ..values.kinds import DTYPES, Kind
from ..values.lanes import Lanes
from ..xlsx.reading import CellReader
from ..xlsx.workbook import SheetEntry, Workbook
from .blocks import Block, numbers_from
from .footers import TAIL_ROWS, footer_size, without_total
from .grids import Cells, cell_lanes, narrowed
from .headers import HEAD_ROWS, column_names, find_header
from .options import ReadOptions, Request
from .sheet_scan import SheetScan, scan_sheet
from .xlsx_sheets import NO_RESULT, shower, untrusted_cells

_FIRST_SAFE_DAY = datetime(1900, 3, 1)


def top_cells(workbook: Workbook, sheet: SheetEntry, bottom: int) -> Cells:
    grid = CellReader(workbook).grid(sheet.name, Area(1, 1, bottom, EXCEL_COLUMNS))
    width = grid.last_column
    rows: list[list[Any]] = [[None] * width for _ in range(grid.last_row)]
    untrusted = {}
    for row, cells in grid.rows.items():
        for column, cell in cells.items():
            rows[row - 1][column - 1] = cell.value
            if cell.value is None:
                untrusted[row, column] = NO_RESULT
    return Cells(rows, Kind.TEXT, sheet.name, untrusted=untrusted, more=True)


def even_sheet(
    workbook: Workbook, sheet: SheetEntry, options: ReadOptions, request: Request, table: Area | None
) -> Block | None:
    """The rows of a sheet whose every column has one type, or None for the cell by cell reader to take over."""
    import fastexcel

    top, notes = top_cells(workbook, sheet, HEAD_ROWS), list[str]()
    first_guess = replace(options, header=str(table.top)) if table and not options.header else options
    header = find_header(top.rows, first_guess, notes.append)
    mixed = any(
        len({lane.dtype.is_numeric() or lane.dtype.is_temporal() for lane in cell_lanes(values, Kind.TEXT).values()})
        > 1
        for values in zip(*top.rows[header.body :], strict=True)
    )
    if mixed or not header.names or options.keep:
        return None
    with ThreadPoolExecutor(1) as pool:
        scanning = pool.submit(scan_sheet, workbook, sheet, counts=True)
        try:
            loaded = fastexcel.read_excel(workbook.package.content).load_sheet(
                sheet.name, header_row=header.body - 1, schema_sample_rows=None, dtype_coercion="strict"
            )
            frame = pl.DataFrame(loaded)
        except (fastexcel.FastExcelError, RuntimeError):
            return None
        scan = scanning.result()
    found = {info.absolute_index: values for info, values in zip(loaded.selected_columns, frame, strict=True)}
    if not _is_faithful(frame, top, header.body, scan) or untrusted_cells(workbook, sheet, scan, request):
        return None
    used = [place in found and found[place].count() > 0 for place in range(max(found) + 1)]
    names = column_names(header, used, options, notes.append)
    if table and (
        table.bottom != header.body + frame.height or {table.left - 1, table.right - 1} != {min(names), max(names)}
    ):
        return None
    if table is None and footer_size(frame.tail(TAIL_ROWS).rows(), len(names), options, notes.append):
        return None
    filled = frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    rows = numbers_from(header.body + 1, frame.height).filter(filled)
    if len(rows) < frame.height:
        notes.append(f"skipped {frame.height - len(rows):,} empty rows.")
    columns = {name: _lanes(found[place].filter(filled)) if place in found else {} for place, name in names.items()}
    for message in notes:
        request.note(message)
    columns = shower(workbook, sheet, options, request)(
        columns, {place + 1: name for place, name in names.items()}, rows
    )
    block = Block(columns, rows, sheet=sheet.name)
    return block if table else without_total(block, options, request.note, whole=True)


def _is_faithful(frame: pl.DataFrame, top: Cells, body: int, scan: SheetScan) -> bool:
    """Fastexcel makes blanks of error cells and of words such as NA, and dates of times."""
    above = sum(len(row) - row.count(None) for row in top.rows[:body])
    moments = [values for values in frame if values.dtype == pl.Datetime]
    return (
        not scan.merges
        and above + sum(values.count() for values in frame) == scan.values
        and not any((values < _FIRST_SAFE_DAY).any() for values in moments)
    )


def _lanes(values: pl.Series) -> Lanes:
    if not values.count():
        return {}
    if values.dtype == pl.String:
        return {Kind.TEXT: values.replace("", None)}
    if values.dtype.is_numeric():
        return narrowed(values.cast(pl.Float64))
    if values.dtype == pl.Datetime:
        kind = Kind.DATE if (values.dt.time() == time.min).all() else Kind.DATETIME
    else:
        kind = {pl.Boolean: Kind.BOOLEAN, pl.Date: Kind.DATE}.get(values.dtype.base_type(), Kind.DURATION)
    return {kind: values.cast(DTYPES[kind])}
