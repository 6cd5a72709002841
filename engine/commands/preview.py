"""Show the rows of any step and exit, or of a file, with nothing written or sent."""

from collections.abc import Mapping
from pathlib import Path

import polars as pl

from ..model.book import Book
from ..model.chain import PREVIEW_SHEET, Chain
from ..model.links import ERROR_EXIT, MAIN_EXIT, Link
from ..model.names import fold, suggest
from ..model.problems import ChainsheetError, Problem, Refused, Severity
from ..model.report import Preview, Status
from ..planning.plan import Plan, PlannedStep
from ..running.cache import PreviewCache
from ..running.run import PreviewScope
from ..running.spool import Table
from ..sheets.ownership import refuse_if_users
from ..sheets.preview import preview_sheet
from ..values.hidden import only_visible
from .lone_step import LoneStepBook
from .options import DEFAULTS, Options
from .profiling import profile
from .setting_up import SetUp, set_up
from .validate import check_before_running


def preview(
    book: Book,
    chain: str,
    step: str | None = None,
    *,
    limit: int | None = None,
    save: bool = False,
    options: Options = DEFAULTS,
) -> Preview:
    """`step` is `Step` or `Step.exit`; without it, the chain's result. A `limit` of 0 is no limit."""
    if save:
        refuse_if_users(book, PREVIEW_SHEET)
    with set_up(book, options, chain) as setup:
        shown = _preview(setup, setup.workspace.chain(chain), step, limit, options)
    if save:
        book.apply(preview_sheet(shown))
    return shown


def peek(path: Path, *, limit: int | None = None, settings: Mapping[str, str] | None = None) -> Preview:
    """What Read file makes of a file."""
    path = Path(path).absolute()
    # As a parameter's value, a name is never taken for a pattern.
    typed = "${file}" if path.exists() else str(path)
    book = LoneStepBook(path.parent, "Read file", {"": typed, **(settings or {})}, {"file": str(path)})
    try:
        shown = preview(book, book.chain, limit=limit, options=Options(trust=True))
    except Refused as error:
        problems: tuple[Problem, ...] = getattr(error, "problems", ())
        messages = [problem.message for problem in problems if problem.severity is Severity.ERROR]
        raise Refused("\n".join(messages) or error.message) from error
    except ChainsheetError as error:
        raise ChainsheetError(error.message) from error
    notes = tuple(note for step in shown.steps for note in (step.message, *step.notes) if note)
    return Preview(path.name, shown.rows, shown.columns, shown.partial, notes)


def find_step(plan: Plan, text: str) -> tuple[PlannedStep, str]:
    if whole := plan.by_name.get(fold(text)):
        return whole, MAIN_EXIT
    try:
        link = Link.parse(text)
    except ChainsheetError as error:
        raise Refused(error.message) from error
    planned = plan.by_name.get(fold(link.step))
    if planned is None:
        raise Refused(
            f"{plan.chain.name} has no step '{link.step}'.{suggest(link.step, (each.name for each in plan.steps))}"
        )
    return planned, plan.exactly(link).exit


def _preview(setup: SetUp, chain: Chain, step: str | None, limit: int | None, options: Options) -> Preview:
    workspace = setup.workspace
    plan = workspace.plan(chain)
    target = find_step(plan, step) if step else None
    ends = [target[0]] if target else _possible_ends(plan)
    needed = {each for end in ends for each in plan.upstream(end)}
    found = check_before_running(setup, [chain], needed).found
    exits = found.exits.get((chain.name, target[0].name)) if target else None
    if target and target[1] and exits and target[1] not in map(fold, exits):
        raise Refused(f"{target[0].name} has no exit '{target[1]}'.{suggest(target[1], exits)}")

    most = (workspace.options.preview_limit if limit is None else limit) or None
    keeps_steps = most is not None and workspace.options.preview_cache
    cache = PreviewCache(steps=keeps_steps) if keeps_steps or workspace.options.parameter_cache else None
    run = setup.new_run([chain], found, options, publishes=False)
    run.preview, run.cache = PreviewScope(target, most), cache
    chain_run = setup.execute(run, chain, [planned for planned in plan.steps if planned in needed])

    steps = run.steps()
    notes = [problem.message for problem in found.problems if problem.severity is Severity.WARNING and found.blanks]
    notes += [
        f"{each.step}: {note}"
        for each in steps
        for note in (each.message if each.status is not Status.SKIPPED else "", *each.notes)
        if note
    ]
    if target is None:
        if failure := chain_run.failure:
            raise failure
        table: Table | None = chain_run.result()
    else:
        shown = chain_run.done[target[0].name]
        if shown.spoilt:
            raise shown.failure or next(each.failure for each in chain_run.done.values() if each.failure)
        table = shown.table(target[1])
        if table is None:
            notes.insert(0, f"{shown.report.step} gave no table. {shown.report.message}")
        elif shown.action and shown.action.routes and not target[1]:
            counts = ", ".join(
                f"{name} ({count:,})" for name, count in shown.report.exits.items() if name != ERROR_EXIT
            )
            notes.insert(0, f"Rows leave {shown.report.step} only by its exits: {counts}. Preview one of those.")
    rows = only_visible(table.lazy().collect()) if table else pl.DataFrame()
    title = f"{chain.name} > {Link(target[0].name, target[1])}" if target else chain.name
    cell = target[0].step.cell if target else chain.cell
    return Preview(title, rows, profile(rows), run.partial, tuple(notes), run.report.parameters, cell, tuple(steps))


def _possible_ends(plan: Plan) -> list[PlannedStep]:
    """The steps whose rows may turn out to be the chain's result."""
    ends = [planned for planned in plan.steps if planned.finishes]
    for planned in reversed(plan.steps):
        if any(not (end.conditional or end.step.off) and end.wired for end in ends):
            break
        ends += [] if planned.aside else [planned]
    return ends
