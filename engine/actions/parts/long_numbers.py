"""Whole numbers and decimals that are too long to be set beside numbers without losing digits."""

import polars as pl

from ...formulas import as_text
from ...model.limits import EXCEL_DIGITS


def would_round(ours: pl.Series, theirs: pl.Series) -> bool:
    """Whether one has long whole numbers or decimals, and the other's type cannot hold them."""
    exact = [values for values in (ours, theirs) if not values.dtype.is_float()]
    return len(exact) == 1 and exact[0].dtype.is_numeric() and _is_long(exact[0]).any()


def _is_long(values: pl.Series) -> pl.Series:
    return values.cast(pl.Float64).abs() >= 10.0**EXCEL_DIGITS


def long_wholes(values: pl.Series) -> pl.Expr:
    return pl.when(_is_long(values)).then(values.cast(pl.Int128, strict=False))


def spelt_out(own: pl.Series, short: pl.Series) -> pl.Series:
    """Every digit of the long values, and `short` as text for the others."""
    whole = pl.lit(own.cast(pl.String)).str.replace(r"\.0*$", "") if own.dtype.is_decimal() else long_wholes(own)
    digits = pl.when(_is_long(own)).then(whole.cast(pl.String)).fill_null(as_text(pl.lit(short), short.dtype))
    return pl.select(digits).to_series().alias(own.name)
