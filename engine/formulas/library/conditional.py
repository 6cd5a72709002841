"""Counts and totals of the rows that meet criteria."""

from collections.abc import Sequence

import polars as pl
from msgspec.structs import replace

from ...values.kinds import TEMPORAL
from ..call import Call
from ..coercion import filled
from ..conditions import Condition, tally
from ..criteria import criterion
from ..pooling import Convert, numbers_or_times
from ..ranges import Range
from ..registry import Category
from ..value import WHOLE, Value
from .totals import addable, addends, mean_from, total_from

function = Category("Aggregates with criteria")
RANGES = ["values", "range"]


def _read(call: Call, convert: Convert) -> tuple[Range, list[Condition]]:
    """The values and the conditions, from the arguments of either SUMIF or SUMIFS."""
    places: Sequence[int] = range(1, len(call), 2) if call.name.endswith("S") else [0]
    source = 2 if not call.name.endswith("S") and call.given(2) else 0
    values, *ranges = call.aligned([call.range(source, numbers=True), *map(call.range, places)])
    conditions = [criterion(call, each, place + 1) for each, place in zip(ranges, places, strict=True)]
    values = Range(values.table, convert(values.table, values.value))
    # A value that is not a number matters only in a row that the criteria could take.
    counted = pl.all_horizontal(True, *(each.holds() for each in conditions if each.fixed))
    failures = tuple(failure.only(counted) for failure in values.value.failures)
    return call.sound(Range(values.table, replace(values.value, failures=failures))), conditions


def _total(call: Call) -> tuple[Value, pl.Expr]:
    values, conditions = _read(call, addable)
    value = values.value
    parts = [value.expr.is_not_null().cast(WHOLE), *addends(value)]
    _, count, *sums = tally(call, values.table, conditions, [(part, "sum") for part in parts])
    nothing = pl.lit(0).cast(value.dtype) if value.kind in TEMPORAL else 0
    return total_from(call, value, [each.fill_null(nothing) for each in sums]), count.fill_null(0)


@function(
    "COUNTIF(range, criterion)",
    "How many rows meet a criterion.",
    "COUNTIF([Item], [@Item])",
    "2 | 1 | 2 | 1",
    ranges=RANGES,
    relates=True,
)
@function(
    "COUNTIFS(range, criterion, ...)",
    "How many rows meet all the criteria.",
    'COUNTIFS([Item], "N*", [Qty], ">4")',
    "1",
    ranges=RANGES,
    repeats=2,
    relates=True,
)
def countifs(call: Call) -> Value:
    places = range(0, len(call), 2)
    ranges = call.aligned(list(map(call.range, places)))
    conditions = [criterion(call, each, place + 1) for each, place in zip(ranges, places, strict=True)]
    return Value(tally(call, ranges[0].table, conditions)[0], WHOLE)


@function(
    "SUMIF(range, criterion, [values])",
    "The total of the rows that meet a criterion.",
    "SUMIF(Stock[Item], [Item], Stock[Qty])",
    "10 | 10 | 10 | 0",
    ranges=RANGES,
    relates=True,
)
@function(
    "SUMIFS(values, range, criterion, ...)",
    "The total of the rows that meet all the criteria.",
    'SUMIFS([Qty], [Price], "<=" & [@Price])',
    "4 | 20 | 10 | 20",
    ranges=RANGES,
    repeats=2,
    relates=True,
)
def sumifs(call: Call) -> Value:
    return _total(call)[0]


@function(
    "AVERAGEIF(range, criterion, [values])",
    "The mean of the rows that meet a criterion.",
    'AVERAGEIF([Price], "<2")',
    "1",
    ranges=RANGES,
    relates=True,
)
@function(
    "AVERAGEIFS(values, range, criterion, ...)",
    "The mean of the rows that meet all the criteria.",
    'AVERAGEIFS([Qty], [Item], "<>Bolt")',
    "5",
    ranges=RANGES,
    repeats=2,
    relates=True,
)
def averageifs(call: Call) -> Value:
    return mean_from(call, *_total(call))


@function(
    "MAXIFS(values, range, criterion, ...)",
    "The greatest value in the rows that meet all the criteria.",
    "MAXIFS([Price], [Item], [@Item])",
    "1.5 | 2 | 1.5 | 8",
    ranges=RANGES,
    repeats=2,
    relates=True,
)
@function(
    "MINIFS(values, range, criterion, ...)",
    "The least value in the rows that meet all the criteria.",
    'MINIFS([Price], [Qty], ">5")',
    "1.5",
    ranges=RANGES,
    repeats=2,
    relates=True,
)
def extreme_ifs(call: Call) -> Value:
    values, conditions = _read(call, numbers_or_times)
    _, best = tally(call, values.table, conditions, [(values.value.expr, "max" if call.name == "MAXIFS" else "min")])
    answer = Value(best, values.value.dtype)
    return answer if answer.kind in TEMPORAL else filled(call.table, answer)
