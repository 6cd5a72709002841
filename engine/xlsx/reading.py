"""A sheet's cells as Python values."""

import re
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time
from functools import cached_property, lru_cache

from lxml import etree

from ..model.cells import Area, Cell, CellValue, ErrorValue, Grid, column_number
from ..model.limits import EXCEL_COLUMNS, EXCEL_ROWS
from .markup import Element, child, local_name, namespace, rich_text, unescape_text
from .references import copied
from .serials import BUILT_IN_FORMATS, from_serial, showing
from .shared_strings import SharedStrings
from .workbook import Workbook

WHOLE_SHEET = Area(1, 1, EXCEL_ROWS, EXCEL_COLUMNS)

_FUNCTION_PREFIX = re.compile(r'("[^"]*")|_xl(?:fn|ws|pm)\.')
_FEED_BYTES = 8 * 1024
_column_number = lru_cache(EXCEL_COLUMNS)(column_number)


def numbered_cells(row: Element) -> Iterator[tuple[int, Element]]:
    """A row's cells with their columns. One that has no address follows the one before it."""
    column = 0
    for cell in row.iterchildren("{*}c"):
        column = _column_number(cell.get("r", "").rstrip("0123456789")) or column + 1
        yield column, cell


def custom_formats(styles: Element) -> dict[int, str]:
    codes = styles.iterfind("{*}numFmts/{*}numFmt")
    return {int(code.get("numFmtId", "")): unescape_text(code.get("formatCode", "")) for code in codes}


class CellReader:
    def __init__(self, workbook: Workbook) -> None:
        self._workbook = workbook
        self._strings = SharedStrings(workbook.package, workbook.part_of_kind("sharedStrings"))

    def grid(self, sheet: str, area: Area | None = None) -> Grid:
        entry, area = self._workbook.worksheet(sheet), area or WHOLE_SHEET
        rows: dict[int, dict[int, Cell]] = {}
        shared: dict[str, tuple[str, int, int]] = {}
        number, merges = 0, list[Area]()
        with self._workbook.package.explaining_damage():
            for row in _rows(self._workbook.package.chunks(entry.part), merges):
                number = int(row.get("r") or number + 1)
                if number > area.bottom:
                    break
                has_formulas = next(row.iter("{*}f"), None) is not None
                for column, cell in numbered_cells(row):
                    if column > area.right and not has_formulas:
                        break
                    if not len(cell):
                        continue
                    text = formula_text(cell, number, column, shared) if has_formulas else ""
                    if area.contains(number, column):
                        number_format = self.formats.get(cell.get("s", "0"), "General")
                        value = self.value(cell, number_format)
                        formula = "=" + _FUNCTION_PREFIX.sub(r"\1", unescape_text(text)) if text else None
                        if formula or value not in (None, ""):
                            rows.setdefault(number, {})[column] = Cell(value, formula, number_format)
        return Grid(entry.name, dict(sorted(rows.items())), tuple(merges))

    def value(self, cell: Element, number_format: str = "General") -> CellValue:
        kind = cell.get("t", "n")
        if kind == "inlineStr" and (item := child(cell, "is")) is not None:
            return rich_text(item)
        stored = None if (held := child(cell, "v")) is None else held.text or ""
        if kind in ("str", "inlineStr"):
            return None if stored is None else unescape_text(stored)
        if not stored or not (stored := stored.strip()):
            return None
        if kind == "s":
            return self._strings[int(stored)]
        if kind == "b":
            return stored in ("1", "true")
        if kind == "e":
            return ErrorValue(stored)
        if kind == "d":
            return _iso_value(stored, number_format)
        number = float(stored)
        if (shown := showing(number_format)) != "number":
            return from_serial(number, shown, self._workbook.date1904)
        return int(number) if number.is_integer() and abs(number) < 2**53 else number

    @cached_property
    def formats(self) -> dict[str, str]:
        """Each style's number format, by the text of its index."""
        part = self._workbook.part_of_kind("styles")
        if part is None:
            return {}
        styles = self._workbook.package.tree(part)
        codes = BUILT_IN_FORMATS | custom_formats(styles)
        return {
            str(index): codes.get(int(style.get("numFmtId", "0")), "General")
            for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        }


def _rows(chunks: Iterable[bytes], merges: list[Area]) -> Iterator[Element]:
    """Merged areas are listed after the last row, and are added to `merges` if the reader gets that far."""
    parser = etree.XMLPullParser(("end",), tag=("{*}row", "{*}mergeCell"), resolve_entities=False)
    for chunk in chunks:
        for start in range(0, len(chunk), _FEED_BYTES):
            parser.feed(chunk[start : start + _FEED_BYTES])
            for _, element in parser.read_events():
                if local_name(element) == "mergeCell":
                    merges += filter(None, [Area.parse(element.get("ref", ""))])
                # Controls are anchored by elements that are called `row` too.
                elif "spreadsheetml" in namespace(element):
                    yield element
                    element.clear()
    parser.close()


def formula_text(cell: Element, row: int, column: int, shared: dict[str, tuple[str, int, int]]) -> str:
    """A cell's formula as stored, or "". `shared` gathers the shared formulas of the cells before it."""
    formula = child(cell, "f")
    if formula is None:
        return ""
    text = formula.text or ""
    if formula.get("t") == "shared":
        if text:
            shared[formula.get("si", "")] = (text, row, column)
        elif first := shared.get(formula.get("si", "")):
            text = copied(first[0], row - first[1], column - first[2])
    return text


def _iso_value(text: str, number_format: str) -> date | datetime | time:
    if "-" not in text[:5]:
        return time.fromisoformat(text).replace(tzinfo=None)
    moment = datetime.fromisoformat(text).replace(tzinfo=None)
    shown = showing(number_format)
    if shown == "time":
        return moment.time()
    return moment.date() if shown != "datetime" and moment.time() == time.min else moment
