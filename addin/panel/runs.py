"""Runs that the panel starts. Each goes on in the background while the page asks how it is doing."""

from collections.abc import Sequence
from contextlib import ExitStack
from threading import Thread

import polars as pl
from msgspec.structs import replace
from pydantic import BaseModel

from ...engine.commands import editing
from ...engine.commands.options import Options
from ...engine.commands.run import run
from ...engine.model.problems import ChainsheetError
from ...engine.model.report import Monitor, RunReport, Status, StepReport
from ...engine.sheets.status import rows_in_shown
from ..resident.apology import apologise_for
from ..resident.chosen_tests import chosen_test
from ..resident.desk import Desk
from .describing import problem_json
from .tables import SHOWN_ROWS, Json, table_of


class RunRequest(BaseModel):
    chain: str
    to_step: str | None = None
    dry_run: bool = False


class PanelRun(Monitor):
    """It outlasts its run, since the log keeps neither the result nor why a run did not start."""

    def __init__(self, desk: Desk, key: str, request: RunRequest) -> None:
        super().__init__()
        self._desk, self._key, self._request = desk, key, request
        self.chain = editing.find_chain(desk.book(key), request.chain)
        self._under_way: RunReport | None = None
        self._steps: dict[tuple[str, str], StepReport] = {}
        self._doing = ""
        self.report: RunReport | None = None
        self.result: Json | None = None
        self.refusal: ChainsheetError | None = None

    def start(self) -> None:
        # The job is taken here, so that a second click is refused at once.
        job = ExitStack()
        job.enter_context(self._desk.job(self._key, "Run", self))
        Thread(target=self._run, args=[job], name="panel run").start()

    def _run(self, job: ExitStack) -> None:
        request = self._request
        with job:
            try:
                book = self._desk.book(self._key)
                report = run(
                    book,
                    [self.chain.sheet],
                    to_step=request.to_step,
                    dry_run=request.dry_run,
                    keep_result=True,
                    options=Options(test=chosen_test(book, self.chain.name), monitor=self),
                )
                self.report = replace(report, result=None)
                if report.result is not None:
                    total = report.result.select(pl.len()).collect().item()
                    self.result = table_of(report.result.head(SHOWN_ROWS).collect(), total)
            except ChainsheetError as error:
                self.refusal = error
            except Exception as error:
                self.refusal = apologise_for(error)

    def run_started(self, run: RunReport) -> None:
        self._under_way = run

    def step_started(self, step: StepReport) -> None:
        self._steps[step.chain, step.step] = replace(step, status=Status.IN_PROGRESS)
        self._doing = step.step

    def step_ended(self, step: StepReport) -> None:
        self._steps[step.chain, step.step] = replace(step)

    def rows_seen(self, step: StepReport, rows: int) -> None:
        self._doing = f"{step.step}, {rows:,} rows"

    def progress(self) -> Json:
        steps = list(self._steps.values())
        return {
            "done": sum(not step.depth and step.status is not Status.IN_PROGRESS for step in steps),
            "total": len(self.chain.steps),
            "step": self._doing,
            "run": self._under_way and run_json(replace(self._under_way, steps=steps)),
        }


def with_latest(logged: Sequence[RunReport], latest: PanelRun | None) -> list[RunReport]:
    """The panel's own report stands in for its entry in the log, which a dry run does not have."""
    report = latest.report if latest else None
    if report is None:
        return list(logged)
    twin = next((run for run in logged if (run.started, run.chains) == (report.started, report.chains)), None)
    runs = [report if run is twin else run for run in logged] if twin else [report, *logged]
    return sorted(runs, key=lambda run: run.started, reverse=True)


def run_json(run: RunReport, result: Json | None = None) -> Json:
    return {
        "chains": run.chains,
        "started": f"{run.started:%Y-%m-%d %H:%M:%S}",
        "status": run.status,
        "seconds": run.seconds,
        "message": run.message,
        "dry_run": run.dry_run,
        "parameters": [f"{name} = {value}" for name, value in run.parameters.items()],
        "files": list(run.files),
        "published": list(run.published),
        "problems": [problem_json(problem) for problem in run.problems],
        "saved": run.saved and run.saved.note,
        "result": result,
        "steps": [
            {
                "step": step.step,
                "depth": step.depth,
                "status": step.status,
                "rows_in": rows_in_shown(step),
                "rows_out": step.rows_out,
                "rejected": step.rejected,
                "seconds": step.seconds,
                "message": step.message,
                "notes": list(step.notes),
            }
            for step in run.steps
        ],
    }
