"""Choosing what to read from xlsx, xlsm, xlsb, xls and ods: a sheet, a table or a range."""

from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase

from msgspec.structs import replace

from ..model.book import NamedArea
from ..model.cells import Area, split_sheet
from ..model.limits import EXCEL_ROWS
from ..model.names import find, fold, suggest
from ..model.problems import ChainsheetError
from .blocks import Block, numbers_from
from .grids import grid_block
from .headers import is_empty
from .large_sheets import even_sheet
from .options import ReadOptions, Request
from .source import Source
from .spreadsheet import Spreadsheet
from .totals import without_total

_NOTE_LINES = 10


def read_workbook(source: Source, options: ReadOptions, request: Request) -> Iterator[Block]:
    book = Spreadsheet(source)
    if options.table:
        named = find_area(options.table, book.xlsx.named_areas() if book.xlsx else [])
        sheet, address = (named.sheet, None) if named else split_sheet(options.table)
        area = named.area if named else Area.parse(address or options.table)
        if area is None:
            known = [each.name for each in book.xlsx.named_areas()] if book.xlsx else []
            raise ChainsheetError(f"there is no table or name '{options.table}'.{suggest(options.table, known)}")
        chosen = choose_sheets(book.sheets, sheet if named or address else options.sheet)
        for name in chosen if options.sheet else chosen[:1]:
            yield _read_area(book, named or NamedArea("", name, area, False), options, request)
    elif options.sheet:
        for name in choose_sheets(book.sheets, options.sheet):
            yield _read_sheet(book, name, options, request)
    else:
        yield _first_table(book, options, request)


def find_area(name: str, areas: Sequence[NamedArea]) -> NamedArea | None:
    return next((area for area in areas if fold(area.name) == fold(name)), None)


def choose_sheets(sheets: Mapping[str, bool], wanted: str | None) -> list[str]:
    """By name, position or pattern. `sheets` says of each whether it is hidden."""
    visible = [name for name, hidden in sheets.items() if not hidden]
    if wanted is None:
        return visible or list(sheets)
    if name := find(wanted, sheets):
        return [name]
    if wanted.isdecimal() and 0 < int(wanted) <= len(visible):
        return [visible[int(wanted) - 1]]
    if matches := [name for name in visible if fnmatchcase(fold(name), fold(wanted))]:
        return matches
    raise ChainsheetError(f"there is no sheet '{wanted}'.{suggest(wanted, sheets)}")


def _first_table(book: Spreadsheet, options: ReadOptions, request: Request) -> Block:
    """The first visible sheet with more than one column, since one of notes often comes before it."""
    best, said = Block({}, numbers_from(0, 0)), ["it is empty."]
    for name in choose_sheets(book.sheets, None):
        notes: list[str] = []
        block = _read_sheet(book, name, options, replace(request, note=notes.append))
        if len(block.columns) > 1 or (block.columns and not best.columns):
            best, said = block, notes
        if len(block.columns) > 1 or len(block) > _NOTE_LINES:
            break
    if best.columns and len(book.sheets) > 1:
        others = ", ".join(f"'{other}'" for other in book.sheets if other != best.sheet)
        request.note(f"read the sheet '{best.sheet}'. Set sheet for another: {others}.")
    for message in said:
        request.note(message)
    return best


def _read_area(book: Spreadsheet, named: NamedArea, options: ReadOptions, request: Request) -> Block:
    area = named.area
    if named.has_totals and options.total_row == "drop":
        request.note(f"the total row of the table {named.name} was left out.")
        area = replace(area, bottom=area.bottom - 1)
    elif named.is_table and (block := _quickly(book, named.sheet, options, request, area)):
        return block
    cells = book.cells(named.sheet, options, request, area.top)
    cells.more = cells.more and area.bottom > len(cells.rows)
    return grid_block(cells, options, request.note, area, declared=area.height < EXCEL_ROWS)


def _read_sheet(book: Spreadsheet, sheet: str, options: ReadOptions, request: Request) -> Block:
    tables = [] if options.header else book.tables(sheet)
    if len(tables) > 1:
        names = ", ".join(table.name for table in tables)
        raise ChainsheetError(f"the sheet '{sheet}' has several tables: {names}. Name the one to read.")
    if tables and tables[0].has_totals:
        return _read_area(book, tables[0], options, request)
    if block := _quickly(book, sheet, options, request, tables[0].area if tables else None):
        return block
    cells = book.cells(sheet, options, request, tables[0].area.top if tables else 1)
    if not tables:
        return grid_block(cells, options, request.note)
    # Programs that add rows below a table often leave its declared size as it was.
    area = tables[0].area
    below = (row[area.left - 1 : area.right] for row in cells.rows[area.bottom :])
    added = next((count for count, row in enumerate(below) if is_empty(row)), max(len(cells.rows) - area.bottom, 0))
    area = replace(area, bottom=area.bottom + added)
    if len(cells.rows) > area.bottom or (cells.rows and len(cells.rows[0]) > area.right) or area.left > 1:
        request.note(f"read {area}, the table {tables[0].name}. Set header to read all of the sheet instead.")
    block = grid_block(cells, options, request.note, area, declared=True)
    return without_total(block, options, request.note) if added and not cells.more else block


def _quickly(book: Spreadsheet, sheet: str, options: ReadOptions, request: Request, table: Area | None) -> Block | None:
    if book.xlsx and request.head is None and book.is_large(sheet):
        return even_sheet(book.xlsx, book.xlsx.worksheet(sheet), options, request, table)
    return None
