"""Reading a table of a web page."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, compress, repeat
from operator import attrgetter, methodcaller
from typing import Any

import polars as pl
from lxml import etree
from msgspec.structs import replace
lazy from cssselect import HTMLTranslator, SelectorError

from ..model.cells import Area
from ..model.names import plural
from ..model.problems import ChainsheetError
from ..values.bulk import for_each, grouped
from ..values.inference import Note
from ..values.lanes import LOOSE, text_series
from ..values.nested import entry_rows
from ..xlsx.markup import ALL_TEXT, Element
from .blocks import Block
from .decoding import whole_text
from .grids import Cells, grid_block
from .html_spans import check_size, first_columns
from .options import ReadOptions, Request
from .source import Source

_CHARSET = re.compile(rb"""(?i)<meta[^>]*charset=["']?((?!utf|unicode)[\w-]+)""")
_ROWS = etree.XPath("tr | thead/tr | tbody/tr | form/tr")
_FOOTER_ROWS = etree.XPath("tfoot/tr")
_UNSEEN = etree.XPath(
    "descendant::*[@style][contains(translate(@style, ' ', ''), 'display:none')][ancestor::td or ancestor::th]"
    "[not(self::tr or self::td or self::th)]"
)
_RAISED_LINKS = etree.XPath("descendant::sup[.//a]")
_FOOTNOTE = re.compile(r"\s*(?:\[.*\]|\*+)\s*\Z")
_POWER = re.compile(r"\s*\d")
_EMPTY = methodcaller("clear", keep_tail=True)
_HAS_SPANS = etree.XPath("boolean(descendant::*[@rowspan or @colspan])")
_WIDEST_SPAN = 1_000
_BREAK = re.compile(r"<(?=/?(?:br|p|div|li|[oud]l|d[dt]|h[1-6r]|pre|blockquote|del|s|strike)[\s/>])", re.IGNORECASE)
"""Where a browser starts a new line or strikes text out, so that the digits on either side must not run together."""
_STRUCTURE = {"table", "caption", "thead", "tbody", "tfoot", "tr", "td", "th"}


def read_html(source: Source, options: ReadOptions, request: Request) -> Iterator[Block]:
    declared = _CHARSET.search(source.head(4096))
    # Browsers read a page that says Latin-1 as Windows-1252.
    encoding = re.sub("(?i)iso-8859-1$|us-ascii", "cp1252", declared[1].decode()) if declared else None
    text = whole_text(source, options.encoding or source.charset or encoding, request.note)
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True)
    page = etree.fromstring(_BREAK.sub("\n<", text).encode(), parser)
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
    rows, merges = _spread(lines, _HAS_SPANS(table))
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
        # A table that only lays the page out has few cells besides those that hold other tables.
        holders = Counter(map(next, map(methodcaller("iterancestors", "table"), tables), repeat(None)))
        largest = max(tables, key=lambda table: sum(map(len, _ROWS(table))) - holders[table])
        if len(tables) > 1:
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
    for_each(_EMPTY, [*table.iter("script", "style"), *_UNSEEN(table), *_RAISED_LINKS(table)])
    for_each(_EMPTY, _raised(table, _FOOTNOTE))
    for_each(Element.addprevious, _raised(table, _POWER), _marks("^"))
    inner = map(methodcaller("iter", *_STRUCTURE), table.iterdescendants("table"))
    parts = dict.fromkeys(chain.from_iterable(inner))
    for_each(setattr, parts, repeat("tag"), repeat("div"))
    for_each(Element.addprevious, parts, _marks("\n"))
    for_each(Element.append, parts, _marks("\n"))
    etree.strip_tags(table, *set(map(attrgetter("tag"), table.iter(etree.Element))) - _STRUCTURE)


def _raised(table: Element, pattern: re.Pattern[str]) -> list[Element]:
    return list(compress(table.iter("sup"), map(pattern.match, map(ALL_TEXT, table.iter("sup")))))


def _marks(text: str) -> Iterator[Element]:
    """To put beside texts. Setting such a text would fail if it held a control character."""
    mark = etree.Element("span")
    mark.text = text
    return map(methodcaller("__copy__"), repeat(mark))


def _spread(lines: list[Element], has_spans: bool) -> tuple[list[list[Any]], list[Area]]:
    """Each cell in its own column: blanks go in wherever a span covers a place."""
    cells, sizes = list(chain.from_iterable(lines)), pl.Series(list(map(len, lines)), dtype=pl.Int64)
    check_size(len(lines), max(map(len, lines), default=0))
    if not cells:
        return [[] for _ in lines], []
    texts = _as_shown(text_series(map(attrgetter("text"), cells)))
    tops = entry_rows(sizes).cast(pl.Int64) + 1
    merges: list[Area] = []
    if has_spans:
        # A row span of 0 goes on to the end of the table.
        heights = _spans(cells, "rowspan").replace(0, len(lines)).clip(upper_bound=len(lines) + 1 - tops)
        widths = _spans(cells, "colspan").clip(1, _WIDEST_SPAN)
        lefts = first_columns(sizes, heights, widths)
        rights = lefts + widths - 1
        sides = (side.filter(heights * widths > 1).to_list() for side in (tops, lefts, tops + heights - 1, rights))
        merges = list(map(Area, *sides, strict=True))
    else:
        lefts = rights = pl.int_ranges(1, sizes + 1, eager=True).explode(empty_as_null=False)
    width = int(rights.max())  # type: ignore[arg-type]
    check_size(len(lines), width)
    grid = texts.clear(len(lines) * width).scatter((tops - 1) * width + lefts - 1, texts)
    return grouped(grid.to_list(), repeat(width, len(lines))), merges


def _as_shown(texts: pl.Series) -> pl.Series:
    """With single spaces. A line break stays where a space would pass for a thousands mark."""
    parted = texts.str.replace_all(r"([0-9])\s*\n\s*([0-9]{3})\b", "${1}\0${2}")
    spaced = parted.str.replace_all(r"\s+", " ").str.strip_chars()
    return spaced.str.replace_all("\0", "\n", literal=True).replace("", None)


def _spans(cells: list[Element], name: str) -> pl.Series:
    typed = text_series(map(methodcaller("get", name), cells))
    return typed.str.extract(r"^\s*([0-9]{1,9})[0-9]*\s*$").cast(pl.Int64).fill_null(1)
