"""A file with a sheet as it is now, unsaved edits included, for the fast readers."""

from pathlib import Path
from zipfile import is_zipfile

from .native import native
from .workbook import Workbook


def copy_workbook(workbook: Workbook, folder: Path) -> Path | None:
    """None where Excel cannot save a copy that the readers could open, as of a workbook with a password."""
    ending = Path(workbook.book.name).suffix.lower()
    path = folder / workbook.book.name
    copied = ending in (".xlsx", ".xlsm") and native.save_copy(workbook.book, path)
    return path if copied and is_zipfile(path) else None


def copy_sheet(workbook: Workbook, sheet: str, folder: Path) -> Path:
    """Its formulas keep their results, as links to the workbook that it came from."""
    path = folder / f"{folder.name}.xlsx"
    with workbook.in_front(sheet) as original:
        original.impl.copy(before=None, after=None)
        copy = workbook.app.books.active
        assert copy.name != workbook.book.name
        try:
            copy.save(path)
        finally:
            copy.close()
    return path
