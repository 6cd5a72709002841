"""Arithmetic, powers, logarithms and angles."""

import math
import secrets
from collections.abc import Callable
from functools import partial, reduce

import polars as pl
from msgspec.structs import replace
lazy import numpy

from ...values.kinds import Kind
from ..arithmetic import TOO_LARGE_FOR_WHOLE, calculate
from ..call import Call
from ..coercion import exact, to_decimal, to_number
from ..precision import EPSILON, NEAR, divide
from ..registry import Category
from ..value import DECIMAL_DIGITS, NUMBER, WHOLE, Error, Value, constant
from .rounding import decimal_unit, to_whole

function = Category("Maths")

_LARGEST_FACTORIAL = 170


def _of_one_number(name: str, summary: str, argument: str, answer: str, how: Callable[[pl.Expr], pl.Expr]) -> None:
    @function(f"{name}(number)", summary, f"{name}({argument})", answer)
    def build(call: Call) -> Value:
        number = call.number(0)
        return call.finite(how(number), f"{name} has no answer for {{}}", number)


for _declaration in [
    ("SQRT", "The square root.", "16", "4", pl.Expr.sqrt),
    ("EXP", "e raised to a power.", "1", "2.71828182845905", pl.Expr.exp),
    ("LN", "The natural logarithm.", "EXP(2)", "2", pl.Expr.log),
    ("LOG10", "The logarithm to base 10.", "1000", "3", pl.Expr.log10),
    ("SIN", "The sine of an angle in radians.", "PI() / 2", "1", pl.Expr.sin),
    ("COS", "The cosine of an angle in radians.", "0", "1", pl.Expr.cos),
    ("TAN", "The tangent of an angle in radians.", "PI() / 4", "1", pl.Expr.tan),
    ("ASIN", "The angle with this sine.", "1", "1.5707963267949", pl.Expr.arcsin),
    ("ACOS", "The angle with this cosine.", "1", "0", pl.Expr.arccos),
    ("ATAN", "The angle with this tangent.", "1", "0.785398163397448", pl.Expr.arctan),
    ("SINH", "The hyperbolic sine.", "1", "1.1752011936438", pl.Expr.sinh),
    ("COSH", "The hyperbolic cosine.", "0", "1", pl.Expr.cosh),
    ("TANH", "The hyperbolic tangent.", "0", "0", pl.Expr.tanh),
    ("ASINH", "The inverse hyperbolic sine.", "0", "0", pl.Expr.arcsinh),
    ("ACOSH", "The inverse hyperbolic cosine.", "1", "0", pl.Expr.arccosh),
    ("ATANH", "The inverse hyperbolic tangent.", "0", "0", pl.Expr.arctanh),
    ("DEGREES", "Radians as degrees.", "PI()", "180", pl.Expr.degrees),
    ("RADIANS", "Degrees as radians.", "180", "3.14159265358979", pl.Expr.radians),
]:
    _of_one_number(*_declaration)


@function("PI()", "The number π.", "PI()", "3.14159265358979")
def pi(call: Call) -> Value:
    return constant(math.pi)


@function("ABS(number)", "The size, without the sign.", "ABS(-2.5)", "2.5")
def abs_(call: Call) -> Value:
    number = call.value(0) if call.raw(0).kind is Kind.DURATION else call.numeric(0)
    if number.kind is Kind.WHOLE:
        return calculate(call.table, "*", number, Value(number.expr.sign(), WHOLE))
    return Value(number.expr.abs(), number.dtype, integral=number.integral)


@function("SIGN(number)", "1 above zero, -1 below it, and 0 at it.", "SIGN(-2.5)", "-1")
def sign(call: Call) -> Value:
    return Value(call.number(0).sign().cast(WHOLE, strict=False), WHOLE)


@function("POWER(number, power)", "A number raised to a power.", "POWER(2, 10)", "1024")
def power(call: Call) -> Value:
    return calculate(call.table, "^", call.raw(0), call.raw(1))


@function("LOG(number, [base])", "The logarithm, to base 10 unless another is given.", "LOG(8, 2)", "3")
def log(call: Call) -> Value:
    number, base = call.number(0), call.number(1, 10 if len(call) == 1 else 0)
    call.fail((number <= 0) | (base <= 0), Error.NUM, "{} has no logarithm to base {}", number, base)
    call.fail(base == 1, Error.DIV0, "a logarithm cannot have the base 1")
    return Value(pl.when(base == 10).then(number.log10()).otherwise(divide(number.log(), base.log())), NUMBER)


@function("ATAN2(x, y)", "The angle of the point (x, y).", "DEGREES(ATAN2(1, 1))", "45")
def atan2(call: Call) -> Value:
    x, y = call.stage(call.number(0)), call.stage(call.number(1))
    call.fail((x == 0) & (y == 0), Error.DIV0, "the point (0, 0) has no angle")
    return Value(pl.arctan2(y, x), NUMBER)


def _divisor(call: Call) -> tuple[Value, Value]:
    number, divisor = call.numeric(0), call.numeric(1)
    if not (divisor.fixed and divisor.constant):
        call.fail(divisor.expr == 0, Error.DIV0, "{} is divided by 0", number)
    return number, divisor


@function("MOD(number, divisor)", "The remainder, with the sign of the divisor.", "MOD(-3, 5)", "2")
def mod(call: Call) -> Value:
    (number, divisor), table = _divisor(call), call.table
    if number.kind is divisor.kind is Kind.WHOLE:
        return Value(number.expr % divisor.expr, WHOLE)
    if Kind.DECIMAL in (number.kind, divisor.kind) and Kind.NUMBER not in (number.kind, exact(divisor).kind):
        scale = max(number.scale, exact(divisor).scale)
        top, bottom = (call.take(to_decimal(table, exact(side), scale)).expr for side in (number, divisor))
        rest = (top.to_physical() % bottom.to_physical()).cast(pl.Decimal(DECIMAL_DIGITS, 0))
        return calculate(table, "*", Value(rest, pl.Decimal(DECIMAL_DIGITS, 0)), decimal_unit(-scale))
    top, bottom = (to_number(table, side).expr for side in (number, divisor))
    rest = call.stage(top - bottom * to_whole(table, divide(top, bottom), "floor"))
    answer = call.finite(pl.when(rest.abs() <= top.abs() * NEAR * 0.1).then(0.0).otherwise(rest))
    return replace(answer, integral=all(to_number(table, side).integral for side in (number, divisor)))


@function("QUOTIENT(number, divisor)", "The whole part of a division.", "QUOTIENT(-7, 2)", "-3")
def quotient(call: Call) -> Value:
    number, divisor = _divisor(call)
    if number.kind is divisor.kind is Kind.WHOLE:
        below = call.stage(number.expr // divisor.expr)
        call.fail((number.expr == -(2**63)) & (divisor.expr == -1), Error.NUM, TOO_LARGE_FOR_WHOLE)
        return Value(below + ((below < 0) & (below * divisor.expr != number.expr)).cast(WHOLE), WHOLE)
    ratio = divide(call.number(0), call.number(1))
    return replace(call.finite(to_whole(call.table, ratio, "down")), integral=True)


def _counts(call: Call) -> list[pl.Expr]:
    counts = [call.stage(call.number(index)) for index in range(len(call))]
    for count in counts:
        call.fail(~count.is_between(0, 2.0**53), Error.NUM, f"{call.name} has no answer for {{}}", count)
    wholes = (to_whole(call.table, count.clip(0, 2.0**53), "down") for count in counts)
    return [call.stage(whole.cast(WHOLE, strict=False).fill_null(0)) for whole in wholes]


def _common_divisor(call: Call, one: pl.Expr, other: pl.Expr) -> pl.Expr:
    def work(batch: pl.Series) -> pl.Series:
        return pl.Series(numpy.gcd(*(side.to_numpy() for side in batch.struct.unnest())), dtype=WHOLE)

    return call.stage(pl.struct(one=one, other=other).map_batches(work, WHOLE, is_elementwise=True))


@function("GCD(number, ...)", "The greatest common divisor.", "GCD(24, 36)", "12")
def gcd(call: Call) -> Value:
    return Value(reduce(partial(_common_divisor, call), _counts(call)), WHOLE)


@function("LCM(number, ...)", "The least common multiple.", "LCM(4, 6)", "12")
def lcm(call: Call) -> Value:
    answer, *others = _counts(call)
    for other in others:
        factor = Value((other // _common_divisor(call, answer, other)).fill_null(0), WHOLE)
        answer = call.take(calculate(call.table, "*", Value(answer, WHOLE), factor)).expr
    return Value(answer, WHOLE)


@function("FACT(number)", "The factorial.", "FACT(5)", "120")
def fact(call: Call) -> Value:
    (count,) = _counts(call)
    known = {number: float(math.factorial(number)) for number in range(_LARGEST_FACTORIAL + 1)}
    return call.finite(count.replace_strict(known, default=math.inf, return_dtype=NUMBER))


def _ways(call: Call, *, ordered: bool) -> Value:
    count, chosen = _counts(call)
    call.fail(chosen > count, Error.NUM, "{} cannot be chosen from {}", chosen, count)

    def multiply(batch: pl.Series) -> pl.Series:
        total, picks = batch.struct.unnest().cast(NUMBER)
        picks = picks if ordered else picks.clip(upper_bound=total - picks)
        ways = total * 0 + 1
        # Each factor is about 2 or more, so by then the product is too large anyway.
        for step in range(min(int(picks.to_frame().max().item() or 0), 1030)):
            more = ways * (total - step)
            ways = (more if ordered else more / (total * 0 + step + 1)).zip_with(picks > step, ways)
        return ways.round()

    return call.finite(pl.struct(n=count, k=chosen).map_batches(multiply, NUMBER, is_elementwise=True))


@function("COMBIN(count, chosen)", "The ways to choose some, in any order.", "COMBIN(8, 2)", "28")
def combin(call: Call) -> Value:
    return _ways(call, ordered=False)


@function("PERMUT(count, chosen)", "The ways to choose some, in order.", "PERMUT(8, 2)", "56")
def permut(call: Call) -> Value:
    return _ways(call, ordered=True)


def _random(call: Call) -> pl.Expr:
    """Hashed from the row's number, so that a plan that is read twice gives the same numbers twice."""
    bits = call.table.copy(pl.int_range(pl.len()).hash(secrets.randbits(63)))
    return (bits // 2**12).cast(NUMBER) * EPSILON


@function("RAND()", "A random number from 0 up to 1.", "RAND() < 1", "TRUE", volatile=True, by_row=True)
def rand(call: Call) -> Value:
    return Value(_random(call), NUMBER)


@function("RANDBETWEEN(low, high)", "A random whole number.", "RANDBETWEEN(7, 7)", "7", volatile=True, by_row=True)
def randbetween(call: Call) -> Value:
    low, high = call.number(0).ceil(), call.number(1).floor()
    drawn = call.stage((low + (_random(call) * (high - low + 1)).floor()).cast(WHOLE, strict=False))
    call.fail((low > high) | drawn.is_null(), Error.NUM, "no whole number can be drawn from {} to {}", low, high)
    return Value(drawn, WHOLE)
