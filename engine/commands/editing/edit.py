"""What every edit is, and what it gives back."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from msgspec import Struct

from ...model.book import Book
from ...model.cells import CellRef

StepRef = int | str
"""A step's name, or any of its rows."""
StepRefs = Sequence[StepRef]


class Edited(Struct, frozen=True):
    summary: str
    notes: tuple[str, ...] = ()
    """What the user must be told, such as links that no longer work."""
    sheet: str = ""
    steps: tuple[str, ...] = ()
    """The steps to select now."""
    rows: tuple[int, ...] = ()
    cell: CellRef | None = None
    """Where to put the cursor."""


class Edit(ABC):
    @abstractmethod
    def perform(self, draft: Book) -> Edited:
        """Make the edit on a draft, where applying a change costs nothing and can be taken back."""
