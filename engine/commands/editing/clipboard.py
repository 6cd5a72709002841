"""Copying and pasting steps, through a clipboard of the user's own that reaches across workbooks."""

import json
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, TypedDict

from ...model.book import Book
from ...model.cells import Cell, CellRef
from ...model.chain import Header
from ...model.home import cache_folder
from ...model.names import fold
from ...model.problems import Refused
from ...sheets.headed import shown
from ...values.publishing import publishing
from ...xlsx.references import Reference, rewrite
from .edit import Edit, Edited, StepRef, StepRefs
from .editor import ChainEditor, described, selected_steps
from .links import link_between_neighbours
from .mentions import mentions
from .snapshot import OUTCOME_HEADERS, cell_from_json, cell_to_json, writing


class _Copied(TypedDict):
    book: str
    cells: list[tuple[int, int, str, list[Any]]]
    """The row from 0, the column, the column's header, and the cell."""
    names: list[tuple[int, str]]
    """The row and name of each step that was named, or that another copied step refers to."""


def copy_steps(book: Book, chain: str, steps: StepRefs) -> Edited:
    editor = ChainEditor(book, chain)
    selected = selected_steps(editor.chain, steps)
    with publishing(_file()) as temporary:
        temporary.write_text(json.dumps(_copy(editor, steps)), encoding="ascii")
    return editor.finish(f"Copied {described(selected)}.", [step.row for step in selected])


@dataclass(frozen=True)
class PasteSteps(Edit):
    chain: str
    after: StepRef | None = None

    def perform(self, draft: Book) -> Edited:
        editor = ChainEditor(draft, self.chain)
        if not _file().exists():
            raise Refused("there is nothing to paste. Select some steps and click Copy first.")
        return _paste(editor, json.loads(_file().read_bytes()), editor.row_below(self.after), "Pasted")


@dataclass(frozen=True)
class DuplicateSteps(Edit):
    chain: str
    steps: StepRefs

    def perform(self, draft: Book) -> Edited:
        editor = ChainEditor(draft, self.chain)
        last = selected_steps(editor.chain, self.steps)[-1]
        return _paste(editor, _copy(editor, self.steps), editor.row_below(last.row), "Added")


def _file() -> Path:
    return cache_folder() / "clipboard.json"


def _copy(editor: ChainEditor, refs: StepRefs) -> _Copied:
    chain, grid = editor.chain, editor.grid
    steps = selected_steps(chain, refs)
    titles = {column: shown(cell.value, cell.number_format) for column, cell in grid.rows[chain.header_row].items()}
    titles |= {column: header.value for header, column in chain.columns.items()}
    offsets = {row: offset for offset, row in enumerate(row for step in steps for row in editor.rows_of(step))}
    used = {fold(name) for step in steps for name in mentions(chain, step)}
    return _Copied(
        book=str(editor.draft.path),
        cells=[
            (offset, column, titles.get(column, ""), cell_to_json(cell))
            for row, offset in offsets.items()
            for column, cell in grid.rows.get(row, {}).items()
            if titles.get(column) not in (*OUTCOME_HEADERS, Header.STEP)
        ],
        names=[(offsets[step.row], step.name) for step in steps if step.named or fold(step.name) in used],
    )


def _paste(editor: ChainEditor, copied: _Copied, top: int, verb: str) -> Edited:
    height = max(offset for offset, *_ in copied["cells"]) + 1
    taken = {fold(step.name) for step in editor.chain.steps}
    editor.insert_rows(top, height)
    columns = _columns_for(editor, {column: title for _, column, title, _ in copied["cells"]})
    cells = {}
    for offset, column, _, kept in copied["cells"]:
        place = CellRef(editor.sheet, top + offset, columns[column])
        cells[place.row, place.column] = _portable(editor, cell_from_json(kept), place, copied["book"])
    editor.apply(writing(editor.sheet, cells))

    names = {}
    avoided = taken | {fold(name) for _, name in copied["names"]}
    for offset, name in copied["names"]:
        names[fold(name)] = new = _free_name(name, avoided) if fold(name) in taken else name
        avoided.add(fold(new))
        editor.write({(top + offset, Header.STEP): new})
    editor.keep_default_names()
    rows = [step.row for step in editor.chain.steps if top <= step.row < top + height]
    editor.repoint(editor.chain, map(editor.step, rows), names)
    link_between_neighbours(editor, rows[0], rows[-1])
    pasted = list(map(editor.step, rows))
    editor.notes += [note for step in pasted for note in editor.unknown_names(step)]
    return editor.finish(f"{verb} {described(pasted)}.", rows)


def _free_name(name: str, taken: set[str]) -> str:
    stem, _, number = name.rpartition(" ")
    base = stem if stem and number.isdecimal() and len(number) < 3 else name
    return next(candidate for n in count(2) if fold(candidate := f"{base} {n}") not in taken)


def _columns_for(editor: ChainEditor, titles: dict[int, str]) -> dict[int, int]:
    """Where each copied column goes: under the same header, which is added if need be."""
    columns: dict[int, int] = {}
    for column, title in sorted(titles.items(), key=lambda item: (not item[1], item[0])):
        header = editor.grid.rows[editor.chain.header_row]
        alike = [at for at, cell in header.items() if fold(shown(cell.value, cell.number_format)) == fold(title)]
        free = [at for at in alike if at not in columns.values()]
        if title in tuple(Header):
            columns[column] = editor.column(Header(title))
        elif title:
            columns[column] = free[0] if free else editor.add_column(title)
        else:
            columns[column] = next(at for at in count(column) if at not in header and at not in columns.values())
    return columns


def _portable(editor: ChainEditor, cell: Cell, place: CellRef, source: str) -> Cell:
    """An Excel formula is kept only where it must mean the same cells as it did. Else its result is."""
    if not cell.formula:
        return cell
    references: list[Reference] = []
    rewrite(cell.formula, references.append)
    if source == str(editor.draft.path) and all(reference.sheet for reference in references):
        return cell
    editor.notes.append(f"{place}: the result of {cell.formula} was pasted, since here it would mean other cells.")
    return Cell(cell.value, None, cell.number_format)
