"""Making workbooks for tests, and checking one against the rules for which Excel offers a repair."""

import io
import posixpath
import re
import zipfile
from datetime import date
from itertools import combinations

import openpyxl
from lxml import etree
from openpyxl.utils import range_boundaries
from openpyxl.utils.escape import unescape
from PIL import Image

from chainsheet.engine.model.cells import Area, Cell, CellRef
from chainsheet.engine.model.changes import (
    DefineName,
    FreezeRows,
    OutlineRows,
    PlacePicture,
    SetCells,
    SetColumns,
    SetFilter,
    SetHighlights,
    SetLinks,
    SetValidation,
    Style,
    StyleCells,
)
from chainsheet.engine.model.limits import EXCEL_ROWS
from chainsheet.engine.xlsx.blank import new_workbook
from chainsheet.engine.xlsx.file_book import FileBook

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
FIRST_SHEET = "xl/worksheets/sheet1.xml"


def blank_book(path, sheet="Sheet1"):
    new_workbook(path, sheet)
    return FileBook(path)


def typed_book(path, sheets, finish=None):
    """A workbook saved by openpyxl, from rows by sheet name. `finish` may add to it first."""
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if finish:
        finish(workbook)
    workbook.save(path)
    return FileBook(path)


def parts(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewrite_parts(path, changed):
    """Replace or add parts, each given as its content or as a function of its old text."""
    content = parts(path)
    for name, new in changed.items():
        content[name] = new(content[name].decode()) if callable(new) else new
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in content.items():
            archive.writestr(name, data)
    return FileBook(path)


def book_of_xml(path, rows, after=""):
    """A workbook whose one sheet, Sheet1, has exactly this XML for its rows."""
    new_workbook(path, "Sheet1")
    sheet = f'<worksheet xmlns="{MAIN}"><sheetData>{rows}</sheetData>{after}</worksheet>'
    return rewrite_parts(path, {FIRST_SHEET: sheet})


def assert_sound(path):
    """Uses none of the product's code."""
    content = parts(path)
    trees = {name: etree.fromstring(data) for name, data in content.items() if name.endswith((".xml", ".rels"))}
    overrides = [entry.get("PartName") for entry in trees["[Content_Types].xml"] if entry.get("PartName")]
    assert len(set(overrides)) == len(overrides)
    assert all(name[1:] in content for name in overrides if "/tables/" in name or "calcChain" in name)
    items = [item for name, tree in trees.items() if "sharedStrings" in name for item in tree]
    strings = ["".join(item.xpath("*[local-name()='t']/text() | */*[local-name()='t']/text()")) for item in items]
    tables = []
    for name, tree in trees.items():
        if etree.QName(tree).localname == "worksheet":
            links = _links(trees, name)
            pointers = [value for element in tree.iterfind("{*}tableParts/*") for value in element.values()]
            own = [trees[links[pointer]] for pointer in pointers]
            _assert_sound_sheet(tree, own, strings)
            tables += own
    for key in ("id", "displayName"):
        assert len({table.get(key).lower() for table in tables}) == len(tables)


def _links(trees, part):
    folder, name = posixpath.split(part)
    return {
        link.get("Id"): posixpath.normpath(posixpath.join("/", folder, link.get("Target")))[1:]
        for link in trees.get(f"{folder}/_rels/{name}.rels", ())
    }


def _assert_sound_sheet(sheet, tables, strings):
    numbers = [int(row.get("r")) for row in sheet.iterfind("{*}sheetData/*[@r]")]
    assert numbers == sorted(set(numbers))
    cells = {}
    for row in sheet.iterfind("{*}sheetData/*[@r]"):
        own = row.findall("{*}c[@r]")
        places = [range_boundaries(cell.get("r"))[:2] for cell in own]
        assert places == sorted(set(places))
        assert {number for _, number in places} <= {int(row.get("r"))}
        cells.update(zip(places, own, strict=True))
    shared = sheet.findall(".//{*}f[@t='shared']")
    assert {formula.get("si") for formula in shared} == {formula.get("si") for formula in shared if formula.text}
    for table in tables:
        left, top, right, bottom = range_boundaries(table.get("ref"))
        columns = table.findall("{*}tableColumns/*")
        names = [unescape(column.get("name")) for column in columns]
        assert len(names) == right - left + 1 == len({name.lower() for name in names})
        assert len({column.get("id") for column in columns}) == len(columns)
        assert not re.fullmatch(r"(?i)[a-z]{1,3}\d+|[rc]|.*\s.*|\d.*", table.get("displayName"))
        if table.get("headerRowCount") != "0":
            last = bottom - int(table.get("totalsRowCount", "0"))
            assert last > top
            assert names == [_text(cells[column, top], strings) for column in range(left, right + 1)]
            for buttons in table.findall("{*}autoFilter"):
                assert range_boundaries(buttons.get("ref")) == (left, top, right, last)
    for table, other in combinations([*tables, *sheet.iterfind("{*}mergeCells/*")], 2):
        one, two = range_boundaries(table.get("ref")), range_boundaries(other.get("ref"))
        assert one[2] < two[0] or two[2] < one[0] or one[3] < two[1] or two[3] < one[1]


def _text(cell, strings):
    assert cell.get("t") in ("s", "str", "inlineStr")
    return unescape(strings[int(cell.findtext("{*}v"))] if cell.get("t") == "s" else "".join(cell.itertext()))


def png(colour="red"):
    picture = io.BytesIO()
    Image.new("RGB", (40, 20), colour).save(picture, "PNG")
    return picture.getvalue()


def decorations(sheet):
    """One of each change that only decorates a sheet, far to the right of most data."""
    area = Area(1, 40, 3, 41)
    look = Style("0.0%", True, True, True, 14, "112233", "FFEECC", "445566", "right", "top", 1, True)
    return [
        SetCells(sheet, {(1, 40): "Head", (2, 40): date(2025, 1, 2), (3, 40): Cell(None, "=IFNA(AN2,0)")}),
        StyleCells(sheet, [area, Area(1, 42, EXCEL_ROWS, 42)], look),
        SetLinks(sheet, {(1, 40): CellRef(sheet, 3, 40)}),
        SetValidation(sheet, [area], ["a", 'b"'], "Title", "Two\nlines"),
        SetHighlights(sheet, area, [("=$AN1>0", look)]),
        SetColumns(sheet, 40, 41, 18, False, 1),
        OutlineRows(sheet, {2: 1, 3: 2}),
        FreezeRows(sheet, 1),
        SetFilter(sheet, area),
        DefineName("Decorated", sheet, area),
        PlacePicture(sheet, "Icon", png(), 5, 40),
    ]
