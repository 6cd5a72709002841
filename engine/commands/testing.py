"""Run the tests on `ETL Tests`, and compare each chain's result with what is expected."""

import time
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from pathlib import Path

import polars as pl
lazy from lxml import etree

from ..model.book import Book
from ..model.chain import TESTS_SHEET, ChainTest, Definitions
from ..model.limits import EXCEL_DIGITS
from ..model.names import find, plural
from ..model.problems import ChainsheetError, InvalidChain
from ..model.report import ChainTestResult
from ..services.approval import NeedsApproval
from ..sheets.given_rows import expected_records
from ..sheets.reading import read_definitions
from ..values.hidden import only_visible
from ..values.plain import plain, shown_text
from .options import DEFAULTS, Options
from .replacing import write_over_earlier
from .setting_up import set_up
from .validate import check_before_running, unread_input

_MOST_DIFFERENCES = 20


def run_tests(book: Book, chain: str | None = None, *, options: Options = DEFAULTS) -> list[ChainTestResult]:
    """Nothing is written or sent. A test with no `Expected` passes if its chain does not fail."""
    definitions = read_definitions(book)
    tests = definitions.tests
    faults = [each for each in definitions.problems if each.cell and find(each.cell.sheet, [TESTS_SHEET])]
    if faults and not tests:
        # Tests that cannot be read must not pass as if there were none.
        raise InvalidChain(faults)
    if chain or options.test:
        with set_up(book, options, chain, definitions=definitions) as setup:
            wanted = definitions.chain(setup.workspace.chain(chain).sheet) if chain else None
            tests = (
                (setup.test,)
                if setup.test
                else tuple(each for each in tests if definitions.chain(each.chain.text) is wanted)
            )
    results = []
    for test in tests:
        began = time.perf_counter()
        try:
            differences = _run_test(book, definitions, test, options)
        except NeedsApproval:
            raise
        except ChainsheetError as error:
            differences = str(error).splitlines()
        seconds = time.perf_counter() - began
        results.append(
            ChainTestResult(test.chain.text.strip(), test.name, test.cell, not differences, seconds, tuple(differences))
        )
    return results


def write_junit(results: Sequence[ChainTestResult], name: str, path: Path) -> None:
    def text(value: str) -> str:
        return "".join(each if each.isprintable() or each == "\n" else "?" for each in value)

    failures = sum(not result.passed for result in results)
    root = etree.Element("testsuites")
    suite = etree.SubElement(
        root, "testsuite", name=text(name), tests=str(len(results)), failures=str(failures), errors="0"
    )
    for result in results:
        case = etree.SubElement(
            suite, "testcase", classname=text(result.chain), name=text(result.test), time=f"{result.seconds:.3f}"
        )
        if not result.passed:
            etree.SubElement(case, "failure", message=text(result.differences[0])).text = text(
                "\n".join(result.differences)
            )
    report = etree.tostring(root, encoding="utf-8", xml_declaration=True, pretty_print=True)
    write_over_earlier(path, report, "JUnit report", b"<testsuite")


def _run_test(book: Book, definitions: Definitions, test: ChainTest, options: Options) -> list[str]:
    with set_up(book, options, definitions=definitions, test=test) as setup:
        workspace = setup.workspace
        chain, expected = workspace.chain(test.chain.text), expected_records(book, test)
        found = check_before_running(setup, [chain]).found
        chain_run = setup.execute(setup.new_run([chain], found, options, publishes=False), chain)
        if failure := chain_run.failure:
            raise failure
        if expected is None:
            return []
        differences = list(_differences(only_visible(chain_run.result().lazy().collect()), expected))
        if differences and (unread := unread_input(setup, test)):
            differences.insert(0, str(unread))
    more = len(differences) - _MOST_DIFFERENCES
    return differences[:_MOST_DIFFERENCES] + ([f"and {more:,} more"] if more > 0 else [])


def _differences(result: pl.DataFrame, expected: Sequence[Mapping[str, object]]) -> Iterator[str]:
    if result.height != len(expected):
        yield f"expected {plural(len(expected), 'row')}, got {result.height:,}"
    wanted = [dict(_flat(record)) for record in expected]
    got = [dict(_flat(row)) for row in result.head(len(wanted)).iter_rows(named=True)]
    got_names = list(dict.fromkeys(name for row in got for name in row))
    names = {name: find(name, got_names) for row in wanted for name in row}
    if not got:
        return
    yield from (f"the result has no column [{name}]" for name, found in names.items() if found is None)
    for name in got_names:
        if name not in names.values() and any(row.get(name) is not None for row in got):
            yield f"the result has a column [{name}] that is not expected"
    for number, (want, have) in enumerate(zip(wanted, got, strict=False), 1):
        for name, found in names.items():
            if found and _comparable(want.get(name)) != _comparable(have.get(found)):
                yield f"row {number}, [{found}]: expected {_quoted(want.get(name))}, got {_quoted(have.get(found))}"


def _flat(record: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _comparable(value: object) -> object:
    """Numbers are equal at Excel's 15 digits, and a date equals its midnight."""
    value = plain(value)
    if isinstance(value, list):
        return list(map(_comparable, value))
    if isinstance(value, dict):
        return {name: _comparable(each) for name, each in value.items()}
    if isinstance(value, str):
        is_moment = len(value) >= len("2025-01-01T00:00") and value[4] == value[7] == "-" and value[10] in "T "
        return f"{value[:10]}T{value[11:]}".removesuffix("T00:00:00") if is_moment else value or None
    if isinstance(value, bool):
        return str(value), value
    return Decimal(f"{value:.{EXCEL_DIGITS}g}") if isinstance(value, float) else value


def _quoted(value: object) -> str:
    return "a blank" if value is None else f'"{value}"' if isinstance(value, str) else shown_text(value)
