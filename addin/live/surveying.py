"""What must be known of an open workbook before one of its tables is filled."""

from collections.abc import Iterator
from dataclasses import replace

from ...engine.model.book import NamedArea
from ...engine.model.cells import Area, CellRef
from ...engine.model.problems import Refused
from ...engine.xlsx.table_followers import Reshaping, check_formulas
from ...engine.xlsx.table_layout import Layout, OldColumn, OldTable, in_the_way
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
        columns.append(OldColumn(str(held[area.top, column][0]), any(formulas), not all(formulas)))
    return OldTable(place, columns, body.height <= 1 and not any(column.has_values for column in columns))


def check_empty(workbook: Workbook, sheet: str, room: Area, wanted: Area) -> None:
    cells = workbook.cells(sheet, room)
    if native.count_filled(cells):
        block = next(block for block in filled_blocks(workbook, sheet, room) if read_contents(workbook, sheet, block))
        raise in_the_way(CellRef(sheet, *min(read_contents(workbook, sheet, block))), wanted)
    if cells.merge_cells is not False:
        raise in_the_way(CellRef(sheet, room.top, room.left), wanted, "or one near it is merged")


def check_unused(workbook: Workbook, old: OldTable, layout: Layout) -> None:
    """A formula that reads a column would break, or read another one, if the column went."""
    if layout.dropped:
        formulas = list(_formulas(workbook))
        check_formulas(old, layout, [(f"a formula on '{sheet}'", text) for sheet, text in formulas])
        movement = Reshaping(old, layout).movement
        for sheet, text in formulas:
            movement.adjust(text, sheet == old.place.sheet)


def _formulas(workbook: Workbook) -> Iterator[tuple[str, str]]:
    for name, sheet in workbook.sheets.items():
        for block in filled_blocks(workbook, name, area_of(sheet.used_range)):
            typed = {text for row in native.read_formulas(workbook.cells(name, block)) for text in row}
            yield from ((name, text[1:]) for text in typed if isinstance(text, str) and text.startswith("="))
