"""Undo and redo. They are kept for each user and workbook, outside it, so that they outlast a process."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Any, TypedDict

from filelock import FileLock
from msgspec.structs import asdict

from ...model.book import Book, Saved
from ...model.cells import Cell, Grid
from ...model.changes import Change, DeleteRows, InsertRows, MoveRows, Position
from ...model.home import cache_folder
from ...model.names import find
from ...model.problems import Refused
from ...sheets.comforts import new_rows_look
from ...sheets.dropdowns import renewed_dropdowns
from ...sheets.reading import read_chain
from .edit import Edited
from .overlay import RowChange, grid_after, opposite
from .snapshot import (
    cell_from_json,
    cell_to_json,
    fingerprint,
    fingerprint_of,
    grid_or_empty,
    is_chain_sheet,
    restoring,
    typed_cells,
)

_MOST_KEPT = 50
_ROW_CHANGES: dict[str, type[RowChange]] = {kind.__name__: kind for kind in (InsertRows, DeleteRows, MoveRows)}


class _WayBack(TypedDict):
    """How to take one sheet from the state that has this fingerprint to the one before."""

    sheet: str
    fingerprint: str
    moves: list[tuple[str, dict[str, Any]]]
    cells: list[tuple[int, int, list[Any]]]


class _Entry(TypedDict):
    summary: str
    sheets: list[_WayBack]


def apply_undoably(book: Book, changes: Sequence[Change], before: Sequence[Grid], summary: str) -> Saved:
    """Apply the changes, which touch the typed cells of the sheets in `before`, as one step to undo."""
    with _stacks(book) as stacks:
        saved, entry = _apply(book, changes, before, summary)
        if entry:
            stacks["undo"] = [*stacks["undo"], entry][-_MOST_KEPT:]
            stacks["redo"] = []
    return saved


def undo(book: Book) -> Edited:
    return _step_back(book, "undo", "redo", "Undone")


def redo(book: Book) -> Edited:
    return _step_back(book, "redo", "undo", "Redone")


def undo_labels(book: Book) -> tuple[str | None, str | None]:
    """What Undo and Redo would do."""
    stacks = _read(_file(book))
    to_undo, to_redo = (stacks[name][-1]["summary"] if stacks[name] else None for name in ("undo", "redo"))
    return to_undo, to_redo


def _step_back(book: Book, verb: str, other: str, done: str) -> Edited:
    with _stacks(book) as stacks:
        if not stacks[verb]:
            raise Refused(f"there is nothing to {verb}.")
        entry = stacks[verb].pop()
        changes: list[Change] = []
        before = [grid_or_empty(book, way["sheet"]) for way in entry["sheets"]]
        for way, grid in zip(entry["sheets"], before, strict=True):
            if not find(grid.sheet, book.sheet_names()) or fingerprint(book, grid.sheet) != way["fingerprint"]:
                raise Refused(
                    f"the cells of '{grid.sheet}' have changed since, so nothing was {done.lower()}. Put them "
                    f"back as they were, or {verb} this by hand: {entry['summary']}"
                )
            changes += _going_back(grid, way)
        saved, reverse = _apply(book, changes, before, entry["summary"])
        if reverse:
            stacks[other].append(reverse)
    notes = [
        f"'{way['sheet']}' is now empty. Delete its tab if you do not need it."
        for way in entry["sheets"]
        if not way["cells"]
    ]
    return Edited(f"{done}: {entry['summary']}", tuple(filter(None, [*notes, saved.note])), before[0].sheet)


def _going_back(grid: Grid, way: _WayBack) -> list[Change]:
    changes: list[Change] = []
    for move in (_ROW_CHANGES[kind](**fields) for kind, fields in way["moves"]):
        grid = grid_after(grid, move)
        changes.append(move)
        chain = read_chain(grid) if is_chain_sheet(grid.sheet) else None
        if chain and isinstance(move, InsertRows) and move.before > chain.header_row:
            changes += new_rows_look(chain, move.before, move.count)
    wanted = {(row, column): cell_from_json(cell) for row, column, cell in way["cells"]}
    return [*changes, *restoring(grid, wanted)]


def _apply(book: Book, changes: Sequence[Change], before: Sequence[Grid], summary: str) -> tuple[Saved, _Entry | None]:
    """Also gives the entry that takes the changes back, unless they left the typed cells as they were."""
    tips: list[Change] = []
    sheets = list({*book.sheet_names(), *(change.sheet for change in changes)})
    for grid in (grid for grid in before if is_chain_sheet(grid.sheet)):
        after = grid
        for change in changes:
            after = grid_after(after, change) if _is_on(change, grid) else after
        tips += renewed_dropdowns(sheets, grid, after)
    saved = book.apply([*changes, *tips])
    ways = [_way_back(book, grid, changes) for grid in before]
    ways = [
        way
        for way, grid in zip(ways, before, strict=True)
        if way["moves"] or way["fingerprint"] != fingerprint_of(typed_cells(grid))
    ]
    return saved, _Entry(summary=summary, sheets=ways) if ways else None


def _is_on(change: Change, grid: Grid) -> bool:
    return find(change.sheet, [grid.sheet]) is not None


def _way_back(book: Book, before: Grid, changes: Sequence[Change]) -> _WayBack:
    moves = [opposite(change) for change in changes if isinstance(change, RowChange) and _is_on(change, before)]
    cells: Mapping[Position, Cell] = typed_cells(before)
    return _WayBack(
        sheet=before.sheet,
        fingerprint=fingerprint(book, before.sheet),
        moves=[(type(move).__name__, asdict(move)) for move in reversed(moves)],
        cells=[(row, column, cell_to_json(cell)) for (row, column), cell in cells.items()],
    )


def _file(book: Book) -> Path:
    place = book.path.resolve() if book.path.is_absolute() or not book.live else book.path
    return cache_folder() / f"undo-{sha256(os.fsencode(os.path.normcase(place))).hexdigest()[:32]}.json"


def _read(file: Path) -> dict[str, list[_Entry]]:
    try:
        stacks: dict[str, list[_Entry]] = json.loads(file.read_bytes())
    except FileNotFoundError, ValueError:
        return {"undo": [], "redo": []}
    return stacks


@contextmanager
def _stacks(book: Book) -> Iterator[dict[str, list[_Entry]]]:
    """The two stacks, which are written back only if the block succeeds."""
    file = _file(book)
    with FileLock(file.with_suffix(".lock")):
        stacks = _read(file)
        yield stacks
        file.write_text(json.dumps(stacks), encoding="ascii")
