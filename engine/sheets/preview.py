"""The sheets `ETL Preview` and `ETL Debug`, which show rows."""

from collections.abc import Iterable

import polars as pl

from ..model.cells import CellValue
from ..model.chain import DEBUG_SHEET, PREVIEW_SHEET
from ..model.changes import Change, Style, WriteTable
from ..model.limits import EXCEL_ROWS
from ..model.names import plural
from ..model.report import Preview, StepReport
from ..values.plain import shown_text
from . import look
from .page import Page, fresh_sheet

_MOST_NOTES = 12
_MOST_ROWS = EXCEL_ROWS - 100
_LONGEST_EXTREME = 40
_PROFILE = Style(colour=look.MUTED, size=9, align="left")


def row_count(preview: Preview) -> str:
    count = plural(preview.rows.height, "row")
    return f"{count}, from only part of the data" if preview.partial else count


def preview_sheet(preview: Preview) -> list[Change]:
    page = Page(PREVIEW_SHEET)
    page.add([preview.title])
    page.link(1, preview.cell)
    page.style(look.TITLE, 1)
    cut = f". A sheet holds only the first {_MOST_ROWS:,}" if preview.rows.height > _MOST_ROWS else ""
    page.add(
        [row_count(preview) + cut], Style(colour=look.CAUTION, bold=True) if preview.partial or cut else look.SUBTITLE
    )
    if preview.parameters:
        page.add(["; ".join(f"{name} = {value}" for name, value in preview.parameters.items())], look.SUBTITLE)
    for note in preview.notes[:_MOST_NOTES]:
        page.add([note], look.SUBTITLE)
    if len(preview.notes) > _MOST_NOTES:
        page.add([f"And {plural(len(preview.notes) - _MOST_NOTES, 'more note')}."], look.SUBTITLE)
    if not preview.columns:
        return [*fresh_sheet(PREVIEW_SHEET), *page.changes()]
    page.add()
    for label in ("type", "blanks", "distinct", "minimum", "maximum"):
        facts = (getattr(column, label) for column in preview.columns)
        page.add([label.capitalize(), *(shown_text(fact)[:_LONGEST_EXTREME] for fact in facts)], _PROFILE)
    table = WriteTable(PREVIEW_SHEET, preview.rows.head(_MOST_ROWS), page.row + 1, 2)
    return [*fresh_sheet(PREVIEW_SHEET, {1: 10}), *page.changes(), table]


def debug_sheet(samples: Iterable[tuple[StepReport, pl.DataFrame]]) -> list[Change]:
    page, widest = Page(DEBUG_SHEET), 1
    for step, rows in samples:
        page.add(
            [f"{step.chain} > {step.step}: the first {rows.height} of {plural(step.rows_out, 'row')}"], Style(bold=True)
        )
        page.link(1, step.cell)
        page.add(rows.columns, look.HEADER if rows.width else None)
        for row in rows.iter_rows():
            page.add([_cell(value) for value in row], level=1)
        page.add()
        widest = max(widest, rows.width)
    return [*fresh_sheet(DEBUG_SHEET, dict.fromkeys(range(1, widest + 1), 18)), *page.changes()]


def _cell(value: object) -> CellValue:
    is_exact = isinstance(value, float | int) and abs(value) < 1e15
    return value if isinstance(value, float | int) and is_exact else shown_text(value)
