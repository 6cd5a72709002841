"""Run chains for real, and save their results and the log."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from ..model.book import Book
from ..model.chain import PROBLEMS_SHEET, Chain
from ..model.limits import EXCEL_ROWS
from ..model.problems import Cancelled, ChainsheetError, InvalidChain, Refused, Severity
from ..model.report import Monitor, Preview, RunReport, Status
from ..planning.advice import has_target
from ..planning.plan import Plan, PlannedStep
from ..running.outcomes import result_steps
from ..running.run import Run
from ..sheets.ownership import is_users
from ..values.hidden import only_visible
from ..xlsx.file_book import FileBook
from .locking import sole_run
from .options import DEFAULTS, Options
from .saving import announce, refuse_unwritable, save
from .setting_up import SetUp, set_up
from .validate import check_before_running, ordered
lazy from ..planning.ordering import writers_first
lazy from ..running.spark.chain_run import chain_runs_on
lazy from ..running.spark.cluster import connected
lazy from ..sheets.problems import problems_sheet
lazy from .preview import find_step
lazy from .profiling import profile as profile_columns


def run(
    book: Book,
    chains: Sequence[str] = (),
    *,
    all_chains: bool = False,
    to_step: str | None = None,
    dry_run: bool = False,
    profile: bool = False,
    spark: str | None = None,
    keep_result: bool = False,
    options: Options = DEFAULTS,
) -> RunReport:
    """A run that fails or is cancelled is a report. What keeps it from starting is raised as `Refused`."""
    with sole_run(book.path, options.monitor):
        if isinstance(book, FileBook):
            book.refresh()
        with set_up(book, options, chains[0] if chains else None) as setup:
            chosen = _choose(setup, chains, all_chains, alone=bool(to_step or options.test))
            steps = _steps_down_to(setup.workspace.plan(chosen[0]), to_step) if to_step else None
            try:
                checker = check_before_running(setup, chosen, None if steps is None else set(steps))
            except InvalidChain as invalid:
                if book.live and not is_users(book, PROBLEMS_SHEET):
                    book.apply(problems_sheet(invalid.problems))
                raise
            dry_run = dry_run or setup.test is not None or bool(checker.found.blanks)
            work = setup.new_run(chosen, checker.found, options, publishes=not dry_run)
            report, work.profile = work.report, profile
            report.dry_run = dry_run
            problems = ordered(setup, list(checker.found.problems))
            report.problems = [each for each in problems if each.severity is Severity.WARNING]
            refuse_unwritable(setup, report, [] if report.dry_run else checker.changes, stops_early=steps is not None)
            with _placed(setup, spark, options.monitor) as placed:
                announce(setup, report)
                options.monitor.run_started(report)
                shown = _execute(placed, work, chosen, steps, keep_result)
            save(setup, work, shown, problems)
            return report


@contextmanager
def _placed(setup: SetUp, spark: str | None, monitor: Monitor) -> Iterator[SetUp]:
    """The set-up for running here, or on the cluster at this address."""
    if spark is None:
        yield setup
        return
    with connected(spark, setup.workspace.book.path.parent, monitor.raise_if_cancelled) as cluster:
        yield replace(setup, runner=chain_runs_on(cluster))


def _choose(setup: SetUp, names: Sequence[str], all_chains: bool, *, alone: bool) -> list[Chain]:
    workspace, survey = setup.workspace, setup.survey
    if names and all_chains:
        raise Refused("name chains or use --all, not both.")
    names = names or ([setup.test.chain.text] if setup.test and not all_chains else [])
    chosen = list({chain.sheet: chain for chain in map(workspace.chain, names)}.values()) or survey.uncalled()
    if not chosen and survey.chains:
        # Every chain has a caller, so there is a circle, which validation shows.
        check_before_running(setup, survey.chains)
        raise Refused(
            f"every chain has a caller. Name the one to run: {', '.join(each.name for each in survey.chains)}."
        )
    if not chosen:
        raise Refused(
            f"{workspace.book.path.name} has no chain. Add a sheet called 'Chain <name>' with an Action header, "
            "or use: chainsheet init."
        )
    if len(chosen) > 1 and alone:
        raise Refused("--to and --test are for one chain. Name just that one.")
    if len(chosen) > 1 and not names and not all_chains:
        # A misspelt Call leaves the chain that it means with no caller.
        if astray := [chain for chain in chosen if any(map(survey.is_lost, survey.all_touches(chain)))]:
            check_before_running(setup, astray)
        raise Refused(f"name the chain to run, or use --all. Choose from {', '.join(each.name for each in chosen)}.")
    return writers_first(survey, chosen) if all_chains else chosen


def _steps_down_to(plan: Plan, name: str) -> list[PlannedStep]:
    last, exit = find_step(plan, name)
    if exit:
        raise Refused(f"a run stops at a step, not at an exit. Type --to {last.name}, or preview {name}.")
    return plan.steps[: last.index + 1]


def _execute(
    setup: SetUp, work: Run, chains: Sequence[Chain], steps: list[PlannedStep] | None, keep_result: bool
) -> Preview | None:
    """Run the chains, fill in the report, and give the result that belongs on `ETL Preview`, if any."""
    report, began = work.report, time.perf_counter()
    shown, statuses = None, []
    try:
        for number, chain in enumerate(chains):
            chain_run = setup.execute(work, chain, steps)
            if failure := chain_run.failure:
                later = ", ".join(each.name for each in chains[number + 1 :])
                report.status = Status.FAILED
                report.message = f"{str(failure).rstrip('.')}. Not run: {later}." if later else str(failure)
                break
            statuses += [step.report.status for step in result_steps(list(chain_run.done.values()))] or [Status.EMPTY]
            is_shown = report.dry_run or steps is not None or not has_target(setup.survey, chain)
            if is_shown or keep_result:
                result = chain_run.result()
                rows = only_visible(result.lazy().collect() if keep_result else result.head(EXCEL_ROWS))
                report.result = rows.lazy() if keep_result else None
                if is_shown:
                    cut = rows.height < result.height
                    last = result_steps(list(chain_run.done.values()))[-1:] if steps else []
                    title = " > ".join([chain.name, *(step.planned.name for step in last)])
                    shown = Preview(title, rows, profile_columns(rows), cut, (), report.parameters, chain.cell)
        else:
            work.monitor.raise_if_cancelled()
            report.status = Status.EMPTY if set(statuses) == {Status.EMPTY} else Status.OK
    except Cancelled, KeyboardInterrupt:
        work.monitor.cancel()
        report.status, report.message = Status.CANCELLED, "The run was cancelled. Result sheets keep their last rows."
    except ChainsheetError as error:
        report.status, report.message = Status.FAILED, f"the result cannot be given: {error}"
    report.steps, report.seconds = work.steps(), time.perf_counter() - began
    report.files = list(dict.fromkeys(report.files))
    return shown
