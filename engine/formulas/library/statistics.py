"""Aggregates that need all their values together."""

from collections.abc import Callable

import polars as pl

from ...model.names import plural
from ...values.kinds import Kind
from .. import serials
from ..call import Call
from ..coercion import to_number
from ..pooling import Pool, numbers_or_times, value_of
from ..precision import divide
from ..ranges import Block, Range
from ..registry import Category
from ..value import DATETIME, DURATION, WHOLE, Error, Value
from .rounding import to_whole

function = Category("Statistics")
VALUES = ["values"]
# So many of the largest or smallest are found faster than by sorting.
_FEW = 1000


def _too_few(call: Call, count: pl.Expr, least: int, code: Error) -> None:
    call.fail(count < least, code, f"{call.name} needs at least {plural(least, 'number')}")


def _of_numbers(
    name: str,
    summary: str,
    answer: str,
    aggregate: Callable[[pl.Expr], pl.Expr],
    least: int,
    code: Error,
    *also: str,
) -> None:
    @function(f"{name}(values, ...)", summary, f"ROUND({name}([Price]), 4)", answer, also=also, ranges=VALUES)
    def build(call: Call) -> Value:
        pool = Pool.of(call)
        _too_few(call, pool.count(), least, code)
        return call.finite(pool.reduce(aggregate), f"{name} has no answer for these numbers")


def _deviations(items: pl.Expr) -> pl.Expr:
    return items - items.mean()


def _geometric_mean(items: pl.Expr) -> pl.Expr:
    return pl.when(items.min() > 0).then(items.log().mean().exp()).otherwise(float("nan"))


_of_numbers("STDEV.S", "The standard deviation of a sample.", "3.3912", pl.Expr.std, 2, Error.DIV0, "STDEV")
_of_numbers("STDEV.P", "The standard deviation of a population.", "2.9368", lambda x: x.std(0), 1, Error.DIV0, "STDEVP")
_of_numbers("VAR.S", "The variance of a sample.", "11.5", pl.Expr.var, 2, Error.DIV0, "VAR")
_of_numbers("VAR.P", "The variance of a population.", "8.625", lambda x: x.var(0), 1, Error.DIV0, "VARP")
_of_numbers("AVEDEV", "The mean distance from the mean.", "2.5", lambda x: _deviations(x).abs().mean(), 1, Error.NUM)
_of_numbers(
    "DEVSQ", "The total of squared distances from the mean.", "34.5", lambda x: x.var(0) * x.count(), 1, Error.NUM
)
_of_numbers("GEOMEAN", "The geometric mean.", "1.8612", _geometric_mean, 1, Error.NUM)


def _like_its_values(call: Call, given: list[Value | Range | Block], number: pl.Expr) -> Value:
    """The middle of dates is a date-time, and of times a duration."""
    kinds = {Kind.NUMBER if isinstance(part, Block) else value_of(part).kind for part in given}
    if kinds <= {Kind.DATE, Kind.DATETIME}:
        return Value(serials.from_serial(call.stage(number), before_1900=True), DATETIME)
    if kinds <= {Kind.TIME, Kind.DURATION}:
        return Value(serials.days_as_microseconds(number).cast(DURATION), DURATION)
    return call.finite(number)


@function("MEDIAN(values, ...)", "The middle value.", "MEDIAN([Price])", "1.75", ranges=VALUES)
def median(call: Call) -> Value:
    pool = Pool.of(call)
    _too_few(call, pool.count(), 1, Error.NUM)
    return _like_its_values(call, call.many(), pool.reduce(pl.Expr.median))


@function(
    "MODE(values, ...)",
    "The commonest value; of equals, the one that comes first.",
    "MODE(3, 1, 1, 3)",
    "3",
    also=["MODE.SNGL"],
    ranges=VALUES,
)
def mode(call: Call) -> Value:
    pool = Pool.of(call, numbers_or_times)

    def commonest(items: pl.Expr) -> pl.Expr:
        return items.filter(items.is_in(items.drop_nulls().mode().implode())).first()

    different = pool.reduce(lambda items: items.drop_nulls().n_unique())
    call.fail(different == pool.count(), Error.NA, "no value is there twice")
    return Value(pool.reduce(commonest), pool.dtype)


def _nth(call: Call, *, largest: bool) -> Value:
    pool = Pool.of(call, numbers_or_times, call.many(0, 1))
    given, count = call.number(1), pool.count()
    rank = call.stage(to_whole(call.table, given, "ceiling").cast(WHOLE, strict=False))
    call.fail((given < 1) | (given > count), Error.NUM, "there is no place {} among {} numbers", given, count)
    typed = call.numeric(1).constant
    if isinstance(typed, int) and 1 <= typed <= _FEW and pool.table and not pool.table.by:
        best = pool.reduce(lambda items: items.top_k(typed).min() if largest else items.bottom_k(typed).max())
        return Value(best, pool.dtype)
    return Value(pool.ranked(count - rank if largest else rank - 1)[0], pool.dtype)


@function("LARGE(values, k)", "The k-th largest value.", "LARGE([Qty], 2)", "6", ranges=VALUES)
def large(call: Call) -> Value:
    return _nth(call, largest=True)


@function("SMALL(values, k)", "The k-th smallest value.", "SMALL([Price], 2)", "1.5", ranges=VALUES)
def small(call: Call) -> Value:
    return _nth(call, largest=False)


@function(
    "PERCENTILE.INC(values, fraction)",
    "The value a fraction of the way from the least to the greatest.",
    "PERCENTILE.INC([Price], 0.9)",
    "6.2",
    also=["PERCENTILE"],
    ranges=VALUES,
)
@function(
    "PERCENTILE.EXC(values, fraction)",
    "The value at the position fraction × (count + 1).",
    "PERCENTILE.EXC([Price], 0.3)",
    "1",
    ranges=VALUES,
)
@function(
    "QUARTILE.INC(values, quarter)",
    "A quartile, from 0 to 4.",
    "QUARTILE.INC([Price], 1)",
    "1.25",
    also=["QUARTILE"],
    ranges=VALUES,
)
@function(
    "QUARTILE.EXC(values, quarter)",
    "A quartile, from 1 to 3, as PERCENTILE.EXC places it.",
    "QUARTILE.EXC([Price], 1)",
    "0.75",
    ranges=VALUES,
)
def percentile(call: Call) -> Value:
    given = call.many(0, 1)
    pool = Pool.of(call, given=given)
    count = pool.count()
    fraction = call.whole(1) * 0.25 if call.name.startswith("QUARTILE") else call.number(1)
    position = fraction * (count + 1) if call.name.endswith(".EXC") else fraction * (count - 1) + 1
    position = call.stage(position)
    below, above = (to_whole(call.table, position, way) for way in ("floor", "ceiling"))
    outside = (below < 1) | (above > count) | ~fraction.is_between(0, 1)
    call.fail(outside, Error.NUM, f"{call.name} cannot reach {{}} with {{}} numbers", fraction, count)
    typed = call.numeric(1).constant
    if call.name in ("PERCENTILE", "PERCENTILE.INC") and isinstance(typed, float) and 0 <= typed <= 1:
        # This needs no sort.
        return _like_its_values(call, given, pool.reduce(lambda items: items.quantile(typed, "linear")))
    low, high = pool.ranked(*(edge.cast(WHOLE, strict=False) - 1 for edge in (below, above)))
    return _like_its_values(call, given, low + (high - low) * (position - below))


def _paired(name: str, summary: str, answer: str, how: Callable[..., tuple[pl.Expr, pl.Expr]]) -> None:
    @function(f"{name}(ys, xs)", summary, f"ROUND({name}([Price], [Qty]), 4)", answer, ranges=["ys", "xs"])
    def build(call: Call) -> Value:
        ranges = call.aligned([call.range(index, numbers=True) for index in range(2)])
        table = ranges[0].table
        one, other = (call.sound(Range(table, to_number(table, each.value))).value.expr for each in ranges)
        y, x = (table.stage(pl.when(one.is_not_null() & other.is_not_null()).then(side)) for side in (one, other))
        moments = (y.mean(), x.mean(), y.var(0), x.var(0), (_deviations(x) * _deviations(y)).mean())
        top, bottom = how(*(call.reduce(table, moment) for moment in moments))
        call.fail(bottom.fill_null(0) == 0, Error.DIV0, f"{name} needs pairs of numbers that vary")
        return call.finite(divide(top, bottom))


_paired("CORREL", "The correlation of two columns.", "0.9286", lambda y, x, yy, xx, xy: (xy, (xx * yy).sqrt()))
_paired("SLOPE", "The slope of the line that fits best.", "0.2321", lambda y, x, yy, xx, xy: (xy, xx))
_paired("INTERCEPT", "Where that line is when x is 0.", "-0.2143", lambda y, x, yy, xx, xy: (y * xx - xy * x, xx))
