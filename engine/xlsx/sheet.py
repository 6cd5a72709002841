"""One worksheet that is being changed: its rows, its columns, and a tree of everything else."""

import re
from bisect import bisect_left, bisect_right, insort
from copy import deepcopy

from lxml import etree

from ..model.cells import Area, column_letters
from ..model.limits import EXCEL_COLUMNS
from .markup import Element, add, add_in_order, ensure, is_on, namespace, parse, remove, serialise
from .reading import numbered_cells
from .sheet_rows import SheetRows
from .workbook import SheetEntry
from .zipping import Piece

_ORDER = """sheetPr dimension sheetViews sheetFormatPr cols sheetData sheetCalcPr sheetProtection protectedRanges
    scenarios autoFilter sortState dataConsolidate customSheetViews mergeCells phoneticPr conditionalFormatting
    dataValidations hyperlinks printOptions pageMargins pageSetup headerFooter rowBreaks colBreaks
    customProperties cellWatches ignoredErrors smartTags drawing legacyDrawing legacyDrawingHF drawingHF picture
    oleObjects AlternateContent controls webPublishItems tableParts extLst""".split()  # noqa: SIM905
_ROWS_START = re.compile(rb"<sheetData\s*(/?)>")
_IRREGULAR = re.compile(rb'<(?:c(?! r=")[\s/>]|row(?! r=")[\s/>]|!)')
_PREFIXED_ROOT = re.compile(rb"<([\w.-]+:)worksheet\b([^>]*)>")
_DEFAULT_NAMESPACE = re.compile(rb"""\sxmlns=(?:"[^"]*"|'[^']*')""")
_SAMPLE_BYTES = 1024**2
_USUAL_WIDTH = "9.140625"


class Sheet:
    def __init__(self, entry: SheetEntry, xml: bytes) -> None:
        self.name, self.part = entry.name, entry.part
        xml = _without_prefix(xml)
        start = _ROWS_START.search(xml)
        # One program wrote the whole part, so its two ends show how the rest is spelled.
        ends = (xml[:_SAMPLE_BYTES].rpartition(b">")[0], xml[-_SAMPLE_BYTES:])
        if not start or any(map(_IRREGULAR.search, ends)):
            xml = _regular(xml)
            start = _ROWS_START.search(xml)
            assert start
        end = start.end() if start[1] else xml.rindex(b"</sheetData")
        rest = xml[end:] if start[1] else xml[end:].partition(b">")[2]
        self.root = parse(xml[: start.start()] + b"<sheetData/>" + rest)
        self.rows = SheetRows(memoryview(xml)[start.end() : end], self.root)
        self.changed = False
        self.rows_to_fit: set[int] = set()
        self._spans = sorted(self.root.iterfind("{*}cols/{*}col"), key=_first)
        extent = self.find("dimension")
        used = None if extent is None else Area.parse(extent.get("ref", ""))
        self.last_column = used.right if used else 1

    @property
    def is_protected(self) -> bool:
        return is_on(self.find("sheetProtection"), "sheet")

    def find(self, name: str) -> Element | None:
        return self.root.find(f"{{*}}{name}")

    def child(self, name: str) -> Element:
        return ensure(self.root, name, _ORDER)

    def new_child(self, name: str) -> Element:
        return add_in_order(self.root, name, _ORDER)

    def merges(self) -> list[Area]:
        areas = (Area.parse(merge.get("ref", "")) for merge in self.root.iterfind("{*}mergeCells/{*}mergeCell"))
        return [area for area in areas if area]

    def cell(self, row: int, column: int) -> Element:
        """A cell to edit. A new one has the look that its row or column gave that place."""
        line = self.rows.row(row)
        if column not in line.cells:
            style = line.element.get("s") if is_on(line.element, "customFormat") else self.column_style(column)
            address = f"{column_letters(column)}{row}"
            line.cells[column] = add(line.element, "c", {"r": address, "s": None if style == "0" else style})
            self.last_column = max(self.last_column, column)
        return line.cells[column]

    def column(self, column: int) -> Element | None:
        index = bisect_right(self._spans, column, key=_first) - 1
        return self._spans[index] if index >= 0 and column <= _last(self._spans[index]) else None

    def column_style(self, column: int) -> str:
        span = self.column(column)
        return "0" if span is None else span.get("style", "0")

    def column_width(self, column: int) -> float:
        span = self.column(column)
        return float(_USUAL_WIDTH if span is None else span.get("width", _USUAL_WIDTH))

    def columns(self, first: int, last: int) -> list[Element]:
        """Column records to edit, which cover exactly these columns."""
        for edge in (first, last + 1):
            if (span := self.column(edge)) is not None and _first(span) < edge:
                rest = deepcopy(span)
                span.set("max", str(edge - 1))
                rest.set("min", str(edge))
                insort(self._spans, rest, key=_first)
        inside = self._spans[bisect_left(self._spans, first, key=_first) : bisect_right(self._spans, last, key=_first)]
        sizes = self.find("sheetFormatPr")
        width = _USUAL_WIDTH if sizes is None else sizes.get("defaultColWidth", _USUAL_WIDTH)
        gap_starts, gap_ends = [first, *(_last(span) + 1 for span in inside)], [*map(_first, inside), last + 1]
        for start, end in zip(gap_starts, gap_ends, strict=True):
            if start < end:
                inside.append(add(self.child("cols"), "col", {"min": start, "max": end - 1, "width": width}))
                insort(self._spans, inside[-1], key=_first)
        return inside

    def clear_cells(self) -> None:
        self.rows.xml, self.last_column = b"", 1
        self.rows_to_fit.clear()
        self._spans.clear()
        remove(self.find("cols"))

    def pieces(self) -> list[Piece]:
        if (extent := self.find("dimension")) is not None:
            extent.set("ref", str(Area(1, 1, self.rows.last_row() or 1, min(self.last_column, EXCEL_COLUMNS))))
        if self._spans:
            self.child("cols")[:] = self._spans
        head, _, tail = serialise(self.root).partition(b"<sheetData/>")
        return [head + b"<sheetData>", *self.rows.pieces(), b"</sheetData>" + tail]


def _first(span: Element) -> int:
    return int(span.get("min", "1"))


def _last(span: Element) -> int:
    return int(span.get("max", "1"))


def _without_prefix(xml: bytes) -> bytes:
    """Done on the text, since lxml takes quadratic time to move a large tree to another prefix."""
    root = _PREFIXED_ROOT.search(xml, 0, _SAMPLE_BYTES)
    if root is None:
        return xml
    prefix, main = root[1], namespace(parse(root[0] + b"</%bworksheet>" % root[1]))
    attributes = _DEFAULT_NAMESPACE.sub(b"", root[2])
    rest = xml[root.end() :].replace(b"<" + prefix, b"<").replace(b"</" + prefix, b"</")
    return b'%b<worksheet xmlns="%b"%b>%b' % (xml[: root.start()], main.encode(), attributes, rest)


def _regular(xml: bytes) -> bytes:
    """The same sheet, spelled as `SheetRows` needs."""
    root = parse(xml)
    etree.strip_tags(root, etree.Comment)
    rows = ensure(root, "sheetData", _ORDER)
    number = 0
    for row in rows.findall("{*}row"):
        number = int(row.get("r") or number + 1)
        _lead_with_address(row, str(number))
        for column, cell in numbered_cells(row):
            _lead_with_address(cell, f"{column_letters(column)}{number}")
    return serialise(root)


def _lead_with_address(element: Element, address: str) -> None:
    others = {name: value for name, value in element.items() if name != "r"}
    element.attrib.clear()
    element.set("r", address)
    element.attrib.update(others)
