"""Reporting a loader's run."""

import re
from collections.abc import Iterable, Sequence

import polars as pl
from pydantic import Field

from ...model.cells import Area, CellRef
from ...model.chain import REPORTS_SHEET
from ...model.changes import AddSheet, Change, ClearSheet, SetColumns, SetLinks, Style, StyleCells, WriteTable
from ...model.names import fold
from ...model.report import Status, StepReport
from ...model.touch import Touch
from ...services.secrets import redact
from ..base import Action, Category, Effect, Example, Reach
from ..context import Context
from ..settings import Text
from .store import STORE_HELP, store
lazy from ...services.sql.reports import add_run

_LONGEST_MESSAGE = 8_000
_SHOWN = {
    "report": 30,
    "started": 19,
    "status": 10,
    "alert": 22,
    "stage": 14,
    **dict.fromkeys(("extracted", "events", "left_out", "problems", "loaded"), 11),
    "target": 20,
    "message": 70,
    "address": 50,
}
"""The columns of the sheet, with their widths."""


class Report(Action):
    """Add this run to the loader's report for the day, and raise or close its alert.

    Give it the When always. The run is failed if a step above failed, empty if there was nothing to load,
    and else a success. A failure raises the loader's alert, and the next run that does not fail closes it.
    Both are kept in the store and shown in ETL Reports. The loader's code is the chain's name.
    """

    name = "Report"
    category = Category.ETL
    effect = Effect.WRITES
    reach = Reach.TABLE
    keeps_rows = keeps_columns = True
    facts = ("id", "outcome")
    own_common_settings = ("retries",)
    example = Example([], before=[["Order"], [1041]], after=[["Order"], [1041]])

    connection: Text | None = Field(default=None, description=STORE_HELP)

    def touches(self, context: Context) -> Iterable[Touch]:
        return [store(self.connection, context).touch("etl_runs", writes=True)]

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        if context.checking:
            if not context.conditional:
                context.note("with no When, Report does not run after a failure. Set its When to always")
            return rows
        code = re.sub(r"\s+", "_", context.chain.strip()).upper()
        report = f"ETL_{code}:{context.run_date.isoformat()}"
        steps = context.steps_above()
        run = {"report": report, "loader": code, "started": context.started.replace(tzinfo=None), **_summary(steps)}
        context.set_fact("id", report)
        context.set_fact("outcome", run["status"])
        if not context.publishes:
            context.note(f"would add a run ({run['status']}) to {report}")
            return rows

        connection = store(self.connection, context)
        latest = connection.transact(lambda database: add_run(database, run), writes=True, retries=self.retries)
        context.was_published(f"{connection.shown}: a run ({run['status']}) added to {report}")
        context.note(f"{report}: {run['status']}")
        context.change_book(_sheet(latest, code, steps))
        return rows


def _summary(steps: Sequence[StepReport]) -> dict[str, object]:
    def of(action: str) -> list[StepReport]:
        return [step for step in steps if fold(step.action) == action and step.status is not Status.OFF]

    def total(action: str, fact: str) -> int | None:
        counts = [count for step in of(action) if isinstance(count := step.facts.get(fact), int)]
        return sum(counts) if counts else None

    def texts(action: str, fact: str) -> str | None:
        return "\n".join(str(step.facts[fact]) for step in of(action) if step.facts.get(fact)) or None

    ran = [step for step in steps if step.status in (Status.OK, Status.EMPTY)]
    stages = [step for step in ran if fold(step.action) in ("extract", "transform", "load")] or ran[-1:]
    problems = texts("transform", "first problems")
    status, stage, message = "success", stages[-1].step if stages else None, problems
    if failed := next((step for step in steps if step.status is Status.FAILED), None):
        status, stage, message = "failed", failed.step, failed.message
    elif total("transform", "problems") and not total("transform", "events"):
        # Whatever `on error` says, a feed that has changed its shape must raise the alert.
        status, stage, message = "failed", of("transform")[0].step, f"every row had a problem:\n{problems}"
    elif stages and (total("load", "count") == 0 or (not total("load", "count") and not stages[-1].rows_out)):
        status, stage = "empty", next((step for step in stages if not step.rows_out), stages[-1]).step
    return {
        "status": status,
        "stage": stage,
        "extracted": total("extract", "count"),
        "events": total("transform", "events"),
        "left_out": total("transform", "left out"),
        "problems": total("transform", "problems"),
        "loaded": total("load", "count"),
        "target": texts("load", "target"),
        "address": texts("extract", "address"),
        "message": redact(message).replace("\0", "")[:_LONGEST_MESSAGE] if message else None,
    }


def _sheet(latest: pl.DataFrame, code: str, steps: Sequence[StepReport]) -> list[Change]:
    table = latest.select(pl.col(name).alias(name.replace("_", " ").capitalize()) for name in _SHOWN)
    place = {name: number for number, name in enumerate(_SHOWN, 1)}
    cells = {step.step: step.cell for step in steps}
    links: dict[tuple[int, int], CellRef | None] = {
        (row, place["stage"]): cells[stage]
        for row, (loader, stage) in enumerate(latest.select("loader", "stage").rows(), 2)
        if loader == code and stage in cells
    }
    open_alerts = [Area(row, 1, row, place["alert"]) for row, alert in enumerate(latest["alert"], 2) if alert == "open"]
    return [
        AddSheet(REPORTS_SHEET),
        ClearSheet(REPORTS_SHEET),
        WriteTable(REPORTS_SHEET, table),
        SetLinks(REPORTS_SHEET, links),
        StyleCells(REPORTS_SHEET, open_alerts, Style(bold=True, colour="991B1B", fill="FEE2E2")),
        *(SetColumns(REPORTS_SHEET, place[name], place[name], width=width) for name, width in _SHOWN.items()),
    ]
