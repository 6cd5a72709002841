"""`chainsheet init`."""

from pathlib import Path
from typing import Annotated

import typer

from .arguments import AsJson
from .output import emit_json, say
lazy from ..commands import init as command
lazy from ..model.problems import Refused


def init(
    book: Annotated[Path | None, typer.Argument(metavar="BOOK", help="The workbook to make, or to add to.")] = None,
    template: Annotated[str | None, typer.Option(metavar="NAME", help="A worked example to start from.")] = None,
    export: Annotated[
        Path | None, typer.Option("--from", metavar="EXPORT", help="What chainsheet export wrote.")
    ] = None,
    list_: Annotated[bool, typer.Option("--list", help="List the templates.")] = False,
    as_json: AsJson = False,
) -> None:
    """Make a workbook, or add a starter chain to one. Nothing is overwritten."""
    if list_:
        summaries = {name: command.about_template(name).summary for name in command.template_names()}
        if as_json:
            emit_json({"templates": [{"name": name, "summary": text} for name, text in summaries.items()]})
        else:
            say("\n".join(f"{name:<21}{text}" for name, text in summaries.items()))
        return
    if book is None:
        raise Refused("name the workbook to make, as in: chainsheet init Sales.xlsx")
    started = command.init(book, template=template, export=export)
    if as_json:
        files = list(map(str, started.files))
        facts = {"created": started.created, "sheets": started.sheets, "files": files, "notes": started.notes}
        emit_json({"workbook": str(started.path), **facts})
        return
    if started.created:
        say(f"Made {started.path}")
    elif started.sheets:
        say(f"Added {', '.join(started.sheets)} to {started.path}")
    if started.files:
        folders = dict.fromkeys(file.relative_to(started.path.parent).parts[0] for file in started.files)
        say(f"Its example data is beside it, in: {', '.join(folders)}")
    for note in started.notes:
        say(note)
    say(f'Run it with: chainsheet run "{book}"')


def register(app: typer.Typer) -> None:
    app.command()(init)
