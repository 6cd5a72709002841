"""Builds small workbooks, and runs their chains through the real commands."""

import contextlib
import io
import itertools
import json
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar
from unittest import mock

import openpyxl
import polars as pl
from pydantic import Field

from chainsheet.engine.actions import registry
from chainsheet.engine.actions.base import Category, Effect, Example, Source
from chainsheet.engine.actions.control import Finish
from chainsheet.engine.commands.options import Options
from chainsheet.engine.commands.preview import preview
from chainsheet.engine.commands.run import run
from chainsheet.engine.commands.validate import validate
from chainsheet.engine.model.problems import Severity
from chainsheet.engine.running import run as run_module
from chainsheet.engine.values.hidden import only_visible
from chainsheet.engine.xlsx.file_book import FileBook

HEADER = ["Step", "Action", "Setting", "Value", "From", "When", "Off", "Debug"]

_frames = {}
_serial = itertools.count()


class GivenRows(Source):
    """Rows that a test holds."""

    name = "Given rows"
    category = Category.INPUT_TYPED
    example: ClassVar = Example([])
    key: str = Field(description="Which rows.")

    def read(self, context):
        return _frames[self.key].lazy()


class KeepRows(Finish):
    """Hands the rows that arrive to a test."""

    name = "Keep rows"
    effect = Effect.WRITES
    fuses = False
    key: str = Field(description="Where to keep them.")

    def apply(self, rows, context):
        _frames[self.key] = only_visible(rows).collect()
        return rows


def to_frame(rows):
    if isinstance(rows, pl.DataFrame):
        return rows
    if rows and isinstance(rows[0], dict):
        return pl.DataFrame(rows, infer_schema_length=None, strict=False)
    return pl.DataFrame(
        [pl.Series(name, [row[at] for row in rows[1:]], strict=False) for at, name in enumerate(rows[0])]
    )


def chain_rows(chain):
    """A chain given as text has one row a line, with its cells in the order of HEADER."""
    if not isinstance(chain, str):
        return [list(row) for row in chain]
    lines = [f" {line.strip()} " for line in chain.strip().splitlines()]
    return [
        [cell.strip() or None for cell in line.replace(" | ", " \0 ").replace(" | ", " \0 ").split("\0")]
        for line in lines
    ]


def _with_header(rows):
    return rows if any("Action" in row for row in rows) else [HEADER, *rows]


@dataclass(frozen=True)
class RealFormula:
    text: str


def make_book(path, sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        is_chain = isinstance(rows, str) and name.lower().startswith("chain ")
        for at, row in enumerate(_with_header(chain_rows(rows)) if is_chain else chain_rows(rows), 1):
            for column, value in enumerate(row, 1):
                if value is not None and value != "":
                    cell = sheet.cell(at, column, value.text if isinstance(value, RealFormula) else value)
                    if isinstance(value, str):
                        cell.data_type = "s"
    book.save(path)
    return Path(path)


def sheet_rows(path, name):
    return list(openpyxl.load_workbook(path)[name].iter_rows(values_only=True))


@contextlib.contextmanager
def engine_for_tests(*, fused=False):
    """Adds the two actions above and, with `fused`, takes any input for a large one."""
    added = {action.name.casefold(): action for action in (GivenRows, KeepRows)}
    with contextlib.ExitStack() as stack:
        stack.enter_context(mock.patch.dict(registry._built_in(), added))
        if fused:
            stack.enter_context(mock.patch.multiple(run_module, FUSE_FROM_BYTES=0, FUSE_FROM_ROWS=0))
        yield


def book_with(folder, chain, *, tables=None, sheets=None, parameters=None):
    """A workbook whose chain Main starts with a source step for each of `tables`."""
    sources = []
    for name, rows in (tables or {}).items():
        _frames[key := f"rows {next(_serial)}"] = to_frame(rows)
        sources.append([name, GivenRows.name, None, key])
    every_sheet = {"Chain Main": _with_header([*sources, *chain_rows(chain)]), **(sheets or {})}
    if parameters:
        listed = [[name, *(value if isinstance(value, tuple) else [value])] for name, value in parameters.items()]
        every_sheet["ETL Parameters"] = [["Name", "Value", "Type", "From chain"], *listed]
    return make_book(Path(folder, "book.xlsx"), every_sheet)


@dataclass
class Ran:
    report: object
    path: Path

    @property
    def status(self):
        return self.report.status

    @property
    def frame(self):
        assert self.report.result is not None, self.report.message
        return self.report.result.collect()

    @property
    def rows(self):
        return self.frame.to_dicts()

    @property
    def statuses(self):
        return {step.step: step.status.value for step in self.report.steps}

    def step(self, name):
        return next(step for step in self.report.steps if step.step == name)

    def sheet(self, name):
        return sheet_rows(self.path, name)


def run_book(path, chains=("Main",), *, trust=True, fused=False, options=None, **run_options):
    with engine_for_tests(fused=fused):
        return Ran(
            run(FileBook(path), chains, keep_result=True, options=options or Options(trust=trust), **run_options), path
        )


def run_chain(folder, chain, *, tables=None, sheets=None, parameters=None, **run_options):
    return run_book(book_with(folder, chain, tables=tables, sheets=sheets, parameters=parameters), **run_options)


def preview_book(path, step=None, *, chain="Main", fused=False, **options):
    with engine_for_tests(fused=fused):
        return preview(FileBook(path), chain, step, **options)


def all_problems(folder, chain, *, trust=True, **contents):
    with engine_for_tests():
        return list(validate(FileBook(book_with(folder, chain, **contents)), options=Options(trust=trust)).problems)


def problems(folder, chain, **contents):
    return [problem for problem in all_problems(folder, chain, **contents) if problem.severity is Severity.ERROR]


@dataclass
class Applied:
    ran: Ran
    kept: dict

    @property
    def report(self):
        return self.ran.step("It")

    @property
    def status(self):
        return self.report.status

    @property
    def frame(self):
        return self.exit("")

    @property
    def rows(self):
        return self.frame.to_dicts()

    def exit(self, name):
        assert self.status != "failed", self.report.message
        return self.kept[name.casefold()]


def run_action(folder, action, settings, rows=None, *, tables=None, read_errors=True, exits=(), **options):
    """Run one step on `rows`, with a reader on each of its declared side exits and on those in `exits`."""
    declared = registry.find_action(action)
    named = [name.strip("[]") for name, _ in settings if name.startswith("[")] + ["other"] if action == "Switch" else []
    wanted = dict.fromkeys(
        [*(declared.exits if action != "Call if" else ()), *named, *exits, *(["error"] if read_errors else [])]
    )
    keys = {name.casefold(): f"exit {next(_serial)}" for name in ([] if declared.routes else [""]) + list(wanted)}
    first, *rest = settings or [(None, None)]
    chain = [["It", action, *first, None if rows is None else "Rows"], *([None, None, *setting] for setting in rest)]
    chain += [[None, KeepRows.name, None, key, f"It.[{name}]" if name else "It"] for name, key in keys.items()]
    tables = {**(tables or {}), **({} if rows is None else {"Rows": rows})}
    parameters = {"log runs": 0, **options.pop("parameters", {})}
    ran = run_chain(folder, chain, tables=tables, parameters=parameters, **options)
    return Applied(ran, {name: _frames.pop(key, None) for name, key in keys.items()})


def command_line(*arguments):
    """The exit code, standard output and standard error of a command, run in this process."""
    from chainsheet.engine.cli.app import run_app

    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        code = run_app([str(argument) for argument in arguments])
    return code, out.getvalue(), err.getvalue()


def command_json(*arguments):
    code, out, _ = command_line(*arguments, "--json")
    return code, json.loads(out)
