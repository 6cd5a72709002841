"""Rows as a reader hands them over, before their types are settled."""

from collections.abc import Mapping, Sequence

import polars as pl
from msgspec import Struct, field
from msgspec.structs import replace

from ..values.kinds import kind_of
from ..values.lanes import Lanes


class Flaw(Struct, frozen=True):
    """Why a line or a row cannot be read."""

    code: str
    message: str
    fix: str
    column: str = ""
    values: Sequence[str] = ()
    """Those of a line that does not fit the columns."""


class Block(Struct, frozen=True):
    columns: dict[str, Lanes]
    rows: pl.Series
    """The row on which Excel would show each, or the record's number."""
    flaws: Mapping[int, Flaw] = field(default_factory=dict)
    """By place in the block."""
    sheet: str = ""
    points: bool = False
    """The format is one in which 1.250 has a decimal point."""
    more: bool = False
    """The file goes on after this block."""

    def __len__(self) -> int:
        return len(self.rows)

    def row(self, place: int) -> Sequence[object]:
        if (flaw := self.flaws.get(place)) and flaw.values:
            return flaw.values
        return [
            next((value for lane in lanes.values() if (value := lane[place]) is not None), None)
            for lanes in self.columns.values()
        ]

    def rows_between(self, start: int, end: int) -> Block:
        columns = {
            name: {sort: kept for sort, values in lanes.items() if (kept := values[start:end]).count()}
            for name, lanes in self.columns.items()
        }
        flaws = {place - start: flaw for place, flaw in self.flaws.items() if start <= place < end}
        return replace(self, columns=columns, rows=self.rows[start:end], flaws=flaws)

    def with_constants(self, constants: Mapping[str, Lanes]) -> Block:
        """With more columns, each of one value."""
        added = {
            name: {sort: value.new_from_index(0, len(self)) for sort, value in lanes.items()}
            for name, lanes in constants.items()
        }
        return replace(self, columns=self.columns | added) if added else self


def typed_block(rows: pl.DataFrame, first_row: int, *, more: bool = False) -> Block:
    """Rows that already have their types."""
    columns = {values.name: {str(kind_of(values.dtype)): values} for values in rows}
    return Block(columns, numbers_from(first_row, rows.height), points=True, more=more)


def numbers_from(first: int, count: int) -> pl.Series:
    return pl.int_range(first, first + count, eager=True)
