"""`chainsheet log`."""

from pathlib import Path
from typing import Annotated

import typer

from .arguments import AsJson, BookPath
from .output import emit_json, say
lazy from ..commands.log import export_log, logged_runs
lazy from ..commands.opening import open_book
lazy from .reports import run_json, say_run


def log(
    book: BookPath,
    runs: Annotated[int, typer.Option("--runs", min=0, metavar="N", help="How many runs to show; 0 is all.")] = 1,
    csv: Annotated[Path | None, typer.Option("--csv", metavar="FILE", help="Export the whole log.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show the last run, or export the log."""
    opened = open_book(book)
    shown = logged_runs(opened)[: runs or None]
    if csv:
        export_log(opened, csv)
        say(f"Saved {csv}.")
    if as_json:
        emit_json({"runs": list(map(run_json, shown))})
        return
    for report in [] if csv else shown:
        say(
            f"{report.started}  {', '.join(report.chains)}: {report.status} in {report.seconds:.2f} s. {report.message}"
        )
        say_run(report)
    if not shown:
        say("This workbook has not been run.")


def register(app: typer.Typer) -> None:
    app.command()(log)
