"""The add-in's commands."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ..engine.cli.arguments import AsJson
from ..engine.cli.output import emit_json, say
lazy from . import install as installer
lazy from .click import main
lazy from .doctor import examine
lazy from .live.finder import look_in_excel


def register(app: typer.Typer) -> None:
    addin = typer.Typer(help="Build, install or remove the Excel ribbon.", no_args_is_help=True)
    for command in (build, install, uninstall):
        addin.command()(command)
    app.add_typer(addin, name="addin")
    app.command()(doctor)
    app.command(hidden=True)(click)
    if sys.platform in ("win32", "darwin"):
        look_in_excel()


def build(file: Annotated[Path, typer.Argument(help="The .xlam file to write.")], as_json: AsJson = False) -> None:
    """Write the add-in to a file. Its buttons start this Python."""
    installer.build(file)
    _report("Built", [file], "", as_json)


def install(as_json: AsJson = False) -> None:
    """Add the Chainsheet tab to this user's Excel. It needs no administrator rights."""
    _report("Installed", installer.install(), "Restart Excel to see the Chainsheet tab.", as_json)


def uninstall(as_json: AsJson = False) -> None:
    """Take the Chainsheet tab out of this user's Excel. Workbooks and approvals stay."""
    removed = installer.uninstall()
    _report("Removed", removed, "" if removed else "The add-in was not installed.", as_json)


def doctor(as_json: AsJson = False) -> None:
    """Check the installation, and try Excel in a scratch workbook. Paste the report into a bug."""
    findings = examine()
    if as_json:
        emit_json({"checks": [finding._asdict() for finding in findings]})
    else:
        say("\n".join(map(str, findings)))
    if any(finding.status == "FAILED" for finding in findings):
        raise typer.Exit(1)


def click(request: str) -> None:
    """Handle one click on the ribbon."""
    raise typer.Exit(main([request]))


def _report(done: str, files: list[Path], closing: str, as_json: bool) -> None:
    if as_json:
        emit_json({"files": [str(file) for file in files]})
    else:
        say("\n".join(filter(None, [*(f"{done} {file}" for file in files), closing])))
