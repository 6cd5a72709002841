"""The Run group."""

from collections.abc import Sequence

from ...engine.commands.editing.snapshot import is_chain_sheet
from ...engine.commands.options import DEFAULTS, Options
from ...engine.commands.preview import preview
from ...engine.commands.run import run
from ...engine.commands.setting_up import set_up
from ...engine.commands.validate import needs_of, validate
from ...engine.model.book import Book
from ...engine.model.chain import PARAMETERS_SHEET, PREVIEW_SHEET, PROBLEMS_SHEET, TESTS_SHEET, Chain, Step
from ...engine.model.links import ERROR_EXIT, Link, parse_links
from ...engine.model.names import find, fold, plural, unbracket
from ...engine.model.problems import Problem, Refused, Severity
from ...engine.model.report import RunReport, Status
from ...engine.services.approval import Approvals
from ...engine.sheets.ownership import is_users
from ...engine.sheets.reading import read_definitions
from ..resident.chosen_tests import chosen_test
from ..wording import sentence
from .approving import ask_approval
from .press import Press

_EXIT_CODES = {Status.FAILED: 1, Status.CANCELLED: 130}


def validate_chain(press: Press) -> int:
    validation = validate(press.book, press.chain_name, options=_options(press), save=True)
    if validation.needs and ask_approval(press, needs_of(press.book, press.chain_name, _options(press))):
        validation = validate(press.book, press.chain_name, options=_options(press), save=True)
    show_problems(press, validation.problems)
    return 0 if validation.ok else 2


def show_problems(press: Press, problems: Sequence[Problem]) -> None:
    errors = [problem for problem in problems if problem.severity is Severity.ERROR]
    faulty = [error.cell for error in errors if error.cell]
    _mark(press, errors)
    if faulty:
        press.go_to(faulty[0])
    counts = [(sum(problem.severity is severity for problem in problems), severity) for severity in Severity]
    found = ", ".join(plural(count, severity) for count, severity in counts if count)
    if errors:
        where = "" if is_users(press.book, PROBLEMS_SHEET) else f" in {PROBLEMS_SHEET}"
        press.screen.status(f"{found}{where}. {errors[0]}")
    else:
        press.screen.status(f"no errors; {found} in {PROBLEMS_SHEET}." if found else "no problems.")


def run_chain(press: Press) -> int:
    return _run(press)


def run_to_step(press: Press) -> int:
    return _run(press, to_step=press.steps[-1].name)


def run_all(press: Press) -> int:
    return _run(press, all_chains=True)


def _run(press: Press, *, to_step: str | None = None, all_chains: bool = False) -> int:
    name = None if all_chains else press.chain_name
    options = Options(test=chosen_test(press.book, name), monitor=press.progress)
    chains = list(read_definitions(press.book).chains.values())
    if name is None:
        _refuse_chains_on_test(press.book, chains)
    with press.progress.shown("Running", chains):
        report = run(press.book, [name] if name else [], all_chains=all_chains, to_step=to_step, options=options)
    _mark(press, [])
    _show_run(press, report, _using(options))
    return _EXIT_CODES.get(report.status, 0)


def _refuse_chains_on_test(book: Book, chains: Sequence[Chain]) -> None:
    """A run that names no chain takes no test input, and so would write and send for real."""
    if not any(chosen_test(book, chain.name) for chain in chains):
        return
    with set_up(book, DEFAULTS) as setup:
        for chain in setup.survey.uncalled():
            if test := chosen_test(book, chain.name):
                raise Refused(
                    f"{chain.name} uses the test input '{test}', and this would run it for real. "
                    "On its own sheet, click Run to try it, or blank its Test Input."
                )


def _show_run(press: Press, report: RunReport, using: str) -> None:
    rejected = sum(step.rejected for step in report.steps)
    aside = f", {plural(rejected, 'bad row')}" if rejected else ""
    press.screen.status(f"{', '.join(report.chains)}: {report.status} in {report.seconds:.1f} s{aside}.{using}")
    if report.status is Status.FAILED:
        failed = [step for step in report.steps if step.status is Status.FAILED]
        if failed:
            press.go_to(failed[0].cell)
        refused = [need for need in Approvals(press.book.path).waiting() if str(need) in report.message]
        # Only a run finds a host that is named in the data. It may have sent things, so it is not repeated.
        if not refused:
            press.screen.tell(f"The run failed.\n\n{sentence(report.message)}", fault=True)
        elif ask_approval(press, refused):
            press.screen.status("the run stopped for approval, which it now has. Run it again.")
    if report.saved and report.saved.note:
        press.screen.tell(report.saved.note)


def preview_selection(press: Press) -> None:
    _preview(press, _selected_link(press))


def preview_exit(press: Press) -> None:
    step = press.steps[0]
    exits = validate(press.book, press.chain.name, options=_options(press)).exits
    offered = exits.get((press.chain.name, step.name), (ERROR_EXIT,))
    chosen = press.choose(f"Type the number or name of an exit of {step.name}.", offered)
    if chosen is not None:
        _preview(press, Link(step.name, chosen))


def _preview(press: Press, link: Link | None) -> None:
    options = _options(press)
    with press.progress.shown("Previewing", []):
        shown = preview(press.book, press.chain.name, str(link) if link else None, save=True, options=options)
    _mark(press, [])
    press.screen.select(PREVIEW_SHEET)
    partial = ", from a part of the input" if shown.partial else ""
    press.screen.status(f"{shown.title}: {plural(shown.rows.height, 'row')}{partial}.{_using(options)}")


def _selected_link(press: Press) -> Link | None:
    """A From cell stands for its link, and a Switch's case for its exit. Outside the steps is the result."""
    cursor = press.cursor
    if not press.rows:
        return None
    step = press.steps[0]
    if cursor == step.from_.cell and (links := parse_links(step.from_.text)) and press.chain.step(links[0].step):
        return Link(links[0].step, links[0].exit)
    return Link(step.name, _case_at(step, cursor.row))


def _case_at(step: Step, row: int) -> str:
    cases = (setting.name for setting in step.settings if setting.name_cell.row == row)
    case = next(cases, "") if fold(step.action.text) == "switch" else ""
    return unbracket(case) if case.startswith("[") else ""


def _options(press: Press) -> Options:
    return Options(test=chosen_test(press.book, press.chain_name), monitor=press.progress)


def _using(options: Options) -> str:
    return f" It used the test input '{options.test}'." if options.test else ""


def _mark(press: Press, errors: Sequence[Problem]) -> None:
    """Like ETL Problems, the marks speak only of the last check."""
    names = press.book.sheet_names()
    sheets = [name for name in names if is_chain_sheet(name) or find(name, (PARAMETERS_SHEET, TESTS_SHEET))]
    press.screen.mark([error.cell for error in errors if error.cell], sheets)
