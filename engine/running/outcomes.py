"""The rules that decide, from how the steps above ended, whether a step runs."""

from collections.abc import Mapping, Sequence

import polars as pl

from ..model.links import INPUT, MAIN_EXIT, Outcome
from ..model.report import Status
from ..planning.inputs import HANDLER_SCHEMA
from ..planning.plan import PlannedStep
from .step_run import StepRun

_STATUSES = {
    "ok": (Status.OK,),
    "empty": (Status.EMPTY,),
    "success": (Status.OK, Status.EMPTY),
    "failed": (Status.FAILED,),
}


def why_skipped(planned: PlannedStep, done: Mapping[str, StepRun], *, stopped: bool) -> tuple[str, bool] | None:
    """The reason, and whether it is a failure above; None if the step should run."""
    if stopped and not planned.fed_by_handler:
        return "The run had failed.", True
    givers = [done[link.step] for link in planned.links if link.step != INPUT]
    if planned.when and not any(all(_holds(term, done) for term in group) for group in planned.when.any_of):
        awaited = [done[term.step] for term in planned.when.outcomes if term.step and term.outcome != "failed"]
        return f"It runs only when: {planned.when}.", any(step.spoilt for step in (*awaited, *givers))
    if spoilt := next((giver for giver in givers if giver.spoilt), None):
        how = "failed" if spoilt.failure else "was skipped after a failure"
        return f"{spoilt.planned.name} {how}.", True
    for _, link in planned.second_inputs:
        if link.step != INPUT and not done[link.step].gives(link.exit):
            return f"{link} gave no table.", False
    needs_rows = planned.inputs or not planned.implicit
    if needs_rows and not any(link.step == INPUT or done[link.step].gives(link.exit) for link in planned.inputs):
        return "No link gave it a table.", False
    return None


def handler_row(planned: PlannedStep, above: Sequence[StepRun]) -> pl.DataFrame:
    """About the first failed step, preferring those that `When` names; else about the step above."""
    named = {term.step for term in planned.when.outcomes} if planned.when else set()
    failed = [step for step in above if step.failure]
    subjects = [step for step in failed if step.planned.name in named] or failed
    subjects = subjects or [step for step in above if not step.planned.step.off][-1:]
    rows = [
        (each.step, each.status.value, each.message or None, each.rows_out) for each in (s.report for s in subjects[:1])
    ]
    return pl.DataFrame(rows or [(None,) * len(HANDLER_SCHEMA)], HANDLER_SCHEMA, orient="row")


def result_steps(steps: Sequence[StepRun]) -> list[StepRun]:
    ran = [step for step in steps if MAIN_EXIT in step.tables]
    return [step for step in ran if step.planned.finishes] or [step for step in ran if not step.planned.aside][-1:]


def _holds(term: Outcome, done: Mapping[str, StepRun]) -> bool:
    if term.step is None:
        return term.outcome == "always" or any(step.failure for step in done.values())
    report = done[term.step].report
    # Rows pass through a disabled step, so it ends as they leave it.
    passed_through = Status.OK if report.rows_out else Status.EMPTY
    return (passed_through if report.status is Status.OFF else report.status) in _STATUSES[term.outcome]
