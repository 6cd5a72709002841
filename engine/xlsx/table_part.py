"""The part that defines an Excel table: its name, its place, its columns and its filters."""

from collections.abc import Callable
from itertools import count

from ..model.cells import Area
from .batch import Batch
from .draft import SPREADSHEET_TYPE
from .markup import Element, add, assign, ensure, escape_attribute, parse, remove
from .row_xml import Formula
from .rules import table_name
from .sheet import Sheet
from .table_layout import Layout

_COLUMN = ("calculatedColumnFormula", "totalsRowFormula", "xmlColumnPr", "extLst")


def new_table(batch: Batch, sheet: Sheet) -> Element:
    """A table with no place and no columns yet."""
    draft, workbook = batch.draft, batch.workbook
    tables = [draft.tree(part) for tab in workbook.worksheets() for part in draft.related(tab.part, "table")]
    taken = [named.get("name", "") for named in (*tables, *workbook.root.iter("{*}definedName"))]
    name = table_name(sheet.name, taken + [table.get("displayName", "") for table in tables])
    table = parse(f'<table xmlns="{draft.schema("spreadsheetml/main")}"/>'.encode())
    number = max((int(other.get("id", "0")) for other in tables), default=0) + 1
    table.attrib.update({"id": str(number), "name": name, "displayName": name, "totalsRowShown": "0"})
    add(table, "autoFilter")
    add(table, "tableColumns")
    add(table, "tableStyleInfo", {"name": "TableStyleMedium2", "showRowStripes": 1})
    part = draft.create("xl/tables/table{}.xml", SPREADSHEET_TYPE.format("table"), table)
    pointers = sheet.child("tableParts")
    draft.add_pointer(pointers, "tablePart", draft.relate(sheet.part, "table", part))
    pointers.set("count", str(len(pointers)))
    return table


def table_columns(table: Element) -> list[Element]:
    return table.findall("{*}tableColumns/{*}tableColumn")


def redefine(table: Element, layout: Layout, new_area: Callable[[Area], Area | None]) -> None:
    """Columns that stay keep their ids, which slicers point at."""
    holder, old = next(table.iter("{*}tableColumns")), table_columns(table)
    ids = count(max((int(column.get("id", "0")) for column in old), default=0) + 1)
    holder[:] = [
        add(holder, "tableColumn", {"id": next(ids)}) if slot.old is None else old[slot.old] for slot in layout.slots
    ]
    for column, slot in zip(holder, layout.slots, strict=True):
        column.set("name", escape_attribute(slot.header))
    holder.set("count", str(len(holder)))
    table.set("ref", str(layout.area))
    assign(table, "insertRow", None)

    places = {str(slot.old): str(index) for index, slot in enumerate(layout.slots)}
    for buttons in table.findall("{*}autoFilter"):
        buttons.set("ref", str(Area(layout.area.top, layout.area.left, layout.body.bottom, layout.area.right)))
        for criteria in buttons.findall("{*}filterColumn"):
            if place := places.get(criteria.get("colId", "")):
                criteria.set("colId", place)
            else:
                remove(criteria)
    for order in list(table.iter("{*}sortState")):
        order.set("ref", str(layout.body))
        for key in order.findall("{*}sortCondition"):
            area = Area.parse(key.get("ref", ""))
            if area and (area := new_area(area)):
                key.set("ref", str(Area(layout.body.top, area.left, layout.body.bottom, area.right)))
            else:
                remove(order)


def declare_formula(column: Element, formula: Formula | None, first_row: int) -> None:
    """Record the column's formula, so that it outlives a run that gives no rows."""
    if formula is None:
        remove(column.find("{*}calculatedColumnFormula"))
        return
    declared = ensure(column, "calculatedColumnFormula", _COLUMN)
    declared.text = "".join(piece if isinstance(piece, str) else str(first_row + piece) for piece in formula.pattern)
    assign(declared, "array", 1 if formula.is_array else None)
