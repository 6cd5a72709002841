"""`chainsheet preview` and `chainsheet peek`."""

from pathlib import Path
from typing import Annotated

import typer
lazy from msgspec.structs import asdict

from .arguments import AsJson, BookPath, Day, Limit, Save, TestName, Trust, Values, parse_day, parse_values
from .output import emit_json, say, say_table
lazy from ..commands.opening import open_book
lazy from ..commands.options import Options
lazy from ..commands.preview import peek as peek_file
lazy from ..commands.preview import preview as preview_step
lazy from ..model.report import Preview
lazy from ..sheets.preview import row_count
lazy from ..values.plain import plain, shown_text
lazy from .progress import watching

_ROWS_PRINTED = 20
_NUMERIC = ("whole number", "number", "decimal")


def preview(
    book: BookPath,
    chain: Annotated[str, typer.Argument(metavar="CHAIN")],
    step: Annotated[str | None, typer.Argument(metavar="[STEP]", help="Step or Step.exit; else the result.")] = None,
    limit: Limit = None,
    test: TestName = None,
    values: Values = None,
    day: Day = None,
    trust: Trust = False,
    save: Save = False,
    as_json: AsJson = False,
) -> None:
    """Show a step's rows, types and parameter values. Nothing is written or sent."""
    with watching() as monitor:
        options = Options(parse_values(values), parse_day(day), test, trust, monitor)
        shown = preview_step(open_book(book), chain, step, limit=limit, save=save, options=options)
    _show(shown, as_json=as_json, every_row=limit is not None)


def peek(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file, or a pattern in quotes.")],
    limit: Limit = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="SETTING=VALUE", help="A setting of Read file, such as sheet=Sales."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show what Read file makes of a file."""
    _show(peek_file(file, limit=limit, settings=parse_values(settings)), as_json=as_json, every_row=limit is not None)


def _show(shown: Preview, *, as_json: bool, every_row: bool) -> None:
    if as_json:
        emit_json(
            {
                "columns": plain([asdict(column) for column in shown.columns]),
                "rows": plain(shown.rows.to_dicts() if shown.rows.width else [{}] * shown.rows.height),
                "partial": shown.partial,
                "notes": shown.notes,
                "parameters": shown.parameters,
            }
        )
        return
    rows = shown.rows if every_row else shown.rows.head(_ROWS_PRINTED)
    say(f"{shown.title}: {row_count(shown)}.")
    if rows.width:
        texts = [[column.type for column in shown.columns], *([*map(shown_text, row)] for row in rows.iter_rows())]
        numeric = [at for at, column in enumerate(shown.columns) if column.type in _NUMERIC]
        say()
        say_table(rows.columns, texts, numeric, cut_last=True)
        say(
            f"... and {shown.rows.height - rows.height:,} more; --limit N prints N.\n"
            if rows.height < shown.rows.height
            else ""
        )
    if shown.parameters:
        say("Parameters: " + "; ".join(f"{name} = {value}" for name, value in shown.parameters.items()))
    for note in shown.notes:
        say(note)


def register(app: typer.Typer) -> None:
    app.command()(preview)
    app.command()(peek)
