"""Finds out whether this user's Excel has a file open. It loads xlwings only if that seems so."""

from pathlib import Path

lazy import psutil

from ...engine.commands.opening import add_live_finder
from ...engine.model.book import Book
lazy from .book import LiveBook

_SYNCED_FOLDERS = ("onedrive", "cloudstorage", "sharepoint")


def look_in_excel() -> None:
    add_live_finder(find_live_book)


def find_live_book(path: Path) -> Book | None:
    if not _seems_open(path) or not excel_is_running():
        return None
    return LiveBook.holding(path)


def excel_is_running() -> bool:
    names = (process.info["name"] or "" for process in psutil.process_iter(["name"]))
    return any(name.lower() in ("excel.exe", "microsoft excel") for name in names)


def _seems_open(path: Path) -> bool:
    """Excel leaves an owner file beside a workbook, except in a synced folder. Windows also locks it."""
    path = path.resolve()
    if path.with_name(f"~${path.name}").exists() or any(word in str(path).lower() for word in _SYNCED_FOLDERS):
        return True
    try:
        path.open("r+b").close()
    except OSError as error:
        return isinstance(error, PermissionError)
    return False
