"""Making headings out of values: of the first rows, or of a column."""

import polars as pl
from pydantic import Field

from ..model.limits import PIVOT_COLUMNS
from ..model.names import fold
from ..model.problems import ChainsheetError, Unavailable
from ..values.hidden import carried, column, only_visible, visible
from .base import Action, Category, Example, Reach
from .context import Context
from .parts.keys import single_spaced
from .parts.literals import inferred
from .parts.naming import numbered_apart
from .parts.text import of_one_type, text_of
from .settings import Column


class PromoteHeaders(Action):
    """Use a row's values as the column names.

    That row and those above it are left out. A column with no heading keeps its name, and a column of text gets
    a type if all its remaining values fit one.
    """

    name = "Promote headers"
    category = Category.ROWS
    reach = Reach.TABLE
    example = Example(
        [("containing", "SKU")],
        before=[["A", "B"], ["Stock list", None], ["SKU", "Qty"], ["A1", "2"]],
        after=[["SKU", "Qty"], ["A1", 2]],
    )

    row: int = Field(default=1, ge=1, le=10**9, description="The number of the row that has the headings.")
    containing: str | None = Field(default=None, description="Instead: the first row with a cell that says this.")
    rows: int = Field(default=1, ge=1, le=10, description="How many rows the headings take. They are joined.")

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        if context.checking:
            raise Unavailable("the column names are in the rows, so they are known only when the step runs.")
        table = rows.collect()
        names = visible(table.columns)
        if table.is_empty() or not names:
            return table.lazy()
        texts = [single_spaced(text_of(name, table.schema)) for name in names]
        start = self._start(table, texts)
        headings = self._headings(table.slice(start, self.rows).select(texts))
        new = numbered_apart(heading or name for heading, name in zip(headings, names, strict=True))
        body = table.slice(start + self.rows)
        values = [
            inferred(body[name], context.locale) if body.schema[name] == pl.String else body[name] for name in names
        ]
        return body.select(*map(pl.Series.alias, values, new, strict=True), *map(column, carried(rows))).lazy()

    def _start(self, table: pl.DataFrame, texts: list[pl.Expr]) -> int:
        if self.containing is None:
            if self.row > table.height:
                raise ChainsheetError(f"the last row is number {table.height}. Choose an earlier one.", setting="row")
            return self.row - 1
        wanted = " ".join(self.containing.split()).lower()
        found = table.select(pl.any_horizontal(text.str.to_lowercase() == wanted for text in texts).arg_true())
        if found.is_empty():
            raise ChainsheetError(f"no cell says '{self.containing}'. Type one of the headings.", setting="containing")
        return int(found.item(0, 0))

    def _headings(self, top: pl.DataFrame) -> list[str]:
        """A heading in an upper row spans the blanks to its right, as a merged cell does."""
        lines = [pl.Series(line, dtype=pl.String).replace("", None) for line in top.rows()]
        lines = [*(line.forward_fill() for line in lines[:-1]), lines[-1]]
        return [" ".join(filter(None, parts)) for parts in zip(*lines, strict=True)]


class Transpose(Action):
    """Swap rows and columns.

    The first column's values become the headings, and the old headings become the first column. Columns of
    different types give text. Where all are text, each new column gets the type that its values fit.
    """

    name = "Transpose"
    category = Category.RESHAPE
    reach = Reach.TABLE
    example = Example(
        [("name", "Month")],
        before=[["Measure", "Jan", "Feb"], ["Sales", 20, 21], ["Costs", 9, 8]],
        after=[["Month", "Sales", "Costs"], ["Jan", 20, 9], ["Feb", 21, 8]],
    )

    headings: Column | None = Field(default=None, description="The column of new headings, if not the first.")
    name_: str | None = Field(default=None, description="The name of the column for the old headings.")
    numbered: bool = Field(default=False, description="With yes, every column is turned, into Row 1, Row 2 and so on.")

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        if context.checking:
            raise Unavailable("each row becomes a column, so the columns are known only when the step runs.")
        table = only_visible(rows).collect()
        if table.height > PIVOT_COLUMNS:
            raise ChainsheetError(
                f"{table.height:,} rows would become as many columns, and the limit is {PIVOT_COLUMNS:,}. "
                "Filter or group them first."
            )
        source = None if self.numbered else self.headings or next(iter(table.columns), None)
        typed = table.select(text_of(source, table.schema)).to_series() if source else [None] * table.height
        first = self.name_ or source or "Name"
        wanted = (text if fold(text or "") else f"Row {number}" for number, text in enumerate(typed, 1))
        names = numbered_apart(map(str, wanted), [first])
        turned = [name for name in table.columns if name != source]
        old_headings = pl.Series(first, turned, pl.String)
        if not turned or not names:
            return pl.LazyFrame([old_headings, *(pl.Series(name, []) for name in names)])
        values, dtype = of_one_type(turned, table.schema)
        cells = table.select(pl.concat_arr(values)).to_series()
        # No locale: this text may be numbers that an earlier Transpose wrote with a decimal point.
        all_text = dtype == pl.String and all(table.schema[name] in (pl.String, pl.Null) for name in turned)
        columns = [inferred(cell, None) if all_text else cell for cell in cells]
        return pl.LazyFrame([old_headings, *map(pl.Series.alias, columns, names, strict=True)])
