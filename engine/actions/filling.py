"""Filling blanks, and numbering rows."""

from typing import Literal

import polars as pl
from pydantic import Field

from ..model.problems import ChainsheetError
from ..values.hidden import visible
from ..values.kinds import NUMERIC, Kind, kind_of
from .base import Action, Category, Example
from .context import Context
from .parts.grouped import Grouped
from .parts.keys import blank_as_null, group_keys, within_groups
from .parts.literals import typed_value, values_of
from .parts.naming import new_name
from .settings import Column, Columns

_LARGEST_START = 10**15
_LARGEST_STEP = 10**9


class FillBlanks(Action):
    """Put a value in place of blanks.

    With no columns named, a number fills every column of numbers, text every column of text, and so on.
    """

    name = "Fill blanks"
    category = Category.COLUMNS
    fuses = keeps_rows = True
    example = Example(
        [("", "0"), ("[Region]", "Unknown")],
        before=[["Region", "Sales", "Returns"], [None, 5, None], ["North", None, 1]],
        after=[["Region", "Sales", "Returns"], ["Unknown", 5, 0], ["North", 0, 1]],
    )

    value: str | None = Field(default=None, description="The value to fill with.")
    columns: Columns = Field(default=(), description="The columns that get it. Left blank, all of its type.")
    values: dict[Column, str] = Field(default={}, description="The value for this column's blanks.")

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        if not self.value and (self.columns or not self.values):
            raise ChainsheetError("there is nothing to fill with. Type a value.", setting="value")
        schema = rows.collect_schema()
        fills = {}
        if self.value:
            kind = kind_of(values_of([self.value], context.locale).dtype)
            alike = next((kinds for kinds in (NUMERIC, {Kind.DATE, Kind.DATETIME}) if kind in kinds), {kind})
            names = self.columns or [n for n in visible(schema) if kind_of(schema[n]) in {*alike, Kind.BLANK}]
            fills = dict.fromkeys(names, (self.value, "value"))
        fills |= {name: (text, f"[{name}]") for name, text in self.values.items()}
        return rows.with_columns(
            pl.coalesce(
                blank_as_null(name, schema[name]), typed_value(text, name, schema[name], context.locale, setting)
            )
            for name, (text, setting) in fills.items()
        )


class FillDown(Grouped):
    """Fill each blank with the nearest value above it."""

    name = "Fill down"
    category = Category.COLUMNS
    main = "columns"
    fuses = keeps_rows = keeps_columns = True
    example = Example(
        [("", "Branch")],
        before=[["Branch", "Sales"], ["York", 5], [None, 7], ["Hull", 2], [None, 4]],
        after=[["Branch", "Sales"], ["York", 5], ["York", 7], ["Hull", 2], ["Hull", 4]],
    )

    columns: Columns = Field(description="The columns to fill.")
    direction: Literal["down", "up"] = Field(default="down", description="With up, the nearest value below.")

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        schema = rows.collect_schema()
        fill = pl.Expr.forward_fill if self.direction == "down" else pl.Expr.backward_fill
        return rows.with_columns(
            within_groups(fill(blank_as_null(name, schema[name])), self.by, schema) for name in self.columns
        )


class RowNumber(Grouped):
    """Add a column that numbers the rows."""

    name = "Row number"
    category = Category.COLUMNS
    main = "into"
    fuses = keeps_rows = True
    example = Example(
        [("", "Line"), ("by", "Order")],
        before=[["Order"], [7], [8], [7]],
        after=[["Order", "Line"], [7, 1], [8, 1], [7, 2]],
    )

    into: str = Field(default="Row", description="The new column.")
    start: int = Field(default=1, ge=-_LARGEST_START, le=_LARGEST_START, description="The first number.")
    step: int = Field(default=1, ge=-_LARGEST_STEP, le=_LARGEST_STEP, description="What is added for each row.")
    restart: Columns = Field(
        default=(), description="Start again whenever one of these columns differs from the row before."
    )

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        schema = rows.collect_schema()
        place = pl.int_range(pl.len())
        if self.restart:
            run = pl.struct(group_keys(self.restart, schema)).rle_id()
            place -= pl.when(run.is_first_distinct()).then(place).forward_fill()
        number = within_groups(place, self.by, schema) * self.step + self.start
        return rows.with_columns(number.alias(new_name(self.into, schema, "into")))
