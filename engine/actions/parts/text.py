"""Columns as text, and users' regular expressions."""

from collections.abc import Sequence

import polars as pl

from ...model.problems import ChainsheetError
from ...values.appending import widen
from ...values.hidden import column, visible
from ...values.kinds import Kind, kind_of
from ...values.plain_text import plain_text


def text_of(name: str, schema: pl.Schema) -> pl.Expr:
    return plain_text(column(name), schema[name]).alias(name)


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
    try:
        pl.Series([""]).str.contains(pattern)
    except pl.exceptions.PolarsError as error:
        cause = next((line for line in str(error).splitlines() if line.startswith("error: ")), "it is too large")
        raise ChainsheetError(
            f"'{pattern}' is not a regular expression: {cause.removeprefix('error: ')}. Correct it; a \\ before "
            "a mark such as ( or + makes it plain text.",
            setting=setting,
        ) from error
    return f"(?i){pattern}" if ignore_case else pattern


def groups_of(pattern: str) -> list[str]:
    """Each group's name, or its number if it has none."""
    return pl.Series([""]).str.extract_groups(pattern).struct.fields
