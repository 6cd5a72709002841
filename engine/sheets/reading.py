"""Turns the sheets that users type into definitions."""

from collections import Counter
from collections.abc import Callable

from msgspec.structs import replace

from ..actions.registry import find_action
from ..model.book import Book
from ..model.cells import Cell, CellRef, Grid
from ..model.chain import (
    CHAIN_PREFIX,
    PARAMETERS_SHEET,
    TESTS_SHEET,
    Chain,
    ChainTest,
    Definitions,
    Entry,
    Header,
    Parameter,
    Setting,
    Step,
)
from ..model.names import fold, unbracket
from ..model.problems import ChainsheetError, Problem, Severity
from .headed import HeadedGrid

PARAMETER_HEADERS = ("Name", "Value", "Type", "From chain", "Note")
TEST_HEADERS = ("Chain", "Test", "Description", "Input", "Expected", "Parameters")

_SHAPING = (Header.STEP, Header.ACTION, Header.SETTING, Header.FROM, Header.WHEN, Header.OFF, Header.DEBUG)

Freshener = Callable[[Entry], Entry]


def read_definitions(book: Book, fresh: Freshener | None = None) -> Definitions:
    """`fresh` gives a real formula's result. Without it, the saved one is taken."""
    chains: dict[str, Chain] = {}
    parameters: tuple[Parameter, ...] = ()
    tests: tuple[ChainTest, ...] = ()
    problems: list[Problem] = []
    for sheet in book.sheet_names():
        corner = CellRef(sheet, 1, 1)
        if fold(sheet) == fold(PARAMETERS_SHEET):
            parameters = _read_parameters(book.read_grid(sheet), problems)
        elif fold(sheet) == fold(TESTS_SHEET):
            tests = _read_tests(book.read_grid(sheet), problems)
        elif not fold(sheet).startswith(CHAIN_PREFIX.casefold()):
            continue
        elif (chain := read_chain(book.read_grid(sheet), fresh)) is None:
            message = "this sheet has no Action header, so it is not a chain. Add one if it should be."
            problems.append(Problem(Severity.NOTE, message, corner))
        elif chains.setdefault(fold(chain.name), chain) is not chain:
            problems.append(Problem(Severity.ERROR, f"two chains are called {chain.name}. Rename one.", corner))
    return Definitions(chains, parameters, tests, tuple(problems))


def read_chain(grid: Grid, fresh: Freshener | None = None) -> Chain | None:
    sheet = HeadedGrid.find(grid, Header.ACTION, Header)
    if sheet is None:
        return None
    problems = [*sheet.problems, *sheet.misspelt(Header.SETTING, Header.VALUE, Header.FROM, Header.WHEN)]
    formulas = sheet.formulas(*_SHAPING)
    sheet = unmerged_chain(_with_results(sheet, formulas, fresh, problems) if fresh else sheet)
    steps: list[Step] = []
    for row in sheet.body_rows():
        action = sheet.entry(row, Header.ACTION)
        if action.text.strip() or (action.formula and action.value is None):
            steps.append(_read_step(sheet, row))
            continue
        for header in (Header.STEP, Header.FROM, Header.WHEN):
            if sheet.text(row, header):
                message = f"{header} belongs on a row with an Action. Add the action, or move this up to it."
                problems.append(Problem(Severity.ERROR, message, sheet.entry(row, header).cell))
        settings = _read_setting(sheet, row, off=sheet.marked(row, Header.OFF))
        if settings and steps:
            steps[-1] = replace(steps[-1], settings=steps[-1].settings + settings, last_row=row)
        elif settings:
            message = "this setting has no step above it. Type an Action on this row."
            problems.append(Problem(Severity.ERROR, message, action.cell))
    return Chain(
        name=" ".join(grid.sheet.split()[1:]),
        sheet=grid.sheet,
        description=sheet.text_above_header(),
        header_row=sheet.header_row,
        columns={Header(header): column for header, column in sheet.columns.items()},
        steps=_with_default_names(steps),
        problems=tuple(problems),
        is_calculated=bool(formulas),
    )


def _with_results(sheet: HeadedGrid, formulas: list[Entry], fresh: Freshener, problems: list[Problem]) -> HeadedGrid:
    results = {}
    for entry in formulas:
        try:
            results[entry.cell] = Cell(fresh(entry).value, None, entry.number_format)
        except ChainsheetError as error:
            problems.append(Problem(Severity.ERROR, error.message, entry.cell))
    return sheet.with_cells(results)


def unmerged_chain(sheet: HeadedGrid) -> HeadedGrid:
    def repeats(row: int, header: str) -> bool:
        if sheet.text(row, Header.ACTION):
            return header not in (Header.STEP, Header.ACTION)
        return header in (Header.VALUE, Header.OFF) and bool(sheet.text(row, Header.SETTING))

    return sheet.unmerged(repeats)


def unmerged_listing(sheet: HeadedGrid) -> HeadedGrid:
    name = "Name" if "Name" in sheet.columns else "Test"
    return sheet.unmerged(lambda row, header: header != name and bool(sheet.text(row, name)))


def _read_step(sheet: HeadedGrid, row: int) -> Step:
    name = unbracket(sheet.text(row, Header.STEP))
    return Step(
        name=name,
        named=bool(name),
        action=sheet.entry(row, Header.ACTION),
        settings=_read_setting(sheet, row, off=False),
        from_=sheet.entry(row, Header.FROM),
        when=sheet.entry(row, Header.WHEN),
        cell=sheet.entry(row, Header.STEP if name else Header.ACTION).cell,
        last_row=row,
        off=sheet.marked(row, Header.OFF),
        debug=sheet.marked(row, Header.DEBUG),
        icon=sheet.text(row, Header.ICON),
        colour=sheet.text(row, Header.COLOUR),
        group=sheet.text(row, Header.GROUP),
        note=sheet.text(row, Header.NOTE),
    )


def _read_setting(sheet: HeadedGrid, row: int, *, off: bool) -> tuple[Setting, ...]:
    name, value = sheet.entry(row, Header.SETTING), sheet.entry(row, Header.VALUE)
    if not (name.text.strip() or value.text.strip() or value.formula):
        return ()
    return (Setting(name.text.strip(), name.cell, value, off),)


def _with_default_names(steps: list[Step]) -> tuple[Step, ...]:
    typed = {fold(step.name) for step in steps if step.named}
    uses: Counter[str] = Counter()
    named = []
    for step in steps:
        name = step.name
        if not step.named:
            action = find_action(step.action.text)
            base = action.name if action else step.action.text.strip()
            while not name or fold(name) in typed:
                uses[base] += 1
                name = base if uses[base] == 1 else f"{base} {uses[base]}"
        named.append(replace(step, name=name))
    return tuple(named)


def _headed(grid: Grid, headers: tuple[str, ...], problems: list[Problem]) -> HeadedGrid | None:
    sheet = HeadedGrid.find(grid, headers[0], headers)
    if sheet:
        deciding = (header for header in headers if header not in ("Test", "Description", "Note"))
        problems += [*sheet.problems, *sheet.misspelt(*deciding)]
        return unmerged_listing(sheet)
    if grid.rows:
        message = f"this sheet has no header row. Add one with {', '.join(headers)}."
        problems.append(Problem(Severity.ERROR, message, CellRef(grid.sheet, min(grid.rows), 1)))
    return None


def _read_parameters(grid: Grid, problems: list[Problem]) -> tuple[Parameter, ...]:
    sheet = _headed(grid, PARAMETER_HEADERS, problems)
    if sheet is None:
        return ()
    parameters: dict[str, Parameter] = {}
    for row in sheet.body_rows():
        name, value, kind, from_chain, note = (sheet.entry(row, header) for header in PARAMETER_HEADERS)
        parameter = Parameter(unbracket(name.text), name.cell, value, kind, from_chain, note.text)
        if not parameter.name:
            if value.text.strip() or from_chain.text.strip():
                problems.append(Problem(Severity.ERROR, "this parameter has no name. Type one.", name.cell))
        elif parameters.setdefault(fold(parameter.name), parameter) is not parameter:
            message = f"the parameter {parameter.name} is listed twice. Delete one row."
            problems.append(Problem(Severity.ERROR, message, name.cell))
    return tuple(parameters.values())


def _read_tests(grid: Grid, problems: list[Problem]) -> tuple[ChainTest, ...]:
    sheet = _headed(grid, TEST_HEADERS, problems)
    if sheet is None:
        return ()
    tests = []
    for row in sheet.body_rows():
        chain, name, description, given, expected, values = (sheet.entry(row, header) for header in TEST_HEADERS)
        if any(entry.text.strip() for entry in (chain, name, given, expected)):
            title = name.text.strip() or f"Row {row}"
            tests.append(ChainTest(chain, title, name.cell, description.text, given, expected, values))
    return tuple(tests)
