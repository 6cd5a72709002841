"""Runs of steps that are fused into one pass over the rows, and have not been worked out yet."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field

import polars as pl

from ..model.links import MAIN_EXIT, Link
from ..model.problems import ChainsheetError
from ..planning.plan import Plan, PlannedStep
from ..planning.surprises import explaining_surprises
from .spool import Spool
from .step_run import StepRun
from .taps import count_rows


class Rewind(Exception):
    """Something went wrong in a fused plan. Its steps had no effects, so they are run again with more care:
    with types settled on all rows, and unless that is all it takes, one by one to find the step at fault.
    """

    def __init__(self, *, types_only: bool = False) -> None:
        self.types_only = types_only


@dataclass(slots=True, eq=False)
class Stage:
    rows: pl.LazyFrame
    rows_in: int
    steps: list[StepRun] = field(default_factory=list)
    _entered: list[int] = field(default_factory=list)

    @classmethod
    def reading(cls, rows: pl.LazyFrame, rows_in: int) -> Stage:
        stage = cls(rows, rows_in)
        stage.rows = count_rows(rows, stage._entered.append)
        return stage

    def has(self, name: str) -> bool:
        return any(step.planned.name == name for step in self.steps)

    def can_take(self, plan: Plan, planned: PlannedStep) -> bool:
        """Whether this step is all that needs the stage's rows, and can stream them."""
        last = self.steps[-1].planned
        return (
            planned.inputs == [Link(last.name)]
            and not any(self.has(link.step) for _, link in planned.second_inputs)
            and len(plan.readers[last.name, MAIN_EXIT]) == 1
            and not (planned.is_source or planned.step.debug or last.step.debug or last.finishes)
            and (planned.step.off or (planned.action is not None and planned.action.fuses))
        )

    def add(self, step: StepRun, rows: pl.LazyFrame) -> None:
        self.steps.append(step)
        self.rows = rows
        if step.action and not step.action.keeps_rows:
            step.passed = 0
            self.rows = count_rows(rows, step.count_passing)

    def settle(self, spool: Spool) -> Iterator[StepRun]:
        """Work out the rows, and give the steps, which have all succeeded. Raises `Rewind` if one has not."""
        first, last, began = self.steps[0], self.steps[-1], time.perf_counter()
        try:
            with explaining_surprises(Rewind):
                main = spool.hold(self.rows, stream=True)
        except ChainsheetError as error:
            raise Rewind(types_only=first.guessed) from error
        # polars may skip the part of a plan that cannot change its result, and then nothing was counted.
        if not first.passed if first.planned.is_source else sum(self._entered) != self.rows_in:
            raise Rewind
        rows = self.rows_in
        try:
            for step in self.steps:
                step.finish(rows, main if step is last else None)
                rows = step.report.rows_out
        except ChainsheetError as error:
            raise Rewind from error
        last.report.seconds += time.perf_counter() - began
        if first is not last:
            last.note(f"Its time covers one pass from {first.planned.name} to here.")
        return iter(self.steps)
