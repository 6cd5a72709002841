"""Sums, counts, averages and extremes, which can be worked out part by part and so stream."""

from collections.abc import Sequence
from functools import partial, reduce

import polars as pl
from msgspec.structs import replace

from ...values.kinds import TEMPORAL, Kind
from .. import serials
from ..arithmetic import TOO_LARGE_FOR_WHOLE, TOO_LONG_FOR_DECIMAL, calculate
from ..call import Call
from ..coercion import alike, as_key, filled, to_number, to_numeric, without_empty_text
from ..pooling import Pool, numbers_or_times, parts, per_part, value_of
from ..precision import EPSILON, coarse_part, divide
from ..ranges import Block, Range, is_number
from ..reading import decimal_mark, number_in
from ..registry import Category
from ..table import Table
from ..value import DATETIME, DECIMAL_DIGITS, DURATION, NUMBER, TEXT, WHOLE, Error, Value, constant, failed
from .rounding import decimal_unit

function = Category("Aggregates")
VALUES = ["values"]


def addable(table: Table, value: Value) -> Value:
    if value.kind in (Kind.TIME, Kind.DURATION):
        return value.becomes(serials.microseconds(value.expr, value.kind).cast(DURATION), DURATION)
    return to_numeric(table, value)


def averageable(table: Table, value: Value) -> Value:
    """Whole numbers have a mean even where their total is too large for one."""
    value = addable(table, value)
    return to_number(table, value) if value.kind is Kind.WHOLE else value


def addends(value: Value) -> list[pl.Expr]:
    """The columns to sum, from whose sums `total_from` makes the total."""
    if value.kind is Kind.NUMBER:
        return [coarse_part(value.expr), value.expr - coarse_part(value.expr), value.expr.abs()]
    if value.kind is Kind.DECIMAL:
        # polars raises if a sum of decimals does not fit, but lets one of whole numbers wrap round.
        return [value.expr.to_physical(), value.expr.to_physical().cast(NUMBER)]
    return [value.expr.cast(pl.Int128) if value.kind is Kind.WHOLE else value.expr]


def total_from(call: Call, value: Value, sums: Sequence[pl.Expr]) -> Value:
    if value.kind is Kind.NUMBER:
        total = call.stage(sums[0] + sums[1])
        # Amounts that cancel leave only the error with which each was stored.
        total = pl.when(total.abs() < sums[2] * EPSILON).then(0.0).otherwise(total)
        return replace(call.take(call.finite(total)), integral=value.integral)
    if value.kind is Kind.DECIMAL:
        unwrapped = pl.when(sums[1].abs() < 1.5 * 10.0**DECIMAL_DIGITS).then(sums[0])
        units = call.stage(unwrapped.cast(pl.Decimal(DECIMAL_DIGITS, 0), strict=False))
        call.fail(units.is_null(), Error.NUM, TOO_LONG_FOR_DECIMAL)
        return Value(units * decimal_unit(-value.scale).expr, value.dtype)
    if value.kind is not Kind.WHOLE:
        return Value(sums[0], value.dtype)
    total = call.stage(sums[0].cast(WHOLE, strict=False))
    call.fail(total.is_null(), Error.NUM, TOO_LARGE_FOR_WHOLE)
    return Value(total, WHOLE)


def total_of(call: Call, found: Sequence[Value | Range]) -> Value:
    totals = []
    for part in found:
        if isinstance(part, Range):
            sums = [call.reduce(part.table, part.table.stage(each).sum()) for each in addends(part.value)]
            part = total_from(call, part.value, sums)
        totals.append(part)
    start = [] if len(found) > 1 or isinstance(found[0], Range) else [constant(0)]
    return call.take(reduce(partial(calculate, call.table, "+"), [*totals, *start]))


def count_of(call: Call, found: Sequence[Value | Range]) -> pl.Expr:
    counts = [per_part(call, part, pl.Expr.is_not_null, pl.Expr.sum).cast(WHOLE) for part in found]
    return call.stage(pl.sum_horizontal(counts))


def mean_from(call: Call, total: Value, count: pl.Expr) -> Value:
    call.fail(count == 0, Error.DIV0, f"{call.name} has no numbers to work on")
    if total.kind is Kind.DURATION:
        return Value((total.expr.to_physical() // count).cast(DURATION), DURATION)
    return Value(divide(to_number(call.table, total).expr, count.cast(NUMBER)), NUMBER)


@function("SUM(values, ...)", "The total.", "SUM([Qty] * [Price])", "31", ranges=VALUES)
def sum_(call: Call) -> Value:
    return total_of(call, parts(call, addable, call.many()))


@function("AVERAGE(values, ...)", "The mean, leaving out blanks.", "AVERAGE([Price])", "3", ranges=VALUES)
def average(call: Call) -> Value:
    given = call.many()
    found = parts(call, averageable, given)
    mean = mean_from(call, total_of(call, found), count_of(call, found))
    if all(not isinstance(part, Block) and value_of(part).kind in (Kind.DATE, Kind.DATETIME) for part in given):
        return Value(serials.from_serial(call.stage(mean.expr), before_1900=True), DATETIME)
    return mean


@function("SUMSQ(values, ...)", "The total of the squares.", "SUMSQ(3, 4)", "25", ranges=VALUES)
def sumsq(call: Call) -> Value:
    def square(table: Table, value: Value) -> Value:
        number = to_number(table, value)
        return calculate(table, "*", number, number)

    return total_of(call, parts(call, square, call.many()))


@function(
    "SUMPRODUCT(values, ...)",
    "The total of columns multiplied row by row.",
    "SUMPRODUCT([Qty], [Price])",
    "31",
    ranges=VALUES,
)
def sumproduct(call: Call) -> Value:
    ranges = call.aligned([call.range(index, numbers=True) for index in range(len(call))])
    table = ranges[0].table
    product = reduce(partial(calculate, table, "*"), (each.value for each in ranges))
    return total_of(call, parts(call, addable, [Range(table, product)]))


@function("PRODUCT(values, ...)", "All the numbers multiplied.", "PRODUCT([Qty])", "240", ranges=VALUES)
def product(call: Call) -> Value:
    found = parts(call, to_number, call.many())
    factors = (per_part(call, part, lambda number: number.fill_null(1.0), pl.Expr.product) for part in found)
    return call.finite(pl.when(count_of(call, found) > 0).then(reduce(pl.Expr.mul, factors)).otherwise(0.0))


def _counted(call: Call, *, errors: bool, blanks: bool = False) -> Value:
    """An error is something, but not a number."""
    counts = []
    for part in call.many():
        if isinstance(part, Block):
            wanted = (lambda item: item in (None, "")) if blanks else (lambda item: item is not None)
            counts.append(pl.lit(sum(map(wanted if errors or blanks else is_number, part.items))))
            continue
        value = value_of(part)
        if call.table.rules.cell and not errors:
            value = to_numeric(call.table, value)
        present = value.expr.is_not_null()
        if value.kind is Kind.TEXT and not (errors and call.table.rules.cell):
            present = value.expr.fill_null("") != ""
        counts_it = ~present if blanks else present
        if value.failures:
            counts_it = pl.when(failed(value.failures)).then(errors).otherwise(counts_it)
        counts.append(per_part(call, part, lambda _, test=counts_it: test, pl.Expr.sum))  # type: ignore[misc]
    return Value(pl.sum_horizontal(count.cast(WHOLE) for count in counts), WHOLE)


@function("COUNT(values, ...)", "How many values there are, of any type.", "COUNT([Qty])", "3", ranges=VALUES)
def count(call: Call) -> Value:
    return _counted(call, errors=False)


@function("COUNTA(values, ...)", "How many are not blank, errors too.", "COUNTA([Item])", "4", ranges=VALUES)
def counta(call: Call) -> Value:
    return _counted(call, errors=True)


@function("COUNTBLANK(values)", "How many are blank or empty text.", "COUNTBLANK([Qty])", "1", ranges=VALUES)
def countblank(call: Call) -> Value:
    return _counted(call, errors=False, blanks=True)


@function(
    "ROWS([values])",
    "How many rows there are, blank or not: in a column, or with no argument in this table or group.",
    "ROWS()",
    "4",
    also=["COUNTROWS"],
    ranges=VALUES,
    whole_table=True,
)
def rows(call: Call) -> Value:
    given = call.arguments[0] if len(call) else None
    if isinstance(given, Block):
        return constant(len(given.rows))
    count = call.reduce(call.range(0).table, pl.len()) if given else call.own.reduce(pl.len())
    return Value(count.cast(WHOLE), WHOLE)


@function(
    "COUNTDISTINCT(values, ...)",
    "How many different values there are, leaving out blanks. Letter case counts. Not in Excel.",
    "COUNTDISTINCT([Item])",
    "3",
    ranges=VALUES,
)
def countdistinct(call: Call) -> Value:
    pool = Pool.of(call, as_key)
    blanks = pool.reduce(pl.Expr.null_count) > 0
    return Value(pool.reduce(pl.Expr.n_unique).cast(WHOLE) - blanks.cast(WHOLE), WHOLE)


def extreme_of(call: Call, found: Sequence[Value | Range], *, greatest: bool) -> Value:
    """Of no numbers it is 0, as in Excel; of no dates it is blank."""
    aggregate = pl.Expr.max if greatest else pl.Expr.min
    extremes = [
        Value(call.reduce(part.table, aggregate(part.table.stage(part.value.expr))), part.value.dtype)
        if isinstance(part, Range)
        else part
        for part in found
    ]
    values = [call.take(value) for value in alike(call.table, extremes)]
    best = (pl.max_horizontal if greatest else pl.min_horizontal)(value.expr for value in values)
    answer = Value(best, values[0].dtype, integral=all(value.integral for value in values))
    return answer if answer.kind in TEMPORAL else filled(call.table, answer)


def _extreme(call: Call, *, greatest: bool) -> Value:
    given = call.many()
    if call.table.rules.cell or not all(
        not isinstance(part, Block) and value_of(part).dtype == TEXT and not value_of(part).fixed for part in given
    ):
        typed = [part for part in given if isinstance(part, Block) or value_of(part).kind is not Kind.BLANK]
        return extreme_of(call, parts(call, numbers_or_times, typed or given), greatest=greatest)
    pool = Pool.of(call, without_empty_text, given)
    mark = decimal_mark(call.table.rules.scope.locale, typed_in_formula=True)
    # Reading is slow, so words and codes are passed over.
    numbers = pool.derived(lambda texts: number_in(pl.when(~texts.str.contains("[A-DF-Za-df-z]")).then(texts), mark))
    lower = pool.derived(lambda texts: texts.str.to_lowercase())
    by_number, by_letter = (pool.at_extreme(keys, greatest=greatest) for keys in (numbers, lower))
    return Value(pl.when(numbers.count() == pool.count()).then(by_number).otherwise(by_letter), TEXT)


@function("MAX(values, ...)", "The greatest number, date or text.", "MAX([Qty])", "10", ranges=VALUES)
def max_(call: Call) -> Value:
    return _extreme(call, greatest=True)


@function("MIN(values, ...)", "The least number, date or text.", "MIN([@Qty], 5)", "4 | 5 | 5 | 5", ranges=VALUES)
def min_(call: Call) -> Value:
    return _extreme(call, greatest=False)


def _end(call: Call, *, last: bool) -> Value:
    skip = call.option(1, False)
    values = call.sound(call.range(0))
    items = values.table.stage(without_empty_text(values.table, values.value).expr)
    end = items.last(ignore_nulls=skip) if last else items.first(ignore_nulls=skip)
    return Value(call.reduce(values.table, end), values.value.dtype)


@function(
    "FIRST(values, [skip_blanks])", "The value in the first row. Not in Excel.", "FIRST([Item])", "Nut", ranges=VALUES
)
def first(call: Call) -> Value:
    return _end(call, last=False)


@function(
    "LAST(values, [skip_blanks])", "The value in the last row. Not in Excel.", "LAST([Qty], TRUE)", "6", ranges=VALUES
)
def last(call: Call) -> Value:
    return _end(call, last=True)
