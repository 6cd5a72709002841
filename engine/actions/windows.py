"""Formulas that look at the other rows of a group, while every row stays."""

import polars as pl
from pydantic import Field

from ..formulas import compute
from ..values.faults import Fault
from ..values.hidden import scratch_name
from .base import Category, Example
from .context import Context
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
        rows = rows.with_columns(**keys)
        faults: list[Fault] = []
        held: dict[str, str] = {}
        for name, formula in self.formulas.items():
            setting = f"[{name}]"
            new_name(name, [*schema, *held], setting)
            held[name], value = scratch_name(), pl.lit(None)
            with context.blaming(setting):
                computed = compute(rows, formula, context, by=list(keys))
                rows, value = computed.rows, computed.value
                faults += computed.faults(name, setting)
            rows = rows.with_columns(value.alias(name))
        rows = (rows.sort(place) if self.order else rows).rename(held)
        rows = context.reject(rows, faults) if faults else rows
        return rows.rename({scratch: name for name, scratch in held.items()})
