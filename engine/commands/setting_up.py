"""What every command starts from: the workbook read, its parameters settled, and any test input loaded."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import polars as pl
from msgspec import Struct, field

from ..model.book import Book
from ..model.chain import Chain, ChainTest, Definitions
from ..model.names import fold, suggest
from ..model.problems import ChainsheetError, Refused, Unavailable
from ..model.report import RunReport
from ..planning.checking import Findings
from ..planning.inputs import one_empty_row
from ..planning.invocation import Invocation
from ..planning.plan import PlannedStep
from ..planning.survey import Survey
from ..planning.workspace import Occasion, Workspace
from ..running.chain_run import ChainRun
from ..running.run import Run
from ..running.spool import Table
from ..sheets.reading import read_definitions
from .opening import open_book
from .options import Options
lazy from ..sheets.given_rows import NO_CHAIN, given_rows, given_values


class SetUp(Struct, frozen=True):
    workspace: Workspace
    survey: Survey
    input: pl.DataFrame = field(default_factory=one_empty_row)
    stand_ins: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    test: ChainTest | None = None
    runner: type[ChainRun] = ChainRun

    def new_run(self, chains: Sequence[Chain], found: Findings, options: Options, *, publishes: bool) -> Run:
        occasion = self.workspace.occasion
        report = RunReport([chain.name for chain in chains], occasion.started, parameters=self.workspace.shown_values())
        return Run(
            occasion, report, options.monitor, publishes, stand_ins=self.stand_ins, blanks=frozenset(found.blanks)
        )

    def execute(self, run: Run, chain: Chain, steps: list[PlannedStep] | None = None) -> ChainRun:
        invocation = Invocation(self.workspace, self.workspace.plan(chain))
        chain_run = self.runner(run, invocation, Table.of(self.input), run.position_under((), invocation.plan))
        chain_run.execute(steps)
        return chain_run


@contextmanager
def set_up(
    book: Book,
    options: Options,
    chain: str | None = None,
    *,
    definitions: Definitions | None = None,
    test: ChainTest | None = None,
) -> Iterator[SetUp]:
    """`chain` says whose test `options.test` is."""
    definitions = definitions or read_definitions(book)
    if options.test and test is None:
        test = _find_test(definitions, chain, options.test)
    if test and not test.chain.text.strip():
        raise Refused(NO_CHAIN, cell=test.chain.cell)
    occasion = Occasion(book.path, _open_other, options.trust, options.date)
    try:
        values = {**(given_values(test) if test else {}), **options.values}
        workspace = _workspace(occasion, book, definitions, values)
        survey = Survey(workspace)
        if test is None:
            yield SetUp(workspace, survey)
        else:
            given, stand_ins = given_rows(book, test)
            _check_stand_ins(survey, workspace.chain(test.chain.text), test, stand_ins)
            rows = {fold(name): rows for name, rows in stand_ins.items()}
            yield SetUp(workspace, survey, one_empty_row() if given is None else given, rows, test)
    finally:
        occasion.temp.remove()


def _workspace(occasion: Occasion, book: Book, definitions: Definitions, values: Mapping[str, object]) -> Workspace:
    workspace = Workspace(occasion, book, definitions, values)
    if any(chain.is_calculated for chain in definitions.chains.values()):
        return Workspace(occasion, book, read_definitions(book, workspace.cells.fresh), values)
    return workspace


def _open_other(occasion: Occasion, path: Path) -> Workspace:
    if not path.is_file():
        raise Unavailable(f"there is no workbook {path}. Check the path.", setting="workbook")
    try:
        book = open_book(path)
        return _workspace(occasion, book, read_definitions(book), {})
    except Refused as error:
        raise ChainsheetError(error.message, setting="workbook") from error


def _find_test(definitions: Definitions, chain: str | None, name: str) -> ChainTest:
    wanted = definitions.chain(chain) if chain else None
    tests = [test for test in definitions.tests if wanted is None or definitions.chain(test.chain.text) is wanted]
    found = [test for test in tests if fold(test.name) == fold(name)]
    if len(found) == 1:
        return found[0]
    if found:
        fix = "Rename one." if wanted else "Name the chain too."
        raise Refused(f"several tests are called '{name}'. {fix}", cell=found[1].cell)
    fix = suggest(name, (test.name for test in tests)) or " Add one on ETL Tests."
    raise Refused(f"there is no test '{name}'{f' for {wanted.name}' if wanted else ''}.{fix}")


def _check_stand_ins(survey: Survey, chain: Chain, test: ChainTest, names: Mapping[str, object]) -> None:
    plans = map(survey.workspace.plan, survey.reachable(chain) if names else ())
    sources = [step.name for plan in plans for step in plan.steps if step.is_source]
    for name in names:
        if fold(name) not in map(fold, sources):
            raise Refused(f"{chain.name} has no source step '{name}'.{suggest(name, sources)}", cell=test.input.cell)
