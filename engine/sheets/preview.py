"""The sheets `ETL Preview` and `ETL Debug`, which show rows."""

from collections.abc import Iterable
from typing import Literal

import polars as pl

from ..formulas import as_text
from ..model.cells import Area, CellValue
from ..model.chain import DEBUG_SHEET, PREVIEW_SHEET
from ..model.changes import Change, SetColumns, Style, StyleCells, WriteTable
from ..model.limits import EXCEL_ROWS
from ..model.names import plural
from ..model.report import Preview, StepReport
from ..values.hidden import column
from ..values.kinds import NUMERIC, kind_of
from ..values.plain import shown_text
from . import look
from .ownership import PREVIEW_FACTS
from .page import LONGEST_TEXT, Page, fresh_sheet

_MOST_NOTES = 12
_MOST_ROWS = EXCEL_ROWS - 100
_LONGEST_EXTREME = 40
_NARROWEST, _WIDEST = 14, 50
_ROWS_TO_FIT = 200
_PROFILE = Style(colour=look.MUTED, size=9)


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
    page.add()
    for label in PREVIEW_FACTS:
        facts = (getattr(each, label.lower()) for each in preview.columns)
        page.add([label, *(shown_text(fact)[:_LONGEST_EXTREME] for fact in facts)], _PROFILE)
    if not preview.columns:
        return [*fresh_sheet(PREVIEW_SHEET), *page.changes()]
    rows, header = _shortened(preview.rows.head(_MOST_ROWS)), page.row + 1
    return [
        *fresh_sheet(PREVIEW_SHEET, {1: 10}),
        *page.changes(),
        *_aligned(PREVIEW_SHEET, rows, 1, EXCEL_ROWS, 2),
        StyleCells(PREVIEW_SHEET, [Area(header, 2, header, rows.width + 1)], look.HEADER),
        WriteTable(PREVIEW_SHEET, rows, header, 2),
        *(SetColumns(PREVIEW_SHEET, at, at, _width(values)) for at, values in enumerate(rows, 2)),
    ]


def debug_sheet(samples: Iterable[tuple[StepReport, pl.DataFrame]]) -> list[Change]:
    page, alignments = Page(DEBUG_SHEET), []
    widths: dict[int, float] = {}
    for step, rows in samples:
        part = f"the first {rows.height} of " if rows.height < step.rows_out else ""
        page.add([f"{step.chain} > {step.step}: {part}{plural(step.rows_out, 'row')}"], Style(bold=True))
        page.link(1, step.cell)
        page.add(rows.columns, look.HEADER if rows.width else None)
        for row in rows.iter_rows():
            page.add([_cell(value) for value in row], level=1)
        alignments += _aligned(DEBUG_SHEET, rows, page.row - rows.height, page.row, 1)
        page.add()
        widths |= {at: max(_width(values), widths.get(at, 0)) for at, values in enumerate(rows, 1)}
    return [*fresh_sheet(DEBUG_SHEET, widths), *page.changes(), *alignments]


def _shortened(rows: pl.DataFrame) -> pl.DataFrame:
    """A text too long for a cell must not keep the rest from being shown."""
    texts = {
        name: as_text(column(name), dtype)
        for name, dtype in rows.schema.items()
        if dtype == pl.String or dtype.is_nested()
    }
    return rows.with_columns(
        pl.when(text.str.len_chars() > LONGEST_TEXT).then(text.str.head(LONGEST_TEXT) + "…").otherwise(text).alias(name)
        for name, text in texts.items()
    )


def _width(values: pl.Series) -> int:
    longest = max(map(len, [values.name, *map(shown_text, values.head(_ROWS_TO_FIT).to_list())]))
    return min(max(longest + 5, _NARROWEST), _WIDEST)


def _aligned(sheet: str, rows: pl.DataFrame, top: int, bottom: int, left: int) -> list[Change]:
    """Puts what is said about a column on the side that its values are on."""
    sides: dict[Literal["left", "right"], list[Area]] = {}
    for at, dtype in enumerate(rows.dtypes, left):
        sides.setdefault("right" if kind_of(dtype) in NUMERIC else "left", []).append(Area(top, at, bottom, at))
    return [StyleCells(sheet, areas, Style(align=side, indent=1)) for side, areas in sides.items()]


def _cell(value: object) -> CellValue:
    is_exact = isinstance(value, float | int) and abs(value) < 1e15
    return value if isinstance(value, float | int) and is_exact else shown_text(value)
