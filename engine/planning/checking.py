"""Validation: walks each chain with no rows, carrying its columns from step to step, and collects every problem."""

from collections.abc import Mapping
from pathlib import Path

import polars as pl
from msgspec import Struct, field
from msgspec.structs import replace

from ..actions.base import Action
from ..model.chain import Chain
from ..model.changes import Change
from ..model.links import ERROR_EXIT, INPUT, MAIN_EXIT, Link
from ..model.names import find, fold, suggest
from ..model.problems import ChainsheetError, Problem, Severity, Unavailable
from ..model.touch import Place, Touch
from ..services.approval import Need, NeedsApproval
from ..services.secrets import redact
from ..values.appending import append_by_name
from ..values.hidden import is_scratch, visible
from .bad_rows import no_error_rows
from .binding import Bound, bind
from .inputs import HANDLER_SCHEMA, no_rows, with_fields
from .invocation import Invocation
from .plan import PlannedStep
from .rehearsal import ColumnsUnknown, Exits, Rehearsal
from .surprises import explaining_surprises
from .survey import Survey
from .workspace import Workspace
lazy from ..actions.reading_sheets import ReadSheet
lazy from .ordering import feeds


class Findings(Struct):
    problems: dict[Problem, None] = field(default_factory=dict)
    needs: dict[Need, None] = field(default_factory=dict)
    """What the user has yet to approve."""
    incoming: dict[tuple[str, str], pl.Schema] = field(default_factory=dict)
    exits: dict[tuple[str, str], tuple[str, ...]] = field(default_factory=dict)
    blanks: set[str] = field(default_factory=set)
    """Folded names of fields that only a caller would supply, to a chain that is run alone."""


class Checker:
    def __init__(self, survey: Survey, stand_ins: Mapping[str, pl.DataFrame] | None = None) -> None:
        self.survey = survey
        self.found = Findings()
        self.changes: list[tuple[Invocation, Change]] = []
        self.checked: dict[str, set[str] | None] = {}
        """By sheet: the names that callers supply to each chain checked, or None if those are unknown."""
        self._stand_ins = stand_ins or {}
        self._results: dict[object, pl.Schema | None] = {}
        self._written: list[Touch] = []
        self._callers_check: Checker | None = None
        self._wanted: set[PlannedStep] | None = None

    def check(self, chain: Chain, incoming: pl.Schema | None, only: set[PlannedStep] | None = None) -> None:
        """Check a chain as it would be run alone, or with None as if called with unknown rows and parameters."""
        workspace = self.survey.workspace
        self._wanted = only
        self.check_chain(Invocation(workspace, workspace.plan(chain), open_ended=incoming is None), incoming)

    def add(self, invocation: Invocation, problem: Problem) -> None:
        message, cell = redact(problem.message), problem.cell
        if cell and invocation.workspace is not self.survey.workspace:
            # A cell of another workbook cannot be linked to.
            message, cell = f"in {invocation.workspace.book.path.name}, {cell}: {message}", None
        self.found.problems[Problem(problem.severity, message, cell)] = None

    def excuse(self, scope: Rehearsal, name: str) -> bool:
        root = (*scope.invocation.callers, scope.invocation)[0].plan.chain
        if not self.survey.calls_to(root):
            return False
        if self._callers_check is None:
            self._callers_check = Checker(self.survey)
            for chain in self.survey.uncalled():
                self._callers_check.check(chain, pl.Schema())
        supplied = self._callers_check.checked.get(root.sheet)
        if supplied is not None and fold(name) not in supplied:
            return False
        self.found.blanks.add(fold(name))
        message = (
            f"${{{name}}} comes from the chains that call {root.name}. Run alone, it is blank and nothing is written."
        )
        self.add(scope.invocation, Problem(Severity.WARNING, message, scope.planned.step.cell))
        return True

    def check_chain(self, invocation: Invocation, incoming: pl.Schema | None) -> pl.Schema | None:
        values = tuple(sorted((name, value.text) for name, value in invocation.values.items()))
        key = (invocation.plan, values, invocation.open_ended, incoming is not None and repr(incoming))
        if key not in self._results:
            self._note_supplied(invocation, incoming)
            self._results[key] = self._walk(invocation, incoming)
        return self._results[key]

    def _note_supplied(self, invocation: Invocation, incoming: pl.Schema | None) -> None:
        if invocation.workspace is self.survey.workspace:
            sheet = invocation.plan.chain.sheet
            names = self.checked.get(sheet, set())
            unknown = names is None or incoming is None
            self.checked[sheet] = None if unknown else {*(names or ()), *map(fold, incoming or ()), *invocation.values}

    def _walk(self, invocation: Invocation, incoming: pl.Schema | None) -> pl.Schema | None:
        plan = invocation.plan
        steps = [step for step in plan.steps if invocation.callers or self._wanted is None or step in self._wanted]
        for problem in (*invocation.workspace.problems, *plan.problems):
            step = problem.cell and problem.cell.sheet == plan.chain.sheet and plan.chain.step_at(problem.cell.row)
            if not step or any(planned.step is step for planned in steps):
                self.add(invocation, problem)
        above: dict[str, Exits] = {fold(INPUT): {MAIN_EXIT: incoming}}
        for planned in steps:
            exits = self._check_step(invocation, planned, above)
            above.setdefault(fold(planned.name), exits)
        finishes = [above[fold(step.name)].get(MAIN_EXIT) for step in steps if step.finishes]
        last = [fold(step.name) for step in steps if not (step.aside or step.step.off)] or [fold(INPUT)]
        try:
            return _merged(finishes) if finishes else above[last[-1]].get(MAIN_EXIT)
        except ChainsheetError:
            # Their rows do not fit together, which matters only if more than one of them runs.
            return None

    def _check_step(self, invocation: Invocation, planned: PlannedStep, above: dict[str, Exits]) -> Exits:
        incoming = self._incoming(invocation, planned, above)
        if incoming is not None:
            self.found.incoming[invocation.plan.chain.name, planned.name] = incoming
        action = planned.action
        if planned.step.off or action is None:
            return _passed_through(
                invocation, planned, incoming if planned.step.off and not planned.is_source else None
            )
        if (rows := self._stand_ins.get(fold(planned.name))) is not None and planned.is_source:
            return _passed_through(invocation, planned, rows.schema)
        scope = Rehearsal(invocation, planned, None if incoming is None else visible(incoming), above, self)
        bound, result = Bound(action), None
        try:
            with explaining_surprises(ColumnsUnknown):
                bound = bind(scope)
                result = self._rehearse(scope, bound, incoming)
        except NeedsApproval as error:
            self._await_approval(scope, list(error.needs))
        except Unavailable as error:
            message = f"{error.message} The steps below are checked when the chain runs."
            if not scope.faulty:
                scope.report(Severity.NOTE, ChainsheetError(message, setting=error.setting))
        except ChainsheetError as error:
            scope.report(_severity(error, scope, bound), error)
        except ColumnsUnknown:
            pass
        if result is None and action.keeps_columns:
            result = incoming
        return self._exits(scope, bound, incoming, result)

    def _incoming(self, invocation: Invocation, planned: PlannedStep, above: Mapping[str, Exits]) -> pl.Schema | None:
        for label, link in [*((None, link) for link in planned.inputs), *planned.second_inputs]:
            exits = self.found.exits.get((invocation.plan.chain.name, link.step))
            if link.exit and exits is not None and link.exit not in map(fold, exits):
                cell = planned.cell_of(label) if label else planned.step.from_.cell
                message = f"{link.step} has no exit '{link.exit}'.{suggest(link.exit, exits)}"
                self.add(invocation, Problem(Severity.ERROR, message, cell))
        if not planned.wired:
            return None
        if planned.implicit and not planned.inputs:
            return pl.Schema() if planned.is_source else HANDLER_SCHEMA
        givers = [link for link in planned.inputs if not _gives_nothing(invocation, link)]
        try:
            return _merged([above.get(fold(link.step), {}).get(link.exit) for link in givers])
        except ChainsheetError as error:
            self.add(invocation, Problem(Severity.ERROR, error.message, planned.step.from_.cell))
            return None

    def _rehearse(self, scope: Rehearsal, bound: Bound, incoming: pl.Schema | None) -> pl.Schema | None:
        planned, occasion = scope.planned, scope.workspace.occasion
        touches = bound.touches(scope)
        awaits_write = any(feeds(written, touch) for touch in touches for written in self._written)
        # A sheet's pending rows stand in for it while checking, where their columns are known.
        self._written += [
            touch for touch in touches if touch.writes and (touch.place is not Place.SHEET or incoming is None)
        ]
        if missing := occasion.approvals.missing(
            need for touch in touches for need in occasion.needs(touch, final=False)
        ):
            self._await_approval(scope, missing)
            return None
        try:
            if bound.action is None or incoming is None:
                return None
            if planned.is_source and (awaits_write or bound.awaits_values):
                raise Unavailable("what this reads is known only when the chain runs.")
            if bound.action.max_errors and bound.action.on_error == "stop" and not scope.is_read(ERROR_EXIT):
                message = (
                    "'max errors' changes nothing, since the first bad row fails the step. Set 'on error' to skip."
                )
                scope.report(Severity.WARNING, ChainsheetError(message), "max errors")
            rows = bound.action.apply(no_rows(incoming), scope)
            if planned.is_source:
                rows = with_fields(rows, pl.DataFrame(schema=incoming).clear(1))
            return rows.collect_schema()
        finally:
            if not scope.called:
                self._check_calls_blindly(scope, touches)

    def _check_calls_blindly(self, scope: Rehearsal, touches: list[Touch]) -> None:
        """Where what a call passes is unknown, all else about the called chain can still be checked."""
        for touch in touches:
            if touch.place is Place.CHAIN and "${" not in touch.target + touch.part:
                called = scope.invocation_of(touch.target, pl.LazyFrame(), {}, Path(touch.part) if touch.part else None)
                self.check_chain(replace(called, open_ended=True), None)

    def _await_approval(self, scope: Rehearsal, needs: list[Need]) -> None:
        for need in needs:
            self.found.needs[need] = None
            scope.report(Severity.NOTE, ChainsheetError(f"this needs your approval to {need}. Use: chainsheet trust."))

    def _exits(self, scope: Rehearsal, bound: Bound, incoming: pl.Schema | None, result: pl.Schema | None) -> Exits:
        declared = bound.declared
        named = bound.action.side_exits() if bound.action else declared.exits
        if bound.action or declared.side_exits is Action.side_exits:
            others = [declared.main_exit] if declared.main_exit else []
            self.found.exits[scope.chain, scope.step] = (*others, *named, ERROR_EXIT)
        unsent = None if result is None else result if scope.planned.is_source else incoming
        exits = {MAIN_EXIT: result, **dict.fromkeys(map(fold, named), unsent), **scope.exits}
        if ERROR_EXIT not in exits and unsent is not None and scope.is_read(ERROR_EXIT):
            exits[ERROR_EXIT] = no_error_rows(pl.LazyFrame(schema=unsent)).collect_schema()
        return {name: schema and _without_scratch(schema) for name, schema in exits.items()}


def _severity(error: ChainsheetError, scope: Rehearsal, bound: Bound) -> Severity:
    """What is wrong with a source's data is the run's to report, so that handlers hear of it."""
    planned = scope.planned
    assert planned.action is not None
    given = planned.given(error.setting)
    reads_outside = planned.is_source and planned.action.touches is not Action.touches
    in_a_setting = error.cell or (given and given.spec is not planned.action.main_setting())
    return Severity.WARNING if reads_outside and not (in_a_setting or _lacks_sheet(scope, bound)) else Severity.ERROR


def _lacks_sheet(scope: Rehearsal, bound: Bound) -> bool:
    """Unlike a file, a sheet that no step writes will not turn up, unless the step may fail or be skipped."""
    if not isinstance(bound.action, ReadSheet) or bound.action.on_failure == "continue" or scope.conditional:
        return False
    return not all(find(touch.target, scope.book.sheet_names()) for touch in bound.touches(scope))


def _gives_nothing(invocation: Invocation, link: Link) -> bool:
    giver = invocation.plan.by_name.get(fold(link.step))
    return giver is not None and giver.step.off and giver.is_source


def _passed_through(invocation: Invocation, planned: PlannedStep, schema: pl.Schema | None) -> Exits:
    if schema is None:
        return {}
    exits = {exit: schema for step, exit in invocation.plan.readers if step == planned.name}
    return {**exits, MAIN_EXIT: schema, ERROR_EXIT: no_error_rows(pl.LazyFrame(schema=schema)).collect_schema()}


def _merged(schemas: list[pl.Schema | None]) -> pl.Schema | None:
    if len(schemas) == 1:
        return schemas[0]
    if not schemas or any(schema is None for schema in schemas):
        return None
    return append_by_name([pl.LazyFrame(schema=schema) for schema in schemas]).collect_schema()


def _without_scratch(schema: pl.Schema) -> pl.Schema:
    if not any(map(is_scratch, schema)):
        return schema
    return pl.Schema({name: dtype for name, dtype in schema.items() if not is_scratch(name)})


def columns_of(workspace: Workspace, called: Invocation, incoming: pl.Schema) -> pl.Schema | None:
    """What a call would give, with nothing run."""
    return Checker(Survey(workspace)).check_chain(called, incoming)
