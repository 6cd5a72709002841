"""Large xlsx sheets: only the top for a preview, and column by column for a run."""

from datetime import datetime, time
from operator import getitem
from typing import Any

import polars as pl
from msgspec.structs import replace

from ..model.cells import Area
from ..model.limits import EXCEL_COLUMNS
from ..model.names import plural
from ..values.inference import Note
from ..values.kinds import DTYPES, Kind
from ..values.lanes import Lanes
from ..xlsx.reading import CellReader
from ..xlsx.workbook import SheetEntry, Workbook
from .blocks import Block, Flaw, numbers_from
from .cell_flaws import error_flaws
from .footers import TAIL_ROWS, footer_size
from .grids import Cells, cell_lanes, narrowed
from .headers import HEAD_ROWS, column_names, find_header
from .merges import header_merges, repeated_cells
from .options import ReadOptions, Request
from .other_tables import first_table
from .sheet_columns import sheet_columns
from .totals import without_total
from .xlsx_sheets import NO_RESULT, shower, untrusted_cells

_FIRST_SAFE_DAY = datetime(1900, 3, 1)
_NO_ERRORS = pl.DataFrame(schema={"row": pl.Int64, "column": pl.Int64, "code": pl.String})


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
    top, notes = top_cells(workbook, sheet, HEAD_ROWS), list[str]()
    first_guess = replace(options, header=str(table.top)) if table and not options.header else options
    header = find_header(top.rows, first_guess, notes.append)
    sorts = (
        {lane.dtype == pl.String for lane in cell_lanes(values, Kind.TEXT).values()}
        for values in zip(*top.rows[header.body :], strict=True)
    )
    if {True, False} in sorts or not header.names or options.keep:
        return None
    values_above = sum(len(row) - row.count(None) for row in top.rows[: header.body])
    found, scan = sheet_columns(workbook, sheet, header.body, values_above, request.tick)
    if not found or untrusted_cells(workbook, sheet, scan, request):
        return None
    if scan.merges:
        body, notes = header.body, []
        header = find_header(
            top.rows, first_guess, notes.append, header_merges(scan.merges, table.top if table else 1, options)
        )
        if header.body != body or options.merged == "all":
            return None
    used = [place in found and found[place].count() > 0 for place in range(max(found) + 1)]
    names = column_names(header, used, options, notes.append)
    errors = pl.concat([_NO_ERRORS, *scan.errors]).remove(pl.col("row") <= header.body)
    if (
        errors["row"].has_nulls()
        or any(
            column - 1 not in names or options.declares_text(names[column - 1]) for column in errors["column"].unique()
        )
        # Fastexcel makes dates of times.
        or any(values.dtype == pl.Datetime and (values < _FIRST_SAFE_DAY).any() for values in found.values())
        or all(values.dtype == pl.String and names.get(place) in values for place, values in found.items())
    ):
        return None
    _fill_merged(found, scan.merges, header.body, options, notes.append)
    frame = pl.DataFrame(list(found.values()))
    if table and (
        table.bottom != header.body + frame.height or {table.left - 1, table.right - 1} != {min(names), max(names)}
    ):
        return None
    if table is None and footer_size(frame.tail(TAIL_ROWS).rows(), len(names), options, notes.append):
        return None
    rows = numbers_from(header.body + 1, frame.height)
    filled = frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series() | rows.is_in(errors["row"].implode())
    if empty := frame.height - int(filled.sum()):
        notes.append(f"skipped {plural(empty, 'empty row')}.")
        rows, found = rows.filter(filled), {place: values.filter(filled) for place, values in found.items()}
    for message in notes:
        request.note(message)
    columns = shower(workbook, sheet, options, request)(
        {name: _lanes(found[place]) if place in found else {} for place, name in names.items()},
        {place + 1: name for place, name in names.items()},
        rows,
    )
    bad, flaws = errors.remove(pl.col("code").is_in(options.blanks)), dict[int, Flaw]()
    for (column,), own in (
        bad.with_columns(place=rows.search_sorted(bad["row"])).sort("column").group_by("column", maintain_order=True)
    ):
        flaws = error_flaws(own, sheet.name, column, names[column - 1]) | flaws
    block = Block(columns, rows, flaws, sheet.name)
    return block if table else without_total(first_table(block, options, request.note), options, request.note)


def _fill_merged(found: dict[int, pl.Series], merges: list[Area], body: int, options: ReadOptions, note: Note) -> None:
    height = len(next(iter(found.values())))

    def values_at(rows: pl.Series, columns: pl.Series) -> list[object]:
        lists = {
            column: found.get(column - 1, pl.repeat(None, height, eager=True)).to_list() for column in columns.unique()
        }
        return list(map(getitem, map(lists.__getitem__, columns.to_list()), (rows - body - 1).to_list(), strict=True))

    covered = repeated_cells(merges, Area(body + 1, 1, body + height, max(found) + 1), values_at, options, note)
    for (column,), own in () if covered is None else covered.sort("row").group_by("column"):
        sources = numbers_from(0, height).scatter(own["row"] - body - 1, own["top"] - body - 1)
        found[column - 1] = found[column - 1].gather(sources)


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
