"""What sort of value something is."""

from collections.abc import Collection

import polars as pl

from ...values.kinds import NUMERIC, TEMPORAL, Kind
from ..call import Call
from ..reading import decimal_mark, number_in
from ..registry import Category
from ..value import BOOLEAN, NUMBER, TEXT, WHOLE, Error, Value, constant, error, failed, first_failure
from .rounding import to_whole

function = Category("Information")


def _error_code(call: Call) -> pl.Expr:
    failures = call.raw(0).failures
    return first_failure(failures).code if failures else pl.lit(None, TEXT)


def _may_hold_numbers(value: Value) -> bool:
    return value.kind is Kind.TEXT and value.as_read and not value.fixed


def _numerals(call: Call, text: Value) -> pl.Expr:
    """In a text column, what Excel would have opened as a number counts as one. Blank for the rest."""
    mark = decimal_mark(call.table.rules.scope.locale, typed_in_formula=True)
    return pl.when(~text.expr.str.contains(r"^\s*0[0-9]")).then(number_in(text.expr, mark))


def _is(call: Call, kinds: Collection[Kind]) -> pl.Expr:
    value = call.raw(0)
    holds = value.expr.is_not_null() & (value.kind in kinds)
    if _may_hold_numbers(value):
        holds = pl.when(_numerals(call, value).is_not_null()).then(Kind.NUMBER in kinds).otherwise(holds)
    return holds & ~failed(value.failures) if value.failures else holds


@function("ISBLANK(value)", "Whether it is blank.", "ISBLANK([Qty])", "FALSE | FALSE | FALSE | TRUE", catches=True)
def isblank(call: Call) -> Value:
    value = call.raw(0)
    return Value(value.expr.is_null() & ~failed(value.failures), BOOLEAN)


@function(
    "ISNUMBER(value)",
    "Whether it is a number, a date or a time.",
    'ISNUMBER(SEARCH("t", [Item]))',
    "TRUE | TRUE | TRUE | FALSE",
    catches=True,
)
def isnumber(call: Call) -> Value:
    return Value(_is(call, NUMERIC | TEMPORAL), BOOLEAN)


@function("ISTEXT(value)", "Whether it is text.", "ISTEXT([Item])", "TRUE", catches=True)
def istext(call: Call) -> Value:
    return Value(_is(call, [Kind.TEXT]), BOOLEAN)


@function("ISNONTEXT(value)", "Whether it is anything but text.", "ISNONTEXT([Qty])", "TRUE", catches=True)
def isnontext(call: Call) -> Value:
    return Value(~_is(call, [Kind.TEXT]), BOOLEAN)


@function("ISLOGICAL(value)", "Whether it is TRUE or FALSE.", "ISLOGICAL(1 = 2)", "TRUE", catches=True)
def islogical(call: Call) -> Value:
    return Value(_is(call, [Kind.BOOLEAN]), BOOLEAN)


@function("ISERROR(value)", "Whether it is any error.", "ISERROR(1 / 0)", "TRUE", catches=True)
def iserror(call: Call) -> Value:
    return Value(failed(call.raw(0).failures), BOOLEAN)


@function("ISERR(value)", "Whether it is an error other than #N/A.", "ISERR(NA())", "FALSE", catches=True)
def iserr(call: Call) -> Value:
    return Value((_error_code(call) != Error.NA.value).fill_null(False), BOOLEAN)


@function("ISNA(value)", "Whether it is #N/A.", "ISNA(NA())", "TRUE", catches=True)
def isna(call: Call) -> Value:
    return Value(_error_code(call).eq_missing(Error.NA.value), BOOLEAN)


@function("ERROR.TYPE(value)", "The number of an error, from 1 to 7.", "ERROR.TYPE(1 / 0)", "2", catches=True)
def error_type(call: Call) -> Value:
    numbers = {code.value: number for number, code in enumerate(Error, 1)}
    number = call.stage(call.stage(_error_code(call)).replace_strict(numbers, default=None, return_dtype=WHOLE))
    call.fail(number.is_null(), Error.NA, "ERROR.TYPE was given no error")
    return Value(number, WHOLE)


@function("NA()", "The error #N/A, which makes the row a bad one.", "NA()", "#N/A")
def na(call: Call) -> Value:
    return error(Error.NA, "the formula gave NA()")


def _odd(call: Call) -> pl.Expr:
    number = call.numeric(0)
    return (number.expr if number.dtype == WHOLE else to_whole(call.table, call.number(0), "down")) % 2 != 0


@function("ISEVEN(number)", "Whether its whole part is even.", "ISEVEN(4.7)", "TRUE")
def iseven(call: Call) -> Value:
    return Value(~_odd(call), BOOLEAN)


@function("ISODD(number)", "Whether its whole part is odd.", "ISODD(-3)", "TRUE")
def isodd(call: Call) -> Value:
    return Value(_odd(call), BOOLEAN)


@function("N(value)", "A number as it is, TRUE as 1, and text as 0.", "N(TRUE)", "1")
def n(call: Call) -> Value:
    value = call.value(0)
    if value.kind is not Kind.TEXT:
        return call.numeric(0)
    return Value(_numerals(call, value).fill_null(0.0), NUMBER) if _may_hold_numbers(value) else constant(0)


@function("T(value)", "Text as it is, and anything else as empty text.", 'T("a")', "a")
def t(call: Call) -> Value:
    value = call.value(0)
    if _may_hold_numbers(value):
        return Value(pl.when(_numerals(call, value).is_null()).then(call.text(0)).otherwise(pl.lit("")), TEXT)
    return call.text_value(0) if value.kind is Kind.TEXT else constant("")


@function(
    "TYPE(value)", "1 for a number, 2 for text, 4 for true/false, 16 for an error.", 'TYPE("a")', "2", catches=True
)
def type_(call: Call) -> Value:
    sorts = pl.when(failed(call.raw(0).failures)).then(16).when(_is(call, [Kind.TEXT])).then(2)
    return Value(sorts.when(_is(call, [Kind.BOOLEAN])).then(4).otherwise(1).cast(WHOLE), WHOLE)
