"""Edits of the rows of `ETL Tests`."""

import json
from dataclasses import dataclass

from ...model.book import Book
from ...model.cells import EMPTY_CELL, Cell, CellRef
from ...model.chain import TESTS_SHEET, ChainTest
from ...model.changes import AddSheet, DeleteRows, SetCells
from ...model.limits import EXCEL_CELL_CHARACTERS
from ...model.names import fold, suggest
from ...model.problems import Refused
from ...sheets.headed import HeadedGrid
from ...sheets.layout import SETUP_TAB, header_cells, listing_look
from ...sheets.reading import TEST_HEADERS
from .edit import Edit, Edited
from .editor import ChainEditor
from .snapshot import grid_or_empty, writing


def check_json(text: str) -> None:
    """Text that opens no list or object is the name of a range, and passes."""
    if len(text) > EXCEL_CELL_CHARACTERS:
        raise Refused("this is more than a cell can hold. Put the rows on a sheet, and type their range's name.")
    if text.lstrip().startswith(("{", "[")):
        try:
            json.loads(text)
        except json.JSONDecodeError as error:
            raise Refused(
                f"this is not JSON at line {error.lineno}, column {error.colno}: {error.msg[0].lower()}{error.msg[1:]}."
            ) from None
        except RecursionError:
            raise Refused("this JSON is nested too deeply. Flatten it.") from None


@dataclass(frozen=True)
class SetTest(Edit):
    """Adds the test if the chain has none of that name. None leaves a part as it is."""

    chain: str
    test: str
    name: str | None = None
    description: str | None = None
    input: str | None = None
    expected: str | None = None
    parameters: str | None = None

    def perform(self, draft: Book) -> Edited:
        editor = ChainEditor(draft, self.chain)
        old, name = _test(editor, self.test), (self.test if self.name is None else self.name).strip()
        if not name:
            raise Refused("a test needs a name. Type one.")
        if _test(editor, name) not in (None, old):
            raise Refused(f"{editor.chain.name} already has a test called {name}. Choose another name.")
        given = {"Input": self.input, "Expected": self.expected, "Parameters": self.parameters}
        for header, text in given.items():
            try:
                check_json(text or "")
            except Refused as fault:
                raise Refused(f"{header}: {fault.message}", setting=header.lower()) from None
        texts = {"Chain": None if old else editor.chain.name, "Test": name, "Description": self.description, **given}
        sheet = _tests_sheet(draft)
        row = old.cell.row if old else sheet.grid.last_row + 1
        columns, cells = dict(sheet.columns), {}
        for header, text in texts.items():
            if text is None or text == sheet.entry(row, header).text:
                continue
            if header not in columns:
                columns[header] = max(sheet.grid.last_column, *columns.values()) + 1
                cells[sheet.header_row, columns[header]] = Cell(header)
            cells[row, columns[header]] = Cell(text, None, "@") if text else EMPTY_CELL
        draft.apply(writing(sheet.grid.sheet, cells))
        cell = CellRef(sheet.grid.sheet, row, columns["Test"])
        return Edited(f"{'Changed' if old else 'Added'} the test {name}.", sheet=cell.sheet, rows=(row,), cell=cell)


@dataclass(frozen=True)
class DeleteTest(Edit):
    chain: str
    test: str

    def perform(self, draft: Book) -> Edited:
        editor = ChainEditor(draft, self.chain)
        if (test := _test(editor, self.test)) is None:
            known = [test.name for test in editor.tests()]
            raise Refused(f"{editor.chain.name} has no test '{self.test}'.{suggest(self.test, known)}")
        sheet, row = _tests_sheet(draft), test.cell.row
        own = {(row, column): None for column in sheet.columns.values()}
        # Other cells on the row may belong to a range that holds some test's rows.
        shared = not sheet.grid.rows[row].keys() <= set(sheet.columns.values())
        draft.apply([SetCells(test.cell.sheet, own) if shared else DeleteRows(test.cell.sheet, row, 1)])
        return Edited(f"Deleted the test {test.name}.", sheet=test.cell.sheet)


def _test(editor: ChainEditor, name: str) -> ChainTest | None:
    return next((test for test in editor.tests() if fold(test.name) == fold(name)), None)


def _tests_sheet(draft: Book) -> HeadedGrid:
    if not grid_or_empty(draft, TESTS_SHEET).rows:
        draft.apply([AddSheet(TESTS_SHEET, tab_colour=SETUP_TAB), SetCells(TESTS_SHEET, header_cells(TEST_HEADERS))])
        draft.apply(listing_look(draft.read_grid(TESTS_SHEET)))
    sheet = HeadedGrid.find(draft.read_grid(TESTS_SHEET), TEST_HEADERS[0], TEST_HEADERS)
    if sheet is None:
        raise Refused(f"'{TESTS_SHEET}' has no header row. Add one with {', '.join(TEST_HEADERS)}.")
    return sheet
