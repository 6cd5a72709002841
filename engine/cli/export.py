"""`chainsheet export`."""

import io
import sys
from pathlib import Path
from typing import Annotated

import typer

from .arguments import AsJson, BookPath
from .output import emit_json, say
lazy from ..commands import export as command
lazy from ..commands.opening import open_book


def export(
    book: BookPath,
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="Where to write the text. Left out, it is printed.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write chains, parameters and tests as text, for diffs."""
    text = command.export(open_book(book))
    if file:
        command.write_export(text, file)
    if as_json:
        emit_json({"text": text, "file": file and str(file.absolute())})
    elif file:
        say(f"Wrote {file.absolute()}")
    else:
        if isinstance(sys.stdout, io.TextIOWrapper):
            # What is piped to a file or to git must be the same on every system.
            sys.stdout.reconfigure(encoding="utf-8", newline="\n")
        sys.stdout.write(text)


def register(app: typer.Typer) -> None:
    app.command()(export)
