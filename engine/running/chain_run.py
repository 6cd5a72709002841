"""Runs one chain's steps in order: skips, retries, failures and calls."""

import time

import polars as pl

from ..actions.base import Effect
from ..model.links import ERROR_EXIT, INPUT, MAIN_EXIT, Link
from ..model.names import fold, suggest
from ..model.problems import ChainsheetError, Refused
from ..model.report import Status, StepReport
from ..planning.inputs import one_empty_row
from ..planning.invocation import Invocation
from ..planning.parameters import Value
from ..planning.plan import PlannedStep
from ..planning.surprises import explaining_surprises
from ..values.appending import append_by_name
from ..values.hidden import only_visible
from .chain_values import value_of_result
from .outcomes import result_steps, why_skipped
from .run import DEBUG_ROWS, Position, Run
from .spool import Table
from .stages import Rewind, Stage
from .starting import NeedsHeldRows, start
from .step_run import StepRun

_FIRST_RETRY_SECONDS = 0.25
_LONGEST_RETRY_SECONDS = 30.0
_PARAMETER_CHAINS: Position = (-1,)


class ChainRun:
    def __init__(self, run: Run, invocation: Invocation, given: Table, position: Position) -> None:
        self.run = run
        self.invocation = invocation
        self.done: dict[str, StepRun] = {}
        self.stopped = False
        self.exact = run.profile
        self._given = given
        self._position = position
        self._called_by_handler = False
        self._unlimited = False
        """A preview's limit does not apply, since the result is a lookup table or a parameter."""
        self._stages: list[Stage] = []
        keeps_each_step = run.profile or (run.cache is not None and run.cache.keeps_steps)
        self._careful_until = len(invocation.plan.steps) if keeps_each_step else -1

    def execute(self, steps: list[PlannedStep] | None = None) -> None:
        steps = self.invocation.plan.steps if steps is None else steps
        try:
            while self._stages or len(self.done) < len(steps):
                upcoming = steps[min(len(self.done), len(steps) - 1)]
                try:
                    if len(self.done) < len(steps):
                        self._take(upcoming)
                    else:
                        self._settle_all()
                except Rewind as rewind:
                    self._rewind(rewind, upcoming)
        finally:
            for step in self.done.values():
                if step.report.status is Status.IN_PROGRESS:
                    step.report.status = Status.CANCELLED
                self.run.record(step.position, step.report)

    @property
    def failure(self) -> ChainsheetError | None:
        """What stopped the chain."""
        return next((step.failure for step in self.done.values() if step.stops_the_run), None)

    def result(self) -> Table:
        tables = [step.tables[MAIN_EXIT] for step in result_steps(list(self.done.values()))]
        if len(tables) == 1:
            return tables[0]
        if not tables:
            return Table(self._given.schema) if self.done else self._given
        return self.run.spool.hold(append_by_name([table.lazy() for table in tables]), stream=True)

    def in_handler(self, planned: PlannedStep) -> bool:
        return self._called_by_handler or planned.fed_by_handler

    def limit_for(self, planned: PlannedStep) -> int | None:
        preview = self.run.preview
        informs = planned in self.invocation.plan.informants
        return None if preview is None or self._unlimited or informs else preview.limit

    def table(self, link: Link) -> Table | None:
        if link.step == INPUT:
            return self._given
        giver = self.done[link.step]
        exits = giver.action.side_exits() if giver.action else None
        if exits is not None and link.exit not in (MAIN_EXIT, ERROR_EXIT, *map(fold, exits)):
            raise ChainsheetError(f"{link.step} has no exit '{link.exit}'.{suggest(link.exit, exits)}")
        return giver.table(link.exit)

    def above(self, planned: PlannedStep) -> list[StepRun]:
        return [step for step in self.done.values() if step.planned.index < planned.index]

    def call(self, caller: StepRun, called: Invocation, rows: Table) -> Table:
        position, changes_before = self.run.position_under(caller.position, called.plan), len(self.run.changes)
        chain_run = type(self)(self.run, called, rows, position)
        chain_run._called_by_handler = self.in_handler(caller.planned)
        chain_run._unlimited = self.limit_for(caller.planned) is None
        try:
            return chain_run._result_or_failure()
        except ChainsheetError:
            self.run.undo(caller.position, changes_before, to_retry=False)
            raise

    def value_from_chain(self, key: str) -> Value:
        run, workspace = self.run, self.invocation.workspace
        if (workspace, key) not in run.chain_values:
            called = self.invocation.for_parameter(key)

            def work_out() -> pl.DataFrame:
                position = run.position_under(_PARAMETER_CHAINS, called.plan)
                chain_run = type(self)(run, called, Table.of(one_empty_row()), position)
                chain_run._unlimited = True
                return only_visible(chain_run._result_or_failure().head(2))

            cache = run.cache if workspace.options.parameter_cache else None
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
            if (stage := self._stage_of(link.step)) and not stage.can_take(self.invocation.plan, planned):
                self._settle(stage)
        if reason := why_skipped(planned, self.done, stopped=self.stopped):
            step = self._new_attempt(planned)
            step.skip(*reason)
            self.run.monitor.step_ended(step.report)
            return
        attempt = 0
        while self._try(planned, attempt):
            self.run.monitor.wait(min(_FIRST_RETRY_SECONDS * 2**attempt, _LONGEST_RETRY_SECONDS))
            self.run.monitor.raise_if_cancelled()
            attempt += 1

    def _new_attempt(self, planned: PlannedStep) -> StepRun:
        action = planned.action.name if planned.action else planned.step.action.text
        plan, depth = self.invocation.plan, len(self.invocation.callers)
        report = StepReport(plan.chain.name, planned.name, action, planned.step.cell, depth, Status.IN_PROGRESS)
        report.workbook = self.invocation.workspace.book.path
        if earlier := self.done.get(planned.name):
            report.seconds = earlier.report.seconds
            report.notes = [*earlier.report.notes, f"Tried again after: {earlier.report.message}"]
        self.done[planned.name] = StepRun(self.run, plan, planned, report, (*self._position, planned.index))
        return self.done[planned.name]

    def _try(self, planned: PlannedStep, attempt: int) -> bool:
        """Run or start a step. True if it failed and should be tried again."""
        step = self._new_attempt(planned)
        changes_before, began = len(self.run.changes), time.perf_counter()
        self.run.monitor.step_started(step.report)
        try:
            with explaining_surprises(Rewind):
                try:
                    self._start(step)
                finally:
                    step.report.seconds += time.perf_counter() - began
        except ChainsheetError as error:
            if step.tapped:
                raise Rewind from error
            # A step above that is still pending may be the true cause.
            self._settle_all()
            again = attempt < step.retries and not isinstance(error, Refused)
            self.run.undo(step.position, changes_before, to_retry=again)
            step.fail(error)
            if again:
                return True
            self.stopped |= step.stops_the_run
        if not step.tapped:
            self._end(step)
        return False

    def _start(self, step: StepRun) -> None:
        planned = step.planned
        pending = self._stage_of(planned.inputs[0].step) if len(planned.inputs) == 1 else None
        try:
            stage = start(self, step, pending, may_fuse=planned.index > self._careful_until)
        except NeedsHeldRows:
            if pending:
                self._settle(pending)
            stage = start(self, step, None, may_fuse=False)
        if stage and stage is not pending:
            self._stages.append(stage)

    def _stage_of(self, name: str) -> Stage | None:
        return next((stage for stage in self._stages if stage.has(name)), None)

    def _settle_all(self) -> None:
        while self._stages:
            self._settle(self._stages[0])

    def _settle(self, stage: Stage) -> None:
        for step in stage.settle(self.run.spool):
            self._end(step)
        self._stages.remove(stage)

    def _rewind(self, rewind: Rewind, upcoming: PlannedStep) -> None:
        pending = [step for step in self.done.values() if step.report.status is Status.IN_PROGRESS]
        first = min(step.planned.index for step in (*pending, *(stage.steps[0] for stage in self._stages)))
        # A settled stage keeps no rows from its inner steps, so it is run again whole or not at all.
        for step in reversed(self.done.values()):
            if step.tapped and MAIN_EXIT not in step.tables and step.planned.index < first:
                readers = self.invocation.plan.readers.get((step.planned.name, MAIN_EXIT), ())
                first = step.planned.index if any(reader.index >= first for reader in readers) else first
        self.done = {name: step for name, step in self.done.items() if step.planned.index < first}
        self._stages.clear()
        self.exact = True
        if not rewind.types_only:
            self._careful_until = upcoming.index

    def _end(self, step: StepRun) -> None:
        main = step.tables.get(MAIN_EXIT)
        if step.planned.step.debug and main is not None and step.action and step.action.routes:
            # Every row has left by a side exit, so those that came in are shown.
            main = next(filter(None, map(self.table, step.planned.inputs)), main)
        if step.planned.step.debug and main is not None and not step.planned.step.off:
            self.run.debug.setdefault(step.position, (step.report, only_visible(main.head(DEBUG_ROWS))))
        if self.run.cache and not step.failure:
            self.run.cache.store(step)
        self.run.monitor.step_ended(step.report)


def _waits_for_outcomes(planned: PlannedStep) -> bool:
    """Whether all steps above must be settled first: it asks how they ended, or must not be run twice."""
    action = None if planned.step.off else planned.action
    unrepeatable = action is not None and action.effect is not Effect.PURE and not action.fuses
    return bool(planned.when or planned.asks_about or unrepeatable)
