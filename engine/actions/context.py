"""All that an action may ask of the world around it. Validation and the runner each provide one."""

from collections.abc import Callable, Iterable, Mapping, MutableMapping, Sequence
from contextlib import AbstractContextManager
from datetime import date, datetime
from pathlib import Path
from typing import Protocol

import polars as pl
from msgspec import Struct

from ..formulas import Scope
from ..model.book import Book
from ..model.changes import Change
from ..model.links import Link
from ..model.report import StepReport
from ..model.template import Template
from ..model.touch import Touch
from ..values.faults import Fault

Row = Mapping[str, object]


class Piece(Struct, frozen=True):
    """A stretch of a filled-in template, so that the action can bind, encode or escape the values."""

    text: str
    literal: bool
    """Typed in the setting itself, as opposed to put in by `${name}`."""
    value: object = None
    """The typed value, or the text if a format was given."""
    is_field: bool = False
    secret: str | None = None
    """The secret's name. Its value is given only when `reveal` is asked for; else the text is `****`."""
    known: bool = True
    """False for a value that only a run can know; the text is then `${name}`."""


class Context(Scope, Protocol):
    """It is also the scope in which formulas find parameters and `Step[Column]`."""

    # Where and how the step runs

    @property
    def chain(self) -> str: ...

    @property
    def step(self) -> str: ...

    @property
    def book(self) -> Book:
        """For reading only. Changes go through `change_book`."""

    @property
    def folder(self) -> Path:
        """What relative paths start from."""

    @property
    def temp_folder(self) -> Path:
        """Private to the run, and gone after it."""

    @property
    def run_date(self) -> date: ...

    @property
    def started(self) -> datetime: ...

    @property
    def checking(self) -> bool:
        """Validation: there are no rows, and nothing may be written, sent, fetched or executed."""

    @property
    def publishes(self) -> bool:
        """False in validation, previews, tests and dry runs, which must write and send nothing."""

    @property
    def limit(self) -> int | None:
        """The most rows that a source should read. Reading one more tells the runner that there are more."""

    @property
    def partial(self) -> bool:
        """Whether a preview has cut some source short, so that totals cannot be expected to hold."""

    @property
    def exact(self) -> bool:
        """If false, a source may take its types from a sample, provided that its lazy plan raises (anything)
        on a value that does not fit. The runner then reads again with this true.
        """

    @property
    def takes_bad_rows(self) -> bool:
        """Whether bad rows have somewhere to go: a step reads `error`, or `on error` is not `stop`."""

    @property
    def conditional(self) -> bool:
        """Whether the step has a `When`."""

    @property
    def memory(self) -> MutableMapping[str, object]:
        """Lasts for the whole run and is this step's own, however often the step is run."""

    # Inputs

    @property
    def input_name(self) -> str:
        """The links that the rows came by, as they would be typed."""

    def is_read(self, exit: str) -> bool:
        """Whether anything wants the rows of this side exit."""

    def steps_above(self) -> Sequence[StepReport]:
        """How they ended in this run of the chain. Complete only for a step whose effect is `WRITES`."""

    def table(self, link: Link) -> pl.LazyFrame:
        """A second input's visible columns. It is already held, so collecting it is cheap."""

    def step_fact(self, step: str, name: str) -> object:
        """What `${Step.name}` gives."""

    def runs_rewrite(self, sheet: str) -> bool:
        """Whether some chain of this workbook writes this sheet."""

    def pending_changes(self) -> Sequence[Change]:
        """What steps of this run have asked `change_book` for. None of it is in `book` yet."""

    # Templates. `row` supplies fields; a source's incoming row is there without asking.

    def fields_in(self, template: Template) -> list[str]:
        """The incoming columns that a template names."""

    def pieces(self, template: Template, row: Row | None = None, *, reveal: bool = False) -> list[Piece]: ...

    def text(
        self,
        template: Template,
        row: Row | None = None,
        *,
        escape: Callable[[str], str] | None = None,
        reveal: bool = False,
    ) -> str:
        """`escape` is applied to the values that are put in. A secret is an error without `reveal`."""

    def path(self, template: Template, row: Row | None = None, *, pattern: bool = False) -> Path:
        """An absolute path, in which a field stays one part. In a `pattern` only typed `*` and `?` are
        wildcards: all else is escaped as by `glob.escape`.
        """

    def offer_paths(self, paths: Iterable[str]) -> None:
        """Vouch for paths that were found on disk, so that a field holding one may be a whole path."""

    def render(
        self, template: Template, rows: pl.LazyFrame, escape: Callable[[pl.Expr], pl.Expr] | None = None
    ) -> pl.Expr:
        """The text for each of `rows`. A blank field gives no text."""

    # Outputs

    def reject(self, rows: pl.LazyFrame, faults: Sequence[Fault], *, separately: bool = False) -> pl.LazyFrame:
        """The good rows. The bad ones leave by `error` with the visible columns that they have here, so work
        in scratch columns until this is called. With `on error: blank` they are counted and stay, and the
        action's values for them must be blank. `separately` gives an error row for each fault, not each row.
        """

    def divert(self, exit: str, rows: pl.LazyFrame, where: pl.Expr, *, copy: bool = False) -> pl.LazyFrame:
        """Send the rows where this is true to a side exit, and give back the rest (all, with `copy`)."""

    def emit(self, exit: str, rows: pl.LazyFrame) -> None:
        """Give a side exit its rows outright. Not for an action that `fuses`."""

    def watch(
        self,
        rows: pl.LazyFrame,
        where: pl.Expr,
        columns: Sequence[str],
        then: Callable[[int, pl.DataFrame], None],
    ) -> pl.LazyFrame:
        """Give back `rows`. Once they have all passed, `then` gets the number where `where` was true and
        up to 1,000 distinct values of those rows' `columns`. It may note, set facts or raise.
        """

    def change_book(self, changes: Sequence[Change]) -> None:
        """Ask for changes to this workbook, which are made at the end. Call it while checking too, with
        no rows, so that a run that could not be saved is refused before it starts.
        """

    def call(
        self,
        chain: str,
        rows: pl.LazyFrame,
        parameters: Mapping[str, object],
        workbook: Path | None = None,
        *,
        rehearse: bool = False,
    ) -> pl.LazyFrame:
        """Run a chain on these rows and give its result; to `rehearse` gives its columns and runs nothing.

        A parameter that is a `Piece` takes its type from its text.
        """

    # The log

    def note(self, message: str) -> None:
        """A line for the log and for a preview's notes. Safe from any thread."""

    def set_fact(self, name: str, value: object) -> None: ...

    def was_partial(self) -> None:
        """Say that a source stopped early because of `limit`."""

    def was_read(self, path: Path) -> None: ...

    def was_published(self, what: str) -> None:
        """Record a write outside the workbook, straight after it took effect."""

    def blaming(self, setting: str) -> AbstractContextManager[None]:
        """Lay a `ChainsheetError` from the block at this setting's cell (`sheet`, `[Price]`). Validation
        records it and goes on after the block, so as to find every problem; a run fails.
        """

    def permit(self, touch: Touch) -> None:
        """Raise unless the user has approved this. What `Action.touches` gave is already permitted.

        A touch that `replaces` is also claimed, since no target may be replaced twice in a run.
        """

    def tick(self) -> None:
        """Raise `Cancelled` if the user has cancelled. Call it in long loops and before publishing."""
