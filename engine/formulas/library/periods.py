"""The time between two dates, in days, months, years or working days."""

import re

import polars as pl

from .. import serials
from ..call import Call
from ..coercion import to_moment
from ..precision import divide
from ..ranges import Range
from ..registry import Category
from ..value import DATE, NUMBER, WHOLE, Error, Value
from .dates import in_calendar, months_on, parts_of

function = Category("Dates and times")

_UNITS = ("Y", "M", "D", "YM", "YD", "MD")
# The days off, with Monday as 0, by Excel's number for the weekend.
_WEEKENDS = {
    **{code: ((code + 4) % 7, (code + 5) % 7) for code in range(1, 8)},
    **{code: ((code - 12) % 7,) for code in range(11, 18)},
}


def _days(start: pl.Expr, end: pl.Expr) -> pl.Expr:
    return end.to_physical().cast(WHOLE) - start.to_physical()


@function("DAYS(end, start)", "The days from one date to another.", 'DAYS("2025-03-01", "2025-02-01")', "28")
def days(call: Call) -> Value:
    end = call.date(0)
    return Value(_days(call.date(1), end), WHOLE)


@function(
    "DATEDIF(start, end, unit)",
    'Whole years ("Y"), months ("M") or days ("D"); or what is left after them ("YM", "YD", "MD").',
    'DATEDIF("1990-06-15", "2025-03-09", "Y")',
    "34",
)
def datedif(call: Call) -> Value:
    start, end, unit = call.date(0), call.date(1), call.option(2, "").upper()
    if unit not in _UNITS:
        raise call.refuse(2, f"one of {', '.join(_UNITS)}, in quotes")
    call.fail(start > end, Error.NUM, "the start {} is after the end {}", Value(start, DATE), Value(end, DATE))
    (year, month, day), (end_year, end_month, end_day) = parts_of(start), parts_of(end)
    months = call.stage((end_year - year) * 12 + end_month - month - (end_day < day).cast(WHOLE))
    if unit in ("YD", "MD"):
        passed = months if unit == "MD" else months // 12 * 12
        return Value(_days(months_on(call, start, passed), end), WHOLE)
    return Value({"Y": months // 12, "M": months, "YM": months % 12, "D": _days(start, end)}[unit], WHOLE)


def _ends_february(day: pl.Expr) -> pl.Expr:
    return (day.dt.month() == 2) & (day.dt.day() == day.dt.days_in_month())


def _days360(start: pl.Expr, end: pl.Expr, first: pl.Expr, last: pl.Expr) -> pl.Expr:
    """`first` and `last` are the days of the month, as the method counts them."""
    (year, month, _), (end_year, end_month, _) = parts_of(start), parts_of(end)
    return (end_year - year) * 360 + (end_month - month) * 30 + last - first


def _european(start: pl.Expr, end: pl.Expr) -> pl.Expr:
    return _days360(start, end, start.dt.day().clip(1, 30), end.dt.day().clip(1, 30))


@function(
    "DAYS360(start, end, [european])",
    "The days between dates in a year of twelve 30-day months.",
    'DAYS360("2025-01-30", "2025-03-31")',
    "60",
)
def days360(call: Call) -> Value:
    start, end = call.date(0), call.date(1)
    first = call.stage(pl.when(_ends_february(start)).then(30).otherwise(start.dt.day().clip(1, 30)))
    last = pl.when(first == 30).then(end.dt.day().clip(1, 30)).otherwise(end.dt.day())
    return Value(pl.when(call.flag(2)).then(_european(start, end)).otherwise(_days360(start, end, first, last)), WHOLE)


@function(
    "YEARFRAC(start, end, [basis])",
    "The years between dates. The basis is 0 (US 30/360), 1 (actual), 2 (/360), 3 (/365) or 4 (European).",
    'YEARFRAC("2025-01-01", "2025-07-01")',
    "0.5",
)
def yearfrac(call: Call) -> Value:
    one, other, basis = call.date(0), call.date(1), call.option(2, 0, range(5))
    start = call.stage(pl.when(one > other).then(other).when(one <= other).then(one))
    end = call.stage(pl.max_horizontal(one, other))
    count, year = _days(start, end), pl.lit(365.0 if basis == 3 else 360.0)
    if basis == 0:
        first = pl.when(_ends_february(start)).then(30).otherwise(start.dt.day().clip(1, 30))
        cut = pl.when(start.dt.day() >= 30).then(end.dt.day().clip(1, 30)).otherwise(end.dt.day())
        count = _days360(
            start, end, first, pl.when(_ends_february(start) & _ends_february(end)).then(30).otherwise(cut)
        )
    elif basis == 4:
        count = _european(start, end)
    elif basis == 1:
        year = _actual_year(call, start, end)
    return Value(divide(call.stage(count.cast(NUMBER)), year), NUMBER)


def _actual_year(call: Call, start: pl.Expr, end: pl.Expr) -> pl.Expr:
    """Within a year it is 366 days if a 29 February is touched; beyond, the mean of the years touched."""
    first, last = parts_of(start)[0], parts_of(end)[0]
    span = _days(pl.date(first, 1, 1), pl.date(last, 12, 31)) + 1
    mean = divide(span.cast(NUMBER), (last - first + 1).cast(NUMBER))
    leap = (start.dt.is_leap_year() & (start.dt.month() <= 2)) | (end.dt.is_leap_year() & (end.dt.ordinal_day() >= 60))
    short = (first != last) & (end <= months_on(call, start, pl.lit(12)))
    return pl.when(short).then(365.0 + leap.cast(NUMBER)).otherwise(mean)


def _calendar(call: Call) -> tuple[list[bool], pl.Series]:
    """Which days of the week are worked, and the holidays."""
    international = call.name.endswith(".INTL")
    worked = [day < 5 for day in range(7)]
    if international and isinstance(mask := call.raw(2).constant, str):
        if not re.fullmatch("[01]{7}", mask) or "0" not in mask:
            raise call.refuse(2, 'seven 0s and 1s from Monday on, such as "0000011", with a day to work')
        worked = [mark == "0" for mark in mask]
    elif international:
        worked = [day not in _WEEKENDS[call.option(2, 1, _WEEKENDS)] for day in range(7)]
    index = 2 + international
    if not call.given(index):
        return worked, pl.Series(dtype=DATE)
    given = call.range(index)
    if given.own:
        raise call.refuse(index, "a column of a step above, such as Holidays[Date]")
    holidays = call.sound(Range(given.table, to_moment(given.table, given.value)))
    return worked, holidays.table.collect(holidays.value.expr.cast(DATE))[0].drop_nulls()


@function(
    "NETWORKDAYS(start, end, [holidays])",
    "The working days from one date to another, both counted.",
    'NETWORKDAYS("2025-04-14", "2025-04-25", {"2025-04-18", "2025-04-21"})',
    "8",
    ranges=["holidays"],
)
@function(
    "NETWORKDAYS.INTL(start, end, [weekend], [holidays])",
    "The working days between dates, with another weekend.",
    'NETWORKDAYS.INTL("2025-04-14", "2025-04-25", "0000111")',
    "8",
    ranges=["holidays"],
)
def networkdays(call: Call) -> Value:
    start, end, (worked, holidays) = call.date(0), call.date(1), _calendar(call)
    first, last = call.stage(pl.min_horizontal(start, end)), pl.max_horizontal(start, end)
    beyond = call.stage((last.to_physical() + 1).cast(DATE))
    count = pl.business_day_count(first, beyond, week_mask=worked, holidays=holidays).cast(WHOLE)
    return Value(pl.when(start <= end).then(count).when(start > end).then(-count), WHOLE)


@function(
    "WORKDAY(start, days, [holidays])",
    "The date some working days on, or back.",
    'WORKDAY("2025-04-17", 1, {"2025-04-18", "2025-04-21"})',
    "2025-04-22",
    ranges=["holidays"],
)
@function(
    "WORKDAY.INTL(start, days, [weekend], [holidays])",
    "The date some working days on, with another weekend.",
    'WORKDAY.INTL("2025-04-17", 1, 7)',
    "2025-04-20",
    ranges=["holidays"],
)
def workday(call: Call) -> Value:
    start, count = call.stage(call.date(0)), call.stage(call.whole(1).clip(-4_000_000, 4_000_000))
    worked, holidays = _calendar(call)
    on, back = (
        pl.when(count > 0 if roll == "backward" else count < 0)
        .then(start)
        .dt.add_business_days(count, week_mask=worked, holidays=holidays, roll=roll)
        for roll in ("backward", "forward")
    )
    day = pl.coalesce(on, back, start)
    return in_calendar(call, serials.from_days(call.stage(day).to_physical()), start)
