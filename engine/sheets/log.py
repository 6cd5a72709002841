"""The sheet `ETL Log`: each run, newest first, with its steps folded under it."""

from collections.abc import Iterator
from datetime import datetime

from ..model.book import Book
from ..model.cells import Area, CellRef, CellValue, Grid
from ..model.chain import LOG_SHEET, Definitions
from ..model.changes import Change, DeleteRows, FreezeRows, InsertRows, SetCells, Style, StyleCells
from ..model.limits import EXCEL_ROWS
from ..model.names import find
from ..model.report import RunReport, Status, StepReport
from . import look
from .ownership import LOG_HEADERS, refuse_if_users
from .page import Page, fresh_sheet
from .status import rows_in_shown

HEADERS = (*LOG_HEADERS, "In", "Out", "Filtered", "Rejected", "Seconds", "Message")
_WIDTHS = (20, 20, 24, 11, 11, 11, 10, 10, 9, 80)
_STARTED, _CHAIN, _STEP, _STATUS, _IN, _OUT, _FILTERED, _REJECTED, _SECONDS, _MESSAGE = range(1, len(HEADERS) + 1)
_NOTE, _PARAMETERS, _READ, _WRITTEN = "(note)", "(parameters)", "(read)", "(written)"
_DRY_RUN = "Dry run: nothing was written or sent."
_CALLED = "> "
_FIRST_ROW = 2
_MOST_FILES = 250
_PLAIN = Style(
    bold=False, italic=False, underline=False, colour=look.INK, fill="", top_border="", number_format="General"
)

LogRow = list[CellValue]


def log_rows(run: RunReport) -> Iterator[tuple[LogRow, StepReport | None]]:
    def line(label: str, text: str) -> tuple[LogRow, None]:
        return [None, None, label, *[None] * (_MESSAGE - _STATUS), text], None

    message = " ".join(filter(None, (_DRY_RUN if run.dry_run else "", run.message)))
    yield (
        [run.started, ", ".join(run.chains), None, run.status.value, *[None] * 4, round(run.seconds, 3), message],
        None,
    )
    for step in run.steps:
        ran = step.status not in (Status.SKIPPED, Status.CANCELLED)
        counts = [rows_in_shown(step), step.rows_out, step.filtered, step.rejected, round(step.seconds, 3)]
        name = _CALLED * min(step.depth, 10) + step.step
        yield [None, step.chain, name, step.status.value, *(counts if ran else [None] * 5), step.message], step
        yield from (line(_NOTE, note) for note in step.notes)
    if run.parameters:
        yield line(_PARAMETERS, "; ".join(f"{name} = {value}" for name, value in run.parameters.items()))
    for label, entries in ((_READ, run.files), (_WRITTEN, run.published)):
        yield from (line(label, entry) for entry in entries[:_MOST_FILES])
        if entries[_MOST_FILES:]:
            yield line(label, f"and {len(entries) - _MOST_FILES:,} more")


def log_changes(book: Book, run: RunReport, keep: int) -> list[Change]:
    """Put a run at the top, in place of its own "in progress" entry, and keep only the latest `keep`."""
    refuse_if_users(book, LOG_SHEET)
    sheet = find(LOG_SHEET, book.sheet_names())
    grid = book.read_grid(sheet, Area(1, 1, EXCEL_ROWS, _STATUS)) if sheet else Grid(LOG_SHEET)
    changes = _make_room(grid, run, keep) if grid.rows else _blank_log()
    rows = list(log_rows(run))
    bottom = _FIRST_ROW + len(rows) - 1
    page = Page(LOG_SHEET, _FIRST_ROW)
    for values, step in rows:
        is_run = page.row < _FIRST_ROW
        page.add(values, look.SECTION if is_run else None, level=0 if is_run else 1)
        if is_run or step:
            page.style(look.STATUS_STYLES[(step or run).status], _STATUS)
        else:
            page.style(look.SUBTITLE, _STEP, _MESSAGE)
        if step and step.workbook == book.path:
            page.link(_STEP, step.cell)
    styles = (
        (Area(_FIRST_ROW, 1, bottom, _MESSAGE), _PLAIN),
        (Area.of_cell(_FIRST_ROW, _STARTED), look.MOMENT),
        (Area(_FIRST_ROW, _IN, bottom, _REJECTED), look.COUNT),
        (Area(_FIRST_ROW, _SECONDS, bottom, _SECONDS), look.SECONDS),
        (Area(_FIRST_ROW, _MESSAGE, bottom, _MESSAGE), Style(align="left", indent=1)),
    )
    changes.append(InsertRows(LOG_SHEET, _FIRST_ROW, len(rows)))
    return [*changes, *(StyleCells(LOG_SHEET, [area], style) for area, style in styles), *page.changes()]


def _blank_log() -> list[Change]:
    page = Page(LOG_SHEET)
    page.add(HEADERS, look.HEADER)
    page.style(Style(align="right"), _IN, _SECONDS)
    page.style(Style(align="left", indent=1), _MESSAGE)
    return [*fresh_sheet(LOG_SHEET, dict(enumerate(_WIDTHS, 1))), *page.changes(), FreezeRows(LOG_SHEET, 1)]


def _make_room(grid: Grid, run: RunReport, keep: int) -> list[Change]:
    starts = [row for row in grid.rows if row >= _FIRST_ROW and grid.cell(row, _STARTED).value is not None]
    unfinished = [row for row in starts if grid.cell(row, _STATUS).value == Status.IN_PROGRESS]
    own = _FIRST_ROW in unfinished and run.status is not Status.IN_PROGRESS and _is_start(grid, run.started)
    changes: list[Change] = []
    for row in unfinished[own:]:
        ended = {(row, _STATUS): Status.CANCELLED.value, (row, _MESSAGE): "It was interrupted before it ended."}
        changes += [
            SetCells(LOG_SHEET, ended),
            StyleCells(LOG_SHEET, [Area.of_cell(row, _STATUS)], look.STATUS_STYLES[Status.CANCELLED]),
        ]
    if old := starts[own:][max(keep - 1, 0) :]:
        changes.append(DeleteRows(LOG_SHEET, old[0], grid.last_row + 1 - old[0]))
    if own:
        changes.append(DeleteRows(LOG_SHEET, _FIRST_ROW, [*starts, grid.last_row + 1][1] - _FIRST_ROW))
    return changes


def _is_start(grid: Grid, started: datetime) -> bool:
    logged = grid.cell(_FIRST_ROW, _STARTED).value
    return isinstance(logged, datetime) and abs((logged - started).total_seconds()) < 1


def read_log(book: Book, definitions: Definitions) -> list[RunReport]:
    sheet = find(LOG_SHEET, book.sheet_names())
    grid = book.read_grid(sheet) if sheet else Grid(LOG_SHEET)
    runs: list[RunReport] = []
    for row in grid.rows:
        values = [grid.cell(row, column).value for column in range(1, len(HEADERS) + 1)]
        chain, label, state, message = (str(values[column - 1] or "") for column in (_CHAIN, _STEP, _STATUS, _MESSAGE))
        *counts, seconds = (each if isinstance(each, int | float) else 0 for each in values[_IN - 1 : _SECONDS])
        status = Status(state) if state in set(Status) else None
        if status and isinstance(values[0], datetime):
            text = message.removeprefix(_DRY_RUN).strip()
            runs.append(RunReport(chain.split(", "), values[0], status, seconds, text, dry_run=text != message))
        elif runs and status:
            name = label.lstrip(_CALLED)
            known = (found := definitions.chain(chain)) and found.step(name)
            cell, action = (known.cell, known.action.text) if known else (CellRef(grid.sheet, row, _STEP), "")
            depth = (len(label) - len(name)) // len(_CALLED)
            step = StepReport(chain, name, action, cell, depth, status, seconds=seconds, message=message)
            step.rows_in, step.rows_out, step.filtered, step.rejected = map(int, counts)
            runs[-1].steps.append(step)
        elif runs and label == _PARAMETERS:
            runs[-1].parameters = {
                name: value for name, _, value in (each.partition(" = ") for each in message.split("; "))
            }
        elif runs and label in (_READ, _WRITTEN):
            (runs[-1].files if label == _READ else runs[-1].published).append(message)
        elif runs and runs[-1].steps:
            runs[-1].steps[-1].notes.append(message)
    return runs
