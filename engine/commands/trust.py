"""Approving what a workbook does outside itself."""

from collections.abc import Sequence

from ..model.book import Book
from ..services.approval import Approvals, Need
from .options import DEFAULTS, Options
from .validate import needs_of


def unapproved(book: Book, chain: str | None = None, options: Options = DEFAULTS) -> list[Need]:
    """What the settings show, and what the last run was refused because only its data showed it."""
    return list(dict.fromkeys([*needs_of(book, chain, options), *Approvals(book.path).waiting()]))


def approved(book: Book) -> list[Need]:
    return Approvals(book.path).granted()


def approve(book: Book, needs: Sequence[Need]) -> None:
    Approvals(book.path).grant(needs)


def withdraw(book: Book) -> None:
    Approvals(book.path).revoke()
