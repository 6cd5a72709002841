"""Rows from this workbook."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import polars as pl
from msgspec.structs import replace
from pydantic import Field

from ..model.book import NamedArea
from ..model.cells import Area, CellRef, quote_sheet, split_sheet
from ..model.changes import WriteTable
from ..model.limits import EXCEL_COLUMNS, EXCEL_ROWS
from ..model.names import find, fold, suggest
from ..model.problems import ChainsheetError, Unavailable
from ..model.touch import Place, Touch
from ..values.hidden import only_visible
from .base import Category, Example
from .context import Context
from .reading import DECLARED_HELP, ReadsCells
lazy from ..formats.blocks import Block, typed_block
lazy from ..formats.options import ReadOptions, Request, Staleness
lazy from ..formats.reading import read_table
lazy from ..formats.source import Source
lazy from ..formats.staleness import stale_cells
lazy from ..formats.workbooks import read_workbook
lazy from ..formats.xlsx_sheets import RECALCULATE, awaits_calculation
lazy from ..xlsx.workbook import SheetEntry, Workbook


class ReadSheet(ReadsCells):
    """Read a table, a named range, a sheet or a range of this workbook.

    If a step above has written there, it gives the rows as written. Formulas give their saved results, and
    are refused where a run has changed the cells that they depend on.
    """

    name = "Read sheet"
    category = Category.INPUT_FILES
    main = "source"
    example = Example(
        [("", "Prices")],
        sheets={"Prices": [["Price list"], [], ["SKU", "Price"], ["00417", 19.99], ["00902", 2.5]]},
        after=[["SKU", "Price"], ["00417", 19.99], ["00902", 2.5]],
    )

    source: str = Field(description="A table, a name, a sheet, or a range such as Data!A1:D9.")
    declared: dict[str, str] = Field(default_factory=dict, description=DECLARED_HELP)

    def touches(self, context: Context) -> Iterable[Touch]:
        return [Touch(Place.SHEET, self._place(context)[0])]

    def read(self, context: Context) -> pl.LazyFrame:
        sheet, named = self._place(context)
        writes = [change for change in context.pending_changes() if isinstance(change, WriteTable)]
        here = [write for write in writes if fold(write.sheet) == fold(sheet)]
        if not here and sheet not in context.book.sheet_names():
            known = [*context.book.sheet_names(), *(each.name for each in context.book.named_areas())]
            fault = Unavailable if "${" in sheet or context.runs_rewrite(sheet) else ChainsheetError
            raise fault(f"there is no table, name or sheet '{sheet}'.{suggest(sheet, known)}", setting="source")
        table = (named.name or f"{quote_sheet(sheet)}!{named.area}") if named else None
        options = replace(self.read_options(context, self.declared), sheet=sheet, table=table)
        return read_table([("", partial(_blocks, context, options, named, writes))], options, context)

    def _place(self, context: Context) -> tuple[str, NamedArea | None]:
        """A table comes before a sheet of the same name, which is usually the one that it is on."""
        text, sheets = self.source.strip().removeprefix("="), context.book.sheet_names()
        name = fold(text.removesuffix("[#All]"))
        if named := next((each for each in context.book.named_areas() if fold(each.name) == name), None):
            own_sheet = find(text, sheets)
            if own_sheet is None or (named.is_table and own_sheet == named.sheet):
                return named.sheet, named
        sheet, address = (text, None) if find(text, sheets) else split_sheet(text)
        sheet = find(sheet, sheets) or find(sheet.strip("'"), sheets) or sheet
        area = Area.parse(address or "")
        if area and area.height == area.width == 1:
            # One cell stands for the table that starts there, as it does in Write sheet.
            return sheet, _table_at(context, sheet, area.top, area.left) or NamedArea(
                "", sheet, replace(area, bottom=EXCEL_ROWS, right=EXCEL_COLUMNS), False
            )
        return sheet, NamedArea("", sheet, area, False) if area else None


def _table_at(context: Context, sheet: str, row: int, column: int) -> NamedArea | None:
    tables = (each for each in context.book.named_areas() if each.is_table and fold(each.sheet) == fold(sheet))
    return next((table for table in tables if (table.area.top, table.area.left) == (row, column)), None)


def _covered(write: WriteTable, context: Context) -> Area:
    """The cells that a write changes."""
    old = _table_at(context, write.sheet, write.row, write.column)
    bottom, right = (old.area.bottom, old.area.right) if old else (write.row, write.column)
    last = (bottom if write.append else write.row) + write.rows.height
    return Area(
        write.row, write.column, max(bottom, last), max(right, write.column + only_visible(write.rows).width - 1)
    )


def _blocks(
    context: Context, options: ReadOptions, named: NamedArea | None, writes: Sequence[WriteTable], request: Request
) -> Iterator[Block]:
    sheet = options.sheet or ""
    own = [
        write
        for write in writes
        if fold(write.sheet) == fold(sheet) and (named is None or named.area.overlaps(_covered(write, context)))
    ]
    corner = (named.area.top, named.area.left) if named else (own[0].row, own[0].column) if own else (1, 1)
    is_part = named is not None and not named.is_table and named.area.bottom < EXCEL_ROWS
    if own and (is_part or any((write.row, write.column) != corner for write in own)):
        raise ChainsheetError(
            f"this run has written to {CellRef(sheet, own[-1].row, own[-1].column)}, which is not saved yet. "
            "Read that table by its first cell, or take its rows with From."
        )
    old = _table_at(context, sheet, *corner)
    start = max((place for place, write in enumerate(own) if not write.append), default=None)
    calculated = _formula_columns(context, old) if own and old else set()
    for name in sorted(calculated):
        request.note(f"[{name}] is left out, since Excel has not worked it out for the rows just written.")
    row = corner[0] + 1
    if not own or (start is None and old):
        file = Source(context.book.path.name, context.book.data_file(sheet))
        stale = _staleness(context, [write for write in writes if not any(write is one for one in own)])
        for block in read_workbook(file, options, replace(request, stale=stale)):
            row += len(block)
            yield replace(
                block, columns={name: lanes for name, lanes in block.columns.items() if name not in calculated}
            )
    for write in own[start or 0 :]:
        rows = only_visible(write.rows)
        yield replace(typed_block(rows.drop(name for name in rows.columns if find(name, calculated)), row), sheet=sheet)
        row += rows.height


def _formula_columns(context: Context, table: NamedArea) -> set[str]:
    top = table.area.top
    grid = context.book.read_grid(table.sheet, replace(table.area, bottom=top + 1))
    return {str(grid.cell(top, column).value) for column, cell in grid.rows.get(top + 1, {}).items() if cell.formula}


def _staleness(context: Context, writes: Sequence[WriteTable]) -> Staleness:
    def stale(workbook: Workbook, sheet: SheetEntry, formulas: pl.DataFrame) -> dict[tuple[int, int], tuple[str, str]]:
        found: dict[tuple[int, int], tuple[str, str]] = {}
        if not context.book.live and awaits_calculation(workbook):
            tables = [each for each in workbook.named_areas() if each.is_table and context.runs_rewrite(each.sheet)]
            # The last run may have made a table shorter, so all below it may have changed too.
            regions = [(fold(each.sheet), replace(each.area, bottom=EXCEL_ROWS)) for each in tables]
            found |= stale_cells(regions, RECALCULATE, workbook, sheet, formulas) if regions else {}
        if writes:
            regions = [(fold(write.sheet), _covered(write, context)) for write in writes]
            found |= stale_cells(regions, "Work the value out in the chain", workbook, sheet, formulas)
        return found

    return stale
