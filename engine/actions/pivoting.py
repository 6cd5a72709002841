"""Turning a column's values into columns."""

from collections.abc import Mapping, Sequence

import polars as pl
from pydantic import Field

from ..formulas import summarise
from ..model.limits import JOIN_ROWS, PIVOT_COLUMNS
from ..model.names import find, plural
from ..model.problems import ChainsheetError, Unavailable
from ..values.faults import Fault
from ..values.hidden import column, scratch_name, visible
from ..values.kinds import NUMERIC, TEMPORAL, kind_of
from .base import Action, Category, Example, Reach
from .context import Context
from .parts.keys import Sides, group_keys
from .parts.literals import typed_series, typed_value
from .parts.naming import new_names, numbered_apart, with_alias
from .parts.second_input import shown_keys
from .parts.text import text_of
from .settings import Columns, Formula, Names


class Pivot(Action):
    """Make a column for each value of a column, like a pivot table.

    Fill the cells with a formula such as `SUM([Sales])`, or with `values` where each cell has one row. A cell with
    no rows is blank, not 0. Numbers and dates head their columns in rising order, and text in the order met. List
    `headings` to get the same columns every time; a row with another value is then a bad row.
    """

    name = "Pivot"
    category = Category.RESHAPE
    reach = Reach.TABLE
    example = Example(
        [("", "Month"), ("by", "Branch"), ("[Sales]", "SUM([Value])")],
        before=[
            ["Branch", "Month", "Value"],
            ["York", "Jan", 5],
            ["York", "Jan", 7],
            ["Hull", "Feb", 2],
            ["York", "Feb", 1],
        ],
        after=[["Branch", "Jan", "Feb"], ["York", 12, 1], ["Hull", None, 2]],
    )

    columns: Columns = Field(description="The column whose values become headings, or several.")
    by: Columns = Field(default=(), description="The columns that make a row. Left blank, all that are not used.")
    formulas: dict[str, Formula] = Field(
        default={}, title="Name", description="The formula for a cell. With several, this name ends each heading."
    )
    values: Columns = Field(default=(), description="Instead: the columns whose values go into the cells as they are.")
    headings: Names = Field(
        default=(), description="The values that get a column, in order. 1 as January gives one another name."
    )
    if_empty: str | None = Field(default=None, description="What a cell with no rows gets, such as 0.")

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        by = self._row_columns(rows.collect_schema())
        rows = rows.with_columns(group_keys([*by, *self.columns], rows.collect_schema()))
        place = scratch_name()
        if self.headings:
            rows, labels = self._listed_headings(rows, place, context)
            cells = self._cells(rows.drop_nulls(place), by, [place], context)
        else:
            cells = self._cells(rows, by, self.columns, context)
            if context.checking:
                raise Unavailable(
                    "the columns are known only when the step runs. To have the steps below checked, list 'headings'."
                )
            cells, labels = self._found_headings(cells, place)
        return self._spread(cells, by, place, labels, context).lazy()

    def _row_columns(self, schema: pl.Schema) -> list[str]:
        if bool(self.formulas) == bool(self.values):
            raise ChainsheetError(
                "say what fills the cells: either a formula, such as [Sales] SUM([Value]), or 'values'.",
                setting="values",
            )
        named = [*self.columns, *self.by, *self.values]
        if len(set(named)) < len(named):
            raise ChainsheetError("a column can be in only one of 'columns', 'by' and 'values'.", setting="by")
        used = {find(name, schema) for formula in self.formulas.values() for name in formula.columns}
        by = list(self.by) or [name for name in visible(schema) if name not in named and name not in used]
        for name in self.formulas:
            new_names([name], [*by, *self.columns], f"[{name}]")
        return by

    def _cells(self, rows: pl.LazyFrame, by: Sequence[str], across: Sequence[str], context: Context) -> pl.DataFrame:
        """A row for each cell that has something in it."""
        if self.formulas:
            return summarise(rows, [*by, *across], self.formulas, context, context.reject).collect()
        cells = rows.select(map(column, dict.fromkeys([*by, *across, *self.columns, *self.values]))).collect()
        keys = cells.select(map(column, [*by, *self.columns]))
        if keys.n_unique() < keys.height:
            repeats = keys.filter(keys.is_duplicated()).unique(maintain_order=True)
            raise ChainsheetError(
                f"more than one row belongs in {plural(repeats.height, 'cell')}: {shown_keys(repeats)}. Use a "
                f"formula instead of 'values', such as SUM([{self.values[0]}]) or FIRST([{self.values[0]}]).",
                setting="values",
            )
        return cells

    def _listed_headings(self, rows: pl.LazyFrame, place: str, context: Context) -> tuple[pl.LazyFrame, list[str]]:
        if len(self.columns) > 1:
            raise ChainsheetError("headings can be listed for one column only. Merge them first.", setting="headings")
        schema, name = rows.collect_schema(), self.columns[0]
        entries = [with_alias(entry) for entry in self.headings]
        listed = typed_series([text for text, _ in entries], name, schema[name], context.locale, "headings").to_frame()
        key = Sides(schema, listed.schema, "the headings").key(name, "=", name, "headings")
        wanted = listed.select(key.right_value).to_series()
        if wanted.n_unique() < wanted.len():
            raise ChainsheetError("a heading is listed twice. Remove one.", setting="headings")
        places = key.left_value.replace_strict(wanted, range(len(entries)), default=None, return_dtype=pl.UInt32)
        message = pl.format("'{}' is not one of the headings", text_of(name, schema).fill_null(""))
        fault = Fault(pl.col(place).is_null(), name, "#N/A", message, "headings")
        return context.reject(rows.with_columns(places.alias(place)), [fault]), [new or old for old, new in entries]

    def _found_headings(self, cells: pl.DataFrame, place: str) -> tuple[pl.DataFrame, list[str]]:
        found = cells.select(map(column, self.columns)).unique(maintain_order=True)
        if found.height * len(self.formulas or self.values) > PIVOT_COLUMNS:
            raise ChainsheetError(
                f"[{self.columns[0]}] would make {found.height:,} headings, and the limit is {PIVOT_COLUMNS:,} "
                "columns. Put it in 'by' instead, or filter or band it first.",
                setting="columns",
            )
        row = scratch_name()
        order = [
            column(name) if kind_of(dtype) in NUMERIC | TEMPORAL else pl.col(row).min().over(column(name))
            for name, dtype in found.schema.items()
        ]
        found = found.with_row_index(row).sort(order, nulls_last=True).drop(row)
        parts = (text_of(name, found.schema).fill_null("(blank)") for name in self.columns)
        labels = found.select(pl.concat_str(parts, separator=" ")).to_series().to_list()
        on = [column(name) for name in self.columns]
        return cells.join(found.with_row_index(place), on=on, nulls_equal=True, maintain_order="left"), labels

    def _spread(
        self, cells: pl.DataFrame, by: Sequence[str], place: str, labels: Sequence[str], context: Context
    ) -> pl.DataFrame:
        measures = list(self.formulas or self.values)
        wanted = [f"{label} {name}" if len(measures) > 1 else label for label in labels for name in measures]
        names = iter(new_names(wanted, by, "headings") if self.headings else numbered_apart(wanted, by))
        row = scratch_name()
        first = pl.col(row).first().over([column(name) for name in by]) if by else pl.repeat(0, pl.len())
        firsts = cells.with_row_index(row).select(first).to_series()
        starts = firsts == pl.int_range(cells.height, eager=True)
        height = int(starts.sum())
        if height * len(wanted) > JOIN_ROWS:
            raise ChainsheetError(
                f"this would make {height:,} rows by {len(wanted):,} columns, and the limit is {JOIN_ROWS:,} "
                "cells. Name fewer columns in 'by', or filter first.",
                setting="by",
            )
        # Where each cell of the result is in `cells`, one column after another.
        spots = cells[place].cast(pl.Int64) * height + (starts.cum_sum().cast(pl.Int64) - 1).gather(firsts)
        sources = pl.repeat(None, height * len(labels), dtype=pl.get_index_type(), eager=True)
        sources = sources.scatter(spots, pl.int_range(cells.height, dtype=pl.get_index_type(), eager=True))
        filled = self._filled(cells, measures, sources, context)
        spread = (
            filled[name].slice(n * height, height).alias(next(names)) for n in range(len(labels)) for name in measures
        )
        return pl.DataFrame([*(cells[name].filter(starts) for name in by), *spread])

    def _filled(
        self, cells: pl.DataFrame, measures: Sequence[str], sources: pl.Series, context: Context
    ) -> Mapping[str, pl.Series]:
        filled = {name: cells[name].gather(sources) for name in measures}
        if not self.if_empty:
            return filled
        return {
            name: pl.select(
                pl.when(sources.is_null())
                .then(typed_value(self.if_empty, name, values.dtype, context.locale, "if empty"))
                .otherwise(values)
            ).to_series()
            for name, values in filled.items()
        }
