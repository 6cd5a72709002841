"""`chainsheet test`."""

from pathlib import Path
from typing import Annotated

import typer

from .arguments import AnyChain, AsJson, BookPath, Day, TestName, Trust, Values, parse_day, parse_values
from .output import emit_json, say
lazy from ..commands.opening import open_book
lazy from ..commands.options import Options
lazy from ..commands.testing import run_tests, write_junit
lazy from .progress import watching


def test(
    book: BookPath,
    chain: AnyChain = None,
    name: TestName = None,
    values: Values = None,
    day: Day = None,
    junit: Annotated[Path | None, typer.Option("--junit", metavar="FILE", help="Also write JUnit XML.")] = None,
    trust: Trust = False,
    as_json: AsJson = False,
) -> None:
    """Run the tests on ETL Tests. Nothing is written or sent."""
    with watching() as monitor:
        results = run_tests(
            open_book(book), chain, options=Options(parse_values(values), parse_day(day), name, trust, monitor)
        )
    if junit:
        write_junit(results, book.name, junit)
    failed = sum(not result.passed for result in results)
    if as_json:
        fields = ("chain", "test", "passed", "seconds", "differences")
        tests = [{field: getattr(result, field) for field in fields} for result in results]
        emit_json({"status": "failed" if failed else "ok" if results else "empty", "tests": tests})
    else:
        for result in results:
            say(f"{'passed' if result.passed else 'FAILED'}  {result.chain}: {result.test}")
            for difference in result.differences:
                say(f"        {difference}")
        say(
            f"Tests: {len(results) - failed} passed and {failed} failed."
            if results
            else "There are no tests. Add some on ETL Tests."
        )
    raise typer.Exit(1 if failed else 0)


def register(app: typer.Typer) -> None:
    app.command()(test)
