"""`chainsheet trust`."""

import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from ..model.problems import Refused
from .arguments import AnyChain, AsJson, BookPath, Values, parse_values
from .output import emit_json, say
lazy from ..commands import trust as command
lazy from ..commands.opening import open_book
lazy from ..commands.options import Options


def trust(
    book: BookPath,
    chain: AnyChain = None,
    values: Values = None,
    only_list: Annotated[bool, typer.Option("--list", help="Only show what is approved and what is not.")] = False,
    revoke: Annotated[bool, typer.Option("--revoke", help="Withdraw all approvals of this workbook.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    as_json: AsJson = False,
) -> None:
    """Approve what a workbook uses. That is its code, sites, databases, secrets and folders."""
    opened = open_book(book)
    if revoke:
        command.withdraw(opened)
    needed = [] if revoke else command.unapproved(opened, chain, Options(parse_values(values)))
    if only_list:
        _say_list("It is approved to:", command.approved(opened))
    _say_list(f"{book.name} asks to:", needed)
    if revoke:
        say(f"Nothing is approved for {book.name} now.")
    elif not needed:
        say(f"{book.name} needs no further approval.")
    elif not only_list:
        if not yes and sys.stdin.isatty() and not typer.confirm("Approve all of this?", err=True):
            raise Refused("nothing was approved.")
        command.approve(opened, needed)
        needed = []
        say("Approved.")
    if as_json:
        emit_json({"approved": list(map(str, command.approved(opened))), "needed": list(map(str, needed))})


def _say_list(title: str, needs: Sequence[object]) -> None:
    if needs:
        say("\n  - ".join([title, *map(str, needs)]))


def register(app: typer.Typer) -> None:
    app.command()(trust)
