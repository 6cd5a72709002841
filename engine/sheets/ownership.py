"""Tells the product's own sheets from a user's that have the same name, which must never be overwritten.

A sheet is known by its headings. Unlike a hidden mark, they outlive a save in any program, and they go when a user
empties the sheet for something else.
"""

import re
from collections.abc import Callable, Sequence

from ..model.book import Book
from ..model.cells import Area, CellRef, Grid
from ..model.chain import (
    ACTIONS_SHEET,
    DEBUG_SHEET,
    LOG_SHEET,
    PREVIEW_SHEET,
    PROBLEMS_SHEET,
    REPORTS_SHEET,
    TREE_SHEET,
)
from ..model.names import find
from ..model.problems import Refused

PROBLEM_HEADERS = ("Severity", "Sheet", "Cell", "Problem")
TREE_HEADERS = ("What each chain calls, reads and writes", "Kind", "Step", "Note")
LOG_HEADERS = ("Started", "Chain", "Step", "Status")
ACTIONS_HEADERS, ACTIONS_HEADER_ROW = ("Category", "Subgroup", "Action", "Setting"), 4
"""These two sheets have more columns, which do not count here."""
PREVIEW_FACTS = ("Type", "Blanks", "Distinct", "Minimum", "Maximum")

_TOP = Area(1, 1, 25, 4)
_DEBUG_TITLE = re.compile(r".+ > .+: (?:the first \d+ of )?[\d,]+ rows?", re.DOTALL)


def _headed(headers: Sequence[str], row: int = 1) -> Callable[[Grid], bool]:
    return lambda top: all(top.cell(row, at).value == header for at, header in enumerate(headers, 1))


def _lists_facts(top: Grid) -> bool:
    return tuple(cells[1].value for cells in top.rows.values() if 1 in cells)[-len(PREVIEW_FACTS) :] == PREVIEW_FACTS


_IS_OURS: dict[str, Callable[[Grid], bool]] = {
    PROBLEMS_SHEET: _headed(PROBLEM_HEADERS),
    TREE_SHEET: _headed(TREE_HEADERS),
    LOG_SHEET: _headed(LOG_HEADERS),
    REPORTS_SHEET: _headed(("Report", "Started", "Status", "Alert")),
    ACTIONS_SHEET: _headed(ACTIONS_HEADERS, ACTIONS_HEADER_ROW),
    PREVIEW_SHEET: _lists_facts,
    DEBUG_SHEET: lambda top: bool(_DEBUG_TITLE.fullmatch(str(top.cell(1, 1).value))),
}
# A sheet with no cells may hold pictures. These two are refilled even so, since runs and edits cannot do without them.
_USED_IF_EMPTY = (LOG_SHEET, ACTIONS_SHEET)


def is_users(book: Book, sheet: str) -> bool:
    """Whether a sheet that the product did not write has the name of this one of its own."""
    name = find(sheet, book.sheet_names())
    if name is None or _IS_OURS[sheet](book.read_grid(name, _TOP)):
        return False
    return sheet not in _USED_IF_EMPTY or bool(book.read_grid(name).rows)


def refuse_if_users(book: Book, sheet: str) -> None:
    if is_users(book, sheet):
        raise Refused(
            "this sheet has a name that Chainsheet needs, and is not as Chainsheet writes it, so it was left alone. "
            "Rename or delete it.",
            cell=CellRef(find(sheet, book.sheet_names()) or sheet, 1, 1),
        )
