"""Fills an Excel table in place. The calls into Excel grow with its columns, and by one a block with its rows."""

from collections.abc import Callable
from functools import partial
from typing import Any

import polars as pl
from msgspec.structs import replace

from ...engine.model.cells import Area, CellRef
from ...engine.model.changes import FreezeRows, WriteTable
from ...engine.xlsx.references import copied
from ...engine.xlsx.rules import table_name
from ...engine.xlsx.serials import epoch, first_day
from ...engine.xlsx.table_layout import Layout, OldTable, lay_out, table_at
from ...engine.xlsx.table_record import new_record, record_name
from ...engine.xlsx.table_values import SheetColumn, sheet_columns
from .filters import lift_filters
from .keeping import keep_blocks
from .looks import freeze_rows
from .native import native
from .reading import read_contents
from .surveying import SAMPLE_ROWS, check_empty, check_typed_columns, record_of, survey
from .workbook import Workbook
from .writing import AS_TEXT, TEXT_FORMAT, Raw, row_blocks

_MOST_FROZEN_ROWS = 10
_MICROSECONDS_A_DAY = 86_400_000_000


def write_table(workbook: Workbook, change: WriteTable) -> None:
    sheet = workbook.sheet_name(change.sheet)
    anchor = CellRef(sheet, change.row, change.column)
    place = table_at(workbook.tables(sheet), anchor)
    old = survey(workbook, place) if place else None
    columns = sheet_columns(change.rows)
    if not (columns or old):
        return
    count = change.rows.height if columns else 0
    layout = lay_out(anchor, [column.header for column in columns], count, old, change.append)
    for room in layout.room:
        check_empty(workbook, sheet, room, layout.area)
    if old:
        check_typed_columns(workbook, old, layout)
    filling = _Filling(workbook, sheet, layout, columns)
    lift_filters(workbook, sheet)
    workbook.way_back.append(_way_back(workbook, anchor, old, layout))
    if old:
        filling.reshape(old)
    name = old.place.name if old else filling.create()
    filling.fill(count)
    record = record_of(workbook, name) if old else ""
    if (wanted := new_record(layout, record)) != record:
        _keep_record(workbook, name, wanted)
        workbook.way_back.append(partial(_keep_record, workbook, name, record))
    workbook.notes += layout.notes


def _keep_record(workbook: Workbook, table: str, record: str) -> None:
    if record:
        native.hide_name(workbook.book.names.add(record_name(table), f"={record}"))
    else:
        workbook.book.names[record_name(table)].delete()


def _way_back(workbook: Workbook, anchor: CellRef, old: OldTable | None, layout: Layout) -> Callable[[], None]:
    """It works from whatever state the filling got to."""
    sheet = anchor.sheet
    write_back = None
    if old and layout.first_row <= old.body.bottom:
        formulas = any(column.has_formula for column in old.columns)
        write_back = keep_blocks(workbook, sheet, old.body, formulas=formulas)

    def put_back() -> None:
        place = table_at(workbook.tables(sheet), anchor)
        if place and old:
            now, headers = survey(workbook, place), [column.header for column in old.columns]
            _Filling(workbook, sheet, lay_out(anchor, headers, old.body.height, now, False), []).reshape(now)
        elif place:
            native.delete_table(workbook.sheet(sheet).tables[place.name])
        for room in layout.room:
            workbook.cells(sheet, room).clear_contents()
        if write_back:
            write_back()

    return put_back


class _Filling:
    def __init__(self, workbook: Workbook, sheet: str, layout: Layout, columns: list[SheetColumn]) -> None:
        self.workbook, self.sheet, self.layout, self.columns = workbook, sheet, layout, columns

    def cells(self, area: Area) -> Any:
        return self.workbook.cells(self.sheet, area)

    def column(self, area: Area, index: int) -> Area:
        left = self.layout.area.left + index
        return replace(area, left=left, right=left)

    def create(self) -> str:
        """Gives its name. It is made before it is filled, or a table next to it would spread over the cells."""
        workbook, area = self.workbook, self.layout.area
        sheet = workbook.sheet(self.sheet)
        if not native.count_filled(sheet.used_range) and area.top <= _MOST_FROZEN_ROWS:
            freeze_rows(workbook, FreezeRows(self.sheet, area.top))
        taken = [name.name for name in workbook.book.names] + [named.name for named in workbook.named_areas()]
        name = table_name(self.sheet, taken)
        sheet.tables.add(self.cells(area), name=name)
        self._write_headers()
        return name

    def reshape(self, old: OldTable) -> None:
        table = self.workbook.sheet(self.sheet).tables[old.place.name]
        layout = self.layout
        now = replace(old.place.area, bottom=max(old.body.bottom, old.body.top))
        same_columns = [slot.old for slot in layout.slots] == list(range(now.width))
        moves_totals = old.place.has_totals and not (same_columns and layout.area == old.place.area)
        if moves_totals:
            table.show_totals = False
        try:
            if not same_columns:
                now = self._arrange_columns(table, now)
            if [slot.header for slot in layout.slots] != [column.header for column in old.columns]:
                self._write_headers()
            self._resize_rows(table, now)
        finally:
            if moves_totals:
                table.show_totals = True

    def _arrange_columns(self, table: Any, now: Area) -> Area:
        """Columns are moved whole, so that formulas and formats go with them."""
        layout = self.layout
        spare = list(layout.dropped)
        if layout.area.right > now.right:
            spare += range(now.width, layout.area.width)
            now = replace(now, right=layout.area.right)
            table.resize(self.cells(now))
        # A new column in the place of one that went is most likely the same one, renamed.
        renamed = [index for index, slot in enumerate(layout.slots) if slot.old is None and index in layout.dropped]
        spare = [index for index in spare if index not in renamed]
        order = list(range(now.width))
        for index, slot in enumerate(layout.slots):
            wanted = slot.old if slot.old is not None else index if index in renamed else spare.pop(0)
            if (found := order.index(wanted)) != index:
                native.move_cells_left(self.cells(self.column(now, found)), self.cells(self.column(now, index)))
                order.insert(index, order.pop(found))
            if slot.old is None and wanted in layout.dropped and index not in renamed:
                self.cells(self.column(replace(now, top=now.top + 1), index)).clear()
        if layout.area.right < now.right:
            table.resize(self.cells(replace(now, right=layout.area.right)))
            self.cells(replace(now, left=layout.area.right + 1)).clear()
        return replace(now, right=layout.area.right)

    def _write_headers(self) -> None:
        area = self.layout.area
        headers = [AS_TEXT + slot.header for slot in self.layout.slots]
        native.write_values(self.cells(replace(area, bottom=area.top)), [headers])

    def _resize_rows(self, table: Any, now: Area) -> None:
        bottom = self.layout.body.bottom
        if bottom < now.bottom:
            table.resize(self.cells(replace(now, bottom=bottom)))
            self.cells(replace(now, top=bottom + 1)).clear()
        elif bottom > now.bottom:
            gained = replace(now, top=now.bottom + 1, bottom=bottom)
            # As when typing below a table, ranges that span its rows are stretched with it.
            native.write_formula(self.cells(self.column(gained, 0)), "0")
            table.resize(self.cells(replace(now, bottom=bottom)))
            native.fill_down(self.cells(replace(gained, top=now.bottom)))
            self._mend_formulas(now, gained)

    def _mend_formulas(self, was: Area, gained: Area) -> None:
        """A value typed over the last row's formula is not to be carried down."""
        indexes = [index for index, slot in enumerate(self.layout.slots) if slot.is_formula]
        last = read_contents(self.workbook, self.sheet, replace(was, top=was.bottom)) if indexes else {}
        for index in indexes:
            if not last.get((was.bottom, was.left + index), (None, None))[1]:
                sample = self.column(replace(was, bottom=min(was.top + SAMPLE_ROWS, was.bottom)), index)
                held = read_contents(self.workbook, self.sheet, sample)
                row, formula = max((row, formula) for (row, _), (_, formula) in held.items() if formula)
                native.write_formula(self.cells(self.column(gained, index)), copied(formula, gained.top - row, 0))

    def fill(self, count: int) -> None:
        layout = self.layout
        rows = replace(layout.body, top=layout.first_row)
        if rows.height < 1:
            return
        run: list[pl.Series] = []
        for index, slot in enumerate(layout.slots):
            if slot.source is not None:
                self._dress(index, self.columns[slot.source], rows, is_new=slot.old is None)
            if not slot.is_formula:
                has_values = slot.source is not None and count
                run.append(self.columns[slot.source or 0].values if has_values else pl.Series([None] * rows.height))
            if run and (index == len(layout.slots) - 1 or layout.slots[index + 1].is_formula):
                right = rows.left + index
                self._write(replace(rows, left=right - len(run) + 1, right=right), run)
                run = []

    def _dress(self, index: int, column: SheetColumn, rows: Area, *, is_new: bool) -> None:
        cells = self.cells(self.column(rows, index))
        # Where the formats differ, as after appending rows of another type, the two ends speak for all.
        ends = (native.number_format(cells.sheet.range((row, cells.column))) for row in (rows.top, rows.bottom))
        codes = [code] if (code := native.number_format(cells)) else [each or "General" for each in ends]
        mangles = TEXT_FORMAT in codes and column.values.dtype == pl.Boolean
        if mangles or not all(map(column.accepts, codes)):
            native.set_number_format(cells, column.number_format)
            self.workbook.way_back.append(partial(native.set_number_format, cells, codes[0]))
        if is_new:
            cells.column_width = max(column.width(), cells.column_width)

    def _write(self, area: Area, columns: list[pl.Series]) -> None:
        for block in row_blocks(area):
            slices = (values.slice(block.top - area.top, block.height) for values in columns)
            lists = [_raw_values(values, self.workbook.date1904) for values in slices]
            native.write_values(self.cells(block), list(zip(*lists, strict=True)))


def _raw_values(values: pl.Series, date1904: bool) -> list[Raw]:
    """As `writing` makes them of single values, but a column at a time."""
    dtype = values.dtype
    if dtype == pl.String:
        return (AS_TEXT + values.replace("", None)).to_list()
    if dtype in (pl.Boolean, pl.Null):
        return values.to_list()
    if dtype in (pl.Date, pl.Datetime):
        numbers = (values.cast(pl.Datetime("us")) - epoch(date1904)).dt.total_microseconds() / _MICROSECONDS_A_DAY
        unfit = (values.cast(pl.Date) < first_day(date1904)) | (values.dt.year() > 9999)
        instead = AS_TEXT + values.filter(unfit).cast(pl.String).str.strip_suffix(".000000")
    elif dtype.is_temporal():
        return (values.cast(pl.Duration("us")).dt.total_microseconds() / _MICROSECONDS_A_DAY).to_list()
    else:
        numbers = values.cast(pl.Float64)
        unfit = ~numbers.is_finite()
        instead = pl.Series(["#NUM!"] * int(unfit.sum()))
    raw: list[Raw] = numbers.to_list()
    for index, text in zip(unfit.arg_true(), instead, strict=True):
        raw[index] = text
    return raw
