"""The Test group."""

from ...engine.commands.options import Options
from ...engine.commands.testing import run_tests
from ...engine.model.chain import TESTS_SHEET
from ...engine.model.names import plural
from ...engine.model.problems import Refused
from ...engine.sheets.reading import read_definitions
from ..resident.chosen_tests import choose_test, chosen_test
from .press import Press

_MOST_SHOWN = 10


def choose_test_input(press: Press) -> None:
    chain = press.chain
    definitions = read_definitions(press.book)
    names = [test.name for test in definitions.tests if definitions.chain(test.chain.text) == chain]
    current = chosen_test(press.book, chain.name)
    if not names and not current:
        raise Refused(f"{chain.name} has no test input yet. Add one in the panel, or as a row of {TESTS_SHEET}.")
    answer = press.choose("Type a test's number or name, or nothing for the real input.", names, current or "")
    if answer is not None:
        choose_test(press.book, chain.name, answer)
        used = f"the test input '{answer}'" if answer else "its real input"
        press.screen.status(f"{chain.name} now uses {used}.")


def run_all_tests(press: Press) -> int:
    with press.progress.shown("Testing", []):
        results = run_tests(press.book, press.chain_name, options=Options(monitor=press.progress))
    if not results:
        raise Refused(f"there are no tests to run. Add one in the panel, or as a row of {TESTS_SHEET}.")
    failed = [result for result in results if not result.passed]
    summary = f"{len(results) - len(failed)} of {plural(len(results), 'test')} passed."
    press.screen.status(summary)
    if failed:
        press.go_to(failed[0].cell)
        lines = [f"{one.chain}, {one.test}: {' '.join(one.differences[:2])}" for one in failed[:_MOST_SHOWN]]
        press.screen.tell("\n\n".join([summary, *lines]), fault=True)
    return 1 if failed else 0
