"""The commands in the order of their help, and what becomes of their errors."""

import io
import os
import sys
from collections.abc import Sequence
from copy import copy
from typing import Annotated
lazy import logging
lazy from importlib.metadata import version

import typer

from ..model.problems import Cancelled, ChainsheetError, InvalidChain
from . import actions, batch, demo, export, init, log, preview, run, secret, test, tidy, tree, trust, validate
from .lean_polars import import_polars
from .output import CANCELLED, emit_json, json_was_emitted, problem_json, start_output, warn
lazy from ..services.secrets import redact

_WRONG_USAGE = 2

app = typer.Typer(
    help="Validate and run the ETL chains in an Excel workbook. Start with: chainsheet demo",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for _module in (demo, init, validate, run, preview, tree, test, actions, log, batch, export, tidy, trust, secret):
    _module.register(app)


def _show_version(wanted: bool) -> None:
    if wanted:
        print("chainsheet", version("chainsheet"))
        raise typer.Exit


@app.callback()
def _common(
    verbose: Annotated[bool, typer.Option("--verbose", help="Show the stack trace behind an error.")] = False,
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    import_polars()


def run_app(arguments: Sequence[str]) -> int:
    """Run a command line and give its exit code."""
    for stream in (sys.stdout, sys.stderr):
        # A console or a scheduler's log may not have every character that a workbook has.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    verbose = "--verbose" in arguments
    start_output(as_json="--json" in arguments, verbose=verbose)
    arguments = [each for each in arguments if each != "--verbose"]
    try:
        code = _narrowed(arguments)(arguments, prog_name="chainsheet", standalone_mode=False)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except Cancelled, KeyboardInterrupt, typer.Abort:
        return _report(CANCELLED, "Cancelled.", None)
    except ChainsheetError as error:
        return _report(error.exit_code, str(error), error)
    except BaseException as error:
        if isinstance(error, SystemExit):
            raise
        if getattr(error, "exit_code", None) == _WRONG_USAGE and hasattr(error, "format_message"):
            return _report(_WRONG_USAGE, f"{error.format_message()}\nSee: chainsheet --help", None)
        return _report(1, _unforeseen(error), error)
    return code if isinstance(code, int) else 0


def _narrowed(arguments: Sequence[str]) -> typer.Typer:
    """typer builds the parser of every command that it has, so it is given only the one that is asked for."""
    asked = [each for each in app.registered_commands if each.callback and each.callback.__name__ in arguments[:1]]
    if not asked:
        return app
    narrow = copy(app)
    narrow.registered_commands, narrow.registered_groups = asked, []
    return narrow


def _unforeseen(error: BaseException) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"could not use {error.filename or 'a file'}: {error.strerror}. Check it and try again."
    if isinstance(error, MemoryError):
        return "this computer ran out of memory. Close other programs, or filter rows and drop columns earlier."
    reason = str(error).strip().partition("\n")[0] or type(error).__name__
    return f"something went wrong that Chainsheet did not foresee: {reason}. Add --verbose for a bug report's details."


def _report(code: int, message: str, error: BaseException | None) -> int:
    if error:
        logging.getLogger("chainsheet").debug("The error behind the message", exc_info=error)
    message = redact(message)
    warn(message)
    if not json_was_emitted():
        status = {CANCELLED: "cancelled", _WRONG_USAGE: "refused"}.get(code, "failed")
        problems = error.problems if isinstance(error, InvalidChain) else ()
        status = "invalid" if problems else status
        emit_json({"status": status, "message": message, "problems": list(map(problem_json, problems)), "steps": []})
    return code
