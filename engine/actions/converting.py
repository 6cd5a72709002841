"""Changing the types of columns."""

import polars as pl
from pydantic import Field

from ..formulas import as_text, format_with
from ..model.problems import ChainsheetError
from ..values.converting import conversion, misfit_fault, parse_declaration
from ..values.hidden import column, scratch_name
from ..values.inference import Clues
from ..values.kinds import Kind
from ..values.locales import conventions_of
from .base import Action, Category, Example, Reach
from .context import Context
from .reading import LOCALE_HELP
from .settings import Column


class Convert(Action):
    """Give columns another type. A value that does not fit makes a bad row.

    The types are text, whole number, number, decimal, true/false, date, time, date-time and duration. A
    format or a locale may follow: date dd/mm/yyyy, number de-DE, decimal 2, text 00000. With neither, the
    column's own values must show which mark is the decimal one, and whether the day or the month is first.
    In a column that is already text, zeros pad the values that are all digits, and no other format applies.
    """

    name = "Convert"
    category = Category.COLUMNS
    fuses = keeps_rows = True
    example = Example(
        [("[Amount]", "number"), ("[SKU]", "text 00000")],
        before=[["SKU", "Amount"], [417, "£1,120.50"], [10440, "(18.20)"]],
        after=[["SKU", "Amount"], ["00417", 1120.5], ["10440", -18.2]],
    )

    types: dict[Column, str] = Field(description="The type, and perhaps a format or a locale.")
    locale: str | None = Field(default=None, description=LOCALE_HELP)

    def fuses_here(self) -> bool:
        """Rows can stream through unless all of a column must be seen first."""
        try:
            return not any(parse_declaration(text).needs_evidence(self.locale) for text in self.types.values())
        except ChainsheetError:
            return False

    def reach_here(self) -> Reach:
        return Reach.ROW if self.fuses_here() else Reach.TABLE

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        locale = self.locale or context.locale
        if self.locale:
            conventions_of(self.locale)
        clues, schema = Clues(locale, provisional=context.partial), rows.collect_schema()
        scratches, values, faults = {}, [], []
        for name, text in self.types.items():
            with context.blaming(f"[{name}]"):
                declared, dtype = parse_declaration(text), schema[name]
                if declared.kind is not Kind.TEXT or dtype == pl.String:
                    value = conversion(rows, name, declared, clues)
                elif declared.format and dtype != pl.Null:
                    shown = format_with(column(name), dtype, declared.format)
                    value = pl.when(column(name).is_not_null()).then(shown)
                else:
                    value = as_text(column(name), dtype)
                scratches[name] = scratch_name()
                values.append(value.alias(scratches[name]))
                if declared.kind is not Kind.TEXT or declared.format:
                    faults.append(misfit_fault(column(name), dtype, column(scratches[name]), name, declared.kind))
        good = context.reject(rows.with_columns(values), faults)
        return good.with_columns(column(scratch).alias(name) for name, scratch in scratches.items())
