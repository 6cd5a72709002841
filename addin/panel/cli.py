"""The `panel` command."""

from typing import Annotated
lazy import webbrowser

import typer

from ...engine.cli.arguments import AsJson, BookPath
lazy from ...engine.cli.output import emit_json
lazy from ...engine.commands.opening import open_book
lazy from ...engine.model.problems import ChainsheetError
lazy from ..resident.client import Unreachable, panel_address


def register(app: typer.Typer) -> None:
    app.command()(panel)


def panel(
    book: BookPath,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
    as_json: AsJson = False,
) -> None:
    """Design and run a workbook's chains in your browser."""
    # A workbook that cannot be read is better refused here than in the browser.
    open_book(book).sheet_names()
    try:
        address = panel_address(book)
    except Unreachable as error:
        raise ChainsheetError(str(error)) from error
    if as_json:
        emit_json({"address": address})
    else:
        typer.echo(address)
    if not no_browser:
        webbrowser.open(address)
