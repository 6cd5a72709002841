"""What the user says about how to read, and what a reader is asked for."""

from collections.abc import Callable, Iterator, Mapping
from typing import Literal

import polars as pl
from msgspec import Struct, field

from ..model.names import fold
from ..values.converting import Declared
from ..values.inference import Note, ignore
from ..values.kinds import Kind
from .blocks import Block
from .source import Source
lazy from ..xlsx.workbook import SheetEntry, Workbook

type Staleness = Callable[[Workbook, SheetEntry, pl.DataFrame], dict[tuple[int, int], tuple[str, str]]]

NO_HEADER = "none"


class ReadOptions(Struct, frozen=True):
    """Each is a setting of the reading actions, which describe them."""

    format: str | None = None
    member: str | None = None
    sheet: str | None = None
    table: str | None = None
    records: str | None = None
    header: str | None = None
    header_rows: int | None = None
    names: tuple[str, ...] = ()
    skip_last: int | None = None
    separator: str | None = None
    widths: tuple[int, ...] = ()
    encoding: str | None = None
    locale: str | None = None
    workbook_locale: str | None = None
    """The workbook's option, which is not a setting of the step."""
    short_lines: Literal["refuse", "pad"] = "refuse"
    merged: Literal["labels", "all", "none"] = "labels"
    total_row: Literal["drop", "keep"] = "drop"
    other_tables: Literal["refuse", "skip", "keep"] = "refuse"
    types: Literal["guess", "text"] = "guess"
    trim: bool = False
    blanks: tuple[str, ...] = ()
    zeros: tuple[str, ...] = ()
    file_column: str | None = None
    sheet_column: str | None = None
    row_column: str | None = None
    aliases: Mapping[str, str] = field(default_factory=dict)
    """From a folded name in the file to the name that the column gets."""
    keep: Mapping[str, str] = field(default_factory=dict)
    """From a new column's name to a label, a cell or a path."""
    declared: Mapping[str, Declared] = field(default_factory=dict)

    def known_as(self, name: str) -> str:
        return self.aliases.get(fold(name), name)

    def declaration(self, name: str) -> Declared | None:
        """For a column as the file names it."""
        wanted = fold(self.known_as(name))
        return next((declared for own, declared in self.declared.items() if fold(own) == wanted), None)

    def declares_text(self, name: str) -> bool:
        declared = self.declaration(name)
        return declared.kind is Kind.TEXT if declared else self.types == "text"


class Request(Struct, frozen=True):
    note: Note = ignore
    head: int | None = None
    """If given, a large file's reader need go no further than this many rows."""
    wants: Callable[[str], bool] | None = None
    """If given, a reader may leave out the columns that this refuses."""
    tick: Callable[[], None] = lambda: None
    """To be called during long work, so that it can be cancelled."""
    stale: Staleness | None = None
    """Which of a sheet's formulas have a result that can no longer be trusted, why, and the fix."""
    part_of: Source | None = None
    """The whole file, if the reader is given only a part of it. A row of totals is checked against all its rows."""


type Reader = Callable[[Request], Iterator[Block]]
