"""Putting tables one below another."""

import polars as pl
from pydantic import Field

from ..values.appending import append_by_name
from ..values.hidden import visible
from .base import Action, Category, Example, Reach
from .context import Context
from .parts.literals import value_text
from .parts.naming import new_name
from .settings import SecondInputs


class Append(Action):
    """Put the rows of other steps below these, and note where each came from.

    Columns are matched by name, whatever their order, case or stray spaces, and are blank where a table lacks
    them. If the source does not matter, listing several steps in `From` does the same.
    """

    name = "Append"
    category = Category.COMBINE
    reach = Reach.TABLE
    example = Example(
        [("with", "February"), ("source", "Month"), ("label", "January")],
        before=[["SKU", "Qty"], ["A1", 2]],
        tables={"February": [["qty", "SKU", "Note"], [5, "B2", "gift"]]},
        after=[["SKU", "Qty", "Note", "Month"], ["A1", 2, None, "January"], ["B2", 5, "gift", "February"]],
    )

    with_: SecondInputs = Field(description="The steps above whose rows go below, in order.")
    source: str | None = Field(default=None, description="A new column for the name of each row's step.")
    label: str | None = Field(
        default=None, description="What that column says for the incoming rows, if not their step."
    )

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        tables = [(value_text(self.label or "") or context.input_name, rows)]
        tables += [(str(link), context.table(link)) for link in self.with_ if not link.off]
        appended = append_by_name([table for _, table in tables])
        if not self.source:
            return appended
        name = new_name(self.source, visible(appended.collect_schema()), "source")
        labelled = append_by_name([table.with_columns(pl.lit(label).alias(name)) for label, table in tables])
        return labelled.select(pl.selectors.by_name(*appended.collect_schema(), name))
