"""Inserting, deleting and moving rows, with all that sits on them or points at them."""

import re

from ..model.cells import Area, CellRef
from ..model.chain import LOG_SHEET
from ..model.changes import DeleteRows, InsertRows, MoveRows
from ..model.limits import EXCEL_ROWS
from ..model.names import fold
from ..model.problems import Refused
from .batch import Batch
from .cell_formulas import unshare
from .following import Movement, follow
from .markup import assign, is_on
from .row_attachments import shift_attachments
from .row_shift import RowShift
from .rules import check_position
from .sheet import Sheet

_OWN_ROW = re.compile(rb'(<row r="|<c r="[A-Z]+)\d+"')
_FORMULA_AREA = re.compile(rb'(<f [^>]*\bref=")([^"]+)')
_ROW_LOOK = ("s", "customFormat", "outlineLevel")
_OWN_HEIGHT = ("ht", "customHeight")


def insert_rows(batch: Batch, change: InsertRows) -> None:
    """New rows look like the row above, as they do in Excel."""
    sheet = batch.sheet_to_change(change.sheet)
    check_position(sheet.name, max(sheet.rows.last_row(), change.before - 1) + change.count, 1)
    _shift(batch, sheet, RowShift(change.count, before=change.before))
    if sheet.rows.numbers(change.before - 1, change.before - 1):
        above = sheet.rows.row(change.before - 1)
        styles = {column: cell.get("s") for column, cell in above.cells.items() if cell.get("s")}
        for number in range(change.before, change.before + change.count):
            for name in _ROW_LOOK + _OWN_HEIGHT * is_on(above.element, "customHeight"):
                assign(sheet.rows.row(number).element, name, above.element.get(name))
            for column, style in styles.items():
                assign(sheet.cell(number, column), "s", style)


def delete_rows(batch: Batch, change: DeleteRows) -> None:
    _shift(batch, batch.sheet_to_change(change.sheet), RowShift(change.count, first=change.first))


def move_rows(batch: Batch, change: MoveRows) -> None:
    sheet = batch.sheet_to_change(change.sheet)
    if not change.first <= change.before <= change.first + change.count:
        _shift(batch, sheet, RowShift(change.count, change.first, change.before))


def _shift(batch: Batch, sheet: Sheet, shift: RowShift) -> None:
    if shift.count < 1:
        return
    for row in (shift.first, shift.before):
        check_position(sheet.name, 1 if row is None else row, 1)
    batch.fit_rows(sheet)
    unshare(sheet)
    _check_whole(batch, sheet, shift)
    movement = Movement(sheet.name, lambda reference: shift.area(reference.area))
    # Each run moves the log down. What points at its top means the latest run, and no other sheet need be read.
    if fold(sheet.name) != fold(LOG_SHEET):
        follow(batch, movement)
    _renumber(sheet, shift)
    shift_attachments(batch, sheet, shift, movement)
    batch.recalculate_on_load()


def _check_whole(batch: Batch, sheet: Sheet, shift: RowShift) -> None:
    def refuse(area: Area, what: str) -> Refused:
        message = f"this change of rows would break up {what} in {area}. Make it in Excel, or move that away first."
        return Refused(message, cell=CellRef(sheet.name, area.top, area.left))

    draft, is_move = batch.draft, None not in (shift.first, shift.before)
    for _, area in sheet.rows.spanning_formulas():
        if not shift.keeps_whole(area):
            raise refuse(area, "the array formula")
    for area in sheet.merges() if is_move else ():
        if not shift.keeps_whole(area):
            raise refuse(area, "the merged cells")
    for part in draft.related(sheet.part, "pivotTable"):
        for location in draft.tree(part).iter("{*}location"):
            pivot = Area.parse(location.get("ref", ""))
            if pivot and not (shift.keeps_whole(pivot) and shift.area(pivot)):
                raise refuse(pivot, "the PivotTable")
    for table in batch.workbook.tables(batch.workbook.worksheet(sheet.name)).values():
        was, now = table.area, shift.area(table.area)
        keeps_ends = (
            now and shift.row(was.top) == now.top and (not table.has_totals or shift.row(was.bottom) == now.bottom)
        )
        if not (now and keeps_ends and now.height >= min(was.height, 2 + table.has_totals)):
            raise refuse(was, f"the table {table.name}")


def _renumber(sheet: Sheet, shift: RowShift) -> None:
    def moved_area(found: re.Match[bytes]) -> bytes:
        area = Area.parse(found[2].decode())
        return found[1] + str(area and shift.area(area)).encode()

    rows = {}
    top = min(row for row in (shift.first, shift.before) if row is not None)
    above = bytes(sheet.rows.between(1, top - 1))
    for row in bytes(sheet.rows.between(top, EXCEL_ROWS)).split(b"<row ")[1:]:
        old = int(row[3 : row.index(b'"', 3)])
        if (new := shift.row(old)) == old:
            rows[old] = b"<row " + row
        elif new:
            pieces = _OWN_ROW.split(b"<row " + row)
            pieces[1::2] = [b'%b%d"' % (start, new) for start in pieces[1::2]]
            rows[new] = _FORMULA_AREA.sub(moved_area, b"".join(pieces))
    sheet.rows.xml = above + b"".join(rows[number] for number in sorted(rows))
