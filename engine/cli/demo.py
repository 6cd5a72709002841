"""`chainsheet demo`."""

from pathlib import Path
from typing import Annotated

import typer

from .arguments import AsJson
from .output import CANCELLED, emit_json, say, warn
lazy from ..commands.demo import demo as make_and_run
lazy from ..commands.options import Options
lazy from ..model.report import Status
lazy from .progress import watching
lazy from .reports import run_json, say_run


def demo(
    folder: Annotated[Path, typer.Argument(metavar="[FOLDER]", help="Where to make it.")] = Path("chainsheet-demo"),
    as_json: AsJson = False,
) -> None:
    """Make an example workbook, run it, and say where it is."""
    with watching() as monitor:
        path, report = make_and_run(folder, Options(monitor=monitor))
    if as_json:
        emit_json({"workbook": str(path), **run_json(report)})
    else:
        say_run(report)
        say(f"\nThe demo is at {path}\nOpen it, and begin on the sheet Start here.")
    for message in filter(None, (report.saved.note if report.saved else "", report.message)):
        warn(message)
    raise typer.Exit({Status.FAILED: 1, Status.CANCELLED: CANCELLED}.get(report.status, 0))


def register(app: typer.Typer) -> None:
    app.command()(demo)
