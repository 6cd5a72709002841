"""`chainsheet tidy`."""

import typer

from .arguments import AnyChain, AsJson, BookPath
from .output import emit_json, say
lazy from ..commands import comfort
lazy from ..commands.opening import open_book


def tidy(
    book: BookPath,
    chain: AnyChain = None,
    as_json: AsJson = False,
) -> None:
    """Give chains their dropdowns, tips and colours. No step changes."""
    edited = comfort.tidy(open_book(book), chain)
    if as_json:
        emit_json({"message": edited.summary, "notes": edited.notes})
    else:
        say("\n".join([edited.summary, *edited.notes]))


def register(app: typer.Typer) -> None:
    app.command()(tidy)
