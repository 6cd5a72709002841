"""Reading Excel's XML format of 2003, which many systems still export under the ending .xls."""

from collections.abc import Iterable, Iterator
from datetime import datetime, time
from itertools import chain, repeat, starmap
from operator import methodcaller

import polars as pl
from lxml import etree

from ..model.cells import Area, ErrorValue
from ..model.limits import SHEET_CELLS
from ..model.problems import ChainsheetError
from ..values.bulk import grouped, repeated, where
from ..values.kinds import Kind
from ..values.lanes import text_series
from ..xlsx.markup import ALL_TEXT, Element
from .blocks import Block
from .grids import Cells, grid_block
from .options import ReadOptions, Request
from .source import Source
from .workbooks import choose_sheets
from .xlsx_sheets import NO_RESULT
from .xml_records import parse_xml

_SS = "{urn:schemas-microsoft-com:office:spreadsheet}"
_FIRST_DAY = datetime(1900, 1, 1)


def read_xml_spreadsheet(source: Source, options: ReadOptions, request: Request) -> Iterator[Block]:
    area = Area.parse(options.table or "")
    if options.table and area is None:
        raise ChainsheetError(f"'{options.table}' is not a range. For this format, give one such as B3:F20.")
    root = parse_xml(source, options, request.note)
    sheets = {sheet.get(f"{_SS}Name", ""): sheet for sheet in root.iter("{*}Worksheet")}
    hidden = {name: sheet.find("{*}WorksheetOptions/{*}Visible") is not None for name, sheet in sheets.items()}
    chosen = choose_sheets(hidden, options.sheet)
    if not options.sheet and len(sheets) > 1:
        request.note(f"read the sheet '{chosen[0]}'. Set sheet for another.")
    for name in chosen if options.sheet else chosen[:1]:
        try:
            cells = _cells(name, sheets[name])
        except ValueError as error:
            raise ChainsheetError(f"'{name}' is damaged ({error}). Open it in Excel and save it as .xlsx.") from None
        yield grid_block(cells, options, request.note, area)


def _cells(name: str, sheet: Element) -> Cells:
    lines = list(sheet.iter("{*}Row"))
    by_line = list(map(list, map(methodcaller("iterchildren", "{*}Cell"), lines)))
    elements = list(chain.from_iterable(by_line))
    numbers = pl.select(_counted(pl.lit(_numbers(lines, "Index")), pl.lit(1))).to_series()
    data = list(sheet.iter("{*}Data"))
    data_of = dict(zip(map(Element.getparent, data), data, strict=True))
    contents = list(map(data_of.get, elements, repeat(etree.Element("none"))))
    cells = pl.DataFrame(
        {
            "row": pl.Series(repeated(numbers.to_list(), map(len, by_line)), dtype=pl.Int64),
            "index": _numbers(elements, "Index"),
            "down": _numbers(elements, "MergeDown").fill_null(0),
            "across": _numbers(elements, "MergeAcross").fill_null(0),
            "has_formula": _attribute(elements, "Formula") != "",
            "has_data": pl.Series(list(map(data_of.__contains__, elements)), dtype=pl.Boolean),
            "type": _attribute(contents, "Type"),
            "text": text_series(map(ALL_TEXT, contents)),
        }
    )
    row, column, down, across = map(pl.col, ("row", "column", "down", "across"))
    starts = pl.col("index").fill_null(pl.when(row.is_first_distinct()).then(1))
    cells = cells.with_columns(column=_counted(starts, 1 + across.shift(fill_value=0)))
    height, width = max(numbers.to_list(), default=0), cells.select(column.max()).item() or 0
    if height * width > SHEET_CELLS:
        raise ValueError(f"it spreads over more than {SHEET_CELLS:,} cells")
    placed: dict[int, object] = {}
    for own in cells.filter(pl.col("text") != "").partition_by("type"):
        places = (own["row"] - 1) * width + own["column"] - 1
        placed.update(zip(places.to_list(), _values(own["type"][0], own["text"].to_list()), strict=True))
    merged = cells.filter(down + across > 0).select(row, column, bottom=row + down, right=column + across)
    unsaved = cells.filter(pl.col("has_formula") & ~pl.col("has_data")).select(row, column)
    rows = grouped(map(placed.get, range(height * width)), repeat(width, height))
    merges = list(starmap(Area, merged.rows()))
    return Cells(rows, Kind.TEXT, name, merges, untrusted=dict.fromkeys(unsaved.rows(), NO_RESULT))


def _counted(given: pl.Expr, step: pl.Expr) -> pl.Expr:
    """A row or cell says its number only where it does not follow on from the last."""
    following = given.is_null().cast(pl.Int64).mul(step).cum_sum()
    return following + (given - following).forward_fill().fill_null(0)


def _attribute(elements: Iterable[Element], name: str) -> pl.Series:
    return text_series(map(methodcaller("get", _SS + name), elements))


def _numbers(elements: Iterable[Element], name: str) -> pl.Series:
    texts = _attribute(elements, name).str.strip_chars()
    numbers = texts.cast(pl.UInt32, strict=False).cast(pl.Int64)
    if numbers.null_count() > texts.null_count() or (name == "Index" and 0 in numbers):
        raise ValueError(f"a cell or row has an impossible {name}")
    return numbers


def _values(declared: str | None, texts: list[str]) -> Iterable[object]:
    match declared:
        case "Number":
            return map(float, texts)
        case "Boolean":
            return map({"1", "true"}.__contains__, map(str.strip, texts))
        case "Error":
            return map(ErrorValue, texts)
        case "DateTime":
            moments = list(map(methodcaller("replace", tzinfo=None), map(datetime.fromisoformat, texts)))
            times = list(map(datetime.time, moments))
            days = where(map(time.min.__eq__, times), map(datetime.date, moments), moments)
            return where(map(_FIRST_DAY.__gt__, moments), times, days)
    return texts
