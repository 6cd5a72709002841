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
        values = parsed(texts, quick).cast(dtype)
        if values.null_count() == texts.null_count():
            return values
        places = (values.is_null() & texts.is_not_null()).arg_true()
        left = texts.gather(places)
        distinct = left.unique()
        found = parsed(distinct.str.strip_chars(), thorough).cast(dtype)
        if not found.count():
            return values
        return values.scatter(places, left.replace_strict(distinct, found, default=None, return_dtype=dtype))

    return lambda text: text.map_batches(parse_batch, dtype, is_elementwise=True)


def parsed(texts: pl.Series, parse: Parser) -> pl.Series:
    return texts.to_frame("text").with_columns(value=parse(pl.col("text")))["value"]


def is_filled(text: pl.Expr) -> pl.Expr:
    return text.str.strip_chars() != ""
