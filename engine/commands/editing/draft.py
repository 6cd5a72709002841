"""A workbook with edits that are not saved yet."""

from collections.abc import Sequence
from copy import copy
from pathlib import Path

from msgspec.structs import replace

from ...model.book import Book, NamedArea, Saved
from ...model.cells import Area, Grid
from ...model.chain import PRODUCT_SHEETS
from ...model.changes import AddSheet, Change
from ...model.names import find, fold, plural
from ...model.problems import Refused
from .edit import Edit, Edited
from .history import apply_undoably
from .overlay import grid_after
from .snapshot import fingerprint, fingerprint_of, grid_or_empty, typed_cells


class DraftBook:
    """A Book that holds its changes in memory. Each sheet is as it was when the draft first read it."""

    def __init__(self, base: Book) -> None:
        self.base = base
        self._forget()

    def _forget(self) -> None:
        self._first_seen: dict[str, Grid] = {}
        self._changed: dict[str, Grid] = {}
        self._changes: tuple[Change, ...] = ()
        self._done: tuple[Edited, ...] = ()

    @property
    def path(self) -> Path:
        return self.base.path

    @property
    def live(self) -> bool:
        return self.base.live

    def sheet_names(self) -> list[str]:
        names = self.base.sheet_names()
        added = (change.sheet for change in self._changes if isinstance(change, AddSheet))
        return names + [name for name in dict.fromkeys(added) if not find(name, names)]

    def named_areas(self) -> list[NamedArea]:
        return self.base.named_areas()

    def formula_of(self, name: str) -> str:
        return self.base.formula_of(name)

    def read_grid(self, sheet: str, area: Area | None = None) -> Grid:
        key = fold(sheet)
        if key not in self._first_seen:
            if area:
                return self.base.read_grid(sheet, area)
            self._first_seen[key] = self.base.read_grid(sheet)
        grid = self._changed.get(key, self._first_seen[key])
        return _within(grid, area) if area else grid

    def data_file(self, sheet: str) -> Path:
        return self.base.data_file(sheet)

    def check(self, changes: Sequence[Change]) -> None:
        self.base.check([*self._changes, *changes])

    def apply(self, changes: Sequence[Change]) -> Saved:
        changed = dict(self._changed)
        for change in changes:
            key = fold(change.sheet)
            if key not in self._first_seen:
                self._first_seen[key] = grid_or_empty(self.base, change.sheet)
            changed[key] = grid_after(changed.get(key, self._first_seen[key]), change)
        self._changed, self._changes = changed, (*self._changes, *changes)
        return Saved(self.path)

    @property
    def changes(self) -> tuple[Change, ...]:
        return self._changes

    def fork(self) -> DraftBook:
        return copy(self)

    def edit(self, edit: Edit) -> Edited:
        trial = self.fork()
        edited = edit.perform(trial)
        self._changed, self._changes = trial._changed, trial._changes
        self._done = (*self._done, edited)
        return edited

    def changed_meanwhile(self) -> list[str]:
        """The edited sheets whose cells are no longer those that the edits were made on."""
        return [
            grid.sheet
            for grid in self._edited_sheets()
            if fingerprint(self.base, grid.sheet) != fingerprint_of(typed_cells(grid))
        ]

    def save(self) -> Edited:
        """Write all the edits at once, as one step to undo."""
        if sheets := self.changed_meanwhile():
            raise Refused(
                f"the cells of '{sheets[0]}' changed while you were editing, so nothing was saved. "
                "Cancel, and make the edit again."
            )
        results = self._done
        result = results[-1] if results else Edited("There was nothing to save.")
        notes = [note for edited in results for note in edited.notes]
        if len(results) > 1:
            result = replace(result, summary=f"Made {plural(len(results), 'edit')}.")
        if self._changes:
            notes.append(apply_undoably(self.base, self._changes, self._edited_sheets(), result.summary).note)
        self._forget()
        return replace(result, notes=tuple(filter(None, dict.fromkeys(notes))))

    def _edited_sheets(self) -> list[Grid]:
        """As they were before."""
        return [self._first_seen[key] for key in self._changed if not find(key, PRODUCT_SHEETS)]


def _within(grid: Grid, area: Area) -> Grid:
    rows = {
        row: {column: cell for column, cell in cells.items() if area.contains(row, column)}
        for row, cells in grid.rows.items()
    }
    return Grid(grid.sheet, {row: cells for row, cells in rows.items() if cells})


def apply_edit(book: Book, edit: Edit) -> Edited:
    draft = DraftBook(book)
    draft.edit(edit)
    return draft.save()
