"""The one door to a workbook, whether it is a file or is open in Excel."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from .cells import Area, Grid
from .changes import Change


class NamedArea(Struct, frozen=True):
    """An Excel table (its header and any totals row included) or a defined name for one range."""

    name: str
    sheet: str
    area: Area
    is_table: bool
    has_totals: bool = False


class Saved(Struct, frozen=True):
    path: Path
    note: str = ""
    """What the user must be told, such as that the results went to a copy."""


class Book(Protocol):
    """Sheet names match whatever their letter case. Faults are raised as `ChainsheetError`."""

    @property
    def path(self) -> Path:
        """Where the workbook is. Only a bare name if it was never saved or lives at a web address."""

    @property
    def live(self) -> bool:
        """Whether Excel has it open, so that formula results are fresh and changes show at once."""

    def sheet_names(self) -> list[str]:
        """The worksheets, in tab order."""

    def named_areas(self) -> list[NamedArea]: ...

    def formula_of(self, name: str) -> str:
        """What a defined name stands for, with no `=`, or "" if there is no such name."""

    def read_grid(self, sheet: str, area: Area | None = None) -> Grid:
        """Cell by cell, so for definitions and not for bulk data. Other sheets' size costs nothing."""

    def data_file(self, sheet: str) -> Path:
        """A workbook file that holds this sheet and its tables as they are now, for the bulk readers."""

    def check(self, changes: Sequence[Change]) -> None:
        """Raise what `apply` would refuse this batch for, and change nothing.

        With no changes, this asks whether the workbook can be written at all.
        """

    def apply(self, changes: Sequence[Change]) -> Saved:
        """Make all the changes or none. A file is saved once, and later reads see the new state."""
