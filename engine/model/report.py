"""What validating, running, previewing and testing give back."""

from collections.abc import Mapping
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING

from msgspec import Struct, field

from .book import Saved
from .cells import CellRef
from .problems import Cancelled, Problem, has_errors

if TYPE_CHECKING:
    import polars as pl


class Status(StrEnum):
    OK = "ok"
    EMPTY = "empty"
    FAILED = "failed"
    SKIPPED = "skipped"
    OFF = "off"
    CANCELLED = "cancelled"
    IN_PROGRESS = "in progress"


class StepReport(Struct):
    """A step of a chain that is called many times has one report, with the totals."""

    chain: str
    step: str
    action: str
    cell: CellRef
    depth: int = 0
    """How many calls lie between it and the chain that was run."""
    status: Status = Status.SKIPPED
    rows_in: int = 0
    rows_out: int = 0
    filtered: int = 0
    """Rows that left by a side exit other than `error`."""
    rejected: int = 0
    exits: dict[str, int] = field(default_factory=dict)
    """Rows on each side exit."""
    seconds: float = 0.0
    """Steps that ran fused report their stage's time on the last of them."""
    message: str = ""
    notes: list[str] = field(default_factory=list)
    facts: dict[str, object] = field(default_factory=dict)
    workbook: Path | None = None
    """The one that `cell` is in, which a Call can make another than the one that was run."""


class RunReport(Struct):
    chains: list[str]
    started: datetime
    status: Status = Status.IN_PROGRESS
    seconds: float = 0.0
    message: str = ""
    steps: list[StepReport] = field(default_factory=list)
    parameters: dict[str, str] = field(default_factory=dict)
    files: list[str] = field(default_factory=list)
    """What was read from outside the workbook."""
    published: list[str] = field(default_factory=list)
    """The writes outside the workbook that happened."""
    problems: list[Problem] = field(default_factory=list)
    """Warnings and notes."""
    dry_run: bool = False
    result: pl.LazyFrame | None = None
    """The last chain's result, where the caller asked to keep it."""
    saved: Saved | None = None


class Validation(Struct, frozen=True):
    problems: tuple[Problem, ...]
    columns: Mapping[tuple[str, str], Mapping[str, str]] = field(default_factory=dict)
    """By chain and step: the name and type of each column that comes in, where those are known."""
    exits: Mapping[tuple[str, str], tuple[str, ...]] = field(default_factory=dict)
    """By chain and step: the names of its side exits, `error` included."""
    parameters: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    """What the user has yet to approve, in words."""

    @property
    def ok(self) -> bool:
        return not has_errors(self.problems)


class ColumnProfile(Struct, frozen=True):
    name: str
    type: str
    blanks: int
    distinct: int
    minimum: object
    maximum: object


class Preview(Struct, frozen=True):
    title: str
    rows: pl.DataFrame
    columns: tuple[ColumnProfile, ...]
    partial: bool
    notes: tuple[str, ...] = ()
    parameters: Mapping[str, str] = field(default_factory=dict)
    cell: CellRef | None = None
    steps: tuple[StepReport, ...] = ()


class TreeNode(Struct, frozen=True):
    relation: str
    """`chain` at the root; else `calls`, `called by`, `reads` or `writes`."""
    kind: str
    """`chain`, or the place that is read or written."""
    name: str
    step: str = ""
    cell: CellRef | None = None
    note: str = ""
    children: tuple[TreeNode, ...] = ()


class ChainTestResult(Struct, frozen=True):
    chain: str
    test: str
    cell: CellRef
    passed: bool
    seconds: float
    differences: tuple[str, ...] = ()


class Monitor:
    """Hears how a run is going, and can stop it. Subclass it to show progress.

    The `run_` and `step_` methods are called on the thread that started the run, `rows_seen` on any.
    """

    def __init__(self) -> None:
        self._cancelled = Event()

    def cancel(self) -> None:
        self._cancelled.set()

    def wait(self, seconds: float) -> bool:
        """Sleep, unless cancelled first; true if so."""
        return self._cancelled.wait(seconds)

    def raise_if_cancelled(self) -> None:
        if self._cancelled.is_set():
            raise Cancelled

    def waiting(self, reason: str) -> None: ...

    def run_started(self, run: RunReport) -> None: ...

    def step_started(self, step: StepReport) -> None: ...

    def step_ended(self, step: StepReport) -> None: ...

    def rows_seen(self, step: StepReport, rows: int) -> None: ...
