"""Reading Excel's XML format of 2003, which many systems still export under the ending .xls."""

from collections.abc import Iterator
from datetime import datetime, time
from typing import Any

from ..model.cells import Area, ErrorValue
from ..model.limits import SHEET_CELLS
from ..model.problems import ChainsheetError
from ..values.kinds import Kind
from ..xlsx.markup import Element
from .blocks import Block
from .grids import Cells, grid_block
from .options import ReadOptions, Request
from .source import Source
from .workbooks import choose_sheets
from .xlsx_sheets import NO_RESULT
from .xml_records import parse_xml

_SS = "{urn:schemas-microsoft-com:office:spreadsheet}"


def read_xml_spreadsheet(source: Source, options: ReadOptions, request: Request) -> Iterator[Block]:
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
        yield grid_block(cells, options, request.note, Area.parse(options.table or ""))


def _cells(name: str, sheet: Element) -> Cells:
    placed: dict[tuple[int, int], object] = {}
    merges, untrusted, row = [], {}, 0
    for line in sheet.iter("{*}Row"):
        row, column = int(line.get(f"{_SS}Index", row + 1)), 0
        for cell in line.iterchildren("{*}Cell"):
            column = int(cell.get(f"{_SS}Index", column + 1))
            placed[row, column] = _value(cell.find("{*}Data"))
            if cell.get(f"{_SS}Formula") and cell.find("{*}Data") is None:
                untrusted[row, column] = NO_RESULT
            down, across = int(cell.get(f"{_SS}MergeDown", 0)), int(cell.get(f"{_SS}MergeAcross", 0))
            merges += [Area(row, column, row + down, column + across)] if down or across else []
            column += across
    width = max((column for _, column in placed), default=0)
    if row * width > SHEET_CELLS:
        raise ValueError(f"it spreads over more than {SHEET_CELLS:,} cells")
    rows: list[list[Any]] = [[placed.get((at + 1, column + 1)) for column in range(width)] for at in range(row)]
    return Cells(rows, Kind.TEXT, name, merges, untrusted=untrusted)


def _value(data: Element | None) -> object:
    text = "" if data is None else "".join(data.itertext())
    if data is None or not text:
        return None
    match data.get(f"{_SS}Type"):
        case "Number":
            return float(text)
        case "Boolean":
            return text.strip() in ("1", "true")
        case "Error":
            return ErrorValue(text)
        case "DateTime":
            moment = datetime.fromisoformat(text).replace(tzinfo=None)
            return moment.time() if moment.year < 1900 else moment.date() if moment.time() == time.min else moment
    return text
