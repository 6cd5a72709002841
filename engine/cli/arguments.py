"""Arguments and options that several commands take."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from ..model.problems import Refused

BookPath = Annotated[Path, typer.Argument(metavar="BOOK", help="An .xlsx or .xlsm workbook.")]
AnyChain = Annotated[str | None, typer.Argument(metavar="[CHAIN]", help="Only this chain.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Save = Annotated[bool, typer.Option("--save", help="Also write it into the workbook.")]
Values = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Set a parameter. Repeat for more.")
]
Day = Annotated[
    str | None, typer.Option("--date", metavar="DAY", help="The run_date, as 2025-03-31. Today by default.")
]
TestName = Annotated[str | None, typer.Option("--test", metavar="NAME", help="Use this test input from ETL Tests.")]
Trust = Annotated[bool, typer.Option("--trust", help="Approve, this once, all that the workbook asks for.")]
Limit = Annotated[int | None, typer.Option("--limit", min=0, metavar="N", help="Read at most N rows; 0 is no limit.")]


def parse_values(entries: Sequence[str] | None) -> dict[str, str]:
    for entry in entries or ():
        if (legible := entry.encode(errors="replace").decode()) != entry:
            raise Refused(f"'{legible}' is not UTF-8 text. Set the terminal to UTF-8, or save the script that way.")
    pairs = [entry.partition("=") for entry in entries or ()]
    for name, mark, _ in pairs:
        if not (mark and name.strip()):
            raise Refused(f"--set {name} is not NAME=VALUE. Type it like --set Period=2025-03.")
    return {name.strip(): value for name, _, value in pairs}


def parse_day(text: str | None) -> date | None:
    try:
        return None if text is None else date.fromisoformat(text.strip())
    except ValueError:
        raise Refused(f"'{text}' is not a day. Type it like 2025-03-31.") from None
