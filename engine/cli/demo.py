"""`chainsheet demo`."""

from pathlib import Path
from typing import Annotated

import typer

from .arguments import AsJson
from .output import emit_json, say
lazy from ..commands.demo import demo as make_and_run
lazy from ..commands.options import Options
lazy from .progress import watching
lazy from .reports import finish_run, run_json, say_run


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
    finish_run(report)


def register(app: typer.Typer) -> None:
    app.command()(demo)
