"""The context in which an action is applied to some of a table's rows."""

from collections.abc import Callable, Hashable, Iterator, Mapping, MutableMapping, Sequence
from contextlib import contextmanager
from datetime import date, datetime
from typing import Any, Literal, NoReturn, cast

import polars as pl
from msgspec import Struct, field

from ...actions.base import Action
from ...actions.context import Context, Row
from ...actions.context import Piece as TextPiece
from ...model.links import ERROR_EXIT, MAIN_EXIT, Link
from ...model.names import fold
from ...model.problems import ChainsheetError
from ...model.template import Placeholder
from ...planning import bad_rows
from ...planning.parameters import Value
from ...planning.plan import PlannedStep
from ...planning.scope import StepScope
from ...values.faults import Fault
from ...values.hidden import HIDDEN, column
from ..step_run import SAMPLE_ROWS, without_scratch
from .cluster import NeedsDriver
from .named_columns import formulas_of
from .pieces import ORDER, Dealt

MOST_WATCHED = 1_000
_FLAG = f"{HIDDEN}~flag"
"""Not a numbered scratch name, which one made in another process might equal."""


class Flow(Struct):
    """What one task sent one way. An action makes the same flows, in the same order, whatever its rows."""

    kind: Literal["main", "reject", "divert", "copy", "watch"]
    exit: str
    count: int
    rows: pl.DataFrame | None = None
    """None if nothing reads them, and once they are stored."""
    sample: pl.DataFrame | None = None
    schema: pl.Schema | None = None
    stored: Dealt = field(default_factory=dict)
    notes: Sequence[str] = ()
    """What the log should say of the task's own files."""


def main_flow(rows: pl.DataFrame) -> Flow:
    return Flow("main", MAIN_EXIT, rows.height, rows)


class Brief(Struct):
    """All that a task knows of its step. The answers are those that the driver got when it tried no rows."""

    action: Action
    columns: Sequence[str]
    settings: frozenset[str]
    """The folded names of those that the step has."""
    wanted: frozenset[str]
    answers: dict[Hashable, Any] = field(default_factory=dict)

    @property
    def lacks_locale(self) -> bool:
        """A formula reads text as numbers or dates, and with no locale only the whole column shows how."""
        return bool(formulas_of(self.action)) and self.answers.get("locale", "") is None

    def apply(self, rows: pl.DataFrame, seconds: Mapping[Link, pl.DataFrame]) -> list[Flow]:
        return PieceContext(self, lambda link: seconds[link].lazy()).work(rows)


class PieceContext(StepScope):
    checking = False
    exact = True
    limit = None

    def __init__(
        self, brief: Brief, tables: Callable[[Link], pl.LazyFrame] | None = None, real: StepScope | None = None
    ) -> None:
        """`real` is there on the driver, where what the action asks is added to the brief."""
        self.columns, self.incoming_row, self.tolerates_unknown = brief.columns, None, False
        self.partial = real is not None
        self.flows: list[Flow] = []
        self.notes: list[str] = []
        self.watchers: list[Callable[[int, pl.DataFrame], None]] = []
        self.facts: dict[str, object] = {}
        self._brief = brief
        self._tables = tables
        self._real = real

    def __getattr__(self, name: str) -> NoReturn:
        raise NeedsDriver(name)

    def work(self, rows: pl.DataFrame) -> list[Flow]:
        return self.end(self._brief.action.apply(rows.lazy(), cast(Context, self)))

    def end(self, main: pl.LazyFrame) -> list[Flow]:
        """All the flows, of which the main one comes last."""
        return [*self.flows, main_flow(_collected(without_scratch(main)))]

    @property
    def takes_bad_rows(self) -> bool:
        return bool(self._brief.answers["takes bad rows"])

    @property
    def step(self) -> str:
        return self._ask("step", lambda real: real.step)

    @property
    def locale(self) -> str | None:
        return self._ask("locale", lambda real: real.locale)

    @property
    def started(self) -> datetime:
        return self._ask("started", lambda real: real.started)

    @property
    def run_date(self) -> date:
        return self._ask("run date", lambda real: real.run_date)

    @property
    def input_name(self) -> str:
        return self._ask("input name", lambda real: real.input_name)

    @property
    def memory(self) -> MutableMapping[str, object]:
        raise NeedsDriver

    def parameter(self, name: str) -> object:
        return self._ask(("parameter", name), lambda real: real.parameter(name))

    def step_column(self, step: str, name: str) -> pl.Series:
        return self._ask(("column", step, name), lambda real: real.step_column(step, name))

    def table(self, link: Link) -> pl.LazyFrame:
        if self._tables is None:
            raise NeedsDriver
        return self._tables(link)

    def is_read(self, exit: str) -> bool:
        return fold(exit) in self._brief.wanted

    def reject(self, rows: pl.LazyFrame, faults: Sequence[Fault], *, separately: bool = False) -> pl.LazyFrame:
        if not faults:
            return rows
        held, is_bad = _flagged(rows, bad_rows.is_bad(faults))
        bad, wanted, step = held.filter(is_bad), self.is_read(ERROR_EXIT), self.step
        flow = Flow("reject", ERROR_EXIT, bad.height)
        if wanted or bad.height:
            shown = bad if wanted else bad.head(SAMPLE_ROWS)
            errors = _collected(bad_rows.error_rows(shown.lazy(), faults, step, separately=separately))
            flow.rows, flow.sample = errors.drop(bad_rows.SETTING) if wanted else None, errors.head(SAMPLE_ROWS)
        self.flows.append(flow)
        return (held if self._brief.action.on_error == "blank" or not bad.height else held.filter(~is_bad)).lazy()

    def divert(self, exit: str, rows: pl.LazyFrame, where: pl.Expr, *, copy: bool = False) -> pl.LazyFrame:
        held, leaves = _flagged(rows, where)
        side = _collected(without_scratch(held.lazy().filter(pl.col(_FLAG)))) if self.is_read(exit) else None
        self.flows.append(Flow("copy" if copy else "divert", fold(exit), int(leaves.sum()), side))
        return held.lazy() if copy else held.lazy().filter(~pl.col(_FLAG))

    def emit(self, exit: str, rows: pl.LazyFrame) -> None:
        side = _collected(without_scratch(rows))
        self.flows.append(Flow("copy", fold(exit), side.height, side if self.is_read(exit) else None))

    def watch(
        self, rows: pl.LazyFrame, where: pl.Expr, columns: Sequence[str], then: Callable[[int, pl.DataFrame], None]
    ) -> pl.LazyFrame:
        held, chosen = _flagged(rows, where)
        self.flows.append(watched(held.filter(chosen), columns))
        self.watchers.append(then)
        return held.lazy()

    def note(self, message: str) -> None:
        self.notes.append(message)

    def set_fact(self, name: str, value: object) -> None:
        if self._real is None:
            raise NeedsDriver
        self.facts[name] = value

    def tick(self) -> None:
        """Spark stops a cancelled task itself."""

    @contextmanager
    def blaming(self, setting: str) -> Iterator[None]:
        try:
            yield
        except ChainsheetError as error:
            if fold(error.setting or "") not in self._brief.settings:
                error.setting = setting
            raise

    def pending_changes(self) -> NoReturn:
        raise NeedsDriver

    def _fact(self, about: PlannedStep, name: str) -> object:
        raise NeedsDriver

    def _value_from_chain(self, key: str) -> Value:
        raise NeedsDriver

    def _stand_in(self, name: str, *, may_be_field: bool) -> Value | None:
        raise NeedsDriver

    def _field(self, placeholder: Placeholder, columns: Sequence[str]) -> str | None:
        return self._ask(("field", placeholder, *columns), lambda real: real._field(placeholder, columns))

    def _piece(self, placeholder: Placeholder, row: Row | None, reveal: bool) -> TextPiece:
        if row is not None or reveal:
            raise NeedsDriver
        return self._ask(("text", placeholder), lambda real: real._piece(placeholder, None, False))

    def _ask[Answer](self, question: Hashable, answer: Callable[[StepScope], Answer]) -> Answer:
        answers = self._brief.answers
        if question not in answers:
            if self._real is None:
                raise NeedsDriver(question)
            answers[question] = answer(self._real)
        return cast(Answer, answers[question])


def watched(rows: pl.DataFrame, columns: Sequence[str]) -> Flow:
    """The number of these rows, and their first few distinct values."""
    shown = rows.select(map(column, [*columns, *([ORDER] if columns and ORDER in rows.columns else [])]))
    return Flow("watch", "", rows.height, sample=first_distinct(shown))


def first_distinct(rows: pl.DataFrame) -> pl.DataFrame:
    values = [column(name) for name in rows.columns if name != ORDER]
    return rows.filter(pl.struct(values).is_first_distinct()).head(MOST_WATCHED) if values else rows


def _flagged(rows: pl.LazyFrame, where: pl.Expr) -> tuple[pl.DataFrame, pl.Series]:
    held = _collected(rows.with_columns(where.fill_null(False).alias(_FLAG)))
    return held, held[_FLAG]


def _collected(rows: pl.LazyFrame) -> pl.DataFrame:
    return rows.collect(engine="in-memory")
