"""Changes to single cells: their values, looks and links."""

import math
import re
from datetime import date, time, timedelta

from ..model.cells import Area, Cell, CellRef, CellValue, ErrorValue
from ..model.changes import SetCells, SetLinks, Style, StyleCells
from ..model.limits import EXCEL_COLUMNS, EXCEL_ROWS
from ..model.problems import Refused
from .batch import Batch
from .cell_formulas import release
from .markup import XML_SPACE, Element, add, assign, escape_text, is_on, recount, relationship_id, remove
from .rules import check_position, check_text, loses_digits
from .serials import suits, to_serial, usual_format
from .sheet import Sheet

_NEWER_FUNCTION = re.compile(
    r'"[^"]*"|(?<![\w.])(CONCAT|DAYS|IFNA|IFS|ISFORMULA|ISOWEEKNUM|MAXIFS|MINIFS|NUMBERVALUE|SWITCH|TEXTAFTER'
    r"|TEXTBEFORE|TEXTJOIN|UNICHAR|UNICODE|XLOOKUP|XMATCH|XOR)(?=\()",
    re.IGNORECASE,
)


def stored_formula(formula: str) -> str:
    """As a file holds it: no `=`, and a prefix on functions that are newer than the format."""
    text = _NEWER_FUNCTION.sub(lambda found: f"_xlfn.{found[1]}" if found[1] else found[0], formula)
    return escape_text(text.removeprefix("="))


def set_cells(batch: Batch, change: SetCells) -> None:
    sheet = batch.sheet(change.sheet)
    for row, column in change.cells:
        check_position(sheet.name, row, column)
    _check_headers(batch, sheet, change)
    is_protected = sheet.is_protected
    release(sheet, lambda area: sum(area.contains(*position) for position in change.cells))
    for (row, column), content in change.cells.items():
        cell = sheet.cell(row, column)
        style = cell.get("s", "0")
        if is_protected and batch.styles.is_locked(style):
            batch.sheet_to_change(sheet.name)
        given = content if isinstance(content, Cell) else Cell(content)
        if isinstance(given.value, str):
            check_text(given.value, CellRef(sheet.name, row, column))
        write_value(cell, given, batch.workbook.date1904)
        if batch.styles.text_layout(style)[0]:
            sheet.rows_to_fit.add(row)
        number_format = given.number_format
        if number_format == "General" and isinstance(given.value, date | time | timedelta):
            usual = usual_format(given.value)
            number_format = "General" if suits(batch.styles.number_format(style), usual) else usual
        if number_format != "General":
            cell.set("s", batch.styles.derive(style, Style(number_format=number_format)))
    sheet.changed = True
    batch.recalculate_on_load()


def write_value(cell: Element, content: Cell, date1904: bool) -> None:
    del cell[:]
    for name in list(cell.attrib):
        if name not in ("r", "s"):
            del cell.attrib[name]
    kind, text = _stored(content.value, date1904)
    if content.formula:
        add(cell, "f").text = stored_formula(content.formula)
    if not text:
        return
    if kind == "str" and not content.formula:
        cell.set("t", "inlineStr")
        item = add(add(cell, "is"), "t")
        item.text = text
        if text != text.strip() or "\n" in text:
            item.set(XML_SPACE, "preserve")
    else:
        assign(cell, "t", kind)
        add(cell, "v").text = text


def style_cells(batch: Batch, change: StyleCells) -> None:
    sheet = batch.sheet_to_change(change.sheet)

    def restyle(element: Element, attribute: str = "s") -> None:
        element.set(attribute, batch.styles.derive(element.get(attribute, "0"), change.style))

    for area in change.areas:
        columns = range(area.left, area.right + 1)
        to_the_bottom, whole_rows = area.bottom == EXCEL_ROWS, area.width == EXCEL_COLUMNS
        rows = sheet.rows.numbers(area.top, area.bottom) if to_the_bottom else range(area.top, area.bottom + 1)
        if change.style.wrap or change.style.size:
            sheet.rows_to_fit.update(rows)
        for number in rows:
            row = sheet.rows.row(number)
            # A row's own style hides that of the columns, so such a row needs real cells.
            only_existing = whole_rows or (to_the_bottom and not is_on(row.element, "customFormat"))
            for column in [column for column in row.cells if column in columns] if only_existing else columns:
                restyle(sheet.cell(number, column))
            if whole_rows and not to_the_bottom:
                restyle(row.element)
                row.element.set("customFormat", "1")
        if to_the_bottom:
            for number in range(1, area.top):
                for column in columns:
                    sheet.cell(number, column)
            for span in sheet.columns(area.left, area.right):
                restyle(span, "style")


def set_links(batch: Batch, change: SetLinks) -> None:
    sheet = batch.sheet_to_change(change.sheet)
    links = sheet.child("hyperlinks")
    for link in links.findall("*"):
        area = Area.parse(link.get("ref", ""))
        if area and (area.top, area.left) in change.links:
            batch.draft.unrelate(sheet.part, relationship_id(link))
            remove(link)
    for position, target in change.links.items():
        if target:
            add(links, "hyperlink", {"ref": Area.of_cell(*position), "location": escape_text(str(target))})
    recount(links)


def _stored(value: CellValue, date1904: bool) -> tuple[str | None, str]:
    if isinstance(value, date | time | timedelta):
        serial = to_serial(value, date1904)
        value = str(value) if serial is None else serial
    match value:
        case None:
            return None, ""
        case bool():
            return "b", str(int(value))
        case ErrorValue():
            return "e", value.code
        case str():
            return "str", escape_text(value)
        case int():
            return "str" if loses_digits(value) else None, str(value)
    return (None, str(value).removesuffix(".0")) if math.isfinite(value) else ("e", "#NUM!")


def _check_headers(batch: Batch, sheet: Sheet, change: SetCells) -> None:
    """A table's header cells must go on matching the names of its columns."""
    for part, table in batch.workbook.tables(batch.workbook.worksheet(sheet.name)).items():
        definition = batch.draft.tree(part)
        if definition.get("headerRowCount") != "0":
            for column, entry in enumerate(definition.iterfind("{*}tableColumns/*"), table.area.left):
                if change.cells.get((table.area.top, column), entry.get("name")) != entry.get("name"):
                    raise Refused(
                        f"this cell names a column of the table {table.name}. Change it in Excel.",
                        cell=CellRef(sheet.name, table.area.top, column),
                    )
