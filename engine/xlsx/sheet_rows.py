"""A sheet's rows, kept as the bytes of their XML. Only rows that are edited cell by cell are parsed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lxml import etree

from ..model.cells import Area, column_letters, column_number
from .markup import Element, add, parse
from .reading import numbered_cells
from .zipping import Piece, in_parallel, made

ROW_START = re.compile(rb'<row r="(\d+)"')

_SPANNING_FORMULA = re.compile(rb'<f ([^>]*\bref="([^":]+:[^"]+)"[^>]*)>')
_FILLED = rb'<c r="(%b)(\d+)"[^>/]*>\s*<(?:f|is|v>[^<])'


def any_column(first: int, last: int) -> str:
    """A regular expression for the letters of these columns."""
    return "(?:" + "|".join(map(column_letters, range(first, last + 1))) + ")"


@dataclass(slots=True)
class Row:
    element: Element
    cells: dict[int, Element]


class SheetRows:
    """In `xml`, tags have no prefix, and each row and cell has its address as its first attribute."""

    def __init__(self, xml: bytes, root: Element) -> None:
        self._xml = xml
        self._holder = etree.Element(root.tag, nsmap=root.nsmap)
        self._holder_tag = etree.tostring(self._holder)[:-2] + b">"
        self._edited: dict[int, Row] = {}
        self._pending: list[Piece] = []
        self._last_pending = 0

    @property
    def xml(self) -> bytes:
        self._make_pending()
        self._store_edited()
        return self._xml

    @xml.setter
    def xml(self, xml: bytes) -> None:
        self._xml, self._edited, self._pending = xml, {}, []
        self._holder.clear()

    def pieces(self) -> list[Piece]:
        return self._pending or [self.xml]

    def last_row(self) -> int:
        return self._last_pending if self._pending else _last_number(self.xml)

    def numbers(self, first: int, last: int) -> list[int]:
        """Which of these rows exist."""
        self._make_pending()
        stored = ROW_START.findall(self._xml, self._offset(first), self._offset(last + 1))
        return sorted({*map(int, stored), *(number for number in self._edited if first <= number <= last)})

    def between(self, first: int, last: int) -> memoryview:
        return memoryview(self.xml)[self._offset(first) : self._offset(last + 1)]

    def parsed(self, first: int, last: int) -> list[Element]:
        """Copies of these rows, to look at."""
        return self._parse(bytes(self.between(first, last))).findall("{*}row")

    def row(self, number: int) -> Row:
        """A row to edit, made if need be."""
        if number not in self._edited:
            self._make_pending()
            stored = self._xml[self._offset(number) : self._offset(number + 1)]
            if stored:
                element = self._parse(stored)[0]
                element.attrib.pop("spans", "")
                self._holder.append(element)
            else:
                element = add(self._holder, "row", {"r": number})
            self._edited[number] = Row(element, dict(numbered_cells(element)))
        return self._edited[number]

    def replace(self, first: int, last: int, pieces: Sequence[Piece]) -> None:
        """Put new XML in place of these rows. What is still to be made is made while the file is written."""
        whole = memoryview(self.xml)
        self._last_pending = max(_last_number(self._xml), last)
        self._pending = [whole[: self._offset(first)], *pieces, whole[self._offset(last + 1) :]]

    def first_filled(self, area: Area) -> tuple[int, int] | None:
        pattern = _FILLED % any_column(area.left, area.right).encode()
        found = re.search(pattern, self.between(area.top, area.bottom))
        return found and (int(found[2]), column_number(found[1].decode()))

    def spanning_formulas(self) -> Iterator[tuple[bool, Area]]:
        """The areas of formulas that fill several cells, and whether each is merely stored as shared."""
        for attributes, address in _SPANNING_FORMULA.findall(self.xml):
            if (area := Area.parse(address.decode())) and area.height * area.width > 1:
                yield b't="shared"' in attributes, area

    def _parse(self, rows: bytes) -> Element:
        return parse(self._holder_tag + rows + b"</worksheet>")

    def _offset(self, number: int) -> int:
        """Where the first stored row of at least this number starts."""
        low, high, start = 0, len(self._xml), len(self._xml)
        while low < high:
            middle = (low + high) // 2
            found = ROW_START.search(self._xml, middle, start)
            if found and int(found[1]) < number:
                low = found.end()
            else:
                high, start = middle, found.start() if found else start
        return start

    def _make_pending(self) -> None:
        if self._pending:
            self.xml = b"".join(in_parallel(made, self._pending))

    def _store_edited(self) -> None:
        if not self._edited:
            return
        for row in self._edited.values():
            row.element[:] = [*map(row.cells.__getitem__, sorted(row.cells)), *row.element.findall("{*}extLst")]
        written = etree.tostring(self._holder, encoding="utf-8").removesuffix(b"</worksheet>").split(b"<row ")
        pieces, position = [], 0
        for number, row_xml in sorted(zip(self._edited, written[1:], strict=True)):
            pieces += [self._xml[position : self._offset(number)], b"<row ", row_xml]
            position = self._offset(number + 1)
        self.xml = b"".join([*pieces, self._xml[position:]])


def _last_number(xml: bytes) -> int:
    found = ROW_START.match(xml, max(xml.rfind(b"<row "), 0))
    return int(found[1]) if found else 0
