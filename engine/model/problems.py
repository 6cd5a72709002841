"""What can be wrong, said so that a user can put it right: the place, the fault and the fix."""

from collections.abc import Sequence
from enum import StrEnum

from msgspec import Struct

from .cells import CellRef


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


class Problem(Struct, frozen=True):
    severity: Severity
    message: str
    cell: CellRef | None = None

    def __str__(self) -> str:
        return f"{self.cell}: {self.message}" if self.cell else self.message


class ChainsheetError(Exception):
    """A fault that the user can mend. Its message is shown as it stands, with no stack trace.

    A message starts in lower case, since a place is put before it, and ends with the fix. `setting`
    names the step's setting at fault (`sheet`, or `[Price]`), so that its cell can be pointed at.
    """

    exit_code = 1

    def __init__(self, message: str, *, setting: str | None = None, cell: CellRef | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.setting = setting
        self.cell = cell

    def __str__(self) -> str:
        return f"{self.cell}: {self.message}" if self.cell else self.message


class Unavailable(ChainsheetError):
    """A source cannot be read at present. To validation this is only a note; in a run it is a failure."""


class Refused(ChainsheetError):
    """Nothing was run or changed: wrong usage, or a workbook that must not be written."""

    exit_code = 2


class InvalidChain(Refused):
    def __init__(self, problems: Sequence[Problem]) -> None:
        super().__init__("\n".join(str(problem) for problem in problems if problem.severity is Severity.ERROR))
        self.problems = tuple(problems)


class Cancelled(Exception):
    """The user stopped the run."""


def has_errors(problems: Sequence[Problem]) -> bool:
    return any(problem.severity is Severity.ERROR for problem in problems)
