"""All that the chains of one run share."""

from collections.abc import Mapping

import polars as pl
from msgspec import Struct, field

from ..model.changes import Change
from ..model.report import Monitor, RunReport, Status, StepReport
from ..model.touch import Touch
from ..planning.parameters import Value
from ..planning.plan import PlannedStep
from ..planning.workspace import Occasion, Workspace
from .spool import Spool
lazy from .cache import PreviewCache

FUSE_FROM_BYTES = 4 * 1024**2
FUSE_FROM_ROWS = 100_000
"""Below these, each step is worked out by itself, which gives exact times at no cost that matters."""
DEBUG_ROWS = 20

Position = tuple[int, ...]
"""Where a step stands in the log: its chain's number and its own, after those of the steps that called it."""

type _Cache = PreviewCache | None
"""Named in a field itself, the class would be imported with this module."""

MOST_NOTES = 2_000
_WORST_FIRST = (Status.CANCELLED, Status.FAILED, Status.OK, Status.EMPTY, Status.OFF, Status.SKIPPED)


class PendingChange(Struct, frozen=True):
    workspace: Workspace
    change: Change
    position: Position
    by_handler: bool
    """It is saved even after a failure."""


class PreviewScope(Struct, frozen=True):
    """What a preview narrows in the chain that it shows."""

    exit: tuple[PlannedStep, str] | None
    limit: int | None


class Run(Struct, eq=False, dict=True):
    occasion: Occasion
    report: RunReport
    monitor: Monitor
    publishes: bool
    profile: bool = False
    preview: PreviewScope | None = None
    cache: _Cache = None
    stand_ins: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    """A test's rows for source steps, by folded name."""
    blanks: frozenset[str] = frozenset()
    """Folded names that a caller would have supplied."""
    partial: bool = False
    changes: list[PendingChange] = field(default_factory=list)
    replaced: dict[tuple[str, ...], tuple[Position, str]] = field(default_factory=dict)
    """Which step has replaced each target."""
    unwritten: list[Touch] = field(default_factory=list)
    """What steps would have written outside the workbook, had the run been one that publishes."""
    chain_values: dict[tuple[Workspace, str], Value] = field(default_factory=dict)
    memories: dict[PlannedStep, dict[str, object]] = field(default_factory=dict)
    debug: dict[Position, tuple[StepReport, pl.DataFrame]] = field(default_factory=dict)
    _steps: dict[Position, StepReport] = field(default_factory=dict)
    _numbers: dict[Position, list[object]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.spool = Spool(self.occasion.temp, self.monitor.raise_if_cancelled)

    def position_under(self, caller: Position, chain: object) -> Position:
        """The same for every call of one chain from one step, so that their counts add up."""
        called = self._numbers.setdefault(caller, [])
        if chain not in called:
            called.append(chain)
        return (*caller, called.index(chain))

    def record(self, position: Position, step: StepReport) -> None:
        total = self._steps.setdefault(position, step)
        if total is step:
            return
        if _WORST_FIRST.index(step.status) < _WORST_FIRST.index(total.status):
            total.status, total.message = step.status, step.message
        total.rows_in += step.rows_in
        total.rows_out += step.rows_out
        total.filtered += step.filtered
        total.rejected += step.rejected
        total.seconds += step.seconds
        total.facts = step.facts
        total.notes = total.notes + step.notes[: max(MOST_NOTES - len(total.notes), 0)]
        total.exits = {name: total.exits.get(name, 0) + step.exits.get(name, 0) for name in total.exits | step.exits}

    def steps(self) -> list[StepReport]:
        return [self._steps[position] for position in sorted(self._steps)]

    def step_at(self, position: Position) -> StepReport | None:
        return self._steps.get(position)

    def undo(self, position: Position, changes_before: int, *, to_retry: bool) -> None:
        """Forget what a failed step, and the chains that it called, asked to be saved."""
        late = self.changes[changes_before:]
        self.changes[changes_before:] = [
            each for each in late if not to_retry and each.by_handler and each.position != position
        ]
        if to_retry:
            size = len(position)
            self.replaced = {key: by for key, by in self.replaced.items() if by[0][:size] != position}
            self._steps = {at: step for at, step in self._steps.items() if at[:size] != position or at == position}
