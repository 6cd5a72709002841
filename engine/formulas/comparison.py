"""The operators = <> < <= > and >=. Text ignores letter case, and numbers compare at 15 digits."""

import operator
from collections.abc import Callable

import polars as pl
from msgspec.structs import replace

from ..model.limits import EXCEL_DIGITS
from ..values.kinds import TEMPORAL, Kind
from .coercion import filled, refuse_nested, to_boolean, to_moment, to_number, to_numeric, to_text
from .precision import NEAR, equal_range, significant
from .serials import microseconds
from .table import Table
from .value import BOOLEAN, WHOLE, Value

COMPARISONS: dict[str, Callable[[pl.Expr, pl.Expr], pl.Expr]] = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
# Between types, Excel puts every number before any text, and any text before FALSE.
_EXCEL_ORDER = {Kind.TEXT: 1, Kind.BOOLEAN: 2}
_LONG_AGO = -(2**62)


def compare(table: Table, sign: str, left: Value, right: Value) -> Value:
    """Never blank."""
    refuse_nested(left)
    refuse_nested(right)
    if left.fixed and not right.fixed:
        return compare(table, _MIRRORED.get(sign, sign), right, left).after(left.failures)
    return table.work(lambda table: _compare(table, sign, left, right), left, right)


def _compare(table: Table, sign: str, left: Value, right: Value) -> Value:
    test, failures = COMPARISONS[sign], (*left.failures, *right.failures)
    ranks = [_EXCEL_ORDER.get(side.kind, 0) for side in (left, right)]
    if table.rules.cell and ranks[0] != ranks[1] and Kind.BLANK not in (left.kind, right.kind):
        return Value(test(pl.lit(ranks[0]), pl.lit(ranks[1])), BOOLEAN, failures)
    if right.constant == "" and left.kind is not Kind.TEXT:
        return Value(test(left.expr.is_null().cast(WHOLE), pl.lit(1)), BOOLEAN, failures)
    answer = _compare_as_one_type(table, sign, left, right)
    if not is_whole_beside_text(left, right):
        return answer
    return replace(answer, expr=test(every_digit(left), every_digit(right)).fill_null(answer.expr))


def is_whole_beside_text(left: Value, right: Value) -> bool:
    """Such text may be an id with more digits than a number holds."""
    whole = any(side.kind in (Kind.WHOLE, Kind.DECIMAL) and not side.scale for side in (left, right))
    return whole and Kind.TEXT in (left.kind, right.kind)


def every_digit(value: Value) -> pl.Expr:
    """A whole number, or text that is too long to be read as one exactly. Blank for other text."""
    if value.kind is not Kind.TEXT:
        return value.masked.to_physical().cast(pl.Int128)
    long = pl.when(value.expr.str.len_bytes() > EXCEL_DIGITS).then(value.masked)
    return long.str.strip_chars().cast(pl.Int128, strict=False)


def _compare_as_one_type(table: Table, sign: str, left: Value, right: Value) -> Value:
    left, right = _comparable(table, left, right)
    test, failures = COMPARISONS[sign], (*left.failures, *right.failures)
    if left.kind in TEMPORAL:
        counts = (microseconds(side.expr, side.kind).fill_null(_LONG_AGO) for side in (left, right))
        return Value(test(*counts), BOOLEAN, failures)
    one, other = filled(table, left), filled(table, right)
    if one.kind is Kind.TEXT:
        if other.constant == "" or (isinstance(other.constant, str) and _caseless(sign, other.constant)):
            return Value(test(one.expr, other.expr), BOOLEAN, failures)
        if isinstance(other.constant, str) and other.constant.isascii() and sign in ("=", "<>"):
            same = _same_text(table, one.expr, other.constant)
            return Value(same if sign == "=" else ~same, BOOLEAN, failures)
        return Value(test(one.expr.str.to_lowercase(), other.expr.str.to_lowercase()), BOOLEAN, failures)
    if one.kind is Kind.NUMBER:
        return Value(_numbers(table, sign, one, other), BOOLEAN, failures)
    return Value(test(one.expr, other.expr), BOOLEAN, failures)


def _same_text(table: Table, text: pl.Expr, typed: str) -> pl.Expr:
    """Changing case is slow, so it is done only to texts that lie between the typed one's two cases."""
    exactly = table.stage(text == typed)
    alike = (text.str.len_bytes() == len(typed)) & text.is_between(pl.lit(typed.upper()), pl.lit(typed.lower()))
    return exactly | pl.when(alike & ~exactly).then(text).str.to_lowercase().eq_missing(typed.lower())


def _caseless(sign: str, text: str) -> bool:
    return sign in ("=", "<>") and text.lower() == text.upper()


def conversion_for(left: Value, right: Value) -> Callable[[Table, Value], Value]:
    """What to do to both so that they compare. Text beside another type is read as that type."""
    kinds = {left.kind, right.kind} - {Kind.BLANK}
    if kinds == {Kind.TEXT}:
        return to_text
    if kinds and kinds <= {Kind.BOOLEAN, Kind.TEXT}:
        return to_boolean
    if kinds and kinds <= {Kind.DATE, Kind.DATETIME, Kind.TEXT}:
        return to_moment
    return to_numeric


def _comparable(table: Table, left: Value, right: Value) -> tuple[Value, Value]:
    convert = conversion_for(left, right)
    left, right = convert(table, left), convert(table, right)
    if Kind.NUMBER in (left.kind, right.kind):
        return to_number(table, left), to_number(table, right)
    return left, right


def _numbers(table: Table, sign: str, left: Value, right: Value) -> pl.Expr:
    if isinstance(right.constant, float):
        low, high = equal_range(right.constant)
        if sign in ("=", "<>"):
            equal = left.expr.is_between(low, high)
            return equal if sign == "=" else ~equal
        return COMPARISONS[sign](left.expr, pl.lit(low if sign in ("<", ">=") else high))
    gap = (left.expr - right.expr).abs()
    near = table.stage((gap > 0) & (gap <= left.expr.abs() * NEAR))
    return COMPARISONS[sign](significant(left.expr, near), significant(right.expr, near))
