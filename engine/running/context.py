"""The context in which a step really runs."""

import os
import re
from collections.abc import Callable, Iterator, MutableMapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import polars as pl
from msgspec.structs import replace

from ..actions.base import Action
from ..actions.context import Row
from ..model.cells import CellRef
from ..model.chain import PRODUCT_SHEETS
from ..model.changes import Change, WriteTable
from ..model.links import ERROR_EXIT, Link
from ..model.names import fold
from ..model.problems import ChainsheetError
from ..model.report import StepReport
from ..model.touch import Place, Touch
from ..planning import bad_rows
from ..planning.advice import replaced_twice, target_key
from ..planning.binding import bind
from ..planning.checking import columns_of
from ..planning.parameters import Value
from ..planning.plan import PlannedStep
from ..planning.scope import StepScope
from ..services.secrets import redact
from ..values.faults import Fault
from ..values.hidden import only_visible, scratch_name, visible
from .run import PendingChange
from .spool import Table
from .stages import Rewind
from .step_run import SAMPLE_ROWS, StepRun, without_scratch
from .surroundings import Surroundings
from .taps import Listener, tap_columns, tap_rows
lazy from ..actions.databases import ReadSql
lazy from ..planning.ordering import feeds

_MOST_WATCHED = 1_000
_REASON_COLUMNS = (bad_rows.FILE, bad_rows.ROW, bad_rows.COLUMN, bad_rows.MESSAGE, bad_rows.SETTING)


class RunContext(StepScope):
    checking = False

    def __init__(self, chain_run: Surroundings, step_run: StepRun) -> None:
        super().__init__(chain_run.invocation, step_run.planned, visible(step_run.incoming))
        self.limit = chain_run.limit_for(step_run.planned)
        self._chain_run = chain_run
        self._step = step_run
        self._run = step_run.run

    @property
    def publishes(self) -> bool:
        return self._run.publishes

    @property
    def partial(self) -> bool:
        return self._run.partial

    @property
    def exact(self) -> bool:
        return not self._step.guessed

    @property
    def takes_bad_rows(self) -> bool:
        return self._on_error != "stop" or self.is_read(ERROR_EXIT)

    @property
    def memory(self) -> MutableMapping[str, object]:
        return self._run.memories.setdefault(self.planned, {})

    @property
    def _on_error(self) -> str:
        return self._step.action.on_error if self._step.action else "stop"

    def prepare(self) -> tuple[Action, list[Touch]]:
        """Bind the step, and get what it touches permitted."""
        bound = bind(self)
        assert bound.action is not None
        touches = bound.touches(self)
        for touch in touches:
            self.permit(touch, final=False)
        if not self.publishes:
            self._mind_unwritten(bound.action, touches)
        self.tolerates_unknown = False
        return bound.action, touches

    def within_limit(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        if self.limit is None:
            return rows
        read = rows.head(self.limit + 1).collect()
        if read.height > self.limit:
            self.was_partial()
        return read.head(self.limit).lazy()

    def is_read(self, exit: str) -> bool:
        return self._step.is_wanted(fold(exit))

    @contextmanager
    def blaming(self, setting: str) -> Iterator[None]:
        try:
            yield
        except ChainsheetError as error:
            if not self.planned.given(error.setting):
                error.setting = setting
            raise

    def known_parameter(self, name: str) -> Value | None:
        return self._parameter(name)

    def table(self, link: Link) -> pl.LazyFrame:
        table = self._chain_run.table(self.invocation.plan.exactly(link))
        assert table is not None
        return only_visible(table.lazy())

    def steps_above(self) -> Sequence[StepReport]:
        return [step.report for step in self._chain_run.above(self.planned)]

    def pending_changes(self) -> Sequence[Change]:
        return [each.change for each in self._run.changes if each.workspace is self.workspace]

    def reject(self, rows: pl.LazyFrame, faults: Sequence[Fault], *, separately: bool = False) -> pl.LazyFrame:
        if not faults:
            return rows
        step, flag, keeps = self._step, scratch_name(), self._on_error == "blank"
        flagged = rows.with_columns(bad_rows.is_bad(faults).alias(flag))
        exit = self._side(ERROR_EXIT, bad_rows.no_error_rows(rows)) if self.is_read(ERROR_EXIT) else None
        turn = len(step.first_bad) << 40

        def stop_at_any(batch: pl.DataFrame, _: int) -> None:
            if batch[flag].any():
                raise Rewind

        def take(batch: pl.DataFrame, position: int) -> None:
            bad = batch.filter(batch[flag])
            if not bad.height:
                return
            step.tally(ERROR_EXIT, bad.height, taken_away=not keeps)
            wanted = bad if exit is not None else bad.head(SAMPLE_ROWS)
            described = bad_rows.error_rows(wanted.lazy(), faults, self.step, separately=separately)
            errors = described.collect(engine="in-memory")
            reasons = [name for name in _REASON_COLUMNS if name in errors.columns]
            step.first_bad.append((turn + position, errors.head(SAMPLE_ROWS).select(reasons)))
            if exit is not None:
                self._run.spool.add(exit, errors.drop(bad_rows.SETTING), position)

        if step.tapped and not self.takes_bad_rows:
            return tap_columns(flagged, flag, (), stop_at_any)
        seen = self._observe(flagged, take, None)
        if step.counts[ERROR_EXIT] and not self.takes_bad_rows:
            step.report.rejected = step.counts[ERROR_EXIT]
            link = Link(self.step, ERROR_EXIT)
            raise step.bad_rows_error(f"Mend the data, send bad rows on with From {link}, or set 'on error'.")
        return seen if keeps else seen.filter(~pl.col(flag))

    def divert(self, exit: str, rows: pl.LazyFrame, where: pl.Expr, *, copy: bool = False) -> pl.LazyFrame:
        flag = scratch_name()
        side = self._side(exit, rows) if self.is_read(exit) else None

        def take(batch: pl.DataFrame, position: int) -> None:
            self._step.tally(fold(exit), int(batch[flag].sum()), taken_away=not copy)
            if side is not None:
                self._run.spool.add(side, _only(batch.filter(batch[flag]), side.schema), position)

        flagged = rows.with_columns(where.fill_null(False).alias(flag))
        seen = self._observe(flagged, take, [flag] if side is None else None)
        return seen if copy else seen.filter(~pl.col(flag))

    def emit(self, exit: str, rows: pl.LazyFrame) -> None:
        if self.is_read(exit):
            table = self._run.spool.hold(without_scratch(rows), stream=self._step.large)
            self._step.sides.setdefault(fold(exit), []).append(table)
            height = table.height
        else:
            height = rows.select(pl.len()).collect().item()
        self._step.tally(fold(exit), height, taken_away=False)

    def watch(
        self, rows: pl.LazyFrame, where: pl.Expr, columns: Sequence[str], then: Callable[[int, pl.DataFrame], None]
    ) -> pl.LazyFrame:
        flag, schema = scratch_name(), rows.collect_schema()
        counts: list[int] = []
        samples = [pl.DataFrame(schema={name: schema[name] for name in columns})]

        def take(batch: pl.DataFrame, _: int) -> None:
            if count := int(batch[flag].sum()):
                counts.append(count)
                if columns and sum(sample.height for sample in samples) < 10 * _MOST_WATCHED:
                    chosen = _only(batch.filter(batch[flag]), samples[0].schema)
                    samples.append(chosen.unique(maintain_order=True).head(_MOST_WATCHED))

        def conclude() -> None:
            sample = pl.concat(samples)
            then(sum(counts), sample.unique(maintain_order=True).head(_MOST_WATCHED) if columns else sample)

        self._step.afterwards.append(conclude)
        return self._observe(rows.with_columns(where.fill_null(False).alias(flag)), take, [flag, *columns])

    def change_book(self, changes: Sequence[Change]) -> None:
        if self.workspace.book.path != self._run.occasion.workbook:
            self.permit(Touch(Place.FILE, str(self.workspace.book.path), writes=True))
        by_handler = self._chain_run.in_handler(self.planned)
        for change in changes:
            if isinstance(change, WriteTable) and not change.append and change.sheet not in PRODUCT_SHEETS:
                corner = CellRef(change.sheet, change.row, change.column)
                self._claim((str(self.workspace.book.path), fold(str(corner))), corner, by_handler)
            self._run.changes.append(PendingChange(self.workspace, change, self._step.position, by_handler))

    def call(
        self, chain: str, rows: pl.LazyFrame, parameters: Row, workbook: Path | None = None, *, rehearse: bool = False
    ) -> pl.LazyFrame:
        if workbook:
            self.permit(Touch(Place.CHAIN, chain, str(workbook)))
        called = self.invocation_of(chain, rows, parameters, workbook)
        if rehearse:
            return pl.LazyFrame(
                schema=columns_of(self.workspace, called, rows.collect_schema()) or rows.collect_schema()
            )
        given = self._run.spool.hold(without_scratch(rows), stream=self._step.large)
        return self._chain_run.call(self._step, called, given).lazy()

    def note(self, message: str) -> None:
        self._step.note(message)

    def set_fact(self, name: str, value: object) -> None:
        self._step.report.facts[name] = redact(value) if isinstance(value, str) else value

    def was_partial(self) -> None:
        self._step.partial = self._run.partial = True

    def was_read(self, path: Path) -> None:
        # A workbook that is mailed on should not tell of its author's folders.
        home = self._run.occasion.workbook.parent
        self._run.report.files.append(path.relative_to(home).as_posix() if path.is_relative_to(home) else str(path))

    def was_published(self, what: str) -> None:
        # What is in the temporary folder goes with the run.
        if self._run.occasion.temp.path.name in what:
            return
        home = re.escape(f"{self._run.occasion.workbook.parent}{os.sep}")
        self._run.report.published.append(redact(re.sub(rf"(?:^|(?<=\s)|sqlite:///){home}", "", what)))

    def permit(self, touch: Touch, *, final: bool = True) -> None:
        occasion = self._run.occasion
        occasion.approvals.require(occasion.needs(touch, final=final))
        if touch.replaces and touch.place is not Place.SHEET and (final or "${" not in str(touch)):
            declared = self._step.declared_targets
            if final and touch in declared:
                declared.remove(touch)
                return
            self._claim(target_key(touch), touch, False)
            declared += [] if final else [touch]

    def tick(self) -> None:
        self._run.monitor.raise_if_cancelled()

    def _mind_unwritten(self, action: Action, touches: Sequence[Touch]) -> None:
        unwritten = self._run.unwritten
        if stale := _first_feeding(unwritten, touches):
            if self._run.preview is None and self.planned.is_source and stale.place in (Place.FILE, Place.DATABASE):
                # A query that does not name the table could reach it only through a view, so a note is enough.
                read = [replace(touches[0], part=action.query.text)] if isinstance(action, ReadSql) else touches
                if surely_stale := _first_feeding(unwritten, read):
                    raise ChainsheetError(
                        f"it reads {surely_stale}, which a real run writes first, so its rows would be old ones. Take "
                        "the rows with From, stop above it with --to, or in a test stand in for this step with $steps."
                    )
            self.note(f"it reads {stale} as it is now. A real run would have written there first.")
        unwritten += [
            each for each in touches if each.writes and each.place is not Place.SHEET and each not in unwritten
        ]

    def _claim(self, key: tuple[str, ...], target: object, by_handler: bool) -> None:
        # After a failure only a handler's writes to sheets are saved, so they take the place of others.
        if key in self._run.replaced and not (by_handler and self._chain_run.stopped):
            raise ChainsheetError(replaced_twice(target, self._run.replaced[key][1]))
        self._run.replaced[key] = (self._step.position, f"the step {self.step} of {self.chain}")

    def _side(self, exit: str, like: pl.LazyFrame) -> Table:
        table = Table(without_scratch(like).collect_schema())
        self._step.sides.setdefault(fold(exit), []).append(table)
        return table

    def _observe(self, rows: pl.LazyFrame, listen: Listener, names: Sequence[str] | None) -> pl.LazyFrame:
        """Show the listener every row: at once, or in a fused plan as they pass. It needs `names`, its flag first."""
        if self._step.tapped:

            def heed(batch: pl.DataFrame, position: int) -> None:
                self.tick()
                listen(batch, position)

            return tap_rows(rows, heed) if names is None else tap_columns(rows, names[0], names[1:], heed)
        held = self._run.spool.hold(rows, stream=self._step.large)
        for position, batch in enumerate(held.batches()):
            listen(batch, position)
        return held.lazy()

    def _fact(self, about: PlannedStep, name: str) -> object:
        report = next(each for each in self.steps_above() if each.step == about.name)
        usual = {"rows": report.rows_out, "rejected": report.rejected, "status": report.status.value}
        return {**report.facts, **usual, "message": report.message}.get(name)

    def _value_from_chain(self, key: str) -> Value:
        return self._chain_run.value_from_chain(key)

    def _stand_in(self, name: str, *, may_be_field: bool) -> Value | None:
        return Value.of(name, None) if may_be_field and fold(name) in self._run.blanks else None


def _only(rows: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    return pl.DataFrame([rows[name] for name in schema], height=rows.height)


def _first_feeding(written: Sequence[Touch], read: Sequence[Touch]) -> Touch | None:
    return next((each for each in written if any(feeds(each, touch) for touch in read)), None)
