"""A run's report, as text and as JSON."""

from typing import NoReturn

import typer

from ..model.report import RunReport, Status, StepReport
from .output import CANCELLED, problem_json, say, say_table, warn
lazy from ..sheets.status import rows_in_shown
lazy from ..values.plain import plain

_MOST_NOTES = 20


def run_json(report: RunReport) -> dict[str, object]:
    return {
        "status": report.status.value,
        "chains": report.chains,
        "started": report.started.isoformat(),
        "seconds": round(report.seconds, 4),
        "message": report.message,
        "dry_run": report.dry_run,
        "steps": list(map(_step_json, report.steps)),
        "parameters": report.parameters,
        "files": report.files,
        "published": report.published,
        "problems": list(map(problem_json, report.problems)),
        "saved": str(report.saved.path) if report.saved else None,
        "note": report.saved.note if report.saved else "",
    }


def say_run(report: RunReport) -> None:
    rows = []
    for step in report.steps:
        ran = step.status not in (Status.SKIPPED, Status.CANCELLED)
        numbers = (rows_in_shown(step), step.rows_out, step.rejected)
        counts = [*("" if number is None else f"{number:,}" for number in numbers), f"{step.seconds:.2f}"]
        rows.append(
            [step.chain, "  " * min(step.depth, 6) + step.step, step.status.value, *(counts if ran else [""] * 4)]
        )
    say_table(["Chain", "Step", "Status", "In", "Out", "Rejected", "Seconds"], rows, right=range(3, 7))
    say()
    for step in report.steps:
        stopped_the_run = step.status is Status.FAILED and step.message in report.message
        if step.message and not stopped_the_run and step.status is not Status.SKIPPED:
            say(f"{step.step}: {step.message}")
        for note in step.notes[:_MOST_NOTES]:
            say(f"{step.step}: {note}")
        if step.notes[_MOST_NOTES:]:
            say(f"{step.step}: and {len(step.notes) - _MOST_NOTES:,} more notes, in ETL Log.")
    for what in report.published[:_MOST_NOTES]:
        say(f"Written: {what}")


def finish_run(report: RunReport) -> NoReturn:
    """Say what the user must not miss, and leave with the run's exit code."""
    for message in filter(None, (report.saved.note if report.saved else "", report.message)):
        warn(message)
    raise typer.Exit({Status.FAILED: 1, Status.CANCELLED: CANCELLED}.get(report.status, 0))


def _step_json(step: StepReport) -> dict[str, object]:
    names = (
        "chain",
        "step",
        "action",
        "depth",
        "rows_in",
        "rows_out",
        "filtered",
        "rejected",
        "exits",
        "message",
        "notes",
    )
    return {
        **{name: getattr(step, name) for name in names},
        "status": step.status.value,
        "seconds": round(step.seconds, 4),
        "facts": plain(step.facts),
    }
