"""A chain's run on a cluster. Only the starting of a step differs from a local run."""

from collections.abc import Callable
from pathlib import Path

import polars as pl

from ...actions.base import Action
from ...actions.context import Row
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
from .by_columns import by_columns, formulas_of
from .by_keys import by_keys
from .by_rows import appending, by_rows, numbering
from .cluster import Cluster, NeedsDriver
from .job import Job
from .moving import appended
from .pairing import pairing
from .pieces import SharedTable, refuse_on_driver
from .reading import reading
from .sorting import sorted_by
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

    def _read(self, step: StepRun) -> None:
        planned = step.planned
        if planned.step.off or planned.inputs or fold(planned.name) in self.run.stand_ins:
            raise NeedsDriver
        context = RunContext(self, step)
        if treatment_of(_bound(context), context) is not Treatment.READ:
            raise NeedsDriver
        step.action, _ = context.prepare()
        main = reading(Job(self.cluster, step, context, step.action, self._second_input))
        step.outgoing = main.schema
        step.finish(0, main)

    def _spread(self, step: StepRun, inputs: list[Table], rows_in: int) -> None:
        try:
            table = self._appended(inputs)
        except ChainsheetError as error:
            raise ChainsheetError(error.message, cell=step.planned.step.from_.cell) from error
        step.incoming = step.outgoing = table.schema
        step.report.rows_in = rows_in
        if step.planned.step.off:
            return step.finish(rows_in, table)
        context = _PassingContext(self, step, table)
        treatment = treatment_of(_bound(context), context)
        if treatment is Treatment.DRIVER:
            raise NeedsDriver
        step.action, _ = context.prepare()
        try:
            main = self._apply(treatment, step, context, table)
        except NeedsDriver:
            # The step starts afresh, and claims its targets again.
            self.run.undo(step.position, len(self.run.changes), to_retry=True)
            step.declared_targets.clear()
            raise
        self.run.monitor.rows_seen(step.report, main.height)
        return step.finish(rows_in, main)

    def _apply(self, treatment: Treatment, step: StepRun, context: "_PassingContext", table: SharedTable) -> Table:
        action = step.action
        assert action is not None
        if treatment is Treatment.PASS:
            return context.passed(action.apply(context.rows, context))
        if treatment is Treatment.WRITE:
            writing(Job(self.cluster, step, context, action, self._second_input), table)
            return table
        if not table.height and treatment not in (Treatment.PAIR, Treatment.APPEND):
            raise NeedsDriver
        job = Job(self.cluster, step, context, action, self._second_input)
        job.rehearse()
        if isinstance(action, Sort):
            return sorted_by(self.cluster, action, table)
        if isinstance(action, KeepEnd) and action.order:
            sort = Sort(columns=action.order, blanks="first" if action.from_end else "last")
            table = sorted_by(self.cluster, sort, table)
            job.brief.action = job.action = action.model_copy(update={"order": ()})
        if formulas_of(action) and job.brief.answers.get("locale", "") is None:
            # A formula reads text as numbers or dates, and with no locale only the whole column shows how.
            if not names_its_columns(action):
                raise NeedsDriver
            treatment = Treatment.COLUMNS
            step.note(
                "One worker took all its rows, to see how numbers and dates are written. Set locale to avoid that."
            )
        return _SPREADERS[treatment](job, table)

    def _appended(self, tables: list[Table]) -> SharedTable:
        return appended(self.cluster, [self.cluster.share(table) for table in tables])

    def _second_input(self, link: Link) -> Table:
        table = self.table(self.invocation.plan.exactly(link))
        assert table is not None
        return table


class _PassingContext(RunContext):
    """Lets a step hand on all its rows, or those of a chain that it calls, without reading them."""

    def __init__(self, chain_run: SparkChainRun, step: StepRun, table: SharedTable) -> None:
        super().__init__(chain_run, step)
        self.rows = table.scan()
        self._known: list[tuple[pl.LazyFrame, Table]] = [(self.rows, table)]

    def call(
        self, chain: str, rows: pl.LazyFrame, parameters: Row, workbook: Path | None = None, *, rehearse: bool = False
    ) -> pl.LazyFrame:
        if workbook:
            self.permit(Touch(Place.CHAIN, chain, str(workbook)))
        result = self._chain_run.call(
            self._step, self.invocation_of(chain, rows, parameters, workbook), self.passed(rows)
        )
        self._known.append((result.scan() if isinstance(result, SharedTable) else result.lazy(), result))
        return self._known[-1][0]

    def passed(self, rows: pl.LazyFrame) -> Table:
        known = next((table for frame, table in self._known if frame is rows), None)
        return known or self._run.spool.hold(rows, stream=True)


def _bound(context: RunContext) -> Action:
    action = bind(context).action
    assert action is not None
    return action


def _is_for_workers(table: Table) -> bool:
    return table.height > 0 and (isinstance(table, SharedTable) or table.height >= sizes.SPREAD_FROM_ROWS)
