"""Arguments that hold many values."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime, time, timedelta

import polars as pl
from msgspec import Struct

from ..model.cells import ErrorValue
from ..values.hidden import scratch_name
from ..values.kinds import Kind
from .coercion import alike
from .table import Table
from .value import BLANK, Value, carried, constant, normalised


class Range(Struct, frozen=True):
    """A value for each row of a table: the chain's own rows, or known ones such as another step's."""

    table: Table
    value: Value

    @classmethod
    def of(cls, near: Table, series: pl.Series) -> Range:
        table = Table(near.rules, series.to_frame("item"))
        return cls(table, normalised(pl.col("item"), series.dtype))

    @classmethod
    def of_items(cls, near: Table, items: Iterable[object], like: Value | None = None) -> Range:
        """As in Excel, items of another sort than the value that they are searched for are passed over."""
        items = list(items)
        sorts = set(map(_sort, items)) - {None}
        if like is not None and (len(sorts) > 1 or near.rules.cell):
            wanted = {Kind.TEXT: str, Kind.BOOLEAN: bool}.get(like.kind, float)
            items = [item if _sort(item) is wanted else None for item in items]
        return cls.of(near, _series_of(near, items))

    def collected(self) -> tuple[pl.DataFrame, Value]:
        """Known rows worked out, under new names, and the value as it stands on those."""
        columns: list[pl.Series] = []

        def carry(expr: pl.Expr) -> pl.Expr:
            columns.append(self.table.collect(expr)[0].alias(scratch_name()))
            return pl.col(columns[-1].name)

        value = Value(carry(self.value.expr), self.value.dtype, carried(self.value.failures, carry))
        return pl.DataFrame(columns), value

    @property
    def own(self) -> bool:
        return self.table.known is None


class Block(Struct, frozen=True):
    """An array constant, or cells of a sheet. Unlike a column, it can mix types."""

    rows: Sequence[Sequence[object]]
    open_ended: bool = False
    """It is whole columns or rows of a sheet, and ends at their last values."""

    @property
    def items(self) -> list[object]:
        return [item for row in self.rows for item in row]

    @property
    def error(self) -> Value | None:
        return next((constant(item) for item in self.items if isinstance(item, ErrorValue)), None)


class Spread(Struct, frozen=True):
    """What a formula gives for each item of the array constant in it, as in OR([Code] = {"a", "b"})."""

    values: Sequence[Value]


Argument = Value | Range | Block | Spread | None


def is_number(item: object) -> bool:
    """As Excel sees it, so dates and times are too."""
    return not isinstance(item, bool) and isinstance(item, int | float | date | datetime | time | timedelta)


def _sort(item: object) -> type | None:
    return float if is_number(item) else type(item) if isinstance(item, str | bool) else None


def _series_of(table: Table, items: Iterable[object]) -> pl.Series:
    """The items in the one type that holds them all. An error value is a blank."""
    by_type: dict[type, list[tuple[int, object]]] = {}
    for place, item in enumerate(items):
        item = None if isinstance(item, ErrorValue) else item
        by_type.setdefault(type(item), []).append((place, item))
    if not by_type:
        return pl.Series(dtype=BLANK)
    parts = [
        pl.DataFrame({"place": [place for place, _ in pairs], f"{index}": [item for _, item in pairs]})
        for index, pairs in enumerate(by_type.values())
    ]
    rows = pl.concat(parts, how="diagonal").sort("place").drop("place")
    mixed = Table(table.rules, rows)
    values = alike(mixed, [normalised(pl.col(name), dtype) for name, dtype in rows.schema.items()])
    return mixed.collect(pl.coalesce(value.expr for value in values))[0]
