"""Edits of a whole chain."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from msgspec.structs import replace

from ...model.book import Book
from ...model.cells import CellRef
from ...model.chain import CHAIN_PREFIX, Header
from ...model.changes import AddSheet, DeleteRows, InsertRows, Position, SetCells
from ...model.names import find, plural
from ...model.problems import Refused
from ...sheets.actions_sheet import actions_sheet
from ...sheets.comforts import comforts
from ...sheets.layout import CHAIN_TAB, CHAIN_WIDTHS, description_look, frozen, new_chain_cells
from ...sheets.reading import read_definitions
from .edit import Edit, Edited
from .editor import ChainEditor
from .snapshot import grid_or_empty

_LONGEST_SHEET_NAME = 31
_NOT_IN_SHEET_NAMES = "[]:*?/\\"


@dataclass(frozen=True)
class NewChain(Edit):
    name: str | None = None
    description: str = ""

    def perform(self, draft: Book) -> Edited:
        sheet = _checked_sheet(draft, self.name) if self.name and self.name.strip() else _free_sheet(draft)
        draft.apply([AddSheet(sheet, tab_colour=CHAIN_TAB), SetCells(sheet, new_chain_cells(self.description))])
        editor = ChainEditor(draft, sheet)
        draft.apply([*actions_sheet(draft), *comforts(editor.chain, editor.grid)])
        first = replace(editor.chain.cell, row=editor.chain.header_row + 1)
        return editor.finish(f"Added the chain {editor.chain.name}.", cell=first)


def _free_sheet(book: Book) -> str:
    return next(sheet for n in count(1) if not find(sheet := f"{CHAIN_PREFIX}{n}", book.sheet_names()))


def _checked_sheet(book: Book, name: str) -> str:
    name = " ".join(name.split())
    sheet = name if name.casefold().startswith(CHAIN_PREFIX.casefold()) else CHAIN_PREFIX + name
    if len(sheet) > _LONGEST_SHEET_NAME:
        raise Refused(f"a chain's name can have {_LONGEST_SHEET_NAME - len(CHAIN_PREFIX)} characters. Shorten it.")
    if any(mark in sheet for mark in _NOT_IN_SHEET_NAMES) or sheet.endswith("'"):
        raise Refused(f"a chain's name cannot hold any of {_NOT_IN_SHEET_NAMES} or end in an apostrophe. Change it.")
    if grid_or_empty(book, sheet).rows:
        raise Refused(f"there is already a sheet called '{sheet}'. Choose another name.")
    return find(sheet, book.sheet_names()) or sheet


@dataclass(frozen=True)
class DescribeChain(Edit):
    chain: str
    description: str

    def perform(self, draft: Book) -> Edited:
        editor = ChainEditor(draft, self.chain)
        text = self.description.strip()
        if text != editor.chain.description:
            _describe(editor, text.splitlines())
        return editor.finish(f"Changed the description of {editor.chain.name}.")


def _describe(editor: ChainEditor, lines: list[str]) -> None:
    """One line to a row. Numbers and formulas above the header may feed other cells, so they are never replaced."""
    chain = editor.chain
    rows = {row: cells for row, cells in editor.grid.rows.items() if row < chain.header_row}
    for row, cells in rows.items():
        for column, cell in cells.items():
            if cell.formula or not isinstance(cell.value, str):
                raise Refused(
                    "this is not plain text. Change the description in its own cells, so that nothing is lost.",
                    cell=CellRef(chain.sheet, row, column),
                )
    starts = [(row, min(cells)) for row, cells in rows.items()] or [(1, 1)] * (chain.header_row > 1)
    if (more := len(lines) - len(starts)) > 0:
        top = starts[-1][0] + 1 if starts else 1
        starts += [(row, 1) for row in range(top, top + more)]
        width = max(chain.columns.values())
        editor.apply([InsertRows(chain.sheet, top, more), *description_look(chain.sheet, top, top + more - 1, width)])
        editor.apply([frozen(chain.sheet, editor.chain.header_row)] if len(chain.columns) == len(Header) else [])
    cleared: dict[Position, str | None] = {(row, column): None for row, cells in rows.items() for column in cells}
    editor.apply([SetCells(chain.sheet, cleared | {at: line or None for at, line in zip(starts, lines, strict=False)})])


@dataclass(frozen=True)
class TidyChains(Edit):
    """Give chains every column, dropdowns, tips and colours. No step changes."""

    chains: Sequence[str] = ()
    """By default, all."""

    def perform(self, draft: Book) -> Edited:
        sheets = self.chains or [chain.sheet for chain in read_definitions(draft).chains.values()]
        if not sheets:
            raise Refused(f"this workbook has no chain. Add a sheet named '{CHAIN_PREFIX}…' with an Action header.")
        editors = [ChainEditor(draft, sheet) for sheet in sheets]
        draft.apply(actions_sheet(draft))
        for editor in editors:
            for header in CHAIN_WIDTHS:
                editor.column(header)
            draft.apply(comforts(editor.chain, editor.grid))
        return Edited(f"Tidied {', '.join(editor.chain.name for editor in editors)}.", sheet=editors[0].sheet)


@dataclass(frozen=True)
class ClearChain(Edit):
    chain: str

    def perform(self, draft: Book) -> Edited:
        editor = ChainEditor(draft, self.chain)
        steps, top = editor.chain.steps, editor.chain.header_row + 1
        if steps:
            editor.apply([DeleteRows(editor.sheet, steps[0].row, editor.row_below(None) - steps[0].row)])
        first = CellRef(editor.sheet, top, editor.chain.columns[Header.ACTION])
        return editor.finish(f"Cleared {plural(len(steps), 'step')} from {editor.chain.name}.", cell=first)
