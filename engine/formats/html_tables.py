"""Reading a table of a web page."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, count, zip_longest
from operator import attrgetter
from typing import Any

import polars as pl
from lxml import etree
from msgspec.structs import replace
lazy from cssselect import HTMLTranslator, SelectorError

from ..model.cells import Area
from ..model.limits import EXCEL_COLUMNS, SHEET_CELLS
from ..model.names import plural
from ..model.problems import ChainsheetError
from ..values.bulk import grouped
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
_BREAK = re.compile(r"<(?=/?(?:br|p|div|li|[oud]l|d[dt]|h[1-6r]|pre|blockquote)[\s/>])", re.IGNORECASE)
"""Where a browser starts a new line, so that the digits on either side must not run together."""
_STRUCTURE = {"table", "caption", "thead", "tbody", "tfoot", "tr", "td", "th"}


def read_html(source: Source, options: ReadOptions, request: Request) -> Iterator[Block]:
    declared = _CHARSET.search(source.head(4096))
    # Browsers read a page that says Latin-1 as Windows-1252.
    encoding = re.sub("(?i)iso-8859-1$|us-ascii", "cp1252", declared[1].decode()) if declared else None
    text = whole_text(source, options.encoding or source.charset or encoding, request.note)
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True)
    page = etree.fromstring(_BREAK.sub(" <", text).encode(), parser)
    if any(error.type_name == "ERR_RESOURCE_LIMIT" for error in parser.error_log):
        raise ChainsheetError(
            "the page has too many unclosed tags to be read to its end. Save it again from a browser."
        )
    table = _choose(page, options.table, request.note)
    _leave_only_text(table)
    lines = _ROWS(table)
    if footer := _FOOTER_ROWS(table):
        if options.total_row == "keep":
            lines += footer
        else:
            request.note("the table's footer was left out. Set total row to keep if it is data.")
    rows, merges = _spread(lines, _SPANNING(table))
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
        except SelectorError, etree.XPathError:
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
            raised.addprevious(_mark("^"))
    for inner in list(table.iterdescendants("table")):
        for part in list(inner.iter(*_STRUCTURE)):
            part.tag = "div"
            part.addprevious(_mark(" "))
            part.append(_mark(" "))
    etree.strip_tags(table, *set(map(attrgetter("tag"), table.iter(etree.Element))) - _STRUCTURE)


def _mark(text: str) -> Element:
    """To put beside a text. Setting that text would fail if it held a control character."""
    mark = etree.Element("span")
    mark.text = text
    return mark


def _spread(lines: list[Element], spanning: list[Element]) -> tuple[list[list[Any]], list[Area]]:
    """Each cell in its own column: blanks go in wherever a span covers a place."""
    raw = pl.Series(list(map(attrgetter("text"), chain.from_iterable(lines))), dtype=pl.String)
    rows = grouped(raw.str.replace_all(r"\s+", " ").str.strip_chars().replace("", None).to_list(), map(len, lines))
    numbers: dict[Element | None, int] = dict(zip(lines, count()))
    spans = defaultdict[int, list[tuple[int, int, int]]](list)
    for cell in spanning:
        if (row := numbers.get(cell.getparent())) is not None:
            height, width = _span(cell, "rowspan", len(lines) - row), _span(cell, "colspan", 1000)
            if height * width > 1:
                spans[row].append((lines[row].index(cell), height, width))
    merges: list[Area] = []
    above: list[Area] = []
    for row in range(len(rows)) if spans else ():
        above = [area for area in above if area.bottom > row]
        if above or row in spans:
            begun = _make_way(rows[row], row + 1, spans.get(row, []), above)
            merges += begun
            above += begun
    if len(rows) * max(map(len, rows), default=0) > SHEET_CELLS:
        raise ChainsheetError(f"the table spreads over more than {SHEET_CELLS:,} cells. Read a smaller one.")
    return list(map(list, zip(*zip_longest(*rows), strict=True))) or rows, merges


def _make_way(values: list[Any], row: int, spans: list[tuple[int, int, int]], above: list[Area]) -> list[Area]:
    """Widens one row, and gives the areas of its `spans`, each of which is a cell's place, height and width."""
    waiting = sorted(above, key=attrgetter("left"), reverse=True)
    areas, added, settled = [], 0, 0
    for place, height, width in [*spans, (len(values) - 1, 1, 1)]:
        while waiting and waiting[-1].left <= place + added + 1:
            cover = waiting.pop()
            start, settled = max(cover.left - 1, settled), max(cover.right, settled)
            values[start:start] = [None] * (settled - start)
            added += settled - start
        if height * width > 1:
            left = place + added + 1
            values[left:left] = [None] * (width - 1)
            areas.append(Area(row, left, row + height - 1, left + width - 1))
            added, settled = added + width - 1, left + width - 1
        if len(values) > EXCEL_COLUMNS:
            raise ChainsheetError(f"the table has more than {EXCEL_COLUMNS:,} columns. Read a smaller one.")
    return areas


def _span(cell: Element, name: str, most: int) -> int:
    digits = cell.get(name, "").strip()
    if not digits.isdecimal():
        return 1
    return min(int(digits[:9]) or (most if name == "rowspan" else 1), most)
