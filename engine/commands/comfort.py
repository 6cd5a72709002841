"""The comforts of a workbook: tidy chain sheets, and the dictionary of actions."""

from ..model.book import Book, Saved
from ..sheets.actions_sheet import actions_sheet
from .editing import Edited, TidyChains, apply_edit


def tidy(book: Book, chain: str | None = None) -> Edited:
    """Give one chain, or all, the columns, dropdowns and colours of a new one."""
    return apply_edit(book, TidyChains([chain] if chain else []))


def write_actions_sheet(book: Book) -> Saved:
    return book.apply(actions_sheet(book))
