"""Large xlsx sheets: only the top for a preview, and column by column for a run."""

from datetime import datetime, time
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
from .blocks import Block, numbers_from
from .footers import TAIL_ROWS, footer_size
from .grids import Cells, cell_lanes, error_flaw, narrowed, repeated_merges
from .headers import HEAD_ROWS, column_names, find_header
from .options import ReadOptions, Request
from .other_tables import first_table
from .sheet_columns import sheet_columns
from .totals import without_total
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
        header = find_header(top.rows, first_guess, notes.append, scan.merges)
        if header.body != body or options.merged == "all":
            return None
    used = [place in found and found[place].count() > 0 for place in range(max(found) + 1)]
    names = column_names(header, used, options, notes.append)
    errors = [(row, column, code) for row, column, code in scan.errors if row and column and row > header.body]
    if (
        any(row is None for row, _, _ in scan.errors)
        or any(column - 1 not in names or options.declares_text(names[column - 1]) for _, column, _ in errors)
        # Fastexcel makes dates of times.
        or any(values.dtype == pl.Datetime and (values < _FIRST_SAFE_DAY).any() for values in found.values())
        or all(values.dtype == pl.String and names.get(place) in values for place, values in found.items())
    ):
        return None
    _fill_merged(found, [area for area in scan.merges if area.top > header.body], header.body, options, notes.append)
    frame = pl.DataFrame(list(found.values()))
    if table and (
        table.bottom != header.body + frame.height or {table.left - 1, table.right - 1} != {min(names), max(names)}
    ):
        return None
    if table is None and footer_size(frame.tail(TAIL_ROWS).rows(), len(names), options, notes.append):
        return None
    rows = numbers_from(header.body + 1, frame.height)
    filled = frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series() | rows.is_in(
        {row for row, _, _ in errors}
    )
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
    bad = [error for error in reversed(errors) if error[2] not in options.blanks]
    places = rows.search_sorted(pl.Series([row for row, _, _ in bad], dtype=pl.Int64))
    flaws = {place: error_flaw(top, *error, names[error[1] - 1]) for place, error in zip(places, bad, strict=True)}
    block = Block(columns, rows, flaws, sheet.name)
    return block if table else without_total(first_table(block, options, request.note), options, request.note)


def _fill_merged(found: dict[int, pl.Series], merges: list[Area], body: int, options: ReadOptions, note: Note) -> None:
    height = len(next(iter(found.values())))
    inside = [area for area in merges if area.left - 1 in found and area.top - body <= height]
    chosen = repeated_merges(inside, lambda row, column: found[column - 1][row - body - 1], options, note)
    spans = pl.DataFrame(
        [(area.left - 1, area.top - body - 1, min(area.bottom - body, height)) for area in chosen],
        dict.fromkeys(("place", "top", "end"), pl.Int64),
        orient="row",
    )
    covered = spans.with_columns(row=pl.int_ranges("top", "end")).explode("row", empty_as_null=False).sort("row")
    for (place,), own in covered.group_by("place"):
        found[place] = found[place].gather(numbers_from(0, height).scatter(own["row"], own["top"]))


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
