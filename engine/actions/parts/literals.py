"""Values typed in a setting, read as the type of the column that they are meant for."""

from datetime import date, datetime, time
from decimal import Decimal, InvalidOperation

import polars as pl

from ...values.kinds import NUMERIC, Kind, kind_of


def typed_value(text: str, dtype: pl.DataType, locale: str | None) -> pl.Expr | None:
    """The value, in a type that the column can take or be widened to, or None if it does not fit."""
    kind = kind_of(dtype)
    try:
        if kind in NUMERIC:
            number = Decimal(text)
            if number == number.to_integral_value():
                return pl.lit(int(number), pl.Int64)
            return pl.lit(number if kind is Kind.DECIMAL else float(number))
        if kind is Kind.BOOLEAN:
            return pl.lit({"true": True, "false": False}[text.casefold()])
        if kind in (Kind.DATE, Kind.DATETIME, Kind.TIME):
            return pl.lit({Kind.DATE: date, Kind.DATETIME: datetime, Kind.TIME: time}[kind].fromisoformat(text))
    except (InvalidOperation, KeyError, ValueError):
        return None
    return pl.lit(text) if kind in (Kind.TEXT, Kind.BLANK) else None
