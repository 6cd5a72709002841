"""Checks on the shape of a whole chain, as opposed to any one step."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from ..actions.base import Effect
from ..actions.settings import SettingKind
from ..model.cells import Area
from ..model.chain import Chain
from ..model.names import fold, nearest
from ..model.problems import Problem, Severity
from ..model.touch import Place, Touch
from .parameters import bare_name
from .plan import Plan, PlannedStep
from .survey import Survey

_SLIP = 0.75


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
    yield from targets_replaced_twice(survey, [chain])
    yield from _unused_call_parameters(survey, chain)
    yield from _unread_sources(workspace.plan(chain))
    yield from _names_in_quotes(survey, steps)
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
    part = str(Area.parse(touch.part or "A1")) if touch.place is Place.SHEET else touch.part
    return touch.place, fold(touch.target), fold(part)


def replaced_twice(target: object, first: str) -> str:
    return f"{target} is already replaced by {first} in this run. Append there, or write somewhere else."


def targets_replaced_twice(survey: Survey, chains: Sequence[Chain]) -> Iterator[Problem]:
    """In one run of these chains, in this order."""
    replacers: dict[tuple[str, ...], tuple[Chain, PlannedStep]] = {}
    for chain in chains:
        for step, touch in survey.replacements(chain):
            owner, first = replacers.setdefault(target_key(touch), (chain, step))
            if first is not step:
                who = f"the step {first.name}" + ("" if owner is chain else f" of {owner.name}")
                yield Problem(Severity.ERROR, replaced_twice(touch, who), step.step.cell)


def _unused_call_parameters(survey: Survey, chain: Chain) -> Iterator[Problem]:
    """With a name misspelt, the called chain would quietly take the workbook's own value."""
    workspace = survey.workspace
    for call in survey.calls_from(chain):
        passed = {fold(given.key): given for given in call.step.settings if given.spec.field == "parameters"}
        if not (passed and call.certain):
            continue
        plans = map(workspace.plan, survey.reachable(call.called))
        used = {name for plan in plans for step in plan.steps for name in step.names_used}
        if any(touch.place is Place.CODE for touch in survey.all_touches(call.called)):
            continue
        defaults = [each.name for key, each in workspace.declared.items() if key in used and key not in passed]
        for given in (given for key, given in passed.items() if key not in used):
            meant = nearest(given.key, defaults, _SLIP)
            fix = f"Did you mean [{meant}]?" if meant else "Correct the name, or delete the row."
            message = f"{call.called.name} does not use a parameter {given.key}. {fix}"
            yield Problem(Severity.ERROR if meant else Severity.WARNING, message, given.setting.name_cell)


def _unread_sources(plan: Plan) -> Iterator[Problem]:
    """Two sources in a row look as if they were appended, and are not."""
    used = {step for step, _ in plan.readers}
    for planned in plan.steps:
        used |= {*planned.asks_about, *(link.step for link in planned.links_off)}
        used |= {term.step for term in planned.when.outcomes if term.step} if planned.when else set()
    if not all(planned.wired and planned.complete and not planned.step.off for planned in plan.steps):
        return
    for planned, below in pairwise(plan.steps):
        if planned.is_source and below.is_source and not (planned.name in used or planned.step.debug):
            message = "no step uses these rows, since a source starts afresh. To append several, list them in a From."
            yield Problem(Severity.WARNING, message, planned.step.cell)


def _names_in_quotes(survey: Survey, steps: list[PlannedStep]) -> Iterator[Problem]:
    entries = (each.setting.entry for step in steps for each in step.settings if each.spec.kind is SettingKind.FORMULA)
    for entry in entries:
        for name in survey.workspace.parameter_names() if "${" in entry.text else ():
            if f'"${{{fold(name)}}}"' in fold(entry.text):
                message = f'in a formula, "${{{name}}}" is only text. For the parameter, type {bare_name(name)}.'
                yield Problem(Severity.WARNING, message, entry.cell)
