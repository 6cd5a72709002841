"""The context in which a step is checked: it has columns but no rows, and nothing happens."""

from collections.abc import Callable, Iterator, Mapping, MutableMapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

import polars as pl

from ..actions.context import Row
from ..model.changes import Change
from ..model.links import ERROR_EXIT, Link
from ..model.names import fold
from ..model.problems import ChainsheetError, Problem, Severity, Unavailable
from ..model.report import StepReport
from ..model.touch import Touch
from ..services.approval import NeedsApproval
from ..values.faults import Fault
from ..values.hidden import only_visible
from .bad_rows import no_error_rows
from .binding import ANY_VALUE
from .invocation import Invocation
from .parameters import Unknown, Value
from .plan import PlannedStep
from .scope import StepScope

Exits = Mapping[str, pl.Schema | None]
"""The columns of each exit by its folded name, or None where they cannot be known."""


class ColumnsUnknown(Exception):
    """A step depends on columns that are unknown, for a reason that has been reported already."""


class Rehearser(Protocol):
    """What a rehearsal asks of the check that it is part of."""

    @property
    def changes(self) -> list[tuple[Invocation, Change]]: ...

    def add(self, invocation: Invocation, problem: Problem) -> None: ...

    def check_chain(self, invocation: Invocation, incoming: pl.Schema | None) -> pl.Schema | None: ...

    def excuse(self, scope: Rehearsal, name: str) -> bool: ...


class Rehearsal(StepScope):
    checking = True
    publishes = partial = exact = False
    limit = 0

    def __init__(
        self,
        invocation: Invocation,
        planned: PlannedStep,
        columns: Sequence[str] | None,
        above: Mapping[str, Exits],
        check: Rehearser,
    ) -> None:
        super().__init__(invocation, planned, columns)
        self.exits: dict[str, pl.Schema | None] = {}
        self.faulty = False
        self.called = False
        self.takes_bad_rows = True
        self._above = above
        self._check = check
        self._memory: dict[str, object] = {}

    @property
    def memory(self) -> MutableMapping[str, object]:
        return self._memory

    def report(self, severity: Severity, error: ChainsheetError, setting: str | None = None) -> None:
        self.faulty |= severity is Severity.ERROR
        cell = error.cell or self.planned.cell_of(error.setting, setting)
        self._check.add(self.invocation, Problem(severity, error.message, cell))

    @contextmanager
    def blaming(self, setting: str) -> Iterator[None]:
        try:
            yield
        except Unavailable, NeedsApproval:
            raise
        except ChainsheetError as error:
            self.report(Severity.ERROR, error, setting)

    def table(self, link: Link) -> pl.LazyFrame:
        link = self.invocation.plan.exactly(link)
        schema = self._above.get(fold(link.step), {}).get(link.exit)
        if schema is None:
            raise ColumnsUnknown
        return only_visible(pl.LazyFrame(schema=schema))

    def steps_above(self) -> Sequence[StepReport]:
        return ()

    def pending_changes(self) -> Sequence[Change]:
        return [change for invocation, change in self._check.changes if invocation.workspace is self.workspace]

    def change_book(self, changes: Sequence[Change]) -> None:
        self._check.changes.extend((self.invocation, change) for change in changes)

    def reject(self, rows: pl.LazyFrame, faults: Sequence[Fault], *, separately: bool = False) -> pl.LazyFrame:
        if faults and self.is_read(ERROR_EXIT):
            schema = no_error_rows(rows).collect_schema()
            self.exits[ERROR_EXIT] = pl.Schema({**schema, **(self.exits.get(ERROR_EXIT) or {})})
        return rows

    def divert(self, exit: str, rows: pl.LazyFrame, where: pl.Expr, *, copy: bool = False) -> pl.LazyFrame:
        self.emit(exit, rows)
        return rows

    def emit(self, exit: str, rows: pl.LazyFrame) -> None:
        if self.is_read(exit):
            self.exits[fold(exit)] = rows.collect_schema()

    def watch(
        self, rows: pl.LazyFrame, where: pl.Expr, columns: Sequence[str], then: Callable[[int, pl.DataFrame], None]
    ) -> pl.LazyFrame:
        return rows

    def call(
        self, chain: str, rows: pl.LazyFrame, parameters: Row, workbook: Path | None = None, *, rehearse: bool = False
    ) -> pl.LazyFrame:
        self.called = True
        called = self.invocation_of(chain, rows, parameters, workbook)
        result = self._check.check_chain(called, rows.collect_schema())
        if result is None:
            raise ColumnsUnknown
        return pl.LazyFrame(schema=result)

    def permit(self, touch: Touch) -> None:
        occasion = self.workspace.occasion
        if missing := occasion.approvals.missing(occasion.needs(touch, final=False)):
            raise NeedsApproval(missing)

    def note(self, message: str) -> None: ...

    def set_fact(self, name: str, value: object) -> None: ...

    def was_partial(self) -> None: ...

    def was_read(self, path: Path) -> None: ...

    def was_published(self, what: str) -> None: ...

    def tick(self) -> None: ...

    def _fact(self, about: PlannedStep, name: str) -> object:
        return Unknown.VALUE

    def _value_from_chain(self, key: str) -> Value:
        self._check.check_chain(self.invocation.for_parameter(key), pl.Schema())
        return Value.of(self.workspace.from_chain[key].name, Unknown.VALUE)

    def _stand_in(self, name: str, *, may_be_field: bool) -> Value | None:
        unseen = self.invocation.open_ended or (may_be_field and self.columns is None)
        if name == ANY_VALUE or unseen or (may_be_field and self._check.excuse(self, name)):
            return Value.of(name, Unknown.VALUE)
        return None
