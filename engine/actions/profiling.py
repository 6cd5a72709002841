"""What a table's columns are like, and whether they are as expected."""

from typing import Literal

import polars as pl
from pydantic import Field

from ..formulas import as_text
from ..model.names import find, no_such_column, unbracket
from ..model.problems import ChainsheetError
from ..values.hidden import carried, column, visible
from ..values.kinds import DTYPES, NUMERIC, Kind, kind_of, parse_kind
from .base import Action, Category, Example, Reach
from .context import Context
from .parts.keys import blank_as_null
from .settings import Columns, Names

_PROFILE = pl.Schema(
    {
        "Column": pl.String,
        "Type": pl.String,
        "Filled": pl.Int64,
        "Blank": pl.Int64,
        "Distinct": pl.Int64,
        "Lowest": pl.String,
        "Highest": pl.String,
        "Sum": pl.Float64,
        "Average": pl.Float64,
        "Median": pl.Float64,
        "Deviation": pl.Float64,
        "Shortest": pl.Int64,
        "Longest": pl.Int64,
    }
)


class ExpectColumns(Action):
    """Stop if a column is missing or has another type, so that a changed export is noticed at once.

    Names match whatever their case or stray spaces, and come out as typed here. A column with no values fits
    any type, and whole numbers and decimals count as numbers.
    """

    name = "Expect columns"
    category = Category.QUALITY
    fuses = keeps_rows = True
    example = Example(
        [("", "SKU, Note"), ("[Qty]", "number"), ("missing", "add"), ("extra", "drop")],
        before=[["qty", "SKU", "Batch"], [2, "A1", 7]],
        after=[["SKU", "Note", "Qty"], ["A1", None, 2]],
    )

    columns: Names = Field(default=(), description="Columns that must be there, of any type.")
    types: dict[str, str] = Field(default={}, description="The type that this column must have.")
    missing: Literal["error", "add"] = Field(default="error", description="With add, a missing column is added, blank.")
    extra: Literal["keep", "drop", "error"] = Field(
        default="keep", description="What becomes of other columns. With drop, the rest come in the order listed."
    )

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        expected: dict[str, Kind | None] = dict.fromkeys(map(unbracket, self.columns))
        for name, typed in self.types.items():
            with context.blaming(f"[{name}]"):
                expected[find(name, expected) or name] = parse_kind(typed)
        if not expected:
            raise ChainsheetError("no column is listed. Type their names.", setting="columns")
        schema = rows.collect_schema()
        present = visible(schema)
        found = {name: own for name in expected if (own := find(name, present))}
        if len(set(found.values())) < len(found):
            raise ChainsheetError("a column is listed twice. Remove one.", setting="columns")
        others = [name for name in present if name not in found.values()]
        faults = [no_such_column(name, others) for name in expected if name not in found and self.missing == "error"]
        faults += [
            f"[{name}] is {kind_of(schema[own])}, not {kind}."
            for name, own in found.items()
            if (kind := expected[name]) and not _fits(kind_of(schema[own]), kind)
        ]
        faults += [f"[{name}] was not expected." for name in others if self.extra == "error"]
        if faults:
            raise ChainsheetError(
                f"the columns are not as expected: {' Also, '.join(faults)} Correct the source or this step."
            )
        blanks = (
            pl.lit(None, DTYPES.get(kind or Kind.BLANK, pl.Null)).alias(name)
            for name, kind in expected.items()
            if name not in found
        )
        rows = rows.rename({own: name for name, own in found.items()}).with_columns(blanks)
        return rows.select(map(column, [*expected, *carried(rows)])) if self.extra == "drop" else rows


def _fits(found: Kind, expected: Kind) -> bool:
    wider = {Kind.NUMBER: NUMERIC, Kind.DECIMAL: NUMERIC, Kind.DATETIME: frozenset({Kind.DATE})}
    return found in (expected, Kind.BLANK, *wider.get(expected, ()))


class Profile(Action):
    """Describe each column in one row: its type, blanks, distinct values, range and averages.

    Deviation is STDEV.S. Shortest and Longest are lengths of text.
    """

    name = "Profile"
    category = Category.QUALITY
    reach = Reach.TABLE
    example = Example(
        [],
        before=[["SKU", "Qty"], ["A1", 2], ["B22", 6], [None, 4]],
        after=[
            list(_PROFILE),
            ["SKU", "text", 2, 1, 2, "A1", "B22", None, None, None, None, 2, 3],
            ["Qty", "whole number", 3, 0, 3, "2", "6", 12.0, 4.0, 4.0, 2.0, None, None],
        ],
    )

    columns: Columns = Field(default=(), description="The columns to describe. Left blank, all of them.")

    def apply(self, rows: pl.LazyFrame, context: Context) -> pl.LazyFrame:
        schema = rows.collect_schema()
        names = self.columns or visible(schema)
        figures = rows.select(_figures(name, schema[name]).alias(str(n)) for n, name in enumerate(names))
        return pl.LazyFrame(list(figures.collect().row(0)) if names else [], schema=_PROFILE)


def _figures(name: str, dtype: pl.DataType) -> pl.Expr:
    value, kind = blank_as_null(name, dtype), kind_of(dtype)
    figures = {
        "Column": pl.lit(name),
        "Type": pl.lit(kind.value),
        "Filled": value.count(),
        "Blank": value.null_count(),
        "Distinct": value.drop_nulls().n_unique(),
    }
    if kind not in (Kind.LIST, Kind.RECORD, Kind.BLANK):
        figures |= {"Lowest": as_text(value.min(), dtype), "Highest": as_text(value.max(), dtype)}
    if kind in NUMERIC:
        number = value.cast(pl.Float64)
        figures |= {
            "Sum": pl.when(number.count() > 0).then(number.sum()),
            "Average": number.mean(),
            "Median": number.median(),
            "Deviation": number.std(),
        }
    if dtype == pl.String:
        figures |= {"Shortest": value.str.len_chars().min(), "Longest": value.str.len_chars().max()}
    return pl.struct(figure.alias(label) for label, figure in figures.items())
