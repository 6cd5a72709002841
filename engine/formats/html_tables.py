"""Reading a table of a web page."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice
from operator import attrgetter
from typing import Any

import polars as pl
from lxml import etree
from msgspec.structs import replace
lazy from cssselect import HTMLTranslator, SelectorError

from ..model.cells import Area
from ..model.limits import EXCEL_COLUMNS
from ..model.names import plural
from ..model.problems import ChainsheetError
from ..values.inference import Note
from ..values.lanes import LOOSE
from ..xlsx.markup import Element
from .blocks import Block
from .decoding import whole_text
from .grids import Cells, grid_block
from .options import ReadOptions, Request
from .source import Source

_CHARSET = re.compile(rb"""(?i)<meta[^>]*charset=["']?((?!utf|unicode)[\w-]+)""")
_ROWS = etree.XPath("tr | thead/tr | tbody/tr | form/tr")
_FOOTER_ROWS = etree.XPath("tfoot/tr")
_UNSEEN = etree.XPath(
    "descendant::*[@style][contains(translate(@style, ' ', ''), 'display:none')][ancestor::td or ancestor::th]"
    "[not(self::tr or self::td or self::th)]"
)
_SPANNING = etree.XPath("descendant::*[@rowspan or @colspan]")
_STRUCTURE = {"table", "caption", "thead", "tbody", "tfoot", "tr", "td", "th"}


def read_html(source: Source, options: ReadOptions, request: Request) -> Iterator[Block]:
    declared = _CHARSET.search(source.head(4096))
    # Browsers read a page that says Latin-1 as Windows-1252.
    encoding = re.sub("(?i)iso-8859-1$|us-ascii", "cp1252", declared[1].decode()) if declared else None
    text = whole_text(source, options.encoding or source.charset or encoding, request.note)
    page = etree.fromstring(text.encode(), etree.HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True))
    table = _choose(page, options.table, request.note)
    _leave_only_text(table)
    lines = _ROWS(table)
    if footer := _FOOTER_ROWS(table):
        if options.total_row == "keep":
            lines += footer
        else:
            request.note("the table's footer was left out. Set total row to keep if it is data.")
    rows, merges = _spread(lines, {cell.getparent() for cell in _SPANNING(table)})
    titles = next((place for place, line in enumerate(lines) if line.find("td") is not None), len(lines))
    levels = [place for place in range(titles) if len(lines[place]) > 1]
    if 1 < len(levels) < min(len(lines), 5) and not options.header and options.header_rows is None:
        options = replace(options, header=str(levels[0] + 1), header_rows=titles - levels[0])
    yield grid_block(Cells(rows, LOOSE, merges=merges), options, request.note)


def _choose(page: Element | None, wanted: str | None, note: Note) -> Element:
    tables = [] if page is None else list(page.iter("table"))
    if page is None or not tables:
        raise ChainsheetError("the page has no table. If a script draws it, read the address that the script reads.")
    if wanted is None:
        innermost = [table for table in tables if table.find(".//table") is None]
        largest = max(innermost, key=lambda table: sum(map(len, _ROWS(table))))
        if len(innermost) > 1:
            note(f"read table {tables.index(largest) + 1} of {len(tables)}, the largest. Set table for another.")
        return largest
    if wanted.isdecimal():
        found = tables[int(wanted) - 1 : int(wanted)] if int(wanted) else []
    else:
        try:
            chosen = page.xpath(HTMLTranslator().css_to_xpath(wanted))
        except SelectorError:
            raise ChainsheetError(
                f"'{wanted}' is neither a number nor a CSS selector, such as #prices.", setting="table"
            ) from None
        found = [table for element in chosen for table in element.iter("table")]
    if not found:
        raise ChainsheetError(
            f"the page has {plural(len(tables), 'table')}, and none is '{wanted}'. Give a position or a CSS selector."
        )
    return found[0]


def _leave_only_text(table: Element) -> None:
    """Each cell is left with what a reader sees in it, and no digits run together that are shown apart."""
    for unseen in [*table.iter("script", "style"), *_UNSEEN(table)]:
        unseen.clear(keep_tail=True)
    for raised in list(table.iter("sup")):
        text = "".join(raised.itertext()).strip()
        if raised.find(".//a") is not None or re.fullmatch(r"\[.*\]|\*+", text):
            raised.clear(keep_tail=True)
        elif text[:1].isdecimal():
            raised.text = f"^{raised.text or ''}"
    for inner in list(table.iterdescendants("table")):
        for part in list(inner.iter(*_STRUCTURE)):
            part.tag = "div"
    for block in table.iter("br", "p", "div", "li"):
        block.text, block.tail = f" {block.text or ''}", f" {block.tail or ''}"
    etree.strip_tags(table, *set(map(attrgetter("tag"), table.iter(etree.Element))) - _STRUCTURE)


def _spread(lines: list[Element], spanning: set[Element | None]) -> tuple[list[list[Any]], list[Area]]:
    """Each cell in its own column, whatever the spans before it. `spanning` are the lines that have spans."""
    raw = pl.Series(list(map(attrgetter("text"), chain.from_iterable(lines))), dtype=pl.String)
    texts = iter(raw.str.replace_all(r"\s+", " ").str.strip_chars().replace("", None).to_list())
    rows: list[list[Any]] = []
    covered, merges = defaultdict[int, set[int]](set), []
    for row, line in enumerate(lines):
        if line not in spanning and row not in covered:
            rows.append(list(islice(texts, len(line))))
            continue
        values: list[str | None] = []
        for cell in line:
            while len(values) in covered[row]:
                values.append(None)
            column = len(values)
            height, width = _span(cell, "rowspan", len(lines) - row), _span(cell, "colspan", 1000)
            values += [next(texts), *[None] * (width - 1)]
            if len(values) > EXCEL_COLUMNS:
                raise ChainsheetError(f"the table has more than {EXCEL_COLUMNS:,} columns. Read a smaller one.")
            if height * width > 1:
                merges.append(Area(row + 1, column + 1, row + height, column + width))
                for below in range(row + 1, row + height):
                    covered[below].update(range(column, column + width))
        rows.append(values)
    widest = max(map(len, rows), default=0)
    return [values + [None] * (widest - len(values)) for values in rows], merges


def _span(cell: Element, name: str, most: int) -> int:
    digits = cell.get(name, "").strip()
    if not digits.isdecimal():
        return 1
    return min(int(digits[:9]) or (most if name == "rowspan" else 1), most)
