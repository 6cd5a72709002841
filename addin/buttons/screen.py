"""How a button speaks to the user."""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

from ...engine.model.cells import Area, CellRef


class Screen(Protocol):
    def status(self, text: str) -> None:
        """A passing line, which is dropped if it cannot be shown at once."""

    def tell(self, text: str, *, fault: bool = False) -> None: ...

    def confirm(self, question: str) -> bool: ...

    def ask(self, question: str, default: str = "") -> str | None:
        """None if the user cancels."""

    def select(self, sheet: str, areas: Sequence[Area] = ()) -> None: ...

    def mark(self, faulty: Sequence[CellRef], sheets: Sequence[str]) -> None:
        """Mark these cells, and take earlier marks off these sheets."""

    def progress(self, heading: CellRef, statuses: Callable[[], Mapping[int, str]]) -> bool:
        """Whether it could be shown. `statuses` is called at the last moment, between the Book's own writes."""


class Transcript:
    """For a click on a file, with no Excel: what is said goes back to the command line, and nothing is agreed."""

    def __init__(self) -> None:
        self.said: list[str] = []

    def status(self, text: str) -> None:
        self.said += [text] if text else []

    def tell(self, text: str, *, fault: bool = False) -> None:
        self.said.append(text)

    def confirm(self, question: str) -> bool:
        self.tell(question)
        return False

    def ask(self, question: str, default: str = "") -> None:
        self.tell(question)

    def select(self, sheet: str, areas: Sequence[Area] = ()) -> None: ...

    def mark(self, faulty: Sequence[CellRef], sheets: Sequence[str]) -> None: ...

    def progress(self, heading: CellRef, statuses: Callable[[], Mapping[int, str]]) -> bool:
        return True
