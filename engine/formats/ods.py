"""What calamine does not tell of an OpenDocument sheet: its merged cells and its error values."""

from collections.abc import Iterable, Iterator
from itertools import accumulate, chain
from operator import methodcaller

from lxml import etree

from ..model.cells import Area, ErrorValue
from ..xlsx.markup import Element
from ..xlsx.package import Package
from .grids import Cells

_SPACES = {
    "t": "urn:oasis:names:tc:opendocument:xmlns:table:1.0",
    "c": "urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0",
}
_TABLE = f"{{{_SPACES['t']}}}"
_SIGNS = (b"-spanned=", b'value-type="error"')
_LINES = etree.XPath("descendant::t:table[@t:name = $sheet]/descendant::t:table-row", namespaces=_SPACES)
_SPECIAL = etree.XPath(
    "*[@t:number-rows-spanned or @t:number-columns-spanned or @c:value-type = 'error']", namespaces=_SPACES
)


def add_merges_and_errors(package: Package, cells: Cells) -> None:
    content = package.read("content.xml")
    if not any(sign in content for sign in _SIGNS):
        return
    lines: list[Element] = _LINES(package.tree("content.xml"), sheet=cells.sheet)
    merges = []
    with package.explaining_damage():
        tops = dict(zip(lines, accumulate(_counts(lines, "rows-repeated"), initial=1), strict=False))
        for cell in chain.from_iterable(map(_SPECIAL, lines)):
            line = cell.getparent()
            row, column = tops[line], 1 + sum(_counts(cell.itersiblings(preceding=True), "columns-repeated"))
            height, width = _count(cell, "rows-spanned"), _count(cell, "columns-spanned")
            if height * width > 1:
                merges.append(Area(row, column, row + height - 1, column + width - 1))
            if cell.get(f"{{{_SPACES['c']}}}value-type") == "error":
                for values in cells.rows[row - 1 : row - 1 + _count(line, "rows-repeated")]:
                    span = slice(column - 1, column - 1 + _count(cell, "columns-repeated"))
                    values[span] = [ErrorValue("".join(cell.itertext()).strip())] * len(values[span])
    cells.merges = merges


def _counts(elements: Iterable[Element], what: str) -> Iterator[int]:
    return map(int, map(methodcaller("get", f"{_TABLE}number-{what}", "1"), elements))


def _count(element: Element, what: str) -> int:
    return next(_counts([element], what))
