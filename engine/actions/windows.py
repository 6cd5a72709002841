"""Formulas that look at the other rows of a group, while every row stays."""

import polars as pl
from pydantic import Field

from ..values.hidden import scratch_name
from .base import Category, Example
from .context import Context
from .parts.formulas import calculated
from .parts.grouped import Grouped
from .parts.keys import group_keys
from .parts.naming import new_name
from .parts.order import parse_order
from .settings import Formula, Names


class Window(Grouped):
    """Add columns that depend on the other rows of each group: shares, running totals, ranks, neighbours.

    It is Calculate for each group on its own. `SUM([Sales])` is the group's total, `ROW()` counts within it, and
    `PREVIOUS`, `NEXT`, `RUNNINGTOTAL` and `MOVINGAVERAGE` go through it in the order asked for. The rows come out
    in the order they came in.
    """

    name = "Window"
    category = Category.RESHAPE
    fuses = keeps_rows = True
    example = Example(
        [
            ("by", "Branch"),
            ("order", "Month"),
            ("[To date]", "RUNNINGTOTAL([Sales])"),
            ("[Before]", "PREVIOUS([Sales])"),
        ],
        before=[["Branch", "Month", "Sales"], ["York", 2, 7], ["Hull", 1, 2], ["York", 1, 5]],
        after=[
            ["Branch", "Month", "Sales", "To date", "Before"],
            ["York", 2, 7, 12, 5],
            ["Hull", 1, 2, 2, None],
            ["York", 1, 5, 5, None],
        ],
    )

    order: Names = Field(default=(), description="The order within a group, such as Date or Sales desc.")
    formulas: dict[str, Formula] = Field(description="The new column's formula. Later ones see earlier ones.")

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        schema, place = rows.collect_schema(), scratch_name()
        keys = {scratch_name(): key for key in group_keys(self.by, schema)}
        if self.order:
            rows = parse_order(self.order, schema, "order").sort(rows.with_row_index(place))
        for name in self.formulas:
            new_name(name, schema, f"[{name}]")
        return calculated(rows.with_columns(**keys), self.formulas, context, list(keys), place if self.order else "")
