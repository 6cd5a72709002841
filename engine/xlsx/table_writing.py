"""Filling an Excel table with a result."""

from functools import cache

import polars as pl
from msgspec.structs import replace

from ..model.cells import Area, Cell, CellRef, column_letters
from ..model.changes import FreezeRows, Style, WriteTable
from ..model.problems import Refused
from .areas import shared_cells
from .batch import Batch
from .cell_changes import write_value
from .cell_formulas import release
from .markup import Element, assign, is_on, remove
from .old_table import Sample, declared_formula, sample_columns, survey
from .row_xml import ColumnFill, Fill
from .rules import check_position
from .sheet import Sheet
from .sheet_changes import freeze_rows, set_name
from .sheet_rows import last_number
from .table_followers import Reshaping, check_unused, refresh_pivots
from .table_layout import Layout, OldTable, check_clear_of_tables, in_the_way, lay_out, table_at
from .table_part import declare_formula, new_table, redefine, table_columns
from .table_record import check_nothing_typed_is_lost, new_record, record_name
from .table_values import SheetColumn, sheet_columns
from .zipping import in_parallel, made

_MOST_FROZEN_ROWS = 10
# Bold is for programs that do not draw a table's style, and the indent clears the filter button.
_HEADER, _HEADER_OF_FIGURES = Style(bold=True), Style(bold=True, align="right", indent=2)


def write_table(batch: Batch, change: WriteTable) -> None:
    check_position(change.sheet, change.row, change.column)
    exists = batch.workbook.find_tab(change.sheet)
    sheet = batch.sheet_to_change(change.sheet) if exists else batch.add_sheet(change.sheet)
    anchor, columns = CellRef(sheet.name, change.row, change.column), sheet_columns(change.rows)
    tables = batch.workbook.tables(batch.workbook.worksheet(sheet.name))
    old = table = None
    if place := table_at(tables.values(), anchor):
        table = batch.draft.edit(next(part for part in tables if tables[part] is place))
        release(sheet, lambda area: shared_cells(area, place.area))
        old = survey(sheet, place, table)
    elif not columns:
        return
    count = change.rows.height if columns else 0
    layout = lay_out(anchor, [column.header for column in columns], count, old, change.append)
    record = batch.workbook.formula_of(record_name(place.name)) if place else ""
    # A rehearsal may not know the columns yet.
    if old and (columns or not batch.is_rehearsal):
        check_nothing_typed_is_lost(old, layout, record, sheet.rows.first_filled)
    check_clear_of_tables(layout, (other for other in tables.values() if other is not place))
    _check_room(sheet, layout)
    for index, slot in enumerate(layout.slots):
        if slot.source is not None:
            columns[slot.source].check_lengths(CellRef(sheet.name, layout.first_row, anchor.column + index))
    if not sheet.rows.last_row() and anchor.row <= _MOST_FROZEN_ROWS:
        freeze_rows(batch, FreezeRows(sheet.name, anchor.row))
    table = new_table(batch, sheet) if table is None else table
    _Filling(batch, sheet, table, old, layout, columns, count).run()
    name = place.name if place else table.get("displayName", "")
    set_name(batch, record_name(name), new_record(layout, record), hidden=True)
    refresh_pivots(batch, sheet, name, layout.area)
    batch.recalculate_on_load()
    batch.notes += layout.notes


def _check_room(sheet: Sheet, layout: Layout) -> None:
    filtered = sheet.find("autoFilter")
    buttons = None if filtered is None else Area.parse(filtered.get("ref", ""))
    for gained in layout.room:
        if filled := sheet.rows.first_filled(gained):
            raise in_the_way(CellRef(sheet.name, *filled), layout.area)
    for areas, what in ((sheet.merges(), "is merged with others"), ([buttons], "has a filter button")):
        for area in areas:
            if area and area.overlaps(layout.area):
                raise in_the_way(CellRef(sheet.name, area.top, area.left), layout.area, what)


class _Filling:
    """Carries out a layout that has been checked."""

    def __init__(
        self,
        batch: Batch,
        sheet: Sheet,
        table: Element,
        old: OldTable | None,
        layout: Layout,
        columns: list[SheetColumn],
        count: int,
    ) -> None:
        self.batch, self.sheet, self.table, self.old = batch, sheet, table, old
        self.layout, self.columns, self.count = layout, columns, count
        self.formats = batch.styles.number_formats()
        self.left = layout.area.left
        self.old_body = old.body if old else Area(layout.body.top, self.left, layout.area.top, self.left - 1)
        self.replaces = layout.first_row == layout.body.top

    def run(self) -> None:
        samples = self._reshape(self.old) if self.old else self._define()
        fill = Fill(
            left=self.left,
            right=self.layout.area.right,
            first_row=self.layout.first_row,
            columns=[self._column(*column, samples) for column in enumerate(table_columns(self.table))],
            usual_styles={column: sample.usual_style("0") for column, sample in samples.items()},
            date1904=self.batch.workbook.date1904,
            # Rows that a filter hid would stay hidden, whatever they now hold.
            unhide=self.replaces and self.table.find("{*}autoFilter/{*}filterColumn") is not None,
        )
        self._write(fill)
        if not self.batch.is_rehearsal:
            self._fit_widths()

    def _define(self) -> dict[int, Sample]:
        redefine(self.table, self.layout, lambda area: area)
        return sample_columns(self.sheet, self.layout.body, str)

    def _reshape(self, old: OldTable) -> dict[int, Sample]:
        layout, reshaping = self.layout, Reshaping(old, self.layout)
        same_columns = [slot.old for slot in layout.slots] == list(range(len(old.columns)))
        if self.table.get("tableType", "worksheet") != "worksheet" and not same_columns:
            raise Refused(
                f"the table {old.place.name} is loaded by a query, so its columns cannot change. "
                "Write the result to another place.",
                cell=CellRef(self.sheet.name, layout.area.top, self.left),
            )
        ids = [column.get("id", "") for column in table_columns(self.table)]
        redefine(self.table, layout, reshaping.new_area)
        for index in layout.dropped if old.place.has_totals else ():
            self._lift(old.place.area.bottom, self.left + index)
        check_unused(self.batch, old, layout, ids, self.table.get("id", ""))
        widest = replace(old.body, right=max(old.body.right, layout.area.right))
        samples = sample_columns(self.sheet, widest, reshaping.movement.adjust)
        reshaping.carry_out(self.batch, self.sheet, old.body if self.replaces else None)
        return samples

    def _column(self, index: int, definition: Element, samples: dict[int, Sample]) -> ColumnFill:
        """A column keeps its look wherever it goes. A new one takes the look that was prepared for its place."""
        styles, place, slot = self.batch.styles, self.left + index, self.layout.slots[index]
        source = self.left + slot.old if slot.old is not None else place if place > self.old_body.right else None
        sample = samples[source] if source else Sample()
        style = sample.usual_style(self.sheet.column_style(source or place))
        formats, first_row = self.formats, self.layout.body.top
        fill = ColumnFill(style, old_column=source, fitting_styles=list(formats))
        if slot.is_formula:
            formula = sample.usual_formula(first_row, declared_formula(definition, first_row))
            declare_formula(definition, formula, first_row)
            first = sample.formulas.get(first_row) if self.replaces else None
            return replace(fill, formula=formula, first_formula=first) if self.count else fill
        if slot.source is None:
            return fill
        column = self.columns[slot.source]
        declare_formula(definition, None, first_row)
        if not column.accepts(styles.number_format(style)):
            style = styles.derive(style, Style(number_format=column.number_format))
        fitting = [other for other, number_format in formats.items() if column.accepts(number_format)]
        return replace(fill, style=style, values=column.values if self.count else None, fitting_styles=fitting)

    def _write(self, fill: Fill) -> None:
        rows, body, was, bottom = self.sheet.rows, self.layout.body, self.old_body, self.layout.area.bottom
        self._write_header()
        if bottom > body.bottom:
            self._move_totals()
        # The old rows lose the columns that went; below them, those cells are the user's.
        reused = min(was.bottom, body.bottom)
        pieces = replace(fill, right=max(was.right, body.right)).pieces(rows, fill.first_row, reused)
        pieces += fill.pieces(rows, max(reused + 1, fill.first_row), body.bottom)
        emptying = replace(fill, right=was.right, columns=()).pieces(rows, bottom + 1, was.bottom)
        emptied = cache(lambda: b"".join(in_parallel(made, emptying)))
        pieces += [rows.between(body.bottom + 1, bottom), emptied]
        rows.replace(fill.first_row, max(bottom, was.bottom), pieces, lambda: max(bottom, last_number(emptied())))

    def _move_totals(self) -> None:
        was, row = self.old_body, self.layout.area.bottom
        columns = range(was.left, was.right + 1)
        totals = [self._lift(was.bottom + 1, column) for column in columns]
        for column in columns if row <= was.bottom else ():
            self._lift(row, column)
        for place, slot in enumerate(self.layout.slots, self.left):
            if slot.old is not None:
                self._put(totals[slot.old], row, place)

    def _write_header(self) -> None:
        top, was = self.layout.area.top, self.old_body
        styles = [self._lift(top, column).get("s") for column in range(was.left, was.right + 1)]
        for place, slot in enumerate(self.layout.slots, self.left):
            cell = self.sheet.cell(top, place)
            if styles:
                assign(cell, "s", styles[-1 if slot.old is None else slot.old])
            elif cell.get("s") is None:
                dtype = pl.Null() if slot.source is None else self.columns[slot.source].values.dtype
                look = _HEADER_OF_FIGURES if dtype.is_numeric() or dtype.is_temporal() else _HEADER
                cell.set("s", self.batch.styles.derive("0", look))
            write_value(cell, Cell(slot.header), False)

    def _lift(self, row: int, column: int) -> Element:
        cell = self.sheet.cell(row, column)
        del self.sheet.rows.row(row).cells[column]
        return cell

    def _put(self, cell: Element, row: int, column: int) -> None:
        """Set down a cell of the totals row, without a saved result that would now be wrong."""
        address = f"{column_letters(column)}{row}"
        cell.set("r", address)
        if (formula := cell.find("{*}f")) is not None:
            remove(cell.find("{*}v"))
            assign(cell, "t", None)
            assign(formula, "ref", address if formula.get("t") == "array" else None)
        self.sheet.rows.row(row).cells[column] = cell

    def _fit_widths(self) -> None:
        """Only for columns that are new in their place, and never narrower than someone has made them."""
        for index, slot in enumerate(self.layout.slots):
            if slot.old != index and slot.source is not None:
                width = self.columns[slot.source].width()
                for span in self.sheet.columns(self.left + index, self.left + index):
                    if not is_on(span, "customWidth") or float(span.get("width", "0")) < width:
                        span.attrib.update({"width": f"{width:g}", "customWidth": "1"})
