"""Columns as text, and users' regular expressions."""

from collections.abc import Sequence

import polars as pl

from ...formulas import as_text, check_regex
from ...model.problems import ChainsheetError
from ...values.appending import widen
from ...values.hidden import column, visible
from ...values.kinds import Kind, kind_of


def text_of(name: str, schema: pl.Schema) -> pl.Expr:
    return as_text(column(name), schema[name]).alias(name)


def or_blank(text: pl.Expr) -> pl.Expr:
    return pl.when(text != "").then(text)


def text_columns(schema: pl.Schema) -> list[str]:
    return [name for name in visible(schema) if kind_of(schema[name]) is Kind.TEXT]


def of_one_type(names: Sequence[str], schema: pl.Schema) -> tuple[list[pl.Expr], pl.DataType]:
    """Columns that are to share a column: in the type that holds them all, or else as text."""
    dtype: pl.DataType = pl.Null()
    try:
        for name in names:
            dtype = widen(dtype, schema[name], name)
    except ChainsheetError:
        return [text_of(name, schema) for name in names], pl.String()
    return [column(name).cast(dtype) for name in names], dtype


def checked_pattern(pattern: str, setting: str, *, ignore_case: bool = False) -> str:
    check_regex(pattern, setting)
    return f"(?i){pattern}" if ignore_case else pattern


def groups_of(pattern: str) -> list[str]:
    """Each group's name, or its number if it has none."""
    return pl.Series([""]).str.extract_groups(pattern).struct.fields
