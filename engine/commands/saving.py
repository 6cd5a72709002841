"""Writes what a run produced into its workbooks, once, at the end."""

from collections.abc import Sequence
from itertools import groupby

from ..model.book import Book
from ..model.chain import PRODUCT_SHEETS
from ..model.changes import Change
from ..model.problems import ChainsheetError, Refused
from ..model.report import Preview, RunReport, Status
from ..planning.invocation import Invocation
from ..running.run import PendingChange, Run
from ..sheets.log import log_changes
from ..sheets.preview import debug_sheet, preview_sheet
from ..sheets.reading import read_definitions
from ..sheets.status import status_changes
from .setting_up import SetUp

_MOST_NAMED = 10


def refuse_unwritable(setup: SetUp, report: RunReport, rehearsed: Sequence[tuple[Invocation, Change]]) -> None:
    """Nothing should be run, and above all nothing sent, if the results could not be saved."""
    home = setup.workspace
    try:
        for workspace in dict.fromkeys([home, *(invocation.workspace for invocation, _ in rehearsed)]):
            changes = [change for invocation, change in rehearsed if invocation.workspace is workspace]
            workspace.book.check([*changes, *(_log(setup, report) if workspace is home else ())])
    except ChainsheetError as error:
        raise Refused(error.message, cell=error.cell) from error


def announce(setup: SetUp, report: RunReport) -> None:
    if setup.workspace.book.live and (changes := _log(setup, report)):
        setup.workspace.book.apply(changes)


def save(setup: SetUp, run: Run, shown: Preview | None) -> None:
    report = run.report
    try:
        _save(setup, run, shown)
    except ChainsheetError as error:
        # The results do not fit or may not be written, and the log must still tell of it.
        culprits = _blame(run) or _blame_all(run, error)
        run.changes = [each for each in run.changes if each.position not in culprits]
        earlier = f"{report.message} " if report.status is Status.FAILED else ""
        report.status, report.message = Status.FAILED, f"{earlier}The results were not saved: {error}"
        run.debug.clear()
        try:
            _save(setup, run, None)
        except ChainsheetError:
            report.message += " The workbook is as it was."
            if report.published:
                more = f" and {len(report.published) - _MOST_NAMED:,} more" * (len(report.published) > _MOST_NAMED)
                report.message += f" Already written: {'; '.join(report.published[:_MOST_NAMED])}{more}."


def _save(setup: SetUp, run: Run, shown: Preview | None) -> None:
    report, home = run.report, setup.workspace
    kept = [each for each in run.changes if _is_kept(each, report)]
    if not report.dry_run:
        for position in {each.position for each in run.changes} - {each.position for each in kept}:
            if step := run.step_at(position):
                step.message = "Not saved: the sheet keeps its last good rows."
    for workspace in dict.fromkeys(each.workspace for each in kept if each.workspace is not home):
        saved = workspace.book.apply([each.change for each in kept if each.workspace is workspace])
        report.published.append(f"{saved.path} {saved.note}".strip())
        run.changes = [each for each in run.changes if each.workspace is not workspace]
    changes = [each.change for each in kept if each.workspace is home]
    changes += preview_sheet(shown) if shown and report.status in (Status.OK, Status.EMPTY) else []
    changes += debug_sheet(run.debug[position] for position in sorted(run.debug)) if run.debug else []
    changes += _log(setup, report)
    # In a live workbook the user may have inserted rows or columns during the run.
    definitions = read_definitions(home.book) if home.book.live else home.definitions
    statuses = [] if report.dry_run else list(status_changes(definitions, report.steps))
    try:
        report.saved = home.book.apply([*changes, *statuses])
    except Refused:
        # A chain sheet may be protected against edits, and its status columns are only a courtesy.
        if not statuses or _accepts(home.book, statuses):
            raise
        report.saved = home.book.apply(changes)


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
    return log_changes(workspace.book, workspace.definitions, report, keep) if keep else []
