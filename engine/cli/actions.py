"""`chainsheet actions`."""

from typing import Annotated
lazy from itertools import groupby

import typer
lazy from rich.console import Console
lazy from rich.markdown import Markdown

from .arguments import AsJson
from .output import emit_json, say
lazy from ..commands.catalogue import action_json, action_markdown, search_actions
lazy from ..model.names import fold


def actions(
    pattern: Annotated[str, typer.Argument(metavar="[REGEX]", help="Search names, categories and summaries.")] = "",
    as_json: AsJson = False,
) -> None:
    """List the actions, or explain one."""
    found = search_actions(pattern)
    if as_json:
        emit_json({"actions": list(map(action_json, found))})
        return
    meant = found if len(found) == 1 else [action for action in found if fold(action.name) == fold(pattern)]
    if meant:
        _explain(action_markdown(meant[0]))
    others = [action for action in found if action not in meant]
    for category, members in groupby(others, key=lambda action: action.category):
        say(category)
        for action in members:
            say(f"  {action.name:17} {action.summary()}")
    if not found:
        say(f"No action matches '{pattern}'.")


def _explain(markdown: str) -> None:
    Console().print(Markdown(markdown))


def register(app: typer.Typer) -> None:
    app.command()(actions)
