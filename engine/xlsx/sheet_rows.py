"""A sheet's rows, kept as the bytes of their XML. Only rows that are edited cell by cell are parsed."""

import re
from collections.abc import Callable, Iterator, Sequence

from lxml import etree
from msgspec import Struct

from ..model.cells import Area, column_letters, column_number
from ..model.limits import EXCEL_ROWS
from .markup import Element, add, parse
from .reading import numbered_cells
from .zipping import Piece, in_parallel, made

ROW_START = re.compile(rb'<row r="(\d+)"')
_LAST_ROW_START = re.compile(rb"(?s:.*)" + ROW_START.pattern)

# Starting on a rare letter makes this search several times faster than starting on "<".
_SPANNED_AREA = re.compile(rb'f="(?<= ref=")([^":]+:[^"]+)"[^<>]*>')
_DECLARED = re.compile(rb' xmlns(?::[^=]+)?="[^"]*"')
_FEW_PIECES = 8
_LONGEST_TAG = 500
_FILLED = rb'<c r="(%b)(\d+)"[^>/]*>\s*<(?:f|is|v>[^<])'


def any_column(first: int, last: int) -> str:
    """A regular expression for the letters of these columns."""
    return "(?:" + "|".join(map(column_letters, range(first, last + 1))) + ")"


class Row(Struct):
    element: Element
    cells: dict[int, Element]

    def xml(self) -> bytes:
        self.element[:] = [*map(self.cells.__getitem__, sorted(self.cells)), *self.element.iterchildren("{*}extLst")]
        tag, _, rest = etree.tostring(self.element, encoding="utf-8", with_tail=False).partition(b">")
        return _DECLARED.sub(b"", tag) + b">" + rest


class SheetRows:
    """In `xml`, tags have no prefix, and each row and cell has its address as its first attribute."""

    def __init__(self, xml: bytes | memoryview, root: Element) -> None:
        self._xml = xml
        self._last_found = range(0), 0
        self._holder = etree.Element(root.tag, nsmap=root.nsmap)
        self._holder_tag = etree.tostring(self._holder)[:-2] + b">"
        self._edited: dict[int, Row] = {}
        self._pending: list[Piece] = []
        self._last_pending: Callable[[], int] = int

    @property
    def xml(self) -> bytes:
        self._xml = bytes(self._settled())
        return self._xml

    @xml.setter
    def xml(self, xml: bytes) -> None:
        self._xml, self._edited, self._pending = xml, {}, []
        self._last_found = range(0), 0
        self._holder.clear()

    def hold(self, pattern: re.Pattern[bytes]) -> bool:
        """Whether it matches anywhere. Unlike `xml`, this makes no copy of a large sheet."""
        return bool(pattern.search(self._settled()))

    def pieces(self) -> list[Piece]:
        return self._pending or [*self._stretch(1, EXCEL_ROWS)]

    def last_row(self) -> int:
        return self._last_pending() if self._pending else max(last_number(self._xml), *self._edited, 0)

    def numbers(self, first: int, last: int) -> list[int]:
        """Which of these rows exist."""
        self._make_pending()
        stored = ROW_START.findall(self._xml, self._offset(first), self._offset(last + 1))
        return sorted({*map(int, stored), *(number for number in self._edited if first <= number <= last)})

    def between(self, first: int, last: int) -> bytes | memoryview:
        self._make_pending()
        pieces = self._stretch(first, last)
        return pieces[0] if len(pieces) == 1 else b"".join(pieces)

    def parsed(self, first: int, last: int) -> list[Element]:
        """Copies of these rows, to look at."""
        return self._parse(bytes(self.between(first, last))).findall("{*}row")

    def row(self, number: int) -> Row:
        """A row to edit, made if need be."""
        if number not in self._edited:
            self._make_pending()
            stored = bytes(self._xml[self._offset(number) : self._offset(number + 1)])
            if stored:
                element = self._parse(stored)[0]
                element.attrib.pop("spans", "")
            else:
                element = add(self._holder, "row", {"r": number})
            self._edited[number] = Row(element, dict(numbered_cells(element)))
        return self._edited[number]

    def replace(self, first: int, last: int, pieces: Sequence[Piece], last_new: Callable[[], int]) -> None:
        """Put pieces that end on row `last_new()` in place of these rows. They are made as the file is written."""
        self._make_pending()
        last_old = self.last_row()
        self._last_pending = (lambda: last_old) if last_old > last else last_new
        self._pending = [*self._stretch(1, first - 1), *pieces, *self._stretch(last + 1, EXCEL_ROWS)]
        self._edited = {}

    def first_filled(self, area: Area) -> tuple[int, int] | None:
        pattern = _FILLED % any_column(area.left, area.right).encode()
        found = re.search(pattern, self.between(area.top, area.bottom))
        return found and (int(found[2]), column_number(found[1].decode()))

    def spanning_formulas(self) -> Iterator[tuple[bool, Area]]:
        """The areas of formulas that fill several cells, and whether each is merely stored as shared."""
        xml = self._settled()
        for found in _SPANNED_AREA.finditer(xml):
            tag = bytes(xml[max(found.start() - _LONGEST_TAG, 0) : found.end()]).rpartition(b"<")[2]
            area = Area.parse(found[1].decode())
            if tag.startswith(b"f ") and area and area.height * area.width > 1:
                yield b't="shared"' in tag, area

    def _parse(self, rows: bytes) -> Element:
        return parse(self._holder_tag + rows + b"</worksheet>")

    def _offset(self, number: int) -> int:
        """Where the first stored row of at least this number starts."""
        numbers, start = self._last_found
        if number in numbers:
            return start
        low, high, start = 0, len(self._xml), len(self._xml)
        while low < high:
            middle = (low + high) // 2
            found = ROW_START.search(self._xml, middle, start)
            if found and int(found[1]) < number:
                low = found.end()
            else:
                high, start = middle, found.start() if found else start
        # New rows come in runs, all of which lie in one gap.
        found = ROW_START.match(self._xml, start)
        self._last_found = range(number, (int(found[1]) if found else EXCEL_ROWS) + 1), start
        return start

    def _settled(self) -> bytes | memoryview:
        if self._pending or self._edited:
            self.xml = b"".join(in_parallel(made, self.pieces()))
        return self._xml

    def _make_pending(self) -> None:
        if self._pending:
            self.xml = b"".join(in_parallel(made, self._pending))

    def _stretch(self, first: int, last: int) -> list[bytes | memoryview]:
        """These rows' XML, with the edited ones among the stored, and no copy made of those."""
        stored, position = memoryview(self._xml), self._offset(first)
        pieces: list[bytes | memoryview] = []
        for number in sorted(number for number in self._edited if first <= number <= last):
            if (start := self._offset(number)) > position:
                pieces.append(stored[position:start])
            pieces.append(self._edited[number].xml())
            position = self._offset(number + 1)
        pieces.append(stored[position : self._offset(last + 1)])
        return pieces if len(pieces) < _FEW_PIECES else [b"".join(pieces)]


def last_number(xml: bytes | memoryview) -> int:
    found = _LAST_ROW_START.match(xml)
    return int(found[1]) if found else 0
