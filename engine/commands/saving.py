"""Writes what a run produced into its workbooks, once, at the end."""

from collections.abc import Sequence
from itertools import groupby

from msgspec.structs import replace

from ..model.book import Book
from ..model.chain import PREVIEW_SHEET, PROBLEMS_SHEET, PRODUCT_SHEETS
from ..model.changes import Change
from ..model.names import find
from ..model.problems import ChainsheetError, Problem, Refused
from ..model.report import Preview, RunReport, Status
from ..planning.advice import has_target
from ..planning.invocation import Invocation
from ..planning.workspace import Workspace
from ..running.run import PendingChange, Run
from ..sheets.log import log_changes
from ..sheets.ownership import is_users
from ..sheets.page import fresh_sheet
from ..sheets.reading import read_definitions
from ..sheets.status import status_changes
from .setting_up import SetUp
lazy from ..sheets.preview import debug_sheet, preview_sheet
lazy from ..sheets.problems import problems_sheet

_MOST_NAMED = 10


def refuse_unwritable(
    setup: SetUp, report: RunReport, rehearsed: Sequence[tuple[Invocation, Change]], *, stops_early: bool
) -> None:
    """Nothing should be run, and above all nothing sent, if the results could not be saved."""
    home = setup.workspace
    try:
        for workspace in dict.fromkeys([home, *(invocation.workspace for invocation, _ in rehearsed)]):
            changes = [change for invocation, change in rehearsed if invocation.workspace is workspace]
            own = [*_sheets_to_show(setup, report, stops_early), *_log(setup, report)] if workspace is home else []
            workspace.book.check([*changes, *own])
    except ChainsheetError as error:
        raise Refused(error.message, cell=error.cell) from error


def _sheets_to_show(setup: SetUp, report: RunReport, stops_early: bool) -> list[Change]:
    """The product's sheets that the run will fill, with nothing in them yet."""
    survey, chains = setup.survey, list(map(setup.workspace.chain, report.chains))
    steps = (step for chain in chains for each in survey.reachable(chain) for step in each.steps)
    changes = debug_sheet(()) if any(step.debug and not step.off for step in steps) else []
    if stops_early or not all(has_target(survey, chain) for chain in chains):
        changes += fresh_sheet(PREVIEW_SHEET, {})
    return _sparing_users_sheets(setup.workspace.book, changes, [])


def announce(setup: SetUp, report: RunReport) -> None:
    if setup.workspace.book.live and (changes := _log(setup, report)):
        setup.workspace.book.apply(changes)


def save(setup: SetUp, run: Run, shown: Preview | None, problems: Sequence[Problem]) -> None:
    report = run.report
    try:
        _save(setup, run, shown, problems)
    except ChainsheetError as error:
        # The results do not fit or may not be written, and the log must still tell of it.
        culprits = _blame(run) or _blame_all(run, error)
        run.changes = [each for each in run.changes if each.position not in culprits]
        earlier = f"{report.message} " if report.status is Status.FAILED else ""
        report.status, report.message = Status.FAILED, f"{earlier}The results were not saved: {error}"
        run.debug.clear()
        try:
            _save(setup, run, None, problems)
        except ChainsheetError:
            report.message += " The workbook is as it was."
            if report.published:
                more = f" and {len(report.published) - _MOST_NAMED:,} more" * (len(report.published) > _MOST_NAMED)
                report.message += f" Already written: {'; '.join(report.published[:_MOST_NAMED])}{more}."


def _save(setup: SetUp, run: Run, shown: Preview | None, problems: Sequence[Problem]) -> None:
    report, home, notes = run.report, setup.workspace, list[str]()
    kept = [each for each in run.changes if _is_kept(each, report)]
    if not report.dry_run:
        for position in {each.position for each in run.changes} - {each.position for each in kept}:
            if step := run.step_at(position):
                step.message = "Not saved: the sheet keeps its last good rows."
    for workspace in dict.fromkeys(each.workspace for each in kept if each.workspace is not home):
        changes = [each.change for each in kept if each.workspace is workspace]
        saved = workspace.book.apply(_sparing_users_sheets(workspace.book, changes, notes))
        report.published.append(f"{saved.path} {saved.note}".strip())
        run.changes = [each for each in run.changes if each.workspace is not workspace]
    changes = [each.change for each in kept if each.workspace is home]
    changes += preview_sheet(shown) if shown and report.status in (Status.OK, Status.EMPTY) else []
    changes += debug_sheet(run.debug[position] for position in sorted(run.debug)) if run.debug else []
    changes = _sparing_users_sheets(home.book, changes, notes) + _log(setup, report)
    courtesies = _courtesies(home, report, problems)
    try:
        saved = home.book.apply([*changes, *courtesies])
    except Refused:
        # A chain sheet may be protected against edits.
        if not courtesies or _accepts(home.book, courtesies):
            raise
        saved = home.book.apply(changes)
    report.saved = replace(saved, note=" ".join(filter(None, [saved.note, *notes])))


def _sparing_users_sheets(book: Book, changes: Sequence[Change], notes: list[str]) -> list[Change]:
    written = {change.sheet for change in changes}
    taken = [sheet for sheet in PRODUCT_SHEETS if sheet in written and is_users(book, sheet)]
    notes += [
        f"'{sheet}' in {book.path.name} is not as Chainsheet writes it, so the run left it alone. Rename or delete it."
        for sheet in taken
    ]
    return [change for change in changes if change.sheet not in taken]


def _courtesies(home: Workspace, report: RunReport, problems: Sequence[Problem]) -> list[Change]:
    """What a run's results are saved without, if need be: steps' statuses, and an earlier list of problems renewed."""
    book, changes = home.book, list[Change]()
    if not report.dry_run:
        steps = [step for step in report.steps if step.workbook == book.path]
        # In a live workbook the user may have inserted rows or columns during the run.
        changes += status_changes(read_definitions(book) if book.live else home.definitions, steps)
    if find(PROBLEMS_SHEET, book.sheet_names()) and not is_users(book, PROBLEMS_SHEET):
        changes += problems_sheet(problems, report.chains)
    return changes


def _is_kept(pending: PendingChange, report: RunReport) -> bool:
    if report.dry_run or report.status is Status.CANCELLED:
        return False
    return report.status is not Status.FAILED or pending.by_handler or pending.change.sheet in PRODUCT_SHEETS


def _blame(run: Run) -> set[tuple[int, ...]]:
    """Mark as failed the steps whose changes cannot be made."""
    culprits = set()
    for (workspace, position), pending in groupby(run.changes, key=lambda each: (each.workspace, each.position)):
        try:
            workspace.book.check([each.change for each in pending])
        except ChainsheetError as error:
            culprits.add(position)
            if step := run.step_at(position):
                step.status, step.message = Status.FAILED, f"{step.cell}: {error}"
    return culprits


def _blame_all(run: Run, error: ChainsheetError) -> set[tuple[int, ...]]:
    culprits = {each.position for each in run.changes}
    for step in filter(None, map(run.step_at, culprits)):
        step.status, step.message = Status.FAILED, f"{step.cell}: {error}"
    return culprits


def _accepts(book: Book, changes: Sequence[Change]) -> bool:
    try:
        book.check(changes)
    except ChainsheetError:
        return False
    return True


def _log(setup: SetUp, report: RunReport) -> list[Change]:
    workspace = setup.workspace
    keep = workspace.options.log_runs
    return log_changes(workspace.book, report, keep) if keep else []
