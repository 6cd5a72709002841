"""Choosing between values, and catching errors."""

from collections.abc import Sequence
from functools import reduce

import polars as pl
from msgspec.structs import replace

from ...values.kinds import Kind
from ..call import Call
from ..coercion import alike, filled, sentence, to_boolean
from ..comparison import compare
from ..precision import nudged
from ..ranges import Block, Range, is_number
from ..registry import Category
from ..value import BOOLEAN, NUMBER, WHOLE, Error, Failure, Value, constant, error, failed, first_failure

function = Category("Logic")


def choose(call: Call, cases: Sequence[tuple[Value, Value]], otherwise: Value) -> Value:
    """The value of the first test that holds. Only what is reached on a row can fail there."""
    table = call.table
    open_cases = []
    for test, value in cases:
        test = filled(table, to_boolean(table, test))
        if test.fixed and (test.constant or test.failures):
            otherwise = constant(None).after(test.failures) if test.failures else value
            break
        if not test.fixed:
            open_cases.append((test, value))
    if not open_cases:
        return otherwise
    *values, last = alike(table, [*(value for _, value in open_cases), otherwise])
    failures: list[Failure] = []
    reached = pl.lit(True)
    for (test, _), value in zip(open_cases, values, strict=True):
        failures += [failure.only(reached) for failure in test.failures]
        failures += [failure.only(reached & test.expr) for failure in value.failures]
        reached = call.stage(reached & ~test.expr)
    failures += [failure.only(reached) for failure in last.failures]
    answer = last.expr
    for (test, _), value in reversed(list(zip(open_cases, values, strict=True))):
        answer = pl.when(test.expr).then(value.expr).otherwise(answer)
    integral = all(value.integral or value.constant is None for value in (*values, last))
    return Value(answer, last.dtype, tuple(failures), integral=integral)


def _truth(call: Call, holds: pl.Expr, *inputs: Value) -> Value:
    return call.table.work(lambda _: Value(holds, BOOLEAN), *inputs)


@function(
    "IF(test, then, [otherwise])",
    "One value if the test holds, and another if not.",
    'IF([Qty] > 5, "many", "few")',
    "few | many | many | few",
)
def if_(call: Call) -> Value:
    then = call.raw(1, 0)
    absent = False if then.dtype == BOOLEAN or call.table.rules.cell else None
    return choose(call, [(call.raw(0), then)], call.raw(2, 0 if len(call) > 2 else absent))


@function(
    "IFS(test, then, ...)",
    "The value of the first test that holds.",
    'IFS([Qty] > 8, "top", [Qty] > 5, "middle", TRUE, "low")',
    "low | top | middle | low",
    repeats=2,
)
def ifs(call: Call) -> Value:
    cases = [(call.raw(index), call.raw(index + 1)) for index in range(0, len(call), 2)]
    return choose(call, cases, error(Error.NA, "no test of IFS holds. End it with TRUE and a value"))


@function(
    "SWITCH(value, case, then, [otherwise], ...)",
    "The value that follows the first case equal to the value. One left over at the end is for all others.",
    'SWITCH([Item], "Nut", 1, "Bolt", 2, 0)',
    "1 | 2 | 1 | 0",
)
def switch(call: Call) -> Value:
    value = call.value(0)
    cases = [
        (compare(call.table, "=", value, call.raw(index)), call.raw(index + 1)) for index in range(1, len(call) - 1, 2)
    ]
    unmatched = failing(Error.NA, "SWITCH has no case for {}", value)
    return choose(call, cases, unmatched if len(call) % 2 else call.raw(len(call) - 1))


@function("CHOOSE(position, value, ...)", "The value at a position.", 'CHOOSE(2, "low", "high")', "high")
def choose_(call: Call) -> Value:
    given = call.numeric(0)
    position = nudged(given.expr.cast(NUMBER)).floor()
    cases = [(_truth(call, position == index, given), call.raw(index)) for index in range(1, len(call))]
    return choose(call, cases, failing(Error.VALUE, "CHOOSE has no value at position {}", given))


def failing(code: Error, template: str, shown: Value) -> Value:
    return constant(None).after([Failure.of(pl.lit(True), code, sentence(template, shown))])


@function(
    "IFERROR(value, otherwise)",
    "The value, or another in place of any error.",
    'IFERROR(12 / [Qty], "")',
    "3 | 1.2 | 2 | ",
    catches=True,
)
def iferror(call: Call) -> Value:
    value = call.raw(0)
    if not value.failures:
        return value
    broken = _truth(call, failed(value.failures), value)
    return choose(call, [(broken, call.raw(1))], replace(value, failures=()))


@function("IFNA(value, otherwise)", "The value, or another in place of #N/A.", "IFNA(NA(), 0)", "0", catches=True)
def ifna(call: Call) -> Value:
    value = call.raw(0)
    if not value.failures:
        return value
    missing = first_failure(value.failures).code.eq_missing(Error.NA.value)
    return choose(call, [(_truth(call, missing, value), call.raw(1))], value)


@function(
    "COALESCE(value, ...)",
    "The first value that is neither blank nor empty text. Not in Excel.",
    "COALESCE([Qty], 1)",
    "4 | 10 | 6 | 1",
)
def coalesce(call: Call) -> Value:
    values = [call.raw(index) for index in range(len(call))]
    cases = []
    for value in values[:-1]:
        present = value.expr.str.len_bytes() > 0 if value.kind is Kind.TEXT else value.expr.is_not_null()
        cases.append((_truth(call, present | failed(value.failures), value), value))
    return choose(call, cases, values[-1])


@function(
    "LET(name, value, result, ...)",
    "Give names to values, and use them in the last argument.",
    "LET(net, [Qty] * [Price], net + net * 10%)",
    "2.2 | 22 | 9.9 | 0",
    repeats=2,
)
def let(call: Call) -> Value:
    """The parser has put each value where its name was."""
    return call.raw(len(call) - 1)


def _truths(call: Call) -> tuple[pl.Expr, pl.Expr]:
    """How many of the arguments are true, and how many false. A blank is neither."""
    trues, falses = [pl.lit(0, WHOLE)], [pl.lit(0, WHOLE)]
    for argument in call.many():
        if isinstance(argument, Block):
            call.take(argument.error or constant(None))
            tests = [bool(item) for item in argument.items if isinstance(item, bool) or is_number(item)]
            counts = [pl.lit(tests.count(True)), pl.lit(tests.count(False))]
        elif isinstance(argument, Range):
            test = call.sound(Range(argument.table, to_boolean(argument.table, argument.value))).value.expr
            counts = [call.reduce(argument.table, argument.table.stage(side).sum()) for side in (test, ~test)]
        else:
            test = call.take(to_boolean(call.table, argument)).expr
            counts = [test.fill_null(False), (~test).fill_null(False)]
        trues.append(counts[0].cast(WHOLE))
        falses.append(counts[1].cast(WHOLE))
    true, false = call.stage(pl.sum_horizontal(trues)), call.stage(pl.sum_horizontal(falses))
    if call.table.rules.cell:
        call.fail(true + false == 0, Error.VALUE, f"{call.name} was given nothing that is true or false")
    return true, false


def _row_tests(call: Call) -> list[pl.Expr] | None:
    """The arguments as true/false, if they are all single values: the usual case, which needs no counting."""
    arguments = call.many()
    values = [argument for argument in arguments if isinstance(argument, Value)]
    if len(values) < len(arguments):
        return None
    return [call.take(filled(call.table, to_boolean(call.table, value))).expr for value in values]


@function(
    "AND(test, ...)",
    "Whether every test holds.",
    'AND([Item] = "nut", [Qty] > 5)',
    "FALSE | FALSE | TRUE | FALSE",
    joins=["test"],
)
def and_(call: Call) -> Value:
    tests = _row_tests(call)
    return Value(pl.all_horizontal(tests) if tests else _truths(call)[1] == 0, BOOLEAN)


@function(
    "OR(test, ...)",
    "Whether any test holds.",
    'OR([Item] = {"Bolt", "Cog"})',
    "FALSE | TRUE | FALSE | TRUE",
    joins=["test"],
)
def or_(call: Call) -> Value:
    tests = _row_tests(call)
    return Value(pl.any_horizontal(tests) if tests else _truths(call)[0] > 0, BOOLEAN)


@function("XOR(test, ...)", "Whether an odd number of tests hold.", "XOR(TRUE, TRUE)", "FALSE", joins=["test"])
def xor(call: Call) -> Value:
    tests = _row_tests(call)
    return Value(reduce(pl.Expr.xor, tests) if tests else _truths(call)[0] % 2 == 1, BOOLEAN)


@function("NOT(test)", "The opposite of a test.", "NOT(1 = 2)", "TRUE")
def not_(call: Call) -> Value:
    return Value(~call.flag(0), BOOLEAN)


@function("TRUE()", "The value TRUE.", "TRUE()", "TRUE")
def true(call: Call) -> Value:
    return constant(True)


@function("FALSE()", "The value FALSE.", "FALSE()", "FALSE")
def false(call: Call) -> Value:
    return constant(False)
