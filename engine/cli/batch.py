"""`chainsheet batch`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from ..model.names import plural, split_list, unbracket
from ..model.problems import Refused
from .arguments import AsJson, Day, Trust, Values, parse_day, parse_values
from .output import emit_json, say
lazy from ..commands import batch as command
lazy from ..commands.batch import Outcome
lazy from ..commands.options import Options
lazy from .progress import watching


def batch(
    books: Annotated[list[str], typer.Argument(metavar="BOOK...", help="Workbooks, folders of them or patterns.")],
    chains: Annotated[
        list[str] | None, typer.Option("--chain", metavar="NAME", help="The chain to run. Repeat for more.")
    ] = None,
    all_chains: Annotated[bool, typer.Option("--all", help="Every chain with no caller, writers first.")] = False,
    values: Values = None,
    each: Annotated[
        list[str] | None, typer.Option("--each", metavar="NAME=A,B", help="Run once for each of these values.")
    ] = None,
    sets: Annotated[
        Path | None,
        typer.Option("--sets", metavar="FILE", help="Run once for each row of a table whose columns are parameters."),
    ] = None,
    day: Day = None,
    first: Annotated[str | None, typer.Option("--from", metavar="DAY", help="Run for each day from this one.")] = None,
    last: Annotated[
        str | None, typer.Option("--until", "--to", metavar="DAY", help="The last such day. Today by default.")
    ] = None,
    weekdays: Annotated[bool, typer.Option("--weekdays", help="Leave out Saturdays and Sundays.")] = False,
    stop: Annotated[bool, typer.Option("--stop-on-failure", help="Do not go on past a failure.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Write and send nothing but the logs.")] = False,
    trust: Trust = False,
    as_json: AsJson = False,
) -> None:
    """Run many workbooks, sets of parameters or days. It ends with a summary."""
    start, end = parse_day(first), parse_day(last)
    if (start and day) or (not start and (end or weekdays)):
        raise Refused("give either --date for one day, or --from with --until and --weekdays for a range.")
    jobs = command.plan_jobs(
        books,
        command.read_sets(sets) if sets else (),
        {name: list(map(unbracket, split_list(text))) or [""] for name, text in parse_values(each).items()},
        command.days_between(start, end, weekdays=weekdays) if start else (),
    )
    with watching() as monitor:
        outcomes = command.run_batch(
            jobs,
            chains or (),
            all_chains=all_chains,
            dry_run=dry_run,
            stop_on_failure=stop,
            options=Options(parse_values(values), parse_day(day), None, trust, monitor),
            told=_say_outcome,
        )
    counts = Counter(outcome.status for outcome in outcomes)
    say(f"{plural(len(outcomes), 'run')}: {', '.join(f'{count:,} {status}' for status, count in counts.items())}.")
    code = command.exit_code(outcomes)
    if as_json:
        status = {0: "ok", 1: "failed", 2: command.REFUSED}.get(code, "cancelled")
        emit_json({"status": status, "counts": counts, "runs": list(map(_outcome_json, outcomes))})
    raise typer.Exit(code)


def _say_outcome(outcome: Outcome) -> None:
    lines = [f"{outcome.status:9} {outcome.job} ({outcome.seconds:.1f} s)", *outcome.message.splitlines()]
    say(f"\n{'':10}".join(lines))


def _outcome_json(outcome: Outcome) -> dict[str, object]:
    job = outcome.job
    return {
        "workbook": job.workbook,
        "date": job.day,
        "parameters": job.values,
        "status": outcome.status,
        "seconds": outcome.seconds,
        "message": outcome.message,
    }


def register(app: typer.Typer) -> None:
    app.command()(batch)
