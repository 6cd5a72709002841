"""`chainsheet validate`."""

from typing import Annotated

import typer

from .arguments import AnyChain, AsJson, BookPath, Day, Save, TestName, Trust, Values, parse_day, parse_values
from .output import emit_json, problem_json, say
lazy from ..commands.opening import open_book
lazy from ..commands.options import Options
lazy from ..commands.validate import validate as check
lazy from ..model.names import plural
lazy from ..model.problems import Refused, Severity


def validate(
    book: BookPath,
    chain: AnyChain = None,
    values: Values = None,
    day: Day = None,
    test: TestName = None,
    trust: Trust = False,
    save: Save = False,
    spark: Annotated[bool, typer.Option("--spark", help="Also name the steps that Spark cannot distribute.")] = False,
    as_json: AsJson = False,
) -> None:
    """List every problem, each with its cell. Nothing is run."""
    options = Options(parse_values(values), parse_day(day), test, trust)
    found = check(open_book(book), chain, options=options, save=save, spark=spark)
    if as_json:
        emit_json({"ok": found.ok, "problems": list(map(problem_json, found.problems)), "needs": found.needs})
    else:
        for problem in found.problems:
            say(str(problem) if problem.severity is Severity.ERROR else f"{problem.severity}: {problem}")
        counts = ((sum(each.severity is severity for each in found.problems), severity) for severity in Severity)
        say((", ".join(plural(*count) for count in counts if count[0]) or "No problems") + ".")
    raise typer.Exit(0 if found.ok else Refused.exit_code)


def register(app: typer.Typer) -> None:
    app.command()(validate)
