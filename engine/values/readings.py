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


def quickly(quick: Parser, thorough: Parser) -> Parser:
    """A parser that spends the thorough one only on what the quick one leaves."""

    def parse(text: pl.Expr) -> pl.Expr:
        first = quick(text)
        return first.fill_null(thorough(pl.when(first.is_null()).then(text).str.strip_chars()))

    return parse


def is_filled(text: pl.Expr) -> pl.Expr:
    return text.str.strip_chars() != ""
