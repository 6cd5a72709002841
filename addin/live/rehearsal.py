"""Taking changes back in Excel is a last resort, so a whole batch is checked before the first of them is made."""

from collections.abc import Sequence

from msgspec import Struct, field

from ...engine.model import changes as c
from ...engine.model.book import NamedArea
from ...engine.model.cells import Area, Cell, CellRef
from ...engine.model.names import find, fold
from ...engine.model.problems import Refused
from ...engine.xlsx import rules
from ...engine.xlsx.areas import without
from ...engine.xlsx.table_layout import OldColumn, OldTable, check_clear_of_tables, in_the_way, lay_out, table_at
from .native import native
from .reading import bounds
from .surveying import check_empty, check_totals_unaddressed, check_typed_columns, check_unused, survey
from .workbook import Workbook
from .writing import rectangles
lazy from ...engine.xlsx.table_values import sheet_columns


class _Sheet(Struct):
    """A sheet as the changes so far would leave it."""

    name: str
    is_fresh: bool
    protected: bool = False
    tables: list[NamedArea] = field(default_factory=list)
    filled_tables: dict[NamedArea, OldTable] = field(default_factory=dict)
    written: dict[c.Position, bool] = field(default_factory=dict)
    """Whether each cell that is set would hold anything."""
    vacated: list[Area] = field(default_factory=list)
    rows_moved: bool = False
    """Its cells are then no longer where Excel has them, so its tables are checked when their turn comes."""


def rehearse(workbook: Workbook, changes: Sequence[c.Change]) -> None:
    sheets: dict[str, _Sheet] = {}
    for change in changes:
        if fold(change.sheet) not in sheets:
            sheets[fold(change.sheet)] = _first_sight(workbook, change)
        sheet = sheets[fold(change.sheet)]
        if sheet.protected and not _spares_protection(workbook, change):
            raise Refused(f"the sheet '{sheet.name}' is protected. Choose Review > Unprotect Sheet.")
        match change:
            case c.ClearSheet():
                if not sheet.is_fresh and len(workbook.sheet(sheet.name).pivot_tables):
                    raise Refused(f"the sheet '{sheet.name}' must be emptied, but holds a PivotTable. Move that away.")
                sheets[fold(change.sheet)] = _Sheet(sheet.name, is_fresh=True)
            case c.SetCells():
                _set_cells(workbook, sheet, change)
            case c.InsertRows() | c.DeleteRows() | c.MoveRows():
                _move_rows(sheet, change)
            case c.SetValidation() if change.choices and not isinstance(change.choices, str):
                rules.dropdown_list(change.choices)
            case c.SetFilter():
                for table in (table for table in sheet.tables if table.area.overlaps(change.area)):
                    raise Refused(f"the table {table.name} has filter buttons of its own. Use those.")
            case c.DefineName():
                rules.check_defined_name(change.name)
                if find(change.name, [named.name for named in workbook.named_areas() if named.is_table]):
                    raise Refused(f"a range cannot be called '{change.name}', since a table is. Rename the table.")
            case c.WriteTable():
                _write_table(workbook, sheet, change)


def _first_sight(workbook: Workbook, change: c.Change) -> _Sheet:
    if find(change.sheet, workbook.sheets) or not isinstance(change, c.AddSheet | c.WriteTable):
        name = workbook.sheet_name(change.sheet)
        return _Sheet(name, False, native.protected(workbook.sheet(name)), workbook.tables(name))
    rules.check_sheet_name(change.sheet)
    if chart := find(change.sheet, native.tab_names(workbook.book)):
        raise Refused(f"'{chart}' is a chart sheet, which has no cells. Choose another name.")
    if native.sheets_locked(workbook.book):
        raise Refused(
            f"the structure of {workbook.book.name} is protected, so the sheet '{change.sheet}' cannot be added. "
            "Switch off Review > Protect Workbook."
        )
    return _Sheet(change.sheet, is_fresh=True)


def _spares_protection(workbook: Workbook, change: c.Change) -> bool:
    if isinstance(change, c.SetCells):
        return all(native.unlocked(workbook.cells(change.sheet, area)) for area in rectangles(change.cells))
    return isinstance(change, c.AddSheet | c.DefineName)


def _set_cells(workbook: Workbook, sheet: _Sheet, change: c.SetCells) -> None:
    if not change.cells:
        return
    box = bounds(list(change.cells))
    rules.check_position(sheet.name, box.top, box.left)
    rules.check_position(sheet.name, box.bottom, box.right)
    for at, content in change.cells.items():
        cell = content if isinstance(content, Cell) else Cell(content)
        if isinstance(cell.value, str):
            rules.check_text(cell.value, CellRef(sheet.name, *at))
        sheet.written[at] = bool(cell.formula) or cell.value not in (None, "")
    for table in sheet.tables:
        if not sheet.rows_moved and box.top <= table.area.top <= box.bottom and box.overlaps(table.area):
            old = sheet.filled_tables.get(table) or survey(workbook, table)
            for number, column in enumerate(old.columns, table.area.left):
                if change.cells.get((table.area.top, number), column.header) != column.header:
                    raise Refused(
                        f"this cell names a column of the table {table.name}. Change it in Excel.",
                        cell=CellRef(sheet.name, table.area.top, number),
                    )


def _move_rows(sheet: _Sheet, change: c.InsertRows | c.DeleteRows | c.MoveRows) -> None:
    first = change.before if isinstance(change, c.InsertRows) else change.first
    rules.check_position(sheet.name, first, 1)
    rules.check_position(sheet.name, first + change.count - 1, 1)
    for table in () if sheet.rows_moved or isinstance(change, c.InsertRows) else sheet.tables:
        if first <= table.area.top < first + change.count:
            raise Refused(
                f"this row is the header of the table {table.name}. Move or delete it in Excel.",
                cell=CellRef(sheet.name, table.area.top, table.area.left),
            )
    sheet.rows_moved = True


def _write_table(workbook: Workbook, sheet: _Sheet, change: c.WriteTable) -> None:
    rules.check_position(sheet.name, change.row, change.column)
    anchor = CellRef(sheet.name, change.row, change.column)
    place = None if sheet.rows_moved else table_at(sheet.tables, anchor)
    old = (sheet.filled_tables.get(place) or survey(workbook, place)) if place else None
    columns = sheet_columns(change.rows)
    if not (columns or old):
        return
    count = change.rows.height if columns else 0
    layout = lay_out(anchor, [column.header for column in columns], count, old, change.append)
    for index, slot in enumerate(layout.slots):
        if slot.source is not None:
            columns[slot.source].check_lengths(CellRef(sheet.name, layout.first_row, anchor.column + index))
    if sheet.rows_moved:
        return
    others = [table for table in sheet.tables if table != place]
    check_clear_of_tables(layout, others)
    for room in layout.room:
        _check_room(workbook, sheet, room, layout.area)
    if old and place not in sheet.filled_tables:
        # With no columns, they may only be unknown so far.
        if columns:
            check_typed_columns(workbook, old, layout)
        check_totals_unaddressed(workbook, old, layout)
        check_unused(workbook, old, layout)
        sheet.vacated.append(old.place.area)
    new = NamedArea(
        place.name if place else sheet.name, sheet.name, layout.area, True, bool(place and place.has_totals)
    )
    sheet.tables = [*others, new]
    kept = [OldColumn(slot.header, slot.is_formula, not slot.is_formula) for slot in layout.slots]
    sheet.filled_tables[new] = OldTable(new, kept, layout.first_row + count == layout.body.top)


def _check_room(workbook: Workbook, sheet: _Sheet, room: Area, wanted: Area) -> None:
    written = {at: filled for at, filled in sheet.written.items() if room.contains(*at)}
    if taken := [at for at, filled in written.items() if filled]:
        raise in_the_way(CellRef(sheet.name, *min(taken)), wanted)
    unknown = [] if sheet.is_fresh else [room]
    for hole in (*sheet.vacated, *rectangles(written)):
        unknown = [piece for area in unknown for piece in without(area, hole)]
    for area in unknown:
        check_empty(workbook, sheet.name, area, wanted)
