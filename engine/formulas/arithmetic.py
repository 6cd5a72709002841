"""The operators + - * / ^ and %, on numbers and on dates."""

import operator

import polars as pl
from msgspec.structs import replace

from ..model.problems import ChainsheetError
from ..values.kinds import TEMPORAL, Kind
from . import serials
from .coercion import exact, filled, sentence, to_decimal, to_moment, to_number, to_numeric
from .precision import divide, snapped
from .reading import decimal_mark, elapsed_in, moment_in, number_in
from .table import Table
from .value import DATE, DATETIME, DECIMAL_DIGITS, DURATION, NUMBER, WHOLE, Error, Failure, Value, constant

_PYTHON = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_MOMENTS = (Kind.DATE, Kind.DATETIME)
_MOST_PLACES = 30

TOO_LARGE = "the result is too large for a number"
TOO_LONG_FOR_DECIMAL = f"the result needs more than a decimal's {DECIMAL_DIGITS} digits"
TOO_LARGE_FOR_WHOLE = "the result is too large for a whole number. Multiply by 1.0 to work in numbers"


def calculate(table: Table, sign: str, left: Value, right: Value) -> Value:
    if sign in "+-" and not TEMPORAL.isdisjoint((left.kind, right.kind)):
        return table.work(lambda table: _with_times(table, sign, left, right), left, right)
    left, right = (filled(table, to_numeric(table, side)) for side in (left, right))
    if isinstance(left.constant, int) and isinstance(right.constant, int) and sign in _PYTHON:
        answer = _PYTHON[sign](left.constant, right.constant)
        return constant(answer).after((*left.failures, *right.failures))
    return table.work(lambda table: _with_numbers(table, sign, left, right), left, right)


def finite(table: Table, number: pl.Expr, message: str | pl.Expr = TOO_LARGE) -> Value:
    number = table.stage(number)
    return Value(number, NUMBER, (Failure.of(~number.is_finite(), Error.NUM, message),))


def _with_numbers(table: Table, sign: str, left: Value, right: Value) -> Value:
    kinds = {left.kind, right.kind}
    if Kind.DECIMAL in kinds:
        left, right = exact(left), exact(right)
    if sign == "%" and left.kind is Kind.DECIMAL:
        sign, right = "*", exact(constant(0.01))
    if sign in _PYTHON and kinds == {Kind.WHOLE}:
        answer = _wholes(table, sign, left.expr, right.expr)
    elif sign in _PYTHON and Kind.NUMBER not in (left.kind, right.kind):
        answer = _decimals(table, sign, left, right)
    else:
        answer = _floats(table, sign, to_number(table, left), to_number(table, right))
    return answer.after((*left.failures, *right.failures))


def _wholes(table: Table, sign: str, left: pl.Expr, right: pl.Expr) -> Value:
    answer = table.stage(_PYTHON[sign](left, right))
    rough = _PYTHON[sign](left.cast(NUMBER), right.cast(NUMBER))
    # One that wrapped round is out by a multiple of 2^64.
    wrapped = (rough - answer.cast(NUMBER)).abs() > 2.0**62
    return Value(answer, WHOLE, (Failure.of(wrapped, Error.NUM, TOO_LARGE_FOR_WHOLE),))


def _decimals(table: Table, sign: str, left: Value, right: Value) -> Value:
    scale = left.scale + right.scale if sign == "*" else max(left.scale, right.scale)
    if sign == "*" and scale > max(_MOST_PLACES, left.scale, right.scale):
        raise ChainsheetError(f"this product of decimals would have {scale} places. ROUND a part of it first.")
    rough = _PYTHON[sign](left.expr.cast(NUMBER), right.expr.cast(NUMBER))
    too_long = table.stage(rough.abs() >= 10.0 ** (DECIMAL_DIGITS - scale) * (1 - 1e-12))
    # polars rounds a product to the larger scale of its sides, and raises if it does not fit.
    left = to_decimal(table, left, scale)
    right = to_decimal(table, right, right.scale if sign == "*" else scale)
    answer = _PYTHON[sign](pl.when(~too_long).then(left.expr), right.expr)
    failure = Failure.of(too_long, Error.NUM, TOO_LONG_FOR_DECIMAL)
    return Value(answer, left.dtype, (*left.failures, *right.failures, failure))


def _floats(table: Table, sign: str, left: Value, right: Value) -> Value:
    if sign == "^":
        return _power(table, left, right)
    if sign in "/%":
        quotient = finite(table, divide(left.expr, right.expr))
        if right.fixed and right.constant != 0:
            return quotient
        return quotient.after([Failure.of(right.expr == 0, Error.DIV0, sentence("{} is divided by 0", left))])
    answer = _PYTHON[sign](left.expr, right.expr)
    integral = left.integral and right.integral
    if sign != "*" and not integral:
        answer = snapped(table.stage(answer), left.expr.abs())
    return replace(finite(table, answer), integral=integral)


def _power(table: Table, base: Value, power: Value) -> Value:
    message = sentence("{} cannot be raised to the power {}", base, power)
    zero = base.expr == 0
    return finite(table, base.expr.pow(power.expr), message).after(
        [
            Failure.of(zero & (power.expr < 0), Error.DIV0, message),
            Failure.of(zero & (power.expr == 0), Error.NUM, message),
        ]
    )


def _with_times(table: Table, sign: str, left: Value, right: Value) -> Value:
    """A blank date gives a blank, where Excel would count from 1900."""
    if sign == "-" and left.kind in _MOMENTS and right.kind is Kind.TEXT:
        if not right.fixed:
            return _less_text(table, left, right)
        right = to_moment(table, right) if _is_a_date(table, right) else right
    if sign == "-" and right.kind in _MOMENTS and left.kind in (Kind.TEXT, Kind.BLANK):
        left = to_moment(table, left)
    dated = [side.kind in _MOMENTS for side in (left, right)]
    if dated[1] and (sign == "+") == dated[0]:
        return calculate(table, sign, to_numeric(table, left), to_numeric(table, right))
    left, right = (side if side.kind in TEMPORAL else to_numeric(table, side) for side in (left, right))
    in_days = all(side.kind in (Kind.DATE, Kind.WHOLE) or side.integral for side in (left, right))
    count = table.stage(_PYTHON[sign](_microseconds(left), _microseconds(right)))
    failures = (*left.failures, *right.failures)
    if all(dated):
        days = count // serials.DAY if in_days else divide(count.cast(NUMBER), serials.DAY)
        return Value(days, WHOLE if in_days else NUMBER, failures)
    if not any(dated):
        message = "the result is too long for a duration"
        outside = count.abs() > serials.LAST_SERIAL * serials.DAY
        return Value(count.cast(DURATION), DURATION, (*failures, Failure.of(outside, Error.NUM, message)))
    outside = ~count.is_between(serials.FIRST_DAY * serials.DAY, (serials.LAST_DAY + 1) * serials.DAY, "left")
    dtype = DATE if in_days else DATETIME
    answer = serials.from_microseconds(pl.when(~outside).then(count), dtype)
    return Value(answer, dtype, (*failures, Failure.of(outside, Error.NUM, "the date is outside the calendar")))


def _less_text(table: Table, moment: Value, text: Value) -> Value:
    """The column may hold dates or days, so the answer is a number either way."""
    left, right = to_numeric(table, moment), to_numeric(table, text)
    days = calculate(table, "-", left, right)
    return replace(days, expr=pl.when(left.expr.is_not_null() & right.expr.is_not_null()).then(days.expr))


def _is_a_date(table: Table, text: Value) -> bool:
    """As opposed to a number of days, or a time."""
    locale = table.rules.scope.locale
    days = pl.coalesce(
        number_in(text.expr, decimal_mark(locale, typed_in_formula=True)), elapsed_in(text.expr).cast(WHOLE)
    )
    return pl.select(days).item() is None and pl.select(moment_in(text.expr, locale)).item() is not None


def _microseconds(value: Value) -> pl.Expr:
    if value.kind not in TEMPORAL:
        return serials.days_as_microseconds(value.expr.cast(NUMBER)).fill_null(0)
    count = serials.microseconds(value.expr, value.kind)
    return count if value.kind in _MOMENTS else count.fill_null(0)
