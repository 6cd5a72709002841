"""A workbook's definitions as text, for review and for version control."""

from pathlib import Path

from msgspec.structs import replace

from ..model.book import Book
from ..model.cells import Area, Grid, split_sheet
from ..model.chain import PARAMETERS_SHEET, TESTS_SHEET, Definitions, Header
from ..model.limits import EXCEL_COLUMNS, EXCEL_ROWS
from ..model.names import find, fold
from ..model.problems import Refused
from ..sheets.exported import FIRST_LINE, Exported, ExportedRange, ExportedSheet, to_text
from ..sheets.headed import HeadedGrid
from ..sheets.reading import PARAMETER_HEADERS, TEST_HEADERS, read_definitions, unmerged_chain, unmerged_listing
from .editing.mentions import stand_ins
from .editing.snapshot import typed_cells
from .replacing import write_over_earlier


def export(book: Book) -> str:
    """Chains, parameters, tests and the ranges that tests read. Nothing that a run fills in, and no other data."""
    definitions = read_definitions(book)
    if not definitions.chains:
        raise Refused(f"{book.path.name} has no chain, so there is nothing to export. Add one with chainsheet init.")
    chains = (
        HeadedGrid.find(book.read_grid(each.sheet), Header.ACTION, Header) for each in definitions.chains.values()
    )
    sheets = [ExportedSheet(_typed(unmerged_chain(each).grid), each.header_row) for each in chains if each]
    for name, headers in ((PARAMETERS_SHEET, PARAMETER_HEADERS), (TESTS_SHEET, TEST_HEADERS)):
        if (sheet := find(name, book.sheet_names())) and (
            found := HeadedGrid.find(book.read_grid(sheet), headers[0], headers)
        ):
            sheets.append(ExportedSheet(unmerged_listing(found).grid, found.header_row))
    return to_text(Exported(sheets, _ranges_of_tests(book, definitions)))


def write_export(text: str, path: Path) -> None:
    write_over_earlier(path, text.encode(), "export", FIRST_LINE.encode())


def _typed(grid: Grid) -> Grid:
    typed = typed_cells(grid)
    rows = {row: {at: cell for at, cell in cells.items() if (row, at) in typed} for row, cells in grid.rows.items()}
    return Grid(grid.sheet, {row: cells for row, cells in rows.items() if cells})


def _ranges_of_tests(book: Book, definitions: Definitions) -> dict[str, ExportedRange]:
    texts = [entry.text for test in definitions.tests for entry in (test.input, test.expected)]
    given = (each for text in texts for each in (text, *stand_ins(text).values()) if isinstance(each, str))
    references = [each.strip().removeprefix("=") for each in given]
    wanted, ranges = set(map(fold, references)), {}
    for named in book.named_areas():
        if fold(named.name) in wanted:
            area = replace(named.area, bottom=named.area.bottom - named.has_totals)
            ranges[named.name] = _filled_part(book, named.sheet, area, named=True)
    for reference in references:
        name, address = split_sheet(reference)
        if not find(reference, ranges) and (sheet := find(name, book.sheet_names())):
            area = Area.parse(address or "") or Area(1, 1, EXCEL_ROWS, EXCEL_COLUMNS)
            ranges[reference] = _filled_part(book, sheet, area, named=False)
    return ranges


def _filled_part(book: Book, sheet: str, area: Area, *, named: bool) -> ExportedRange:
    """Whole columns must not give a million lines, nor whole rows thousands of cells."""
    grid = book.read_grid(sheet, area)
    filled = replace(area, bottom=max(grid.last_row, area.top), right=max(grid.last_column, area.left))
    return ExportedRange(grid, filled, named)
