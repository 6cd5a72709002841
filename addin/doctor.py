"""Checks the installation, and tries Excel. The report is made to be pasted into a bug."""

import platform
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from ..engine.model.book import Book
from ..engine.model.home import cache_folder, config_folder
from ..engine.model.problems import ChainsheetError
from ..engine.xlsx.blank import new_workbook
from .install import installed_files, is_current
from .live.book import LiveBook
from .live.finder import excel_is_running
from .live.native import native
from .live.thread import on_excel_thread
from .resident.client import Unreachable, connect, stop
from .resident.contact import read_contact
from .trials import TRIALS, Trial

OK, SKIPPED, FAILED = "ok", "skipped", "FAILED"
_PACKAGES = ("chainsheet", "polars", "pandas", "fastexcel", "xlwings", "pyopenvba")


class Finding(NamedTuple):
    status: str
    check: str
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.status:<8}{self.check}{': ' if self.detail else ''}{self.detail}"


def examine() -> list[Finding]:
    findings = [
        Finding(OK, "system", platform.platform()),
        Finding(OK, "Python", f"{platform.python_version()} at {sys.executable}"),
        _attempt("packages", lambda: ", ".join(f"{name} {version(name)}" for name in _PACKAGES)),
        _attempt("own folders", _own_folders),
        _attempt("background process", _resident),
        *_addin(),
        *_excel(),
    ]
    # The user's name is no part of a bug.
    home = str(Path.home())
    return [finding._replace(detail=finding.detail.replace(home, "~")) for finding in findings]


def _attempt(check: str, work: Callable[[], str]) -> Finding:
    try:
        return Finding(OK, check, work())
    except (ChainsheetError, Unreachable) as error:
        return Finding(FAILED, check, str(error))
    except Exception as error:
        return Finding(FAILED, check, repr(error))


def _own_folders() -> str:
    folders = (config_folder(), cache_folder())
    for folder in folders:
        TemporaryDirectory(dir=folder).cleanup()
    return ", ".join(map(str, folders))


def _resident() -> str:
    before, contact = read_contact(), connect()
    if contact == before:
        return "is running"
    stop(contact)
    return "starts"


def _addin() -> Iterator[Finding]:
    files = installed_files()
    if not files:
        yield Finding(SKIPPED, "add-in", "this system has no Excel")
    for path, content in files.items():
        if is_current(path, content):
            yield Finding(OK, "add-in", str(path))
        else:
            fault = "is out of date, or starts another Python" if path.exists() else "is missing"
            yield Finding(FAILED, "add-in", f"{path} {fault}. Close Excel, and run 'chainsheet addin install'.")


def _excel() -> list[Finding]:
    if not excel_is_running():
        advice = "open any workbook in Excel, and run this again"
        return [Finding(SKIPPED, "Excel", advice if sys.platform != "linux" else "this system has no Excel")]
    findings = []

    def try_all() -> str:
        with _scratch_workbook() as book:
            for number, trial in enumerate(TRIALS, 1):
                name = trial.__name__.replace("_", " ")
                findings.append(_attempt(name, partial(_try, trial, book, f"Trial {number}")))
            return book.with_app(lambda app: f"version {app.version}")

    return [_attempt("Excel", try_all), *findings]


def _try(trial: Trial, book: Book, sheet: str) -> str:
    found, expected = trial(book, sheet)
    if found != expected:
        raise ChainsheetError(f"found {found}, and not {expected}")
    return ""


@contextmanager
def _scratch_workbook() -> Iterator[LiveBook]:
    def open_it(xlwings: Any) -> LiveBook:
        if not (apps := list(xlwings.apps)):
            raise ChainsheetError("it shows no workbook. Open any one, and run this again.")
        return LiveBook(native.full_name(apps[0].books.impl.open(str(path))), apps[0].hwnd or 0)

    with TemporaryDirectory(dir=native.scratch_folder(), ignore_cleanup_errors=True) as folder:
        path = Path(folder, "Chainsheet doctor.xlsx")
        new_workbook(path, "Scratch")
        book = on_excel_thread(open_it)
        try:
            yield book
        finally:
            book.with_workbook(lambda workbook: workbook.book.close())
