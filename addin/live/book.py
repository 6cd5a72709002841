"""The Book that is open in Excel. Any thread may use it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any
from unicodedata import normalize

lazy from xlwings import XlwingsError
lazy from xlwings.utils import fullname_url_to_local_path

from ...engine.model.book import NamedArea, Saved
from ...engine.model.cells import Area, Grid
from ...engine.model.chain import PRODUCT_SHEETS
from ...engine.model.changes import Change, WriteTable
from ...engine.model.problems import ChainsheetError
from .changing import make_change
from .faults import ExcelGone
from .native import native
from .pivots import refresh_pivots
from .reading import read_grid
from .rehearsal import rehearse
from .snapshot import copy_sheet, copy_workbook
from .thread import on_excel_thread
from .workbook import Workbook

RESULT_PATIENCE_SECONDS = 60.0
"""A run's results are worth waiting for the user to finish typing."""


class LiveBook:
    """It keeps none of Excel's objects between calls: held ones would keep a closed Excel in memory."""

    live = True

    def __init__(self, full_name: str, window: int = 0, note: str = "") -> None:
        """With no window named, every Excel is searched for the workbook."""
        self._full_name, self._window, self._note = full_name, window, note
        self._copies: dict[str | None, Path | None] = {}

    @classmethod
    def holding(cls, path: Path) -> LiveBook | None:
        """This file, if any Excel of this user's has it open."""

        def search(xlwings: Any) -> LiveBook | None:
            for app in xlwings.apps:
                for book in app.books:
                    if book.name.casefold() == path.name.casefold():
                        full_name = native.full_name(book)
                        with suppress(OSError):
                            if (local := _local_path(full_name)).is_absolute() and local.samefile(path):
                                return cls(full_name, app.hwnd or 0, f"{path.name} is open in Excel. Save it there.")
            return None

        return on_excel_thread(search)

    @cached_property
    def path(self) -> Path:
        return on_excel_thread(lambda xlwings: _local_path(self._full_name))

    def sheet_names(self) -> list[str]:
        return self.with_workbook(lambda workbook: list(workbook.sheets))

    def named_areas(self) -> list[NamedArea]:
        return self.with_workbook(Workbook.named_areas)

    def formula_of(self, name: str) -> str:
        return self.with_workbook(lambda workbook: workbook.formula_of(name))

    def read_grid(self, sheet: str, area: Area | None = None) -> Grid:
        return self.with_workbook(lambda workbook: read_grid(workbook, sheet, area))

    def data_file(self, sheet: str) -> Path:
        """One copy serves until this Book changes a sheet of the user's, so a run reads one state of it."""

        def copy(workbook: Workbook) -> Path:
            name = workbook.sheet_name(sheet)
            if name in PRODUCT_SHEETS:
                self._copies = {}
            if known := self._copies.get(None) or self._copies.get(name):
                return known
            workbook.recalculate()
            with workbook.held_still():
                if None not in self._copies:
                    self._copies[None] = copy_workbook(workbook, self._new_folder())
                path = self._copies[name] = self._copies[None] or copy_sheet(workbook, name, self._new_folder())
            return path

        return self.with_workbook(copy)

    def check(self, changes: Sequence[Change]) -> None:
        self.with_workbook(lambda workbook: rehearse(workbook, changes), _patience_for(changes))

    def apply(self, changes: Sequence[Change]) -> Saved:
        def apply(workbook: Workbook) -> list[str]:
            users = [change for change in changes if change.sheet not in PRODUCT_SHEETS]
            try:
                with workbook.held_still():
                    rehearse(workbook, changes)
                    if users:
                        self._copies = {}
                    _make_all(workbook, changes)
            finally:
                workbook.settle()
            if filled := [change.sheet for change in users if isinstance(change, WriteTable)]:
                with workbook.or_else_note("Excel was busy, so refresh any PivotTables yourself."):
                    refresh_pivots(workbook, filled)
            return workbook.notes

        notes = self.with_workbook(apply, _patience_for(changes)) if changes else []
        return Saved(self.path, " ".join(filter(None, [*notes, self._note])))

    def with_app[T](self, work: Callable[[Any], T], patience: float | None = None) -> T:
        """It works even if the workbook has been closed, and asks nothing of a lone Excel to find it."""

        def call(xlwings: Any) -> T:
            apps = native.apps(xlwings, self._window)
            return work(apps[0] if len(apps) == 1 else self._attach(xlwings).app)

        return on_excel_thread(call, patience)

    def with_workbook[T](self, work: Callable[[Workbook], T], patience: float | None = None) -> T:
        return on_excel_thread(lambda xlwings: work(self._attach(xlwings)), patience)

    def _attach(self, xlwings: Any) -> Workbook:
        for app in native.apps(xlwings, self._window):
            for book in app.books:
                if _same_name(native.full_name(book), self._full_name):
                    return Workbook(app, native.pinned(app, book))
        raise ExcelGone(_file_name(self._full_name))

    @cached_property
    def _scratch(self) -> TemporaryDirectory[str]:
        return TemporaryDirectory(prefix="chainsheet-", dir=native.scratch_folder(), ignore_cleanup_errors=True)

    def _new_folder(self) -> Path:
        return Path(mkdtemp(dir=self._scratch.name))


def _make_all(workbook: Workbook, changes: Sequence[Change]) -> None:
    for change in changes:
        try:
            make_change(workbook, change)
        except Exception as error:
            outcome = (
                "Your own cells were put back as they were."
                if _take_back(workbook)
                else "Some changes could not be taken back. Check the sheets, or close the workbook without saving."
            )
            if (explained := native.explain(error)) is None:
                raise
            raise ChainsheetError(f"{explained} That was while changing '{change.sheet}'. {outcome}") from error


def _take_back(workbook: Workbook) -> bool:
    """Each step counts on the one before it, so the first that fails is the last."""
    try:
        for step in workbook.way_back[::-1]:
            step()
    except Exception as error:
        if not isinstance(error, ChainsheetError) and native.explain(error) is None:
            raise
        return False
    return True


def _patience_for(changes: Sequence[Change]) -> float | None:
    return RESULT_PATIENCE_SECONDS if any(isinstance(change, WriteTable) for change in changes) else None


def _same_name(one: str, other: str) -> bool:
    return normalize("NFC", one) == normalize("NFC", other)


def _file_name(full_name: str) -> str:
    return full_name.replace("\\", "/").rpartition("/")[2]


@cache
def _local_path(full_name: str) -> Path:
    """With AutoSave, Excel gives a web address. Only a bare name is left if no synced copy is found."""
    if "://" not in full_name:
        return Path(full_name)
    # xlwings' own `fullname` would let a sheet of the workbook say where the workbook is.
    with suppress(XlwingsError, OSError, TypeError):
        return Path(fullname_url_to_local_path(full_name))
    return Path(_file_name(full_name))
