"""Finds the Book for a path: the one that Excel has open if there is one, else the file."""

from collections.abc import Callable
from pathlib import Path

from ..model.book import Book
lazy from ..xlsx.file_book import FileBook

LiveFinder = Callable[[Path], Book | None]

_live_finders: list[LiveFinder] = []


def add_live_finder(finder: LiveFinder) -> None:
    if finder not in _live_finders:
        _live_finders.append(finder)


def open_book(path: Path, output: Path | None = None) -> Book:
    """With `output`, the saved file is read and changes go to that copy."""
    for finder in _live_finders if output is None else ():
        if book := finder(path):
            return book
    return FileBook(path, output)
