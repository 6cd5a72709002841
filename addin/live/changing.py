"""Makes each kind of change in an open workbook."""

from functools import partial
from typing import Any, assert_never

from ...engine.model import changes as c
from ...engine.model.cells import Area, quote_sheet
from ...engine.model.limits import EXCEL_COLUMNS
from ...engine.model.names import find
from . import looks
from .filters import lift_filters
from .keeping import keep_cells, keep_filled
from .native import native
from .workbook import Workbook
from .writing import set_cells
lazy from .tables import write_table

_USUAL_WIDTH = 8.43


def make_change(workbook: Workbook, change: c.Change) -> None:
    """Sheets, rows, tables and what cells hold leave a way back with the workbook. Looks do not."""
    match change:
        case c.AddSheet():
            _add_sheet(workbook, change)
        case c.ClearSheet():
            _clear_sheet(workbook.sheet(change.sheet))
        case c.SetCells():
            if change.cells:
                workbook.way_back.append(keep_cells(workbook, change.sheet, change.cells))
            set_cells(workbook, change)
        case c.InsertRows() | c.DeleteRows() | c.MoveRows():
            _change_rows(workbook, change)
        case c.DefineName():
            address = workbook.cells(change.sheet, change.area).address
            workbook.book.names.add(change.name, f"={quote_sheet(workbook.sheet_name(change.sheet))}!{address}")
        case c.WriteTable():
            _add_sheet(workbook, c.AddSheet(change.sheet))
            write_table(workbook, change)
        case c.StyleCells():
            looks.style_cells(workbook, change)
        case c.SetLinks():
            looks.set_links(workbook, change)
        case c.SetValidation():
            looks.set_validation(workbook, change)
        case c.SetHighlights():
            looks.set_highlights(workbook, change)
        case c.SetColumns():
            looks.set_columns(workbook, change)
        case c.OutlineRows():
            looks.outline_rows(workbook, change)
        case c.FreezeRows():
            looks.freeze_rows(workbook, change)
        case c.SetFilter():
            looks.set_filter(workbook, change)
        case c.PlacePicture():
            looks.place_picture(workbook, change)
        case _:
            assert_never(change)


def _add_sheet(workbook: Workbook, change: c.AddSheet) -> None:
    if find(change.sheet, workbook.sheets):
        return
    with workbook.keeping_place():
        native.add_last_sheet(workbook.book, change.sheet)
        sheet = workbook.sheets[change.sheet] = workbook.book.sheets[change.sheet]
        workbook.way_back.append(sheet.delete)
        if not change.gridlines:
            sheet.show_gridlines = False
    if change.tab_colour:
        native.set_tab_colour(sheet, *bytes.fromhex(change.tab_colour))
    if change.hidden:
        sheet.visible = False


def _clear_sheet(sheet: Any) -> None:
    native.show_all_rows(sheet)
    native.remove_filter(sheet)
    for table in reversed(list(sheet.tables)):
        native.delete_table(table)
    for picture in reversed(list(sheet.pictures)):
        picture.delete()
    native.clear_outline(sheet)
    sheet.used_range.column_width = _USUAL_WIDTH
    sheet.cells.clear()


def _change_rows(workbook: Workbook, change: c.InsertRows | c.DeleteRows | c.MoveRows) -> None:
    sheet, count = workbook.sheet(change.sheet), change.count

    def rows(first: int) -> Any:
        return sheet.range(f"{first}:{first + count - 1}")

    def insert(before: int) -> None:
        # With something copied, Excel would insert that.
        workbook.app.cut_copy_mode = False
        rows(before).insert("down")

    def delete(first: int) -> None:
        rows(first).delete("up")

    def move(first: int, to: int) -> None:
        rows(first).move(rows(to))

    if not count or (isinstance(change, c.MoveRows) and change.first <= change.before <= change.first + count):
        return
    lift_filters(workbook, change.sheet)
    way_back = workbook.way_back
    if isinstance(change, c.DeleteRows):
        write_back = keep_filled(workbook, change.sheet, Area(change.first, 1, change.first + count - 1, EXCEL_COLUMNS))
        delete(change.first)
        way_back += [write_back, partial(insert, change.first)]
        return
    insert(change.before)
    way_back.append(partial(delete, change.before))
    if isinstance(change, c.MoveRows):
        first = change.first + count * (change.before < change.first)
        move(first, change.before)
        way_back.append(partial(move, change.before, first))
        delete(first)
        way_back.append(partial(insert, first))
