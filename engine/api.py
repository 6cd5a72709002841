"""The Python API: the command line's commands, with pandas frames for results."""

from collections.abc import Mapping
from datetime import date, datetime
from os import PathLike
from pathlib import Path

lazy import pandas as pd

from .commands import log, preview, run, testing, tree, validate
from .commands.opening import open_book
from .commands.options import Options
from .model.book import Book
from .model.problems import ChainsheetError, InvalidChain, Problem, Refused
from .model.report import ChainTestResult, Preview, RunReport, Status, TreeNode, Validation

__all__ = [
    "ChainTestResult",
    "ChainsheetError",
    "InvalidChain",
    "Preview",
    "Problem",
    "Refused",
    "RunFailed",
    "RunReport",
    "Status",
    "TreeNode",
    "Validation",
    "Workbook",
    "read_file",
]


class RunFailed(ChainsheetError):
    def __init__(self, report: RunReport) -> None:
        super().__init__(report.message)
        self.report = report


class Workbook:
    """A workbook of chains. Each call reads it afresh."""

    def __init__(
        self,
        path: str | PathLike[str],
        parameters: Mapping[str, object] | None = None,
        *,
        day: date | None = None,
        trust: bool = False,
        output: str | PathLike[str] | None = None,
    ) -> None:
        """`parameters`, `day`, `trust` and `output` are `--set`, `--date`, `--trust` and `--output`."""
        self.path = Path(path)
        self._output = Path(output) if output else None
        self._values = dict(parameters or {})
        self._day = day.date() if isinstance(day, datetime) else day
        self._trust = trust

    def validate(self, chain: str | None = None) -> Validation:
        return validate.validate(self._book(), chain, options=self._options())

    def run(
        self,
        *chains: str,
        all_chains: bool = False,
        to_step: str | None = None,
        test: str | None = None,
        dry_run: bool = False,
        keep_result: bool = False,
    ) -> RunReport:
        """Run chains and save the workbook. A failure is logged there, and raised as `RunFailed`."""
        report = run.run(
            self._book(),
            chains,
            all_chains=all_chains,
            to_step=to_step,
            dry_run=dry_run,
            keep_result=keep_result,
            options=self._options(test),
        )
        if report.status is Status.CANCELLED:
            raise KeyboardInterrupt
        if report.status is Status.FAILED:
            raise RunFailed(report)
        return report

    def preview(
        self, chain: str, step: str | None = None, *, limit: int | None = None, test: str | None = None
    ) -> Preview:
        return preview.preview(self._book(), chain, step, limit=limit, options=self._options(test))

    def frame(self, chain: str, step: str | None = None, *, test: str | None = None) -> pd.DataFrame:
        """All the rows of a chain's result, or of `Step` or `Step.exit`. Nothing is written or sent."""
        return _to_pandas(self.preview(chain, step, limit=0, test=test))

    def tree(self, chain: str | None = None) -> list[TreeNode]:
        return tree.tree(self._book(), chain)

    def test(self, chain: str | None = None) -> list[ChainTestResult]:
        return testing.run_tests(self._book(), chain, options=self._options())

    def log(self) -> list[RunReport]:
        return log.logged_runs(self._book())

    def _book(self) -> Book:
        return open_book(self.path, self._output)

    def _options(self, test: str | None = None) -> Options:
        return Options(self._values, self._day, test, self._trust)


def read_file(path: str | PathLike[str], settings: Mapping[str, str] | None = None) -> pd.DataFrame:
    """A file or a pattern of files, as Read file reads it with these settings."""
    return _to_pandas(preview.peek(Path(path), limit=0, settings=settings))


def _to_pandas(shown: Preview) -> pd.DataFrame:
    # Arrow types keep a whole number whole where its column has blanks.
    return shown.rows.to_pandas(use_pyarrow_extension_array=True)
