"""What calamine does not tell of an OpenDocument sheet: its merged cells and its error values."""

from collections.abc import Iterable
from itertools import chain, compress, count, repeat, starmap
from operator import methodcaller

import polars as pl
from lxml import etree

from ..model.cells import Area, ErrorValue
from ..model.limits import EXCEL_ROWS
from ..values.bulk import put, repeated
from ..xlsx.markup import Element
from ..xlsx.package import Package
from .grids import Cells

_SPACES = {
    "t": "urn:oasis:names:tc:opendocument:xmlns:table:1.0",
    "c": "urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0",
}
_TABLE = f"{{{_SPACES['t']}}}"
_VALUE_TYPE = f"{{{_SPACES['c']}}}value-type"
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
    is_special = list(map(bool, map(_SPECIAL, lines)))
    if not any(is_special):
        return
    elements = list(chain.from_iterable(compress(lines, is_special)))
    with package.explaining_damage():
        downs = _counts(lines, "rows-repeated")
        owners = repeated(compress(count(), is_special), map(len, compress(lines, is_special)))
        found = pl.DataFrame(
            {
                "top": (downs.cum_sum() - downs + 1).gather(owners),
                "down": downs.gather(owners),
                "across": _counts(elements, "columns-repeated"),
                "height": _counts(elements, "rows-spanned"),
                "width": _counts(elements, "columns-spanned"),
                "type": pl.Series(list(map(methodcaller("get", _VALUE_TYPE, ""), elements))),
            }
        )
    top, left, across, height, width = map(pl.col, ("top", "left", "across", "height", "width"))
    found = found.with_columns(left=across.cum_sum().over(top) - across + 1)
    merged = found.filter((height > 1) | (width > 1)).select(top, left, bottom=top + height - 1, right=left + width - 1)
    cells.merges = list(starmap(Area, merged.rows()))
    is_error = found["type"] == "error"
    if cells.rows and is_error.any():
        codes = map(str.strip, map("".join, map(methodcaller("itertext"), compress(elements, is_error.to_list()))))
        _put_errors(cells, found.filter(is_error).with_columns(code=pl.Series(list(codes))))


def _put_errors(cells: Cells, errors: pl.DataFrame) -> None:
    """One element may stand for several cells, down and across."""
    top, left = pl.col("top") - 1, pl.col("left") - 1
    spans = errors.select(
        "code",
        row=pl.int_ranges(top, (top + pl.col("down")).clip(upper_bound=len(cells.rows))),
        column=pl.int_ranges(left, (left + pl.col("across")).clip(upper_bound=len(cells.rows[0]))),
    )
    codes, rows, columns = map(
        pl.Series.to_list, spans.explode("row", empty_as_null=False).explode("column", empty_as_null=False)
    )
    put(map(cells.rows.__getitem__, rows), columns, map(ErrorValue, codes))


def _counts(elements: Iterable[Element], what: str) -> pl.Series:
    counts = map(int, map(methodcaller("get", f"{_TABLE}number-{what}", "1"), elements))
    return pl.Series(list(map(min, counts, repeat(EXCEL_ROWS))), dtype=pl.Int64)
