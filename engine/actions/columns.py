"""Choosing and naming columns."""

from collections import Counter

import polars as pl
from pydantic import Field

from ..model.names import fold, unbracket
from ..model.problems import ChainsheetError
from ..values.hidden import carried, column, visible
from .base import Action, Category, Example
from .context import Context
from .settings import Column, Columns


class Select(Action):
    """Keep only these columns, in this order."""

    name = "Select"
    category = Category.COLUMNS
    fuses = keeps_rows = True
    example = Example(
        [("", "Qty, SKU")],
        before=[["SKU", "Note", "Qty"], ["A1", "gift", 2]],
        after=[["Qty", "SKU"], [2, "A1"]],
    )

    columns: Columns = Field(description="The columns to keep.")

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        return rows.select(map(column, [*self.columns, *carried(rows)]))


class Drop(Action):
    """Leave out these columns."""

    name = "Drop"
    category = Category.COLUMNS
    fuses = keeps_rows = True
    example = Example(
        [("", "Note")],
        before=[["SKU", "Note", "Qty"], ["A1", "gift", 2]],
        after=[["SKU", "Qty"], ["A1", 2]],
    )

    columns: Columns = Field(description="The columns to leave out.")

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        kept = [name for name in visible(rows.collect_schema()) if name not in self.columns]
        if not kept:
            raise ChainsheetError("this drops every column. Keep at least one.", setting="columns")
        return rows.select(map(column, [*kept, *carried(rows)]))


class Rename(Action):
    """Give columns new names. All change at once, so two can swap."""

    name = "Rename"
    category = Category.COLUMNS
    fuses = keeps_rows = True
    example = Example(
        [("[Qty]", "Quantity")],
        before=[["SKU", "Qty"], ["A1", 2]],
        after=[["SKU", "Quantity"], ["A1", 2]],
    )

    names: dict[Column, str] = Field(title="Old", description="The column's new name.")

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        new_names = {old: unbracket(new) for old, new in self.names.items()}
        uses = Counter(fold(new_names.get(name, name)) for name in rows.collect_schema())
        for old, new in new_names.items():
            if not new:
                raise ChainsheetError(f"[{old}] has no new name. Type one in Value.", setting=f"[{old}]")
            if uses[fold(new)] > 1:
                raise ChainsheetError(
                    f"there would be two columns called [{new}]. Drop the other or choose another name.",
                    setting=f"[{old}]",
                )
        return rows.rename(new_names)
