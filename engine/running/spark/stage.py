"""Neighbouring steps that one task applies in turn, so that the rows between them are never stored."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import polars as pl

from ...model.problems import ChainsheetError
from ...planning.plan import Plan, PlannedStep
from ...planning.surprises import explaining_surprises
from ...values.hidden import column
from ..spool import Spool
from ..stages import Rewind, Stage
from ..step_run import StepRun
from .by_keys import by_keys, columns_needed
from .by_rows import Turn
from .cluster import Cluster, NeedsDriver
from .job import Job, stored
from .moving import keeping
from .piece_context import Flow, main_flow
from .pieces import Dealt, Piece, SharedTable, discard, in_turn

Opening = Callable[[Any], list[Flow]]
"""Gives a task its rows, from its share."""


class SharedStage(Stage):
    def __init__(self, cluster: Cluster, opening: Opening, shares: Sequence[Any], schema: pl.Schema, rows: int) -> None:
        super().__init__(pl.LazyFrame(schema=schema), rows)
        self.schema = schema
        self._cluster = cluster
        self._opening = opening
        self._shares = shares
        self._source: Job | None = None
        self._jobs: list[Job] = []
        self._keyed: Job | None = None

    @classmethod
    def of_table(cls, cluster: Cluster, table: SharedTable) -> SharedStage:
        return cls(cluster, _read_piece, table.parts, table.schema, table.height)

    @classmethod
    def of_source(cls, job: Job, opening: Opening, shares: Sequence[Any], schema: pl.Schema) -> SharedStage:
        stage = cls(job.cluster, opening, shares, schema, 0)
        stage._source, job.step.guessed, job.step.outgoing = job, True, schema
        stage._enlist(job.step)
        return stage

    def can_take(self, plan: Plan, planned: PlannedStep) -> bool:
        return self._keyed is None and not planned.step.off and super().can_take(plan, planned)

    def add_row_wise(self, job: Job) -> None:
        self._jobs.append(job)
        self.schema = job.rehearsed_schema
        self._enlist(job.step)

    def end_with_keyed(self, job: Job) -> None:
        """Then only the columns that it needs are stored."""
        self._keyed = job
        self._enlist(job.step)

    def settle(self, spool: Spool) -> Iterator[StepRun]:
        first, last, began = self.steps[0], self.steps[-1], time.perf_counter()
        results = None
        try:
            with explaining_surprises(NeedsDriver):
                columns = columns_needed(self._keyed, self.schema) if self._keyed else None
                turns = [Turn.of(job) for job in self._jobs]
                task = partial(_take_turns, keeping(self._cluster.store), self._opening, turns, columns)
                results = self._cluster.map(task, self._shares)
                self._conclude([list(own) for own in zip(*results, strict=True)])
        except (ChainsheetError, NeedsDriver) as error:
            raise Rewind(types_only=first.guessed and results is None) from error
        last.report.seconds += time.perf_counter() - began
        if first is not last:
            last.note(f"Its time covers one pass from {first.planned.name} to here.")
        return iter(self.steps)

    def _enlist(self, step: StepRun) -> None:
        step.tapped = True
        self.steps.append(step)

    def _conclude(self, results: list[list[list[Flow]]]) -> None:
        """`results` has each step's flows from each task."""
        mains = [flows[-1] for flows in results[-1]]
        (schema, *others) = [flow.schema for flow in mains]
        if schema is None or any(other != schema for other in others):
            raise NeedsDriver
        main, rows = SharedTable(schema, in_turn(flow.stored for flow in mains)), self.rows_in
        for job, own in zip([self._source, *self._jobs], results, strict=True):
            if job:
                job.count(own, job.as_they_are)
                job.step.passed = sum(flows[-1].count for flows in own)
                job.step.finish(rows, main if job.step is self.steps[-1] else None)
                rows = job.step.passed
        if self._keyed:
            self._keyed.step.finish(rows, by_keys(self._keyed, main))
            discard(main.parts)


def _read_piece(piece: Piece) -> list[Flow]:
    return [main_flow(piece.read())]


def _take_turns(
    keep: Callable[[pl.DataFrame], Dealt], opening: Opening, turns: list[Turn], columns: list[str] | None, share: object
) -> list[list[Flow]]:
    results, flows = [], opening(share)
    for turn in turns:
        rows, flows[-1].rows = flows[-1].rows, None
        assert rows is not None
        results.append(stored(flows, keep))
        flows = turn.apply(rows)
    if columns and (rows := flows[-1].rows) is not None:
        flows[-1].rows = rows.select(map(column, columns))
    return [*results, stored(flows, keep)]
