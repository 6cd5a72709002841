"""`chainsheet run`."""

from pathlib import Path
from typing import Annotated

import typer

from .arguments import AsJson, BookPath, Day, TestName, Trust, Values, parse_day, parse_values
from .output import emit_json, say, warn
lazy from ..commands.opening import open_book
lazy from ..commands.options import Options
lazy from ..commands.run import run as run_chains
lazy from .progress import watching
lazy from .reports import finish_run, run_json, say_run


def run(
    book: BookPath,
    chains: Annotated[
        list[str] | None,
        typer.Argument(metavar="[CHAIN]...", help="No name is needed if only one chain has no caller."),
    ] = None,
    all_chains: Annotated[bool, typer.Option("--all", help="Every chain with no caller, writers first.")] = False,
    values: Values = None,
    day: Day = None,
    to: Annotated[str | None, typer.Option("--to", metavar="STEP", help="Stop after this step.")] = None,
    test: TestName = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Write and send nothing but the log and a preview.")
    ] = False,
    output: Annotated[
        Path | None, typer.Option("--output", metavar="COPY", help="Save into this copy instead.")
    ] = None,
    trust: Trust = False,
    profile: Annotated[bool, typer.Option("--profile", help="Time each step by itself, however large.")] = False,
    spark: Annotated[str | None, typer.Option("--spark", metavar="URL", help="Run on this Spark cluster.")] = None,
    as_json: AsJson = False,
) -> None:
    """Run chains, and save their results and the log."""
    with watching() as monitor:
        report = run_chains(
            open_book(book, output),
            chains or (),
            all_chains=all_chains,
            to_step=to,
            dry_run=dry_run,
            profile=profile,
            spark=spark,
            options=Options(parse_values(values), parse_day(day), test, trust, monitor),
        )
    for problem in report.problems:
        warn(f"warning: {problem}")
    if as_json:
        emit_json(run_json(report))
    else:
        say_run(report)
        kind = "Dry run of " if report.dry_run else ""
        saved = f" Saved {report.saved.path}." if report.saved else ""
        say(f"{kind}{', '.join(report.chains)}: {report.status} in {report.seconds:.2f} s.{saved}")
    finish_run(report)


def register(app: typer.Typer) -> None:
    app.command()(run)
