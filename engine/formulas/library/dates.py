"""Dates and times, and their parts."""

from collections.abc import Callable

import polars as pl

from ...values.kinds import NUMERIC, TEMPORAL, Kind
from .. import serials
from ..call import Call
from ..coercion import to_text
from ..reading import elapsed_in, moment_in
from ..registry import Category
from ..value import DATE, TIME, WHOLE, Error, Value, constant

function = Category("Dates and times")

_SECOND = 1_000_000
# The day on which the week starts, with Monday as 1, by Excel's number for the system.
_WEEK_STARTS = {1: 7, 2: 1, **{10 + day: day for day in range(1, 8)}}


def in_calendar(call: Call, day: pl.Expr, *given: pl.Expr) -> Value:
    """A date that is blank though none of `given` is has fallen off the calendar."""
    day = call.stage(day)
    where = pl.all_horizontal(day.is_null(), *(each.is_not_null() for each in given))
    call.fail(where, Error.NUM, f"{call.name} gives a date outside the calendar")
    return Value(day, DATE)


def parts_of(day: pl.Expr) -> tuple[pl.Expr, pl.Expr, pl.Expr]:
    return day.dt.year().cast(WHOLE), day.dt.month().cast(WHOLE), day.dt.day().cast(WHOLE)


def _month_start(call: Call, day: pl.Expr, months: pl.Expr) -> pl.Expr:
    year, month, _ = parts_of(day)
    return call.stage(serials.month_start(call.stage(year), call.stage(month + months)))


def months_on(call: Call, day: pl.Expr, months: pl.Expr) -> pl.Expr:
    """The same day of the month, or the month's last if it is shorter."""
    first = _month_start(call, day, months)
    return (first.to_physical() + pl.min_horizontal(day.dt.day(), first.dt.days_in_month()) - 1).cast(DATE)


@function("TODAY()", "The date of the run.", "TODAY() = INT(NOW())", "TRUE", volatile=True)
def today(call: Call) -> Value:
    return constant(call.table.rules.scope.now.date())


@function("NOW()", "The date and time of the run.", "NOW() >= TODAY()", "TRUE", volatile=True)
def now(call: Call) -> Value:
    return constant(call.table.rules.scope.now)


@function("DATE(year, month, day)", "A date. Months and days roll over.", "DATE(2025, 14, 0)", "2026-01-31")
def date(call: Call) -> Value:
    year = call.whole(0)
    year = call.stage(pl.when(year.is_between(0, 9999)).then(year + (year < 1900).cast(WHOLE) * 1900))
    first = call.stage(serials.month_start(year, call.whole(1)))
    days = call.stage(first.to_physical() + call.whole(2) - 1)
    # Excel counts a 29 February 1900, and DATE(1900, 1, serial) relies on it.
    march = pl.date(1900, 3, 1).to_physical()
    day = call.stage(serials.from_days(days - ((first.to_physical() < march) & (days >= march)).cast(WHOLE)))
    # The parts of a blank date are blank, and must not add up to a day in 1900.
    given = [call.raw(index).expr for index in range(3) if call.given(index) and not call.table.rules.cell]
    real = pl.all_horizontal(day >= pl.date(1899, 12, 31), *(part.is_not_null() for part in given))
    return in_calendar(call, pl.when(real).then(day), *given)


@function("TIME(hour, minute, second)", "A time of day.", "TIME(9, 90, 0)", "10:30:00")
def time(call: Call) -> Value:
    seconds = call.stage(call.whole(0) * 3600 + call.whole(1) * 60 + call.whole(2))
    call.fail(seconds < 0, Error.NUM, "a time cannot be negative")
    return Value(serials.from_microseconds(seconds % 86_400 * _SECOND, TIME), TIME)


@function("DATEVALUE(text)", "The date in a text.", 'DATEVALUE("9 March 2025")', "2025-03-09")
def datevalue(call: Call) -> Value:
    if call.raw(0).kind in (Kind.DATE, Kind.DATETIME, Kind.BLANK):
        return Value(call.date(0), DATE)
    given = call.take(to_text(call.table, call.raw(0)))
    day = call.stage(moment_in(call.stage(given.expr), call.table.rules.scope.locale).dt.date())
    call.fail(day.is_null() & given.expr.is_not_null(), Error.VALUE, "{} is not a date", given)
    return Value(day, DATE)


@function("TIMEVALUE(text)", "The time of day in a text.", 'TIMEVALUE("2:30 PM")', "14:30:00")
def timevalue(call: Call) -> Value:
    if call.raw(0).kind in TEMPORAL | {Kind.BLANK}:
        return Value(serials.from_microseconds(_clock(call), TIME), TIME)
    given = call.take(to_text(call.table, call.raw(0)))
    text = call.stage(given.expr)
    # Only the time matters, so it does not matter which way round the day and month are.
    elapsed = call.stage(elapsed_in(text).to_physical())
    moments = (moment_in(pl.when(elapsed.is_null()).then(text), each).to_physical() for each in ("en-GB", "en-US"))
    count = call.stage(pl.coalesce(elapsed, *moments))
    call.fail(count.is_null() & text.is_not_null(), Error.VALUE, "{} is not a time", given)
    return Value(serials.from_microseconds(count, TIME), TIME)


def _clock(call: Call) -> pl.Expr:
    value = call.value(0) if call.raw(0).kind in TEMPORAL else call.moment(0)
    count = serials.microseconds(value.expr, value.kind)
    if value.kind is Kind.DURATION:
        call.fail(count < 0, Error.NUM, "{} is not a time of day", value)
    return count


def _of_a_time(name: str, unit: int, most: int, answer: str) -> None:
    @function(f"{name}(time)", f"The {name.lower()} of a time.", f'{name}("14:30:15")', answer)
    def build(call: Call) -> Value:
        # A serial number is seldom exactly on its second, so Excel rounds.
        half = 0 if call.raw(0).kind in TEMPORAL else _SECOND // 2
        return Value((_clock(call) + half) // (unit * _SECOND) % most, WHOLE)


_of_a_time("HOUR", 3600, 24, "14")
_of_a_time("MINUTE", 60, 60, "30")
_of_a_time("SECOND", 1, 60, "15")


def _of_a_date(name: str, summary: str, answer: str, part: Callable[[pl.Expr], pl.Expr], at_zero: int) -> None:
    @function(f"{name}(date)", summary, f"{name}(DATE(2025, 3, 9))", answer)
    def build(call: Call) -> Value:
        day = call.date(0)
        if call.raw(0).kind in (Kind.DATE, Kind.DATETIME):
            return Value(part(day).cast(WHOLE), WHOLE)
        # Excel's serial number 0 is "0 January 1900".
        return Value(pl.when(day == pl.date(1899, 12, 31)).then(at_zero).otherwise(part(day)).cast(WHOLE), WHOLE)


_of_a_date("YEAR", "The year.", "2025", lambda day: day.dt.year(), 1900)
_of_a_date("MONTH", "The month, from 1 to 12.", "3", lambda day: day.dt.month(), 1)
_of_a_date("DAY", "The day of the month.", "9", lambda day: day.dt.day(), 0)
_of_a_date("ISOWEEKNUM", "The ISO week of the year.", "10", lambda day: day.dt.week(), 52)


@function(
    "WEEKDAY(date, [system])",
    "The day of the week, with Sunday as 1; in system 2, Monday is 1.",
    "WEEKDAY(DATE(2025, 3, 9), 2)",
    "7",
)
def weekday(call: Call) -> Value:
    day, system = call.date(0), call.option(1, 1, sorted([*_WEEK_STARTS, 3]))
    day = serials.on_excels_weekday(day) if call.raw(0).kind in NUMERIC else day
    return Value((day.dt.weekday().cast(WHOLE) - _WEEK_STARTS.get(system, 1)) % 7 + int(system != 3), WHOLE)


@function(
    "WEEKNUM(date, [system])",
    "The week of the year, from the one with 1 January. Weeks start on Sunday, or in system 2 on Monday.",
    "WEEKNUM(DATE(2025, 3, 9))",
    "11",
)
def weeknum(call: Call) -> Value:
    day, system = call.date(0), call.option(1, 1, [*_WEEK_STARTS, 21])
    if system == 21:
        return Value(day.dt.week().cast(WHOLE), WHOLE)
    into_week = (day.dt.weekday().cast(WHOLE) - _WEEK_STARTS[system]) % 7
    return Value((day.dt.ordinal_day().cast(WHOLE) - into_week + 12) // 7, WHOLE)


@function("EDATE(date, months)", "The same day some months on.", "EDATE(DATE(2025, 1, 31), 1)", "2025-02-28")
def edate(call: Call) -> Value:
    day = call.date(0)
    return in_calendar(call, months_on(call, day, call.whole(1)), day)


@function(
    "EOMONTH(date, months)", "The last day of the month, some months on.", 'EOMONTH("2024-01-15", 1)', "2024-02-29"
)
def eomonth(call: Call) -> Value:
    day = call.date(0)
    first = _month_start(call, day, call.whole(1))
    return in_calendar(call, (first.to_physical() + first.dt.days_in_month() - 1).cast(DATE), day)
