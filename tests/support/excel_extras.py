"""Stand-ins for the parts of Excel that pyopenvba lacks. They record what is asked, and prove nothing of Excel."""

# ruff: noqa: N802, N803

from pathlib import Path
from unittest.mock import patch

from pyopenvba._a1 import Area as Block
from pyopenvba.apps.excel import _clipboard, _io
from pyopenvba.apps.excel._autofilter import AutoFilter
from pyopenvba.apps.excel._model import Application, Range, Workbook, Worksheet
from pyopenvba.apps.excel._shapes import Shapes
from pyopenvba.apps.excel._tables import ListObject
from pyopenvba.apps.excel._validation import Validation
from pyopenvba.interpreter._objects import MemberSpec, VBACollection, VBAObject, member, method
from pyopenvba.interpreter._values import EMPTY, MISSING, VBAArray, error

from chainsheet.engine.model.cells import Area

WINDOW = 66_012
_LINKS = b'xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships" '
_SHIFT_RIGHT = -4161


class Bag(VBAObject):
    """An object that has just the properties that it is made with."""

    def __init__(self, **properties):
        self.properties = properties

    def vba_member(self, name):
        if name not in self.properties:
            return super().vba_member(name)
        return MemberSpec(
            name,
            "property",
            lambda self: self.properties[name],
            lambda self, value: self.properties.update({name: value}),
        )


class Listed(Bag):
    def __init__(self, among, **properties):
        super().__init__(**properties)
        self.among = among
        among.append(self)

    @method
    def Delete(self):
        self.among.remove(self)

    @method
    def SetFirstPriority(self):
        self.among.remove(self)
        self.among.insert(0, self)


class Items(VBACollection):
    def __init__(self, items):
        self.items = items

    def vba_items(self):
        return list(self.items)

    def vba_lookup(self, index, items):
        if not isinstance(index, str):
            return super().vba_lookup(index, items)
        for item in items:
            if item.properties["Name"] == index:
                return item
        raise error(1004)


class Pictures(Items):
    def __init__(self, sheet):
        self.sheet, self.items = sheet, pictures(sheet)

    @member
    def Parent(self):
        return self.sheet


class FormatConditions(Items):
    def __init__(self, cells):
        self.cells = cells

    def vba_items(self):
        area = Area.parse(self.cells.vba_get("Address"))
        return [rule for rule in highlights(self.cells.sheet) if rule.area.overlaps(area)]

    @method
    def Add(self, Type=MISSING, Operator=MISSING, Formula1=MISSING):
        address = self.cells.vba_get("Address")
        rule = Listed(
            highlights(self.cells.sheet),
            Type=Type,
            Formula1=Formula1,
            AppliesTo=Bag(Address=address),
            Interior=Bag(Color=EMPTY),
            Font=Bag(Color=EMPTY, Bold=EMPTY, Italic=EMPTY),
            StopIfTrue=True,
        )
        rule.area = Area.parse(address)
        rule.active_cell = self.cells.sheet.book.application.vba_get("ActiveCell").vba_get("Address")
        return rule


def kept(target, name, first):
    return vars(target).setdefault(f"extra_{name}", first)


class Pivot(Bag):
    def __init__(self, sheet, name, source):
        super().__init__(Name=name, SourceData=source)
        self.application, self.refreshes = sheet.book.application, []
        kept(sheet, "pivots", []).append(self)

    @method
    def PivotCache(self):
        return Bag(SourceType=1)

    @method
    def RefreshTable(self):
        if self.properties["Name"] == "Locked":
            raise error(1004)
        self.refreshes.append("asking" if self.application.vba_get("DisplayAlerts") else "silently")


def highlights(sheet):
    return kept(sheet, "highlights", [])


def pictures(sheet):
    return kept(sheet, "pictures", [])


def outline(sheet):
    """Levels by the address of whole rows or columns."""
    return kept(sheet, "outline", {})


def save_copy(workbook, path):
    saved = workbook.saved
    # pyopenvba takes it that the root declares this prefix, as Excel's own files do.
    if (
        workbook.package
        and b"xmlns:r=" not in (xml := workbook.package.read("xl/workbook.xml")).partition(b"<sheets")[0]
    ):
        workbook.package.write("xl/workbook.xml", xml.replace(b"<workbook ", b"<workbook " + _LINKS, 1))
    _io.save_workbook(workbook, Path(path))
    workbook.saved = saved


def _property(kind, name, getter, setter=None):
    kind.vba_add_member(MemberSpec(name, "property", getter, setter))


def _method(kind, name, function, *parameters):
    kind.vba_add_member(MemberSpec(name, "method", function, parameters=parameters))


def _add_picture(shapes, path, linked, saved, left, top, width, height):
    assert Path(path).read_bytes().startswith(b"\x89PNG")
    return Bag(DrawingObject=Listed(pictures(shapes.sheet), Name="Picture", Parent=shapes.sheet, Left=left, Top=top))


def _after(kind, name, then):
    spec = kind._vba_members[name.lower()]
    own = spec.getter
    spec.getter = lambda target, *given: then(own, target, *given)


def _clear(own, cells):
    if cells.first.whole_rows and cells.first.whole_columns:
        highlights(cells.sheet).clear()
    return own(cells)


def _insert(own, cells, shift, origin):
    """Inserting cut cells to the left of where they were turns the columns between them round."""
    application, sheet, target = cells.sheet.book.application, cells.sheet, cells.first
    clip = application.clipboard
    if not (clip and clip.cut):
        return own(cells, shift, origin)
    assert shift == _SHIFT_RIGHT
    application.clipboard = None
    source, spare = clip.source.first.left, 16_000
    tables, sheet.tables = sheet.tables, []
    for old, new in [
        (source, spare),
        *((at, at + 1) for at in range(source - 1, target.left - 1, -1)),
        (spare, target.left),
    ]:
        block, landing = (Block(target.top, at, target.bottom, at, sheet.name) for at in (old, new))
        _clipboard.move(Range(sheet, [block]), block, Range(sheet, [landing]))
    sheet.tables = tables
    (table,) = (one for one in tables if one.area.contains(target.top, source))
    table.columns.insert(target.left - table.area.left, table.columns.pop(source - table.area.left))
    table.changed = True
    return EMPTY


def _add_validation(own, validation, *given):
    """pyopenvba looks for an earlier rule cell by cell, which takes a minute on a whole column."""
    area = validation.target.first
    corners = [
        (max(area.top, old.top), max(area.left, old.left))
        for rule in validation.sheet.validations
        for old in rule.areas
    ]
    with patch.object(Range, "positions", lambda cells: [corner for corner in corners if area.contains(*corner)]):
        return own(validation, *given)


def _table_filter(table):
    """pyopenvba has only a sheet's filter, which stands in for that of the table that it starts on."""
    cells = table.vba_get("Range")
    found, area = cells.sheet.auto_filter, cells.first
    if found and (found.area.top, found.area.left) == (area.top, area.left):
        return AutoFilter(cells.sheet)
    return Bag(FilterMode=False, Filters=Items([Bag(On=False)] * (area.right - area.left + 1)))


def _cut(own, cells, destination):
    """pyopenvba moves no row that has a height or a format of its own, and no cell of a table."""
    sheet = cells.sheet
    rows, tables = sheet.dims.rows, sheet.tables
    sheet.dims.rows, sheet.tables = {}, []
    try:
        return own(cells, destination)
    finally:
        sheet.dims.rows, sheet.tables = rows, tables


_property(Application, "Hwnd", lambda app: WINDOW)
_property(Application, "International", lambda app: VBAArray([(1, 5)], items=[1, 1, ".", ",", ","]))
_property(
    Application,
    "Interactive",
    lambda app: kept(app, "interactive", True),
    lambda app, value: setattr(app, "extra_interactive", value),
)
_method(Application, "OnKey", lambda app, key, macro: kept(app, "keys", {}).update({key: macro}), "Key", "Procedure")
_method(
    Application,
    "InputBox",
    lambda app, prompt, *rest: app.user.reply(prompt, False),
    *("Prompt", "Title", "Default", "Type"),
)
_property(ListObject, "AutoFilter", _table_filter)
_property(Workbook, "Date1904", lambda book: kept(book, "date1904", False))
_method(Workbook, "SaveCopyAs", save_copy, "Filename")
_property(Worksheet, "Tab", lambda sheet: kept(sheet, "tab", Bag(Color=False)))
_property(Worksheet, "Outline", lambda sheet: kept(sheet, "summaries", Bag(SummaryRow=1)))
_method(Worksheet, "Pictures", Pictures)
_method(Worksheet, "PivotTables", lambda sheet: Items(kept(sheet, "pivots", [])))
_method(
    Shapes,
    "AddPicture",
    _add_picture,
    *("Filename", "LinkToFile", "SaveWithDocument", "Left", "Top", "Width", "Height"),
)
_property(Range, "FormatConditions", FormatConditions)
_property(
    Range,
    "OutlineLevel",
    lambda cells: outline(cells.sheet).get(cells.vba_get("Address"), 1),
    lambda cells, level: outline(cells.sheet).update({cells.vba_get("Address"): level}),
)
_method(Range, "ClearOutline", lambda cells: outline(cells.sheet).clear())
Workbook._vba_members["saveas"].parameters = ("Filename", "FileFormat")
_after(Workbook, "SaveAs", lambda own, book, path, kind: own(book, path))
_after(Range, "Clear", _clear)
_after(Range, "Insert", _insert)
_after(Validation, "Add", _add_validation)
_after(Range, "Cut", _cut)
