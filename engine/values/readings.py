"""One way to read text as values of a type."""

from collections.abc import Callable
from dataclasses import dataclass, field

import polars as pl

Parser = Callable[[pl.Expr], pl.Expr]


@dataclass(frozen=True, slots=True)
class Reading:
    dtype: pl.DataType
    form: str
    """Tells this reading from others of the same type."""
    parse: Parser = field(compare=False)
    """Gives a blank for text that does not fit."""
    convention: str = ""
    """The decimal mark or date order that it assumes, where it has a rival."""
    note: str = ""
    """How the log describes it, unless it is the plain way to write the type."""


def matching(text: pl.Expr, pattern: str) -> pl.Expr:
    """The text where all of it matches, else a blank."""
    return pl.when(text.str.contains(f"^(?:{pattern})$")).then(text)


def quickly(quick: Parser, thorough: Parser, dtype: pl.DataType) -> Parser:
    """A parser that spends the thorough one only on what the quick one leaves, once for each distinct text."""

    def parse_batch(texts: pl.Series) -> pl.Series:
        values = _parsed(texts, quick).cast(dtype)
        if values.null_count() == texts.null_count():
            return values
        left = texts.filter(values.is_null()).drop_nulls().unique()
        found = _parsed(left.str.strip_chars(), thorough).cast(dtype)
        return values.fill_null(texts.replace_strict(left, found, default=None, return_dtype=dtype))

    return lambda text: text.map_batches(parse_batch, dtype, is_elementwise=True)


def _parsed(texts: pl.Series, parse: Parser) -> pl.Series:
    return texts.to_frame("text").with_columns(value=parse(pl.col("text")))["value"]


def is_filled(text: pl.Expr) -> pl.Expr:
    return text.str.strip_chars() != ""
