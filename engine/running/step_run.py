"""One attempt at one step: what it has counted, rejected and sent to its side exits."""

from collections import Counter
from collections.abc import Callable
from threading import Lock

import polars as pl

from ..actions.base import Action
from ..model.links import ERROR_EXIT, MAIN_EXIT
from ..model.names import fold, plural
from ..model.problems import ChainsheetError
from ..model.report import Status, StepReport
from ..model.touch import Touch
from ..planning import bad_rows
from ..planning.binding import error_allowance
from ..planning.plan import Plan, PlannedStep
from ..services.secrets import redact
from ..values.appending import append_by_name
from ..values.hidden import is_scratch
from .run import MOST_NOTES, Position, Run
from .spool import Table

SAMPLE_ROWS = 3


class StepRun:
    def __init__(self, run: Run, plan: Plan, planned: PlannedStep, report: StepReport, position: Position) -> None:
        self.run = run
        self.plan = plan
        self.planned = planned
        self.report = report
        self.position = position
        self.action: Action | None = None
        self.incoming = self.outgoing = pl.Schema()
        self.large = False
        """Its rows are streamed, since there may be more than memory holds."""
        self.tapped = False
        """It is part of a fused plan, so its rows are counted as they pass and its outcome comes later."""
        self.guessed = False
        """It is a source whose types rest on a sample until all its rows have passed."""
        self.partial = False
        self.skipped = self.from_cache = False
        self.declared_targets: list[Touch] = []
        """Those that it claimed on starting, and has not asked for again."""
        self.cache_key: str | None = None
        self.tables: dict[str, Table] = {}
        """By folded exit. A step that was skipped, or failed, has none."""
        self.spoilt = False
        """It failed, or was skipped through a failure."""
        self.failure: ChainsheetError | None = None
        self.passed: int | None = None
        self.counts: Counter[str] = Counter()
        """Rows by the folded name of the exit that took them."""
        self.taken_away = 0
        self.sides: dict[str, list[Table]] = {}
        self.first_bad: list[tuple[int, pl.DataFrame]] = []
        self.afterwards: list[Callable[[], None]] = []
        self.lock = Lock()
        self._notes = 0

    @property
    def retries(self) -> int:
        return self.action.retries if self.action and "retries" not in self.action.own_common_settings else 0

    @property
    def stops_the_run(self) -> bool:
        # The typed text stands in where the step failed before its settings were bound.
        given = self.planned.given("on failure")
        choice = self.action.on_failure if self.action else fold(given.setting.entry.text) if given else "stop"
        return self.failure is not None and choice != "continue"

    def is_wanted(self, exit: str) -> bool:
        previewed = self.run.preview is not None and self.run.preview.exit == (self.planned, exit)
        return previewed or self.plan.is_read(self.planned.name, exit)

    def skip(self, reason: str, through_failure: bool) -> None:
        self.report.status = Status.OFF if self.planned.step.off else Status.SKIPPED
        self.report.message, self.spoilt, self.skipped = reason, through_failure, True

    def fail(self, error: ChainsheetError) -> None:
        self.failure = ChainsheetError(redact(error.message), cell=error.cell or self.planned.cell_of(error.setting))
        self.spoilt, self.tables = True, {}
        self.report.status, self.report.message, self.report.rows_out = Status.FAILED, str(self.failure), 0

    def tally(self, exit: str, rows: int, *, taken_away: bool) -> None:
        with self.lock:
            self.counts[exit] += rows
            self.taken_away += rows if taken_away else 0

    def count_passing(self, rows: int) -> None:
        with self.lock:
            self.passed = (self.passed or 0) + rows
        self.run.monitor.raise_if_cancelled()
        self.run.monitor.rows_seen(self.report, self.passed)

    def note(self, message: str) -> None:
        with self.lock:
            self._notes += 1
            beyond = self._notes - MOST_NOTES
            if beyond > 1:
                self.report.notes.pop()
            self.report.notes.append(f"And {plural(beyond, 'more note')}." if beyond > 0 else redact(message))

    def finish(self, rows_in: int, main: Table | None) -> None:
        """Settle the counts and the outcome, now that all rows have passed. Fused steps keep no `main`."""
        report, action = self.report, self.action
        bad = self.counts[ERROR_EXIT]
        blanked = action is not None and action.on_error == "blank"
        report.rows_in = rows_in
        report.rejected = 0 if blanked else bad
        report.filtered = self.taken_away - report.rejected
        if main is not None:
            report.rows_out = main.height
        else:
            report.rows_out = rows_in - self.taken_away if self.passed is None else self.passed
        if action and bad:
            self._judge_bad_rows(action, bad)
        for then in self.afterwards:
            then()
        named = action.side_exits() if action else ()
        report.exits = {name: self.counts[fold(name)] for name in named} | ({ERROR_EXIT: bad} if bad else {})
        self.tables = {exit: self._joined(tables) for exit, tables in self.sides.items()}
        if main is not None:
            self.tables[MAIN_EXIT] = main
        something = rows_in if action and action.routes else report.rows_out + report.rejected
        report.status = Status.OFF if self.planned.step.off else Status.OK if something else Status.EMPTY

    def gives(self, exit: str) -> bool:
        """Whether this exit has, or once settled will have, a table."""
        unread_source = self.planned.is_source and not self.tapped and MAIN_EXIT not in self.tables
        return exit in self.tables or not (self.skipped or self.failure or unread_source)

    def table(self, exit: str) -> Table | None:
        """An exit that nothing was sent to is an empty table."""
        if exit not in self.tables and self.gives(exit):
            like = pl.LazyFrame(schema=self.outgoing if self.planned.is_source else self.incoming)
            self.tables[exit] = Table((bad_rows.no_error_rows(like) if exit == ERROR_EXIT else like).collect_schema())
        return self.tables.get(exit)

    def bad_rows_error(self, why: str) -> ChainsheetError:
        settings = self._sample()[bad_rows.SETTING]
        return ChainsheetError(f"{self._bad_rows_text()} {why}", setting=settings[0])

    def _judge_bad_rows(self, action: Action, bad: int) -> None:
        report = self.report
        among = report.rows_out + report.rejected if self.planned.is_source else report.rows_in
        if action.max_errors and bad > error_allowance(action.max_errors, among):
            raise self.bad_rows_error(f"That is more than 'max errors' allows ({action.max_errors.strip()}).")
        if action.on_error == "blank":
            report.message = redact(f"Kept with blanks: {self._bad_rows_text()}")
        elif not self.is_wanted(ERROR_EXIT):
            report.message = redact(f"Left out: {self._bad_rows_text()}")

    def _sample(self) -> pl.DataFrame:
        ordered = [rows for _, rows in sorted(self.first_bad, key=lambda each: each[0])]
        return pl.concat(ordered[:SAMPLE_ROWS], how="diagonal").head(SAMPLE_ROWS)

    def _bad_rows_text(self) -> str:
        count = self.counts[ERROR_EXIT]
        shown = [_describe(row) for row in self._sample().iter_rows(named=True)]
        more = f" And {count - len(shown):,} more." if count > len(shown) else ""
        return f"{plural(count, 'bad row')}. {' '.join(dict.fromkeys(shown))}{more}"

    def _joined(self, tables: list[Table]) -> Table:
        if len(tables) == 1:
            return tables[0]
        return self.run.spool.hold(append_by_name([table.lazy() for table in tables]), stream=self.large)


def _describe(row: dict[str, object]) -> str:
    file, number, columns = row.get(bad_rows.FILE), row.get(bad_rows.ROW), row[bad_rows.COLUMN]
    place = [f"Row {number}{f' of {file}' if file else ''}"] if number else []
    place += [f"[{columns}]"] if columns else []
    return f"{', '.join(place)}{': ' if place else ''}{str(row[bad_rows.MESSAGE]).rstrip('.')}."


def without_scratch(rows: pl.LazyFrame) -> pl.LazyFrame:
    scratch = [name for name in rows.collect_schema() if is_scratch(name)]
    return rows.drop(scratch) if scratch else rows
