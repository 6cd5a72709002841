"""Makes each kind of change in an open workbook."""

from typing import Any, assert_never

from ...engine.model import changes as c
from ...engine.model.cells import quote_sheet
from ...engine.model.names import find
from . import looks
from .native import native
from .workbook import Workbook
from .writing import set_cells

_USUAL_WIDTH = 8.43


def make_change(workbook: Workbook, change: c.Change) -> None:
    match change:
        case c.AddSheet():
            _add_sheet(workbook, change)
        case c.ClearSheet():
            _clear_sheet(workbook.sheet(change.sheet))
        case c.SetCells():
            set_cells(workbook, change)
        case c.InsertRows() | c.DeleteRows() | c.MoveRows():
            _change_rows(workbook, change)
        case c.DefineName():
            address = workbook.cells(change.sheet, change.area).address
            workbook.book.names.add(change.name, f"={quote_sheet(workbook.sheet_name(change.sheet))}!{address}")
        case c.WriteTable():
            from .tables import write_table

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

    if not count or (isinstance(change, c.MoveRows) and change.first <= change.before <= change.first + count):
        return
    workbook.show_all_rows(change.sheet)
    if isinstance(change, c.DeleteRows):
        rows(change.first).delete("up")
        return
    # With something copied, Excel would insert that.
    workbook.app.cut_copy_mode = False
    rows(change.before).insert("down")
    if isinstance(change, c.MoveRows):
        first = change.first + count * (change.before < change.first)
        rows(first).move(rows(change.before))
        rows(first).delete("up")
