"""A chain's run on a cluster. Only the starting and fusing of steps differ from a local run."""

from collections.abc import Callable
from pathlib import Path

import polars as pl

from ...actions.context import Row
from ...actions.lookups import LookingUp
from ...actions.ordering import Sort
from ...actions.picking import KeepEnd
from ...model.links import MAIN_EXIT, Link
from ...model.names import fold, plural
from ...model.problems import ChainsheetError
from ...model.touch import Place, Touch
from ...planning.binding import bind
from ..chain_run import ChainRun
from ..context import RunContext
from ..outcomes import result_steps
from ..spool import Table
from ..starting import start
from ..step_run import StepRun
from . import sizes
from .by_columns import by_columns
from .by_keys import by_keys, columns_needed
from .by_rows import appending, by_rows, numbering
from .cluster import Cluster, NeedsDriver
from .job import Job
from .moving import appended, common_schema
from .pairing import pairing
from .pieces import SharedTable, refuse_on_driver
from .reading import reading
from .sorting import sorted_by
from .stage import SharedStage
from .treatments import Treatment, names_its_columns, treatment_of
from .writing import writing

_SPREADERS: dict[Treatment, Callable[[Job, SharedTable], SharedTable]] = {
    Treatment.ROWS: by_rows,
    Treatment.NUMBER: numbering,
    Treatment.KEYS: by_keys,
    Treatment.PAIR: pairing,
    Treatment.APPEND: appending,
    Treatment.COLUMNS: by_columns,
}


def chain_runs_on(cluster: Cluster) -> type[ChainRun]:
    """A class, since a chain's run makes the runs of the chains that it calls from its own."""
    return type("SparkChainRun", (SparkChainRun,), {"cluster": cluster})


class SparkChainRun(ChainRun):
    cluster: Cluster

    def result(self) -> Table:
        tables = [step.tables[MAIN_EXIT] for step in result_steps(list(self.done.values()))]
        return self._appended(tables) if len(tables) > 1 and any(map(_is_for_workers, tables)) else super().result()

    def _start(self, step: StepRun) -> None:
        planned = step.planned
        stage = self._stage_of(planned.inputs[0].step) if len(planned.inputs) == 1 else None
        if isinstance(stage, SharedStage):
            if self._extend(stage, step):
                return None
            self._settle(stage)
        inputs = [table for link in planned.inputs if (table := self.table(link))]
        seconds = [table for _, link in planned.second_inputs if (table := self.table(link))]
        rows_in = sum(table.height for table in inputs)
        try:
            if planned.is_source:
                return self._read(step)
            if any(table.schema for table in inputs) and any(map(_is_for_workers, (*inputs, *seconds))):
                return self._spread(step, inputs, rows_in)
        except NeedsDriver:
            refuse_on_driver(rows_in)
            if any(map(_is_for_workers, inputs)):
                step.note(f"It ran on the driver, on {plural(rows_in, 'row')}.")
        start(self, step, None, may_fuse=False)
        if planned.is_source:
            refuse_on_driver(step.report.rows_out)
        return None

    def _may_fuse(self, step: StepRun) -> bool:
        return step.planned.index > self._careful_until

    def _job(self, step: StepRun, context: RunContext) -> tuple[Job, Treatment]:
        action = bind(context).action
        assert action is not None
        treatment = treatment_of(action, context)
        if treatment is Treatment.DRIVER:
            raise NeedsDriver
        step.action, _ = context.prepare()
        return Job(self.cluster, step, context, step.action, self._second_input), treatment

    def _read(self, step: StepRun) -> None:
        planned = step.planned
        if planned.step.off or planned.inputs or fold(planned.name) in self.run.stand_ins:
            raise NeedsDriver
        job, _ = self._job(step, RunContext(self, step))
        main = reading(job, may_guess=self._may_fuse(step) and not self.exact)
        if isinstance(main, SharedStage):
            return self._stages.append(main)
        step.outgoing = main.schema
        return step.finish(0, main)

    def _extend(self, stage: SharedStage, step: StepRun) -> bool:
        """Whether the step has joined the stage."""
        step.incoming = step.outgoing = stage.schema
        try:
            job, treatment = self._job(step, RunContext(self, step))
            job.rehearse()
        except NeedsDriver:
            return False
        if _fuses(job, treatment):
            stage.add_row_wise(job)
        elif treatment is Treatment.KEYS and columns_needed(job, stage.schema) and not job.brief.lacks_locale:
            stage.end_with_keyed(job)
        return step.tapped

    def _spread(self, step: StepRun, inputs: list[Table], rows_in: int) -> None:
        step.report.rows_in = rows_in
        try:
            step.incoming = step.outgoing = common_schema(inputs)
        except ChainsheetError as error:
            raise ChainsheetError(error.message, cell=step.planned.step.from_.cell) from error
        if step.planned.step.off:
            return step.finish(rows_in, self._appended(inputs))
        context = _PassingContext(self, step)
        job, treatment = self._job(step, context)
        table = self._appended(inputs)
        if treatment is Treatment.PASS:
            return step.finish(rows_in, context.passed(job.action.apply(context.offer(table), context)))
        if treatment is Treatment.WRITE:
            writing(job, table, self)
            return step.finish(rows_in, table)
        if not table.height and treatment not in (Treatment.PAIR, Treatment.APPEND):
            raise NeedsDriver
        job.rehearse()
        if table.height and self._may_fuse(step) and _fuses(job, treatment):
            stage = SharedStage.of_table(self.cluster, table)
            stage.add_row_wise(job)
            return self._stages.append(stage)
        main = _apply(job, treatment, table)
        self.run.monitor.rows_seen(step.report, main.height)
        return step.finish(rows_in, main)

    def _appended(self, tables: list[Table]) -> SharedTable:
        return appended(self.cluster, [self.cluster.share(table) for table in tables])

    def _second_input(self, link: Link) -> Table:
        table = self.table(self.invocation.plan.exactly(link))
        assert table is not None
        return table


class _PassingContext(RunContext):
    """Lets a step hand on all its rows, or those of a chain that it calls, without reading them."""

    def __init__(self, chain_run: SparkChainRun, step: StepRun) -> None:
        super().__init__(chain_run, step)
        self._known: list[tuple[pl.LazyFrame, Table]] = []

    def offer(self, table: Table) -> pl.LazyFrame:
        self._known.append((table.scan() if isinstance(table, SharedTable) else table.lazy(), table))
        return self._known[-1][0]

    def call(
        self, chain: str, rows: pl.LazyFrame, parameters: Row, workbook: Path | None = None, *, rehearse: bool = False
    ) -> pl.LazyFrame:
        if workbook:
            self.permit(Touch(Place.CHAIN, chain, str(workbook)))
        called = self.invocation_of(chain, rows, parameters, workbook)
        return self.offer(self._chain_run.call(self._step, called, self.passed(rows)))

    def passed(self, rows: pl.LazyFrame) -> Table:
        known = next((table for frame, table in self._known if frame is rows), None)
        return known or self._run.spool.hold(rows, stream=True)


def _fuses(job: Job, treatment: Treatment) -> bool:
    is_row_wise = treatment is Treatment.ROWS or isinstance(job.action, LookingUp)
    has_small_inputs = all(job.find(link).height <= sizes.BROADCAST_ROWS for link in job.links)
    return is_row_wise and has_small_inputs and job.action.fuses_here() and not job.brief.lacks_locale


def _apply(job: Job, treatment: Treatment, table: SharedTable) -> SharedTable:
    action = job.action
    if isinstance(action, Sort):
        return sorted_by(job.cluster, action, table)
    if isinstance(action, KeepEnd) and action.order:
        table = sorted_by(job.cluster, Sort(columns=action.order, blanks="first" if action.from_end else "last"), table)
        job.brief.action = job.action = action.model_copy(update={"order": ()})
    if job.brief.lacks_locale and treatment is not Treatment.COLUMNS:
        if not names_its_columns(action):
            raise NeedsDriver
        treatment = Treatment.COLUMNS
        job.step.note(
            "One worker took all its rows, to see how numbers and dates are written. Set locale to avoid that."
        )
    return _SPREADERS[treatment](job, table)


def _is_for_workers(table: Table) -> bool:
    return table.height >= sizes.SPREAD_FROM_ROWS
