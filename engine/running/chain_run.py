"""Runs one chain's steps in order, and decides which of them are fused into one pass over the rows."""

import time
from dataclasses import dataclass, field

import polars as pl

from ..actions.base import Action, Effect
from ..model.links import ERROR_EXIT, INPUT, MAIN_EXIT, Link
from ..model.names import fold, suggest
from ..model.problems import Cancelled, ChainsheetError, Refused
from ..model.report import Status, StepReport
from ..model.touch import Place
from ..planning.inputs import one_empty_row
from ..planning.invocation import Invocation
from ..planning.parameters import Value
from ..planning.plan import PlannedStep
from ..planning.surprises import explaining_surprises
from ..services.secrets import redact
from ..values.appending import append_by_name
from ..values.hidden import only_visible
from . import run as run_module
from .chain_values import value_of_result
from .context import NeedsCare, RunContext
from .executing import prepare, read_for_each, reads_much, within_limit
from .outcomes import handler_row, result_steps, why_skipped
from .run import DEBUG_ROWS, Position, Run
from .spool import Table
from .step_run import StepRun, without_scratch
from .taps import count_rows

_FIRST_RETRY_SECONDS = 0.25
_LONGEST_RETRY_SECONDS = 30.0


@dataclass(slots=True, eq=False)
class _Stage:
    """Fused steps whose rows have not been worked out yet."""

    rows: pl.LazyFrame
    rows_in: int
    steps: list[StepRun] = field(default_factory=list)


class _Rewind(Exception):
    """Something went wrong in a fused plan. Its steps had no effects, so they are run again with more care."""

    def __init__(self, *, types_only: bool) -> None:
        self.types_only = types_only


class ChainRun:
    def __init__(
        self, run: Run, invocation: Invocation, given: Table, position: Position, *, handler: bool = False
    ) -> None:
        self.run = run
        self.invocation = invocation
        self.done: dict[str, StepRun] = {}
        self.stopped = False
        self.exact = run.profile
        self.unlimited = False
        """A preview's limit does not apply, since the result is a lookup table or a parameter."""
        self._given = given
        self._position = position
        self._handler = handler
        self._stages: list[_Stage] = []
        self._careful_until = len(invocation.plan.steps) if run.profile else -1

    def execute(self, steps: list[PlannedStep] | None = None) -> None:
        steps = self.invocation.plan.steps if steps is None else steps
        try:
            while self._stages or len(self.done) < len(steps):
                upcoming = steps[min(len(self.done), len(steps) - 1)]
                try:
                    self._take(upcoming) if len(self.done) < len(steps) else self._settle_all()
                except _Rewind as rewind:
                    self._rewind(rewind, upcoming)
        finally:
            for step in self.done.values():
                if step.report.status is Status.IN_PROGRESS:
                    step.report.status = Status.CANCELLED
                self.run.record(step.position, step.report)

    @property
    def failure(self) -> ChainsheetError | None:
        """What stopped the chain."""
        return next((step.failure for step in self.done.values() if step.failure and _stops(step)), None)

    def result(self) -> Table:
        tables = [step.tables[MAIN_EXIT] for step in result_steps(list(self.done.values()))]
        if len(tables) == 1:
            return tables[0]
        if not tables:
            return Table(self._given.schema) if self.done else self._given
        return self.run.spool.hold(append_by_name([table.lazy() for table in tables]), stream=True)

    def in_handler(self, planned: PlannedStep) -> bool:
        return self._handler or planned.fed_by_handler

    def limit_for(self, planned: PlannedStep) -> int | None:
        preview = self.run.preview
        informs = planned in self.invocation.plan.informants
        return None if preview is None or self.unlimited or informs else preview.limit

    def wants(self, planned: PlannedStep, exit: str) -> bool:
        previewed = self.run.preview is not None and self.run.preview.exit == (planned, exit)
        return previewed or self.invocation.plan.is_read(planned.name, exit)

    def second_input(self, link: Link) -> Table:
        giver = self.invocation.plan.by_name.get(fold(link.step))
        main = not link.exit or (giver and giver.action and fold(link.exit) == giver.action.main_exit)
        table = self._table(Link(giver.name if giver else INPUT, MAIN_EXIT if main else fold(link.exit)))
        assert table is not None
        return table

    def reports_above(self, planned: PlannedStep) -> list[StepReport]:
        return [step.report for step in self.done.values() if step.planned.index < planned.index]

    def call(self, caller: StepRun, called: Invocation, rows: Table) -> Table:
        position = self.run.position_under(caller.position, called.plan)
        chain_run = ChainRun(self.run, called, rows, position, handler=self.in_handler(caller.planned))
        chain_run.unlimited = self.limit_for(caller.planned) is None
        return chain_run._result_or_failure()

    def value_from_chain(self, key: str) -> Value:
        run, workspace = self.run, self.invocation.workspace
        if (workspace, key) not in run.chain_values:
            called = self.invocation.for_parameter(key)

            def work_out() -> pl.DataFrame:
                chain_run = ChainRun(run, called, Table.of(one_empty_row()), run.position_under((-1,), called.plan))
                chain_run.unlimited = True
                return only_visible(chain_run._result_or_failure().head(2))

            cache = run.preview.cache if run.preview and workspace.options.parameter_cache else None
            rows = cache.parameter(called, work_out) if cache else work_out()
            run.chain_values[workspace, key] = value = value_of_result(workspace, workspace.from_chain[key], rows)
            run.report.parameters[value.name] = value.text
        return run.chain_values[workspace, key]

    def _result_or_failure(self) -> Table:
        plan, workspace = self.invocation.plan, self.invocation.workspace
        # A chain that a field names has not been validated.
        faults = (ChainsheetError(each.message, cell=each.cell) for each in (*workspace.errors, *plan.problems))
        failure = next(faults, None)
        if failure is None:
            self.execute()
            failure = self.failure
        if failure:
            elsewhere = "" if workspace.book.path == self.run.occasion.workbook else f" of {workspace.book.path.name}"
            raise ChainsheetError(f"in {plan.chain.name}{elsewhere}, {failure}")
        return self.result()

    def _take(self, planned: PlannedStep) -> None:
        self.run.monitor.raise_if_cancelled()
        if _waits_for_outcomes(planned):
            self._settle_all()
        for link in planned.links:
            if (stage := self._stage_of(link.step)) and not self._can_extend(stage, planned):
                self._settle(stage)
        if reason := why_skipped(planned, self.done, stopped=self.stopped):
            step = self.done[planned.name] = self._new_attempt(planned)
            step.report.status = Status.OFF if planned.step.off else Status.SKIPPED
            step.report.message, step.spoilt, step.skipped = *reason, True
            self.run.monitor.step_ended(step.report)
            return
        attempt = 0
        while self._try(planned, attempt):
            self._pause(min(_FIRST_RETRY_SECONDS * 2**attempt, _LONGEST_RETRY_SECONDS))
            attempt += 1

    def _new_attempt(self, planned: PlannedStep) -> StepRun:
        action = planned.action.name if planned.action else planned.step.action.text
        chain, depth = self.invocation.plan.chain.name, len(self.invocation.callers)
        report = StepReport(chain, planned.name, action, planned.step.cell, depth, Status.IN_PROGRESS)
        return StepRun(self.run, planned, report, (*self._position, planned.index))

    def _try(self, planned: PlannedStep, attempt: int) -> bool:
        """Run or start a step. True if it failed and should be tried again."""
        step = self._new_attempt(planned)
        earlier = self.done.get(planned.name)
        if attempt and earlier:
            step.report.seconds = earlier.report.seconds
            step.report.notes = [*earlier.report.notes, f"Try {attempt} failed: {earlier.report.message}"]
        self.done[planned.name] = step
        changes_before, began = len(self.run.changes), time.perf_counter()
        self.run.monitor.step_started(step.report)
        try:
            with explaining_surprises(_Rewind):
                try:
                    self._start(step)
                finally:
                    step.report.seconds += time.perf_counter() - began
        except ChainsheetError as error:
            if step.tapped:
                raise _Rewind(types_only=False) from error
            # A step above that is still pending may be the true cause.
            self._settle_all()
            action = step.action
            may_retry = action and "retries" not in action.own_common_settings and not isinstance(error, Refused)
            again = bool(action and may_retry and attempt < action.retries)
            self.run.undo(step.position, changes_before, to_retry=again)
            self._fail(step, error)
            if again:
                return True
            self.stopped |= _stops(step)
        if not step.tapped:
            self._end(step)
        return False

    def _start(self, step: StepRun) -> None:
        planned = step.planned
        stage = self._stage_of(planned.inputs[0].step) if len(planned.inputs) == 1 else None
        rows, rows_in = (stage.rows, 0) if stage else self._incoming(planned)
        step.incoming, step.report.rows_in = rows.collect_schema(), rows_in
        informing = sum(table.height for _, link in planned.second_inputs if (table := self._table(link)))
        step.large = bool(stage) or rows_in + informing >= run_module.FUSE_FROM_ROWS
        step.tapped = bool(stage)
        built = self._build(step, rows, rows_in)
        if step.report.status is not Status.IN_PROGRESS:
            return
        if planned.is_source and built is not None:
            step.outgoing = without_scratch(built).collect_schema()
        if not step.tapped:
            main = None if built is None else self.run.spool.hold(without_scratch(built), stream=step.large)
            step.finish(rows_in, main, self.wants(planned, ERROR_EXIT))
            return
        assert built is not None
        if stage is None:
            stage = _Stage(rows, rows_in)
            self._stages.append(stage)
        stage.rows = without_scratch(built)
        if not (step.action is None or step.action.keeps_rows):
            step.passed = 0
            stage.rows = count_rows(stage.rows, step.count_passing)
        stage.steps.append(step)

    def _build(self, step: StepRun, rows: pl.LazyFrame, rows_in: int) -> pl.LazyFrame | None:
        planned, cache = step.planned, self.run.preview.cache if self.run.preview else None
        if planned.step.off:
            return None if planned.is_source else rows
        if planned.is_source and fold(planned.name) in self.run.stand_ins:
            return self.run.stand_ins[fold(planned.name)].lazy()
        if planned.is_source and planned.inputs:
            built = read_for_each(self, step, rows.collect())
            step.report.message = (
                "" if built is not None else "There were no rows to read for, so its columns are unknown."
            )
            return built
        context = RunContext(self, step)
        step.action, touches = prepare(context)
        if cache and not step.tapped:
            step.cache_key = cache.key(context, step, touches, [self._key_of(link) for link in planned.links])
            if cache.restore(step):
                return None
        may_fuse = step.action.fuses and planned.index > self._careful_until and not (cache and cache.keeps_steps)
        if planned.is_source:
            from_files = bool(touches) and all(touch.place is Place.FILE for touch in touches)
            much = context.limit is None and reads_much(touches)
            step.large = much or (context.limit is None and not from_files)
            step.tapped = may_fuse and much
            step.guessed = step.tapped and not self.exact
            return within_limit(step.action.apply(rows, context), context)
        step.tapped = step.tapped or (may_fuse and step.large)
        return step.action.apply(rows, context)

    def _incoming(self, planned: PlannedStep) -> tuple[pl.LazyFrame, int]:
        if not planned.inputs:
            if planned.is_source:
                return one_empty_row().lazy(), 0
            return handler_row(planned, [step for step in self.done.values() if step.planned is not planned]).lazy(), 1
        tables = [table for link in planned.inputs if (table := self._table(link))]
        if len(tables) == 1:
            return tables[0].lazy(), tables[0].height
        try:
            rows = append_by_name([table.lazy() for table in tables])
        except ChainsheetError as error:
            raise ChainsheetError(error.message, cell=planned.step.from_.cell) from error
        return rows, sum(table.height for table in tables)

    def _table(self, link: Link) -> Table | None:
        if link.step == INPUT:
            return self._given
        giver = self.done[link.step]
        if giver.action and link.exit not in (MAIN_EXIT, ERROR_EXIT, *map(fold, giver.action.side_exits())):
            exits = giver.action.side_exits()
            raise ChainsheetError(f"{link.step} has no exit '{link.exit}'.{suggest(link.exit, exits)}")
        return giver.table(link.exit)

    def _key_of(self, link: Link) -> str | None:
        key = None if link.step == INPUT else self.done[link.step].cache_key
        return key and f"{key}.{link.exit}"

    def _stage_of(self, name: str) -> _Stage | None:
        return next((stage for stage in self._stages if any(step.planned.name == name for step in stage.steps)), None)

    def _can_extend(self, stage: _Stage, planned: PlannedStep) -> bool:
        """Whether this step is all that needs the stage's rows, and can stream them."""
        last = stage.steps[-1].planned
        names = {step.planned.name for step in stage.steps}
        return (
            planned.inputs == [Link(last.name)]
            and not any(link.step in names for _, link in planned.second_inputs)
            and len(self.invocation.plan.readers[last.name, MAIN_EXIT]) == 1
            and not (planned.is_source or last.step.debug or last.finishes)
            and (planned.step.off or (planned.action is not None and planned.action.fuses))
        )

    def _settle_all(self) -> None:
        while self._stages:
            self._settle(self._stages[0])

    def _settle(self, stage: _Stage) -> None:
        began = time.perf_counter()
        try:
            with explaining_surprises(NeedsCare):
                main = self.run.spool.hold(stage.rows, stream=True, tapped=True)
        except (ChainsheetError, NeedsCare) as error:
            raise _Rewind(types_only=stage.steps[0].guessed and not isinstance(error, NeedsCare)) from error
        rows = stage.rows_in
        try:
            for step in stage.steps:
                step.finish(rows, main if step is stage.steps[-1] else None, self.wants(step.planned, ERROR_EXIT))
                rows = step.report.rows_out
        except ChainsheetError as error:
            raise _Rewind(types_only=False) from error
        self._stages.remove(stage)
        last = stage.steps[-1]
        last.report.seconds += time.perf_counter() - began
        if len(stage.steps) > 1:
            last.note(f"Its time covers one pass from {stage.steps[0].planned.name} to here.")
        for step in stage.steps:
            self._end(step)

    def _rewind(self, rewind: _Rewind, upcoming: PlannedStep) -> None:
        pending = [step for step in self.done.values() if step.report.status is Status.IN_PROGRESS]
        first = min(step.planned.index for step in (*pending, *(stage.steps[0] for stage in self._stages)))
        # A stage that was settled later keeps no rows from its inner steps, so it is run again whole.
        for step in reversed(self.done.values()):
            if step.tapped and MAIN_EXIT not in step.tables and step.planned.index < first:
                readers = self.invocation.plan.readers.get((step.planned.name, MAIN_EXIT), ())
                first = step.planned.index if any(reader.index >= first for reader in readers) else first
        self.done = {name: step for name, step in self.done.items() if step.planned.index < first}
        self._stages.clear()
        self.exact = True
        if not rewind.types_only:
            self._careful_until = upcoming.index

    def _fail(self, step: StepRun, error: ChainsheetError) -> None:
        planned = step.planned
        main = planned.action.main_setting() if planned.action else None
        setting = error.setting if planned.given(error.setting) else main.name if main else None
        step.failure = ChainsheetError(redact(error.message), cell=error.cell or planned.cell_of(setting))
        step.spoilt, step.tables = True, {}
        step.report.status, step.report.message, step.report.rows_out = Status.FAILED, str(step.failure), 0

    def _end(self, step: StepRun) -> None:
        main = step.tables.get(MAIN_EXIT)
        if step.planned.step.debug and main is not None and not step.planned.step.off:
            self.run.debug.setdefault(step.position, (step.report, only_visible(main.head(DEBUG_ROWS))))
        if self.run.preview and self.run.preview.cache and not step.failure:
            self.run.preview.cache.store(step)
        self.run.monitor.step_ended(step.report)

    def _pause(self, seconds: float) -> None:
        if self.run.monitor.wait(seconds):
            raise Cancelled


def _stops(step: StepRun) -> bool:
    given = step.planned.given("on failure")
    return given is None or fold(step.action.on_failure if step.action else given.setting.entry.text) != "continue"


def _waits_for_outcomes(planned: PlannedStep) -> bool:
    """Whether all steps above must be settled first: it asks how they ended, or must not be run twice."""
    action: type[Action] | None = None if planned.step.off else planned.action
    unrepeatable = action is not None and action.effect is not Effect.PURE and not action.fuses
    return bool(planned.when or planned.asks_about or unrepeatable)
