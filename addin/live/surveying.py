"""What must be known of an open workbook before one of its tables is filled."""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from ...engine.model.book import NamedArea
from ...engine.model.cells import Area, CellRef
from ...engine.model.changes import Position
from ...engine.model.problems import Refused
from ...engine.xlsx.following import Movement
from ...engine.xlsx.references import Reference
from ...engine.xlsx.table_followers import Reshaping, check_formulas
from ...engine.xlsx.table_layout import Layout, OldColumn, OldTable, in_the_way
from ...engine.xlsx.table_record import check_nothing_typed_is_lost, record_name
from .native import native
from .reading import filled_blocks, read_contents
from .workbook import Workbook, area_of

SAMPLE_ROWS = 20


def survey(workbook: Workbook, place: NamedArea) -> OldTable:
    area = place.area
    if not workbook.sheet(place.sheet).tables[place.name].show_headers:
        raise Refused(
            f"the table {place.name} has no header. Tick Table Design > Header Row.",
            cell=CellRef(place.sheet, area.top, area.left),
        )
    body = OldTable(place, (), False).body
    held = read_contents(workbook, place.sheet, replace(area, bottom=min(area.top + SAMPLE_ROWS, body.bottom)))
    columns = []
    for column in range(area.left, area.right + 1):
        formulas = [formula for (row, at), (_, formula) in held.items() if at == column and row > area.top]
        typed = formulas.count(None)
        # A stray formula among typed notes must not be filled down over them.
        columns.append(OldColumn(str(held[area.top, column][0]), len(formulas) > 2 * typed, typed > 0))
    return OldTable(place, columns, body.height <= 1 and not any(column.has_values for column in columns))


def check_empty(workbook: Workbook, sheet: str, room: Area, wanted: Area) -> None:
    cells = workbook.cells(sheet, room)
    if filled := _first_filled(workbook, sheet, room):
        raise in_the_way(CellRef(sheet, *filled), wanted)
    if cells.merge_cells is not False:
        raise in_the_way(CellRef(sheet, room.top, room.left), wanted, "or one near it is merged")


def _first_filled(workbook: Workbook, sheet: str, area: Area) -> Position | None:
    if not native.count_filled(workbook.cells(sheet, area)):
        return None
    contents = (read_contents(workbook, sheet, block) for block in filled_blocks(workbook, sheet, area))
    return next((min(held) for held in contents if held), None)


def record_of(workbook: Workbook, table: str) -> str:
    """Which of its columns a chain wrote."""
    names, name = workbook.book.names, record_name(table)
    return str(names[name].refers_to).removeprefix("=") if name in names else ""


def check_typed_columns(workbook: Workbook, old: OldTable, layout: Layout) -> None:
    record = record_of(workbook, old.place.name)
    check_nothing_typed_is_lost(old, layout, record, partial(_first_filled, workbook, old.place.sheet))


def check_unused(workbook: Workbook, old: OldTable, layout: Layout) -> None:
    """A formula that reads a column would break, or read another one, if the column went."""
    if layout.dropped:
        formulas = list(_formulas(workbook))
        check_formulas(old, layout, [(f"a formula on '{sheet}'", text) for sheet, text in formulas])
        movement = Reshaping(old, layout).movement
        for sheet, text in formulas:
            movement.adjust(text, sheet == old.place.sheet)


def check_totals_unaddressed(workbook: Workbook, old: OldTable, layout: Layout) -> None:
    """The totals row is moved by switching it off and on, which a plain address of it would not follow."""
    was = old.place.area
    if not old.place.has_totals or layout.area.bottom == was.bottom:
        return

    def without_totals(reference: Reference) -> Area | None:
        area = reference.area
        return None if area.bottom == was.bottom and area.top >= was.top and area.overlaps(was) else area

    movement = Movement(old.place.sheet, without_totals)
    for sheet, text in _formulas(workbook):
        if movement.adjust(text, sheet == old.place.sheet) != text:
            raise Refused(
                f"a formula on '{sheet}' (={text}) reads this totals row by its address, and would be wrong once "
                f"the row moves. Write it as {old.place.name}[[#Totals],[Column]].",
                cell=CellRef(old.place.sheet, was.bottom, was.left),
            )


def _formulas(workbook: Workbook) -> Iterator[tuple[str, str]]:
    for name, sheet in workbook.sheets.items():
        for block in filled_blocks(workbook, name, area_of(sheet.used_range)):
            typed = {text for row in native.read_formulas(workbook.cells(name, block)) for text in row}
            yield from ((name, text[1:]) for text in typed if isinstance(text, str) and text.startswith("="))
