"""Changes to a sheet as a whole: adding and clearing it, its columns, outline, panes, filter and names."""

from ..model.cells import Area, CellRef, column_letters, quote_sheet
from ..model.changes import AddSheet, ClearSheet, DefineName, FreezeRows, OutlineRows, SetColumns, SetFilter
from ..model.problems import Refused
from .batch import Batch
from .markup import Element, add, assign, ensure, escape_text, local_name, recount, relationship_id, remove
from .pictures import remove_pictures
from .rules import check_defined_name
from .sheet import Sheet

_PROPERTIES = ("tabColor", "outlinePr", "pageSetUpPr")
_VIEW = ("pane", "selection", "pivotSelection", "extLst")
_CLEARED = (
    "autoFilter",
    "sortState",
    "mergeCells",
    "conditionalFormatting",
    "dataValidations",
    "hyperlinks",
    "ignoredErrors",
    "tableParts",
)
_FILTER_NAME = "_xlnm._FilterDatabase"


def add_sheet(batch: Batch, change: AddSheet) -> None:
    if batch.workbook.find_tab(change.sheet):
        batch.workbook.worksheet(change.sheet)
        return
    sheet = batch.add_sheet(change.sheet, change.hidden)
    if change.tab_colour:
        add(sheet.child("sheetPr"), "tabColor", {"rgb": f"FF{change.tab_colour.upper()}"})
    if not change.gridlines:
        sheet.child("sheetViews")[0].set("showGridLines", "0")


def clear_sheet(batch: Batch, change: ClearSheet) -> None:
    sheet = batch.sheet_to_change(change.sheet)
    if batch.draft.related(sheet.part, "pivotTable"):
        raise Refused(f"the sheet '{sheet.name}' must be emptied, but holds a PivotTable. Move that elsewhere.")
    sheet.clear_cells()
    for link in sheet.root.iterfind("{*}hyperlinks/*"):
        batch.draft.unrelate(sheet.part, relationship_id(link))
    for element in sheet.root.findall("*"):
        if local_name(element) in _CLEARED:
            remove(element)
    for extension in sheet.root.findall("{*}extLst/*"):
        if any(local_name(inner) in ("conditionalFormattings", "dataValidations") for inner in extension):
            remove(extension)
    recount(sheet.find("extLst"))
    if (sizes := sheet.find("sheetFormatPr")) is not None:
        assign(sizes, "outlineLevelRow", None)
        assign(sizes, "outlineLevelCol", None)
    if (properties := sheet.find("sheetPr")) is not None:
        assign(properties, "filterMode", None)
    _define(batch, _FILTER_NAME, sheet, None, local=True)
    batch.draft.drop_related(sheet.part, "table")
    remove_pictures(batch, sheet)
    batch.recalculate_on_load()


def set_columns(batch: Batch, change: SetColumns) -> None:
    sheet = batch.sheet_to_change(change.sheet)
    for span in sheet.columns(change.first, change.last):
        if change.width is not None:
            span.attrib.update({"width": f"{min(change.width, 255):g}", "customWidth": "1"})
        if change.hidden is not None:
            assign(span, "hidden", 1 if change.hidden else None)
        if change.outline is not None:
            assign(span, "outlineLevel", change.outline or None)
    _deepen(sheet, "outlineLevelCol", change.outline or 0)


def outline_rows(batch: Batch, change: OutlineRows) -> None:
    sheet = batch.sheet_to_change(change.sheet)
    for number, level in change.levels.items():
        assign(sheet.rows.row(number).element, "outlineLevel", min(level, 7) or None)
    ensure(sheet.child("sheetPr"), "outlinePr", _PROPERTIES).set("summaryBelow", "0")
    _deepen(sheet, "outlineLevelRow", min(max(change.levels.values(), default=0), 7))


def freeze_rows(batch: Batch, change: FreezeRows) -> None:
    """Columns that the user has frozen stay so."""
    sheet = batch.sheet_to_change(change.sheet)
    views = sheet.child("sheetViews")
    if not len(views):
        add(views, "sheetView", {"workbookViewId": 0})
    view, columns = views[0], 0
    if (pane := view.find("{*}pane")) is not None and pane.get("state", "").startswith("frozen"):
        columns = int(float(pane.get("xSplit", "0")))
    for old in [*view.findall("{*}pane"), *view.findall("{*}selection")]:
        remove(old)
    assign(view, "topLeftCell", None)
    if change.rows or columns:
        pane = ensure(view, "pane", _VIEW)
        assign(pane, "xSplit", columns or None)
        assign(pane, "ySplit", change.rows or None)
        pane.set("topLeftCell", str(Area.of_cell(change.rows + 1, columns + 1)))
        pane.set("activePane", ("bottom" if change.rows else "top") + ("Right" if columns else "Left"))
        pane.set("state", "frozen")


def set_filter(batch: Batch, change: SetFilter) -> None:
    sheet = batch.sheet_to_change(change.sheet)
    for table in batch.workbook.tables(batch.workbook.worksheet(sheet.name)).values():
        if table.area.overlaps(change.area):
            raise Refused(
                f"the table {table.name} has filter buttons of its own. Use those.",
                cell=CellRef(sheet.name, table.area.top, table.area.left),
            )
    remove(sheet.find("autoFilter"))
    sheet.child("autoFilter").set("ref", str(change.area))
    _define(batch, _FILTER_NAME, sheet, change.area, local=True)


def define_name(batch: Batch, change: DefineName) -> None:
    check_defined_name(change.name)
    if any(area.is_table and area.name.lower() == change.name.lower() for area in batch.workbook.named_areas()):
        raise Refused(f"a range cannot be called '{change.name}', since a table is. Rename the table.")
    _define(batch, change.name, batch.sheet(change.sheet), change.area, local=False)


def _define(batch: Batch, name: str, sheet: Sheet, area: Area | None, local: bool) -> None:
    scope = str(batch.workbook.worksheet(sheet.name).position) if local else None
    formula = None
    if area:
        corners = dict.fromkeys([(area.left, area.top), (area.right, area.bottom)])
        address = ":".join(f"${column_letters(column)}${row}" for column, row in corners)
        formula = f"{quote_sheet(sheet.name)}!{address}"
    set_name(batch, name, formula, scope, hidden=local)


def set_name(batch: Batch, name: str, formula: str | None, scope: str | None = None, *, hidden: bool) -> None:
    """With no formula, the name is removed."""
    names = batch.workbook_child("definedNames")
    for old in names.findall("*"):
        if old.get("name", "").lower() == name.lower() and old.get("localSheetId") == scope:
            remove(old)
    if formula:
        defined = add(names, "definedName", {"name": name, "localSheetId": scope, "hidden": 1 if hidden else None})
        defined.text = escape_text(formula)
    recount(names)


def _deepen(sheet: Sheet, attribute: str, level: int) -> None:
    """Excel draws the outline's buttons only as deep as the sheet says that it goes."""
    if level:
        sizes: Element = sheet.child("sheetFormatPr")
        sizes.set("defaultRowHeight", sizes.get("defaultRowHeight", "15"))
        sizes.set(attribute, str(max(level, int(sizes.get(attribute, "0")))))
