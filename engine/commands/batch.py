"""Many runs in a row: of several workbooks, sets of parameters, or days."""

import glob
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date, timedelta
from itertools import product
from math import prod
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from ..model.limits import REPEATS
from ..model.names import with_plain_brackets
from ..model.problems import Cancelled, ChainsheetError, Refused
from ..model.report import Status
from ..services.secrets import redact
from ..xlsx.file_book import original_of_copy
from .opening import open_book
from .options import DEFAULTS, Options
from .preview import peek
from .run import run

REFUSED = "refused"
"""The status of a job that was not started: an invalid chain, a missing approval or no such workbook."""
_WORKBOOK_ENDINGS = (".xlsx", ".xlsm")
_TYPED_ENDINGS = (*_WORKBOOK_ENDINGS, ".xlsb", ".xls", ".ods", ".json", ".jsonl", ".parquet")


class Job(Struct, frozen=True):
    workbook: Path
    values: Mapping[str, object] = field(default_factory=dict)
    day: date | None = None

    def __str__(self) -> str:
        given = [str(self.day)] if self.day else []
        return " ".join([str(self.workbook), *given, *(f"{name}={value}" for name, value in self.values.items())])


class Outcome(Struct, frozen=True):
    job: Job
    status: str
    """A run's status, `refused`, or `skipped` for a job that the batch did not reach."""
    seconds: float = 0.0
    message: str = ""


def plan_jobs(
    workbooks: Sequence[str],
    sets: Sequence[Mapping[str, object]] = (),
    each: Mapping[str, Sequence[str]] | None = None,
    days: Sequence[date] = (),
) -> list[Job]:
    """Every combination. Days come first, so that all of one day's work is done before the next."""
    books = list(dict.fromkeys(path for entry in workbooks for path in _workbooks(entry)))
    choices = [[{name: value} for value in values] for name, values in (each or {}).items()]
    count = prod(len(axis) or 1 for axis in (books, sets, days, *choices))
    if count > REPEATS:
        raise Refused(f"that is {count:,} runs, and a batch takes {REPEATS:,}. Split it up.")
    combinations = [
        {name: value for part in parts for name, value in part.items()} for parts in product(sets or [{}], *choices)
    ]
    dates: Sequence[date | None] = days or [None]
    return [Job(book, values, day) for day in dates for book in books for values in combinations]


def read_sets(path: Path) -> list[dict[str, object]]:
    """Each row of a table as parameters. A blank cell leaves the workbook's own value."""
    table = peek(path, limit=REPEATS + 1, settings={"types": "text"}).rows
    if path.suffix.lower() in _TYPED_ENDINGS:
        # As text, a number would be read again by the workbook's locale.
        typed = peek(path, limit=REPEATS + 1).rows
        table = table.with_columns(column for column in typed if column.dtype.is_float() or column.dtype.is_decimal())
    sets = [{name: value for name, value in row.items() if value is not None} for row in table.to_dicts()]
    if not sets:
        raise Refused(f"{path} has no rows. Give it a header of parameters' names, and a row for each run.")
    return sets


def days_between(first: date, last: date | None, *, weekdays: bool = False) -> list[date]:
    last = last or date.today()
    if last < first:
        raise Refused(f"the range ends on {last}, before it starts on {first}. Swap the dates.")
    days = (first + timedelta(number) for number in range((last - first).days + 1))
    if found := [day for day in days if not weekdays or day.weekday() < 5]:
        return found
    raise Refused(f"there is no weekday from {first} to {last}.")


def run_batch(
    jobs: Sequence[Job],
    chains: Sequence[str] = (),
    *,
    all_chains: bool = False,
    dry_run: bool = False,
    stop_on_failure: bool = False,
    options: Options = DEFAULTS,
    told: Callable[[Outcome], None] = lambda _: None,
) -> list[Outcome]:
    """Goes on past a failure. `told` hears of each job as it ends."""
    outcomes: list[Outcome] = []
    for job in jobs:
        started = time.perf_counter()
        own = replace(options, values={**options.values, **job.values}, date=job.day or options.date)
        status, message = _attempt(job, chains, all_chains, dry_run, own)
        outcomes.append(Outcome(job, status, time.perf_counter() - started, redact(message)))
        told(outcomes[-1])
        if status == Status.CANCELLED or (stop_on_failure and status in (Status.FAILED, REFUSED)):
            break
    return outcomes + [Outcome(job, Status.SKIPPED) for job in jobs[len(outcomes) :]]


def exit_code(outcomes: Sequence[Outcome]) -> int:
    """2 only if nothing at all was run."""
    statuses = {outcome.status for outcome in outcomes} - {Status.SKIPPED}
    if Status.CANCELLED in statuses:
        return 130
    return 2 if statuses == {REFUSED} else int(not statuses <= {Status.OK, Status.EMPTY})


def _attempt(job: Job, chains: Sequence[str], all_chains: bool, dry_run: bool, options: Options) -> tuple[str, str]:
    try:
        report = run(open_book(job.workbook), chains, all_chains=all_chains, dry_run=dry_run, options=options)
    except Cancelled, KeyboardInterrupt:
        return Status.CANCELLED, ""
    except ChainsheetError as error:
        return REFUSED if isinstance(error, Refused) else Status.FAILED, str(error)
    except Exception as error:
        # One workbook must not cost the night's other runs.
        return Status.FAILED, f"an unexpected {type(error).__name__}: {error}. Run it alone with --verbose."
    return report.status, " ".join(filter(None, [report.message, report.saved.note if report.saved else ""]))


def _workbooks(entry: str) -> Iterator[Path]:
    """A folder or a pattern stands for its workbooks, since Windows leaves patterns to the program."""
    path = Path(entry)
    if not path.is_dir() and (path.exists() or not any(mark in entry for mark in "*?")):
        yield path
        return
    pattern = with_plain_brackets(entry)
    found = path.iterdir() if path.is_dir() else map(Path, glob.glob(pattern))  # noqa: PTH207 (it may be absolute)
    books = sorted(each for each in found if each.suffix.lower() in _WORKBOOK_ENDINGS and each.name[0] not in "~.")
    if not books:
        raise Refused(f"there is no workbook in {entry}. Check the path.")
    # Running a copy beside its original would write and send everything twice.
    yield from (each for each in books if original_of_copy(each) not in books)
