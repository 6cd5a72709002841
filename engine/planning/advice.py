"""Checks on the shape of a whole chain, as opposed to any one step."""

from collections.abc import Iterator

from ..actions.base import Effect
from ..model.chain import Chain
from ..model.names import fold
from ..model.problems import Problem, Severity
from ..model.touch import Place, Touch
from .plan import PlannedStep
from .survey import Survey


def has_target(survey: Survey, chain: Chain) -> bool:
    steps = (step for each in survey.reachable(chain) for step in survey.workspace.plan(each).steps)
    return any(step.is_writer and not step.step.off for step in steps) or any(
        touch.writes or (touch.place is Place.CHAIN and survey.is_elsewhere(touch))
        for touch in survey.all_touches(chain)
    )


def advice(survey: Survey, chain: Chain, *, called: bool) -> Iterator[Problem]:
    workspace = survey.workspace
    strict = workspace.options.strict
    steps = [step for step in workspace.plan(chain).steps if not step.step.off]
    yield from _replaced_twice(survey, chain)
    if strict and not any(step.finishes for step in steps):
        yield Problem(Severity.ERROR, "this chain has no Finish, which 'strict' asks for. Add one.", chain.cell)
    if called or any(step.action is None for step in steps):
        return
    reached = (step for each in survey.reachable(chain) for step in workspace.plan(each).steps if not step.step.off)
    if strict and not any(step.is_source or (step.action and step.action.effect is Effect.READS) for step in reached):
        yield Problem(Severity.ERROR, "this chain has no source, which 'strict' asks for. Add one.", chain.cell)
    if has_target(survey, chain):
        return
    if strict:
        yield Problem(Severity.ERROR, "this chain has no target, which 'strict' asks for. Add a writer.", chain.cell)
    else:
        message = "this chain has no target, so its result goes to ETL Preview. Add a Write sheet to keep it."
        yield Problem(Severity.WARNING, message, chain.cell)


def target_key(touch: Touch) -> tuple[str, ...]:
    return touch.place, fold(touch.target), fold(touch.part)


def replaced_twice(target: object, first: str) -> str:
    return f"{target} is already replaced by {first} in this run. Append there, or write somewhere else."


def _replaced_twice(survey: Survey, chain: Chain) -> Iterator[Problem]:
    """Steps with a `When` may exclude each other, so only a run can tell about those."""
    replacers: dict[tuple[str, ...], PlannedStep] = {}
    for step, touch in survey.touches(chain):
        if touch.replaces and not step.conditional and "${" not in str(touch):
            first = replacers.setdefault(target_key(touch), step)
            if first is not step:
                yield Problem(Severity.ERROR, replaced_twice(touch, f"the step {first.name}"), step.step.cell)
