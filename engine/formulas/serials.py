"""Dates and times as Excel's serial numbers, and back."""

import polars as pl

from ..values.kinds import Kind
from .precision import divide
from .value import DATE, DATETIME, NUMBER, TIME, WHOLE

DAY = 86_400_000_000
"""In microseconds."""
UNIX_SERIAL = 25_569
LAST_SERIAL = 2_958_465
FIRST_DAY, LAST_DAY = -719_162, LAST_SERIAL - UNIX_SERIAL
"""The years 1 to 9999, in days from 1970."""
# Excel counts a 29 February 1900, so its serial numbers before this one are out by a day.
_MARCH_1900 = 61


def microseconds(expr: pl.Expr, kind: Kind) -> pl.Expr:
    """From 1970 for a date or date-time, and from nothing for a time or duration."""
    physical = expr.to_physical().cast(WHOLE)
    return physical * DAY if kind is Kind.DATE else physical // 1000 if kind is Kind.TIME else physical


def from_microseconds(count: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    if dtype == DATE:
        return from_days(count // DAY)
    return ((count % DAY) * 1000 if dtype == TIME else count).cast(dtype, strict=False)


def from_days(days: pl.Expr) -> pl.Expr:
    """The date that many days from 1970; blank outside the years 1 to 9999."""
    return pl.when(days.is_between(FIRST_DAY, LAST_DAY)).then(days).cast(pl.Int32, strict=False).cast(DATE)


def days_as_microseconds(days: pl.Expr) -> pl.Expr:
    """To the millisecond, which is all that a serial number holds."""
    return (days.clip(-1e7, 1e7) * (DAY / 1000)).round().cast(WHOLE, strict=False) * 1000


def serial(expr: pl.Expr, kind: Kind) -> pl.Expr:
    """A whole number for a date, and a number for the other kinds."""
    if kind is Kind.DATE:
        days = expr.to_physical().cast(WHOLE) + UNIX_SERIAL
        return days - (days < _MARCH_1900).cast(WHOLE)
    count = microseconds(expr, kind)
    if kind is Kind.DATETIME:
        return serial(expr.dt.date(), Kind.DATE) + divide((count % DAY).cast(NUMBER), DAY)
    return divide(count.cast(NUMBER), DAY)


def from_serial(number: pl.Expr, *, before_1900: bool = False) -> pl.Expr:
    """The date-time of a serial number; blank if Excel has none for it, unless it may be `before_1900`."""
    first = FIRST_DAY + UNIX_SERIAL - 1 if before_1900 else 0
    days = pl.when(number.is_between(first, LAST_SERIAL + 1, "left")).then(number)
    shift = (number < _MARCH_1900 - 1).cast(WHOLE) - UNIX_SERIAL
    return (days_as_microseconds(days) + shift * DAY).cast(DATETIME)


def on_excels_weekday(moment: pl.Expr) -> pl.Expr:
    """For the date-time of a serial number. Excel's 1 is a Sunday, which TEXT(WEEKDAY(date), "ddd") relies on."""
    return pl.when(moment < pl.date(1900, 3, 1)).then(moment - pl.duration(days=1)).otherwise(moment)


def month_start(year: pl.Expr, month: pl.Expr) -> pl.Expr:
    """Months roll over into other years. Blank outside the years 1 to 9999."""
    months = year * 12 + month - 1
    return pl.date(pl.when(months.is_between(12, 10_000 * 12 - 1)).then(months // 12), months % 12 + 1, 1)
