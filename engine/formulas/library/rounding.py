"""Rounding. A number is taken as the 15 digits that Excel shows, so 2.675 rounds to 2.68."""

from decimal import Decimal
from typing import Literal

import polars as pl
from msgspec.structs import replace

from ...model.limits import EXCEL_DIGITS
from ...values.kinds import TEMPORAL, Kind
from .. import serials
from ..arithmetic import TOO_LARGE, calculate
from ..call import Call
from ..coercion import exact, to_decimal, to_moment, to_number
from ..comparison import compare
from ..precision import LARGEST_POWER, NEAR, divide, half_away, nudged, power_of_ten, significant
from ..registry import Category
from ..table import Table
from ..value import DATE, DECIMAL_DIGITS, DURATION, NUMBER, WHOLE, Error, Value, constant
from .logic import choose

function = Category("Rounding")

Way = Literal["nearest", "up", "down", "ceiling", "floor"]
"""`up` is away from zero, and `down` is towards it."""

_NO_FRACTION = 10.0**EXCEL_DIGITS


def to_whole(table: Table, number: pl.Expr, way: Way) -> pl.Expr:
    number = table.stage(number)
    if way == "nearest":
        return table.stage(half_away(number) + 0.0)
    gap, size = table.stage((number - (number + 0.5).floor()).abs()), table.stage(number.abs())
    near = (gap > 0) & (gap <= size * NEAR) & (size < _NO_FRACTION)
    meant = table.stage(significant(number, near))
    if way in ("ceiling", "floor"):
        whole = meant.ceil() if way == "ceiling" else meant.floor()
    else:
        whole = (meant.abs().ceil() if way == "up" else meant.abs().floor()) * meant.sign()
    # Adding 0 turns -0 into 0.
    return table.stage(whole + 0.0)


def _steps(count: pl.Expr, step: pl.Expr, way: Way) -> pl.Expr:
    """`count` divided by a positive `step` and rounded, in exact whole numbers."""
    below, rest = count // step, count % step
    rises = {
        "nearest": (rest > step - rest) | ((rest == step - rest) & (count > 0)),
        "up": (rest > 0) & (count > 0),
        "down": (rest > 0) & (count < 0),
        "ceiling": rest > 0,
        "floor": pl.lit(False),
    }
    return below + rises[way].cast(pl.Int8)


def to_places(call: Call, way: Way, given: Value) -> Value:
    value, table = call.numeric(0), call.table
    places = int(nudged(min(max(given.constant, -1e9), 1e9))) if isinstance(given.constant, int | float) else None
    if value.kind is not Kind.NUMBER and places is not None and places >= value.scale:
        return value
    if value.kind is Kind.DECIMAL and places is not None and value.scale - places < DECIMAL_DIGITS:
        return _to_multiple(call, value, decimal_unit(-places), way)
    if value.kind is Kind.WHOLE and places is not None and places > -19:
        return _to_multiple(call, value, constant(10**-places), way)
    number = to_number(table, value).expr
    if places is not None and 0 <= places <= LARGEST_POWER:
        scale = pl.lit(float(10**places))
        scaled = call.stage(number * scale)
        rounded = divide(to_whole(table, scaled, way), scale)
    else:
        count = nudged(given.expr.cast(NUMBER)).clip(-LARGEST_POWER, LARGEST_POWER).cast(WHOLE, strict=False)
        scale = call.stage(power_of_ten(count.abs()))
        scaled = call.stage(pl.when(count < 0).then(divide(number, scale)).otherwise(number * scale))
        whole = to_whole(table, scaled, way)
        rounded = pl.when(count < 0).then(whole * scale).otherwise(divide(whole, scale))
        call.fail((count < 0) & rounded.is_infinite(), Error.NUM, TOO_LARGE)
    answer = pl.when(scaled.is_between(-_NO_FRACTION, _NO_FRACTION)).then(rounded).otherwise(number)
    return Value(answer, NUMBER, integral=value.integral or (places is not None and places <= 0))


def decimal_unit(exponent: int) -> Value:
    return constant(Decimal(f"{Decimal(1).scaleb(exponent):f}"))


def _to_multiple(call: Call, value: Value, step: Value, way: Way) -> Value:
    """The step's sign is ignored, and a step of 0 gives 0."""
    table = call.table
    step = exact(step) if value.kind is Kind.DECIMAL else step
    if Kind.NUMBER in (value.kind, step.kind):
        size = to_number(table, step).expr.abs()
        ratio = divide(to_number(table, value).expr, size)
        ratio = ratio if step.fixed and step.constant else pl.when(size > 0).then(ratio).otherwise(0.0)
        answer = call.finite(to_whole(table, ratio, way) * size)
        if step.integral or step.kind is Kind.WHOLE:
            return replace(answer, integral=True)
        if (typed := exact(step)).kind is Kind.DECIMAL:
            return replace(answer, expr=answer.expr.round(typed.scale))
        return replace(answer, expr=answer.expr.round_sig_figs(EXCEL_DIGITS))
    if value.kind is step.kind is Kind.WHOLE:
        count, size, dtype = value.expr, step.expr.abs(), WHOLE
    else:
        scale = max(value.scale, step.scale)
        count, size = (call.take(to_decimal(table, side, scale)).expr.to_physical() for side in (value, step))
        size, dtype = size.abs(), pl.Decimal(DECIMAL_DIGITS, 0)
    steps = call.stage(_steps(count, size, way).fill_null(0).cast(dtype, strict=False))
    return calculate(table, "*", Value(steps, dtype), Value(step.expr.abs(), step.dtype))


@function("ROUND(number, [places])", "Round, with halves away from zero.", "ROUND(2.675, 2)", "2.68")
def round_(call: Call) -> Value:
    return to_places(call, "nearest", call.numeric(1))


@function("ROUNDUP(number, [places])", "Round away from zero.", "ROUNDUP(-2.671, 2)", "-2.68")
def roundup(call: Call) -> Value:
    return to_places(call, "up", call.numeric(1))


@function("ROUNDDOWN(number, [places])", "Round towards zero.", "ROUNDDOWN(2.679, 2)", "2.67", also=["TRUNC"])
def rounddown(call: Call) -> Value:
    if call.raw(0).kind is Kind.DATETIME and call.numeric(1).constant == 0:
        return Value(call.date(0), DATE)
    return to_places(call, "down", call.numeric(1))


@function("INT(number)", "Round down to a whole number. Of a date-time, its date.", "INT(-2.5)", "-3")
def int_(call: Call) -> Value:
    if call.raw(0).kind in (Kind.DATE, Kind.DATETIME):
        return Value(call.date(0), DATE)
    return to_places(call, "floor", constant(0))


def _step(call: Call, *, both_ways: bool) -> tuple[Value, Value]:
    value, step = call.numeric(0), call.numeric(1, 1)
    clash = ((value.expr > 0) & (step.expr < 0)) | ((value.expr < 0) & (step.expr > 0) & both_ways)
    call.fail(clash, Error.NUM, f"{call.name} needs {{}} and {{}} to have the same sign", value, step)
    return value, step


def _is_negative(call: Call, step: Value) -> Value:
    return compare(call.table, "<", step, constant(0))


def _either(call: Call, value: Value, step: Value, test: Value, then: Way, otherwise: Way) -> Value:
    if test.fixed:
        return _to_multiple(call, value, step, then if test.constant else otherwise)
    return choose(call, [(test, _to_multiple(call, value, step, then))], _to_multiple(call, value, step, otherwise))


def _like_its_time(call: Call, answer: Value) -> Value:
    """A date-time or a time stays one, as it would in a cell that is formatted for it."""
    given = call.raw(0)
    if given.kind not in TEMPORAL or call.table.rules.cell:
        return answer
    days = replace(answer, expr=call.stage(pl.when(given.expr.is_not_null()).then(answer.expr)))
    if given.kind in (Kind.DATE, Kind.DATETIME):
        return to_moment(call.table, replace(days, integral=days.integral or days.kind is Kind.WHOLE))
    return days.becomes(serials.days_as_microseconds(days.expr).cast(DURATION), DURATION)


@function("MROUND(number, multiple)", "Round to the nearest multiple.", "MROUND(1.27, 0.05)", "1.25")
def mround(call: Call) -> Value:
    return _like_its_time(call, _to_multiple(call, *_step(call, both_ways=True), "nearest"))


@function("CEILING(number, [multiple])", "Round up to a multiple.", "CEILING(1.21, 0.05)", "1.25")
def ceiling(call: Call) -> Value:
    value, step = _step(call, both_ways=False)
    return _like_its_time(call, _either(call, value, step, _is_negative(call, step), "up", "ceiling"))


@function("FLOOR(number, [multiple])", "Round down to a multiple.", "FLOOR(17, 5)", "15")
def floor(call: Call) -> Value:
    value, step = _step(call, both_ways=False)
    call.fail((step.expr == 0) & (value.expr != 0), Error.DIV0, "FLOOR cannot take {} to a multiple of 0", value)
    return _like_its_time(call, _either(call, value, step, _is_negative(call, step), "down", "floor"))


@function(
    "CEILING.MATH(number, [multiple], [away])",
    "Round up to a multiple; with `away`, a negative number goes away from zero.",
    "CEILING.MATH(-5.5, 2)",
    "-4",
)
def ceiling_math(call: Call) -> Value:
    return _either(call, call.numeric(0), call.numeric(1, 1), call.numeric(2), "up", "ceiling")


@function(
    "FLOOR.MATH(number, [multiple], [towards])",
    "Round down to a multiple; with `towards`, a negative number goes towards zero.",
    "FLOOR.MATH(-5.5, 2)",
    "-6",
)
def floor_math(call: Call) -> Value:
    return _either(call, call.numeric(0), call.numeric(1, 1), call.numeric(2), "down", "floor")


@function(
    "CEILING.PRECISE(number, [multiple])",
    "Round up to a multiple, whatever the signs.",
    "CEILING.PRECISE(-4.1, -2)",
    "-4",
    also=["ISO.CEILING"],
)
def ceiling_precise(call: Call) -> Value:
    return _to_multiple(call, call.numeric(0), call.numeric(1, 1), "ceiling")


@function(
    "FLOOR.PRECISE(number, [multiple])",
    "Round down to a multiple, whatever the signs.",
    "FLOOR.PRECISE(-4.1, -2)",
    "-6",
)
def floor_precise(call: Call) -> Value:
    return _to_multiple(call, call.numeric(0), call.numeric(1, 1), "floor")


@function("EVEN(number)", "Round away from zero to an even number.", "EVEN(2.1)", "4")
def even(call: Call) -> Value:
    return _to_multiple(call, call.numeric(0), constant(2), "up")


@function("ODD(number)", "Round away from zero to an odd number.", "ODD(-1.2)", "-3")
def odd(call: Call) -> Value:
    number = call.number(0)
    size = to_whole(call.table, (number.abs() + 1) * 0.5, "up") * 2 - 1
    return Value(pl.when(number < 0).then(-size).otherwise(size), NUMBER, integral=True)
