"""Functions that look at the rows before and after this one, within its group."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import polars as pl

from ...model.limits import GENERATED_ROWS
from ...values.hidden import column
from ...values.kinds import Kind
from ..call import Call
from ..coercion import as_key
from ..conditions import condition, sort_key, tally
from ..pooling import numbers_or_times
from ..ranges import Range
from ..registry import Category
from ..value import BOOLEAN, NUMBER, WHOLE, Error, Value, carried
from .logic import choose
from .totals import addable, addends, mean_from, total_from

function = Category("Other rows")
across_rows = partial(function, whole_table=True, by_row=True)


def _row_count(call: Call, least: int) -> int:
    count = call.option(1, 1)
    if not least <= count <= GENERATED_ROWS:
        raise call.refuse(1, f"a count of {least} or more")
    return count


@across_rows("ROW()", "This row's number, from 1.", "ROW()", "1 | 2 | 3 | 4")
def row(call: Call) -> Value:
    return Value(call.table.within_groups(pl.int_range(pl.len()) + 1), WHOLE)


@across_rows(
    "OCCURRENCE(key, ...)",
    "1 in the first row with these keys, 2 in the second, and so on. Not in Excel.",
    "OCCURRENCE([Item])",
    "1 | 1 | 2 | 1",
)
def occurrence(call: Call) -> Value:
    keys = [call.stage(as_key(call.table, call.value(index)).expr) for index in range(len(call))]
    keys = list({key.meta.output_name(): key for key in [*keys, *map(column, call.table.by)]}.values())
    return Value(pl.int_range(pl.len()).over(keys) + 1, WHOLE)


def _neighbour(call: Call, direction: int) -> Value:
    value, steps, table = call.raw(0), _row_count(call, 0) * direction, call.table

    def moved(expr: pl.Expr) -> pl.Expr:
        return table.within_groups(table.stage(expr).shift(steps))

    other = Value(moved(value.expr), value.dtype, carried(value.failures, moved), integral=value.integral)
    return choose(call, [(Value(moved(pl.lit(True)), BOOLEAN), other)], call.raw(2)) if call.given(2) else other


@across_rows(
    "PREVIOUS(value, [rows], [otherwise])",
    "The value in the row before, or some rows before. Not in Excel.",
    "PREVIOUS([Qty], 1, 0)",
    "0 | 4 | 10 | 6",
)
def previous(call: Call) -> Value:
    return _neighbour(call, 1)


@across_rows(
    "NEXT(value, [rows], [otherwise])",
    "The value in the row after, or some rows after. Not in Excel.",
    "NEXT([Item], 2)",
    "Nut | Cog |  | ",
)
def next_(call: Call) -> Value:
    return _neighbour(call, -1)


def _own(call: Call, value: Value) -> Value:
    """A row whose value is an error fails alone, and counts as a blank for the others."""
    call.take(value)
    return Value(call.stage(value.masked), value.dtype, integral=value.integral)


def _so_far(call: Call, *, mean: bool) -> Value:
    value, table = _own(call, addable(call.table, call.raw(0))), call.table

    def summed(part: pl.Expr) -> pl.Expr:
        total = table.within_groups(table.stage(part.fill_null(strategy="zero")).cum_sum())
        if len(call) == 1:
            return total
        return total - table.within_groups(total.shift(_row_count(call, 1))).fill_null(strategy="zero")

    total = total_from(call, value, list(map(summed, addends(value))))
    return mean_from(call, total, summed(value.expr.is_not_null().cast(WHOLE))) if mean else total


def _best_so_far(call: Call, *, greatest: bool) -> Value:
    value = _own(call, numbers_or_times(call.table, call.raw(0)))
    # polars has no rolling extreme of decimals, so their ranks stand in for them.
    ranked = value.kind is Kind.DECIMAL
    numbers = call.stage(value.expr.rank("dense") if ranked else value.expr.to_physical())
    if len(call) == 1:
        best = (numbers.cum_max() if greatest else numbers.cum_min()).forward_fill()
    else:
        best = (numbers.rolling_max if greatest else numbers.rolling_min)(_row_count(call, 1), min_samples=1)
    best = call.table.within_groups(best)
    answer = value.expr.drop_nulls().unique().sort().gather(best - 1, null_on_oob=True) if ranked else best
    return Value(answer.cast(value.dtype), value.dtype)


def _running_and_moving(
    running: str, moving: str, what: str, answers: tuple[str, str], build: Callable[[Call], Value]
) -> None:
    summary = f"The {what} of this row and all before it. Not in Excel."
    across_rows(f"{running}(value)", summary, f"{running}([Qty])", answers[0])(build)
    summary = f"The {what} of the last few rows, ending with this one. Not in Excel."
    across_rows(f"{moving}(value, rows)", summary, f"{moving}([Qty], 2)", answers[1])(build)


_running_and_moving(
    "RUNNINGTOTAL", "MOVINGSUM", "total", ("4 | 14 | 20 | 20", "4 | 14 | 16 | 6"), partial(_so_far, mean=False)
)
_running_and_moving(
    "RUNNINGAVERAGE",
    "MOVINGAVERAGE",
    "mean",
    ("4 | 7 | 6.66666666666667 | 6.66666666666667", "4 | 7 | 8 | 6"),
    partial(_so_far, mean=True),
)
_running_and_moving(
    "RUNNINGMAX", "MOVINGMAX", "greatest", ("4 | 10 | 10 | 10", "4 | 10 | 10 | 6"), partial(_best_so_far, greatest=True)
)
_running_and_moving("RUNNINGMIN", "MOVINGMIN", "least", ("4", "4 | 4 | 6 | 6"), partial(_best_so_far, greatest=False))


@across_rows(
    "RANK(value, [among], [ascending])",
    "A value's place, with the largest first, among a column or with none given among all the rows. "
    "Ties share the best place.",
    "RANK([Price])",
    "4 | 2 | 3 | 1",
    also=["RANK.EQ"],
    ranges=["among"],
    relates=True,
)
@across_rows(
    "RANK.AVG(value, [among], [ascending])",
    "The same as RANK, but ties share the mean of their places.",
    "RANK.AVG(LEN([Item]), , TRUE)",
    "2 | 4 | 2 | 2",
    ranges=["among"],
    relates=True,
)
def rank(call: Call) -> Value:
    ascending, mean = call.option(2, False), call.name == "RANK.AVG"
    if not call.given(1) or _ranks_its_own_column(call):
        return _ranked(call, "average" if mean else "min", ascending=ascending)
    value, among = numbers_or_times(call.table, call.raw(0)), call.range(1, numbers=True)
    ahead, level = (
        tally(call, among.table, [condition(call, among, sign, value)])[0] for sign in ("<" if ascending else ">", "=")
    )
    call.fail((level == 0) & value.expr.is_not_null(), Error.NA, "{} is not among the values to rank", value)
    place = pl.when(level > 0).then(ahead + (level + 1) * 0.5 if mean else ahead + 1)
    return Value(place, NUMBER if mean else WHOLE)


def _ranks_its_own_column(call: Call) -> bool:
    value, among = call.raw(0), call.arguments[1]
    return isinstance(among, Range) and among.table is call.table and among.value.expr.meta.eq(value.expr)


def _ranked(call: Call, method: Literal["min", "average", "dense"], *, ascending: bool) -> Value:
    key = call.stage(sort_key(_own(call, numbers_or_times(call.table, call.raw(0)))))
    dtype = NUMBER if method == "average" else WHOLE
    return Value(call.table.within_groups(key.rank(method, descending=not ascending)).cast(dtype), dtype)


@across_rows(
    "DENSERANK(value, [ascending])",
    "A value's place among all the rows, with no gaps after ties. Not in Excel.",
    "DENSERANK(LEN([Item]))",
    "2 | 1 | 2 | 2",
)
def denserank(call: Call) -> Value:
    return _ranked(call, "dense", ascending=call.option(1, False))
