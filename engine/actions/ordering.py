"""Putting rows in order, and leaving out repeats."""

from typing import Literal

import polars as pl
from pydantic import Field

from ..values.hidden import scratch_name, visible
from .base import Action, Category, Example, Reach
from .context import Context
from .parts.keys import group_keys
from .parts.naming import new_name
from .parts.order import parse_order
from .settings import Columns, Names


class Sort(Action):
    """Put the rows in order.

    Rows that tie keep the order they came in. As in Excel, letter case does not count, accented letters sort
    with plain ones, and blanks go last in either direction.
    """

    name = "Sort"
    category = Category.ROWS
    reach = Reach.TABLE
    fuses = keeps_rows = keeps_columns = True
    example = Example(
        [("", "Branch, Sales desc")],
        before=[["Branch", "Sales"], ["York", 5], [None, 9], ["bath", 2], ["York", 7]],
        after=[["Branch", "Sales"], ["bath", 2], ["York", 7], ["York", 5], [None, 9]],
    )

    columns: Names = Field(description="The columns to sort by. Put desc after one for largest first.")
    ignore_case: bool = Field(
        default=True, description="With no, text sorts by character code, so capitals come first."
    )
    blanks: Literal["last", "first"] = Field(default="last", description="Where blanks go.")

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        order = parse_order(self.columns, rows.collect_schema(), "columns", ignore_case=self.ignore_case)
        return order.sort(rows, blanks_last=self.blanks == "last")


class Distinct(Action):
    """Keep one row of each set of duplicates.

    Duplicates need not be next to each other, and blanks count as equal. The rows that are left out leave by
    the `duplicates` exit.
    """

    name = "Distinct"
    category = Category.ROWS
    exits = ("duplicates",)
    reach = Reach.KEYED
    example = Example(
        [("", "Customer"), ("count", "Orders")],
        before=[["Customer", "Order"], ["Ash", 1], ["Birch", 2], ["Ash", 3]],
        after=[["Customer", "Order", "Orders"], ["Ash", 1, 2], ["Birch", 2, 1]],
        exits={"duplicates": [["Customer", "Order"], ["Ash", 3]]},
    )

    columns: Columns = Field(default=(), description="The columns that must be equal. Left blank, all of them.")
    keep: Literal["first", "last"] = Field(default="first", description="Which of the equal rows stays.")
    count: str | None = Field(default=None, description="A new column for the number of equal rows.")
    ignore_case: bool = Field(default=False, description="Whether text is equal whatever its letter case.")

    def reach_here(self) -> Reach:
        return Reach.KEYED if self.columns and not self.ignore_case else Reach.TABLE

    def keys(self) -> tuple[str, ...]:
        return self.columns

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        schema = rows.collect_schema()
        names = self.columns or visible(schema)
        keys = {scratch_name(): key for key in group_keys(names, schema, self.ignore_case) or [pl.lit(0)]}
        place, size, kept = scratch_name(), scratch_name(), scratch_name()
        # Grouping can spill to disk, and only the places of the rows that stay are held.
        rows = rows.with_row_index(place)
        sets = rows.with_columns(**keys).group_by(list(keys))
        stays = pl.min(place) if self.keep == "first" else pl.max(place)
        found = sets.agg(stays, pl.len().alias(size)).select(place, size).collect()
        sizes = pl.zeros(int(found[size].sum()), pl.get_index_type(), eager=True).scatter(found[place], found[size])
        rows = rows.with_columns(pl.col(place).map_batches(sizes.gather, sizes.dtype, is_elementwise=True).alias(kept))
        rows = context.divert("duplicates", rows, pl.col(kept) == 0)
        if not self.count:
            return rows
        return rows.with_columns(pl.col(kept).cast(pl.Int64).alias(new_name(self.count, schema, "count")))
