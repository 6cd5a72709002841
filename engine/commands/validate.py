"""Find every problem in a workbook's chains, with nothing run."""

from collections.abc import Sequence
from contextlib import suppress

import polars as pl

from ..model.book import Book
from ..model.chain import PROBLEMS_SHEET, Chain, ChainTest
from ..model.changes import WriteTable
from ..model.names import find, fold
from ..model.problems import ChainsheetError, InvalidChain, Problem, Refused, Severity, has_errors
from ..model.report import Validation
from ..planning.advice import advice, targets_replaced_twice
from ..planning.checking import Checker
from ..planning.plan import PlannedStep
from ..services.approval import Need, NeedsApproval
from ..sheets.ownership import refuse_if_users
from ..values.hidden import visible
from ..values.kinds import kind_of
from .options import DEFAULTS, Options
from .setting_up import SetUp, set_up
lazy from ..planning.ordering import writers_first
lazy from ..running.spark.checking import SparkChecker
lazy from ..sheets.given_rows import NO_CHAIN, STEPS_KEY, expected_records, given_rows, given_values
lazy from ..sheets.problems import problems_sheet


def validate(
    book: Book, chain: str | None = None, *, options: Options = DEFAULTS, save: bool = False, spark: bool = False
) -> Validation:
    """With `spark`, notes name the steps that a cluster cannot share out."""
    with set_up(book, options, chain) as setup:
        checker = _check_all(setup, chain, SparkChecker if spark else Checker)
        found = checker.found
        problems = ordered(setup, [*found.problems, *_blocked_writes(setup, checker), *_test_problems(setup, chain)])
        columns = {
            step: {name: kind_of(schema[name]).value for name in visible(schema)}
            for step, schema in found.incoming.items()
        }
        names = tuple(setup.workspace.parameter_names())
    if save:
        refuse_if_users(book, PROBLEMS_SHEET)
        book.apply(problems_sheet(problems, [setup.workspace.chain(chain).name] if chain else []))
    return Validation(problems, columns, found.exits, names, tuple(map(str, found.needs)))


def needs_of(book: Book, chain: str | None = None, options: Options = DEFAULTS) -> list[Need]:
    """What the user has yet to approve."""
    with set_up(book, options, chain) as setup:
        return list(_check_all(setup, chain).found.needs)


def check_before_running(setup: SetUp, chains: Sequence[Chain], only: set[PlannedStep] | None = None) -> Checker:
    """Raise unless these chains, or `only` these steps of the one chain, may run."""
    checker = Checker(setup.survey, setup.stand_ins)
    for chain in chains:
        checker.check(chain, setup.input.schema, only)
    if only is None:
        _advise(setup, checker)
    # Chains in a circle of calls come here too, and would seem to clash with what they call.
    if len(chains) > 1 and not has_errors(list(checker.found.problems)):
        checker.found.problems.update(dict.fromkeys(targets_replaced_twice(setup.survey, chains)))
    if has_errors(list(checker.found.problems)):
        raise InvalidChain(ordered(setup, list(checker.found.problems)))
    if checker.found.needs:
        raise NeedsApproval(list(checker.found.needs))
    return checker


def ordered(setup: SetUp, problems: Sequence[Problem]) -> tuple[Problem, ...]:
    """Errors first, and then as they stand in the workbook."""
    sheets = {name: at for at, name in enumerate(setup.workspace.book.sheet_names())}

    def place(problem: Problem) -> tuple[int, ...]:
        cell = problem.cell
        return list(Severity).index(problem.severity), *(
            (sheets.get(cell.sheet, -1), cell.row, cell.column) if cell else ()
        )

    return tuple(sorted(dict.fromkeys(problems), key=place))


def unread_input(setup: SetUp, test: ChainTest) -> Problem | None:
    """Such a test runs on the real sources, which is seldom what its author thinks."""
    chain = setup.workspace.definitions.chain(test.chain.text)
    text = test.input.text.strip()
    if chain is None or not text or STEPS_KEY in text or setup.survey.takes_input(chain):
        return None
    source = next((step.name for step in setup.workspace.plan(chain).steps if step.is_source), "Step")
    message = (
        f"no step of {chain.name} reads Input, so these rows are not used. "
        f'To stand in for a source, type {{"{STEPS_KEY}": {{"{source}": [rows]}}}}.'
    )
    return Problem(Severity.WARNING, message, test.input.cell)


def _blocked_writes(setup: SetUp, checker: Checker) -> list[Problem]:
    """A run would refuse to put a new table over the user's cells, so say so now."""
    book = setup.workspace.book
    writes = [
        change
        for invocation, change in checker.changes
        if invocation.workspace is setup.workspace
        and isinstance(change, WriteTable)
        and find(change.sheet, book.sheet_names())
    ]
    areas = book.named_areas() if writes else []
    tables = {(fold(each.sheet), each.area.top, each.area.left) for each in areas if each.is_table}
    problems = []
    for write in writes:
        if (fold(write.sheet), write.row, write.column) not in tables:
            try:
                book.check([write])
            except ChainsheetError as error:
                # With no cell, it is the workbook that cannot be written just now.
                problems += [Problem(Severity.ERROR, error.message, error.cell)] if error.cell else []
    return problems


def _check_all(setup: SetUp, name: str | None, kind: type[Checker] = Checker) -> Checker:
    survey, workspace = setup.survey, setup.workspace
    checker = kind(survey, setup.stand_ins)
    checker.found.problems.update(dict.fromkeys(workspace.problems))
    name = name or (setup.test.chain.text if setup.test else None)
    if name is None:
        for chain in _writers_first(setup):
            checker.check(chain, pl.Schema())
        for chain in survey.chains:
            if chain.sheet not in checker.checked:
                checker.check(chain, None)
        if not survey.chains:
            message = "this workbook has no chain. Add a sheet called 'Chain <name>', or use: chainsheet init."
            checker.found.problems[Problem(Severity.WARNING, message)] = None
    elif survey.calls_to(chain := workspace.chain(name)) and setup.test is None:
        _check_as_called(setup, checker, chain)
    else:
        checker.check(chain, setup.input.schema)
    _advise(setup, checker, survey.reachable(workspace.chain(name)) if name else None)
    return checker


def _writers_first(setup: SetUp) -> list[Chain]:
    with suppress(Refused):
        return writers_first(setup.survey, setup.survey.uncalled())
    return setup.survey.uncalled()


def _check_as_called(setup: SetUp, checker: Checker, chain: Chain) -> None:
    """A called chain's columns are its callers', whose own problems are left out."""
    survey = setup.survey
    for caller in survey.uncalled():
        if chain in survey.reachable(caller):
            checker.check(caller, pl.Schema())
    if chain.sheet not in checker.checked:
        checker.check(chain, None)
    others = {each.sheet for each in survey.chains} - {each.sheet for each in survey.reachable(chain)}
    checker.found.problems = {
        each: None for each in checker.found.problems if not (each.cell and each.cell.sheet in others)
    }


def _advise(setup: SetUp, checker: Checker, chains: Sequence[Chain] | None = None) -> None:
    uncalled = {chain.sheet for chain in setup.survey.uncalled()}
    for chain in chains or setup.survey.chains:
        if chain.sheet in checker.checked:
            checker.found.problems.update(
                dict.fromkeys(advice(setup.survey, chain, called=chain.sheet not in uncalled))
            )


def _test_problems(setup: SetUp, name: str | None) -> list[Problem]:
    workspace, problems = setup.workspace, []
    for test in workspace.definitions.tests:
        if name and workspace.definitions.chain(test.chain.text) is not workspace.chain(name):
            continue
        if not test.chain.text.strip():
            problems.append(Problem(Severity.ERROR, NO_CHAIN, test.chain.cell))
            continue
        problems += filter(None, [unread_input(setup, test)])
        for read in (
            lambda test=test: workspace.chain(test.chain.text),
            lambda test=test: given_values(test),
            lambda test=test: given_rows(workspace.book, test),
            lambda test=test: expected_records(workspace.book, test),
        ):
            try:
                read()
            except Refused as error:
                problems.append(Problem(Severity.ERROR, error.message, error.cell or test.chain.cell))
    return problems
