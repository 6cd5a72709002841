"""A value as the type that an operator or function wants. A blank stays blank."""

from collections.abc import Callable, Sequence
from datetime import datetime, time
from decimal import Decimal

import polars as pl
from msgspec.structs import replace

from ..model.problems import ChainsheetError
from ..values.kinds import NUMERIC, TEMPORAL, Kind
from . import serials
from .formatting.plain import as_text
from .precision import at_excel_digits
from .reading import decimal_mark, elapsed_in, moment_in, number_in
from .table import Table
from .value import (
    BLANK,
    BOOLEAN,
    DATE,
    DATETIME,
    DECIMAL_DIGITS,
    DURATION,
    NUMBER,
    TEXT,
    WHOLE,
    Error,
    Failure,
    Value,
    constant,
)

_LONGEST_QUOTE = 60
_ZEROS = {Kind.TEXT: "", Kind.BOOLEAN: False}


def sentence(template: str, *shown: Value | pl.Expr) -> pl.Expr:
    """A message with each `{}` replaced by a value. A bare expression is a number."""
    pieces = [pl.lit(piece) for piece in template.split("{}", len(shown))]
    values = [value if isinstance(value, Value) else Value(value.cast(NUMBER), NUMBER) for value in shown]
    parts = [part for pair in zip(pieces, map(_quoted, values), strict=False) for part in pair]
    return pl.concat_str(*parts, pieces[-1])


def _quoted(value: Value) -> pl.Expr:
    text = as_text(value.expr, value.dtype)
    if value.kind is Kind.TEXT:
        text = pl.format('"{}"', text.str.head(_LONGEST_QUOTE))
    return text.fill_null("a blank")


def _unfit(value: Value, read: pl.Expr, wanted: str) -> Failure:
    """Empty text is a blank, and so fits."""
    where = read.is_null() & (value.expr.str.len_bytes() > 0)
    return Failure.of(where, Error.VALUE, sentence(f"{{}} is not {wanted}", value))


def refuse_nested(value: Value) -> None:
    if value.dtype.is_nested():
        raise ChainsheetError(f"a {value.kind} cannot be worked on here. Use Expand lists or Flatten first.")


def _convert(table: Table, value: Value, how: Callable[[Table, Value], Value]) -> Value:
    refuse_nested(value)
    return table.work(lambda table: how(table, value), value)


def _retyped(value: Value, dtype: pl.DataType) -> Value:
    if value.kind is Kind.BLANK:
        return constant(None, dtype).after(value.failures) if value.fixed else _cast(value, dtype)
    return value


def _cast(value: Value, dtype: pl.DataType) -> Value:
    cast = value.becomes(value.expr.cast(dtype, strict=False), dtype)
    return replace(cast, integral=value.kind in (Kind.WHOLE, Kind.BLANK))


def to_numeric(table: Table, value: Value) -> Value:
    """A whole number, number or decimal. A date is its serial number, and text is read."""
    value = _retyped(value, WHOLE)
    return value if value.kind in NUMERIC else _convert(table, value, _numeric)


def _numeric(table: Table, value: Value) -> Value:
    if value.kind is Kind.BOOLEAN:
        return _cast(value, WHOLE)
    if value.kind in TEMPORAL:
        return value.becomes(serials.serial(value.expr, value.kind), WHOLE if value.dtype == DATE else NUMBER)
    locale = table.rules.scope.locale
    number = table.stage(number_in(value.expr, decimal_mark(locale, typed_in_formula=value.fixed)))
    rest = table.stage(pl.when(number.is_null()).then(value.expr))
    moment, elapsed = table.stage(moment_in(rest, locale)), table.stage(elapsed_in(rest))
    read = table.stage(
        pl.coalesce(number, serials.serial(moment, Kind.DATETIME), serials.serial(elapsed, Kind.DURATION))
    )
    unfit = _unfit(value, read, "a number")
    if table.rules.cell:
        unfit = replace(unfit, where=read.is_null() & value.expr.is_not_null())
    return value.becomes(read, NUMBER, unfit)


def to_number(table: Table, value: Value) -> Value:
    value = to_numeric(table, value)
    if isinstance(value.constant, int | Decimal):
        return constant(float(value.constant)).after(value.failures)
    return value if value.dtype == NUMBER else _convert(table, value, lambda _, value: _cast(value, NUMBER))


def to_decimal(table: Table, value: Value, scale: int) -> Value:
    """For a whole number, a constant, or a decimal with no more places than `scale`."""
    dtype = pl.Decimal(DECIMAL_DIGITS, scale)

    def widen(table: Table, value: Value) -> Value:
        wider = table.stage(value.expr.cast(dtype, strict=False))
        message = sentence(f"{{}} needs more than the {DECIMAL_DIGITS} digits of a decimal", value)
        return value.becomes(wider, dtype, Failure.of(wider.is_null() & value.expr.is_not_null(), Error.NUM, message))

    return value if value.dtype == dtype else _convert(table, value, widen)


def exact(value: Value) -> Value:
    """A number typed in a formula, such as 0.15, as the decimal that was meant."""
    if isinstance(value.constant, float) and (not value.constant or 1e-9 <= abs(value.constant) < 1e15):
        meant = Decimal(f"{Decimal(f'{value.constant:.15g}'):f}")
        return constant(meant).after(value.failures) if len(str(meant)) <= 14 else value
    return value


def to_text(table: Table, value: Value) -> Value:
    value = _retyped(value, TEXT)
    if value.kind is Kind.TEXT:
        return value
    plain = to_numeric(table, value) if table.rules.cell and value.kind in TEMPORAL else value
    return table.work(lambda _: plain.becomes(as_text(plain.expr, plain.dtype), TEXT), plain)


def to_boolean(table: Table, value: Value) -> Value:
    value = _retyped(value, BOOLEAN)
    return value if value.kind is Kind.BOOLEAN else _convert(table, value, _boolean)


def _boolean(table: Table, value: Value) -> Value:
    if value.kind is not Kind.TEXT:
        return value.becomes(to_numeric(table, value).expr != 0, BOOLEAN)
    word = table.stage(value.expr.str.strip_chars().str.to_lowercase())
    read = table.stage(pl.when(word.is_in(["true", "false"])).then(word == "true"))
    return value.becomes(read, BOOLEAN, _unfit(value, read, "TRUE or FALSE"))


def to_moment(table: Table, value: Value) -> Value:
    """A date or a date-time."""
    value = _retyped(value, DATE)
    if value.dtype in (DATE, DATETIME):
        return value
    moment = _convert(table, value, _moment)
    if isinstance(moment.constant, datetime) and moment.constant.time() == time.min:
        return constant(moment.constant.date())
    return moment


def _moment(table: Table, value: Value) -> Value:
    if value.kind is Kind.TEXT:
        written = table.stage(moment_in(value.expr, table.rules.scope.locale))
        rest = table.stage(pl.when(written.is_null()).then(value.expr))
        days = pl.coalesce(rest.cast(NUMBER, strict=False), serials.serial(elapsed_in(rest), Kind.DURATION))
        read = table.stage(pl.coalesce(written, serials.from_serial(table.stage(days))))
        return value.becomes(read, DATETIME, _unfit(value, read, "a date"))
    number = to_number(table, value)
    read = table.stage(serials.from_serial(number.expr))
    where = read.is_null() & number.expr.is_not_null()
    outside = Failure.of(where, Error.NUM, sentence("{} is not the serial number of a date", number))
    if number.integral:
        return number.becomes(read.dt.date(), DATE, outside)
    return number.becomes(read, DATETIME, outside)


def without_empty_text(table: Table, value: Value) -> Value:
    """So that what IF(test, [Name], "") leaves out is left out of an aggregate."""
    if value.kind is not Kind.TEXT:
        return value
    return table.work(lambda _: value.becomes(pl.when(value.expr != "").then(value.expr), TEXT), value)


def as_key(table: Table, value: Value) -> Value:
    """Equal wherever Group would take the values as equal."""
    if value.kind is Kind.NUMBER:
        return table.work(lambda _: value.becomes(at_excel_digits(value.expr), NUMBER), value)
    return without_empty_text(table, value)


def filled(table: Table, value: Value) -> Value:
    """With blanks as 0, "" or FALSE."""
    if value.fixed and value.constant is not None:
        return value
    zero = constant(_ZEROS.get(value.kind, 0), value.dtype)
    if value.fixed:
        return zero.after(value.failures)
    return replace(value, expr=table.stage(value.expr.fill_null(zero.expr)))


def alike(table: Table, values: Sequence[Value]) -> list[Value]:
    """The values in the one type that holds them all. Beside other types, "" is a blank."""
    others = [value for value in values if value.kind is not Kind.BLANK and value.constant != ""]
    if not others:
        others = [value for value in values if value.kind is not Kind.BLANK]
    elif any(value.kind is not Kind.TEXT for value in others):
        values = [constant(None).after(value.failures) if value.constant == "" else value for value in values]
    dtype = _common_type(others)
    return [_as_type(table, value, dtype) for value in values]


def _common_type(values: Sequence[Value]) -> pl.DataType:
    kinds = {value.kind for value in values}
    if all(value.dtype == values[0].dtype for value in values):
        return values[0].dtype if values else BLANK
    if kinds == {Kind.DATE, Kind.DATETIME}:
        return DATETIME
    if {value.kind for value in values if value.constant != 0} <= {Kind.TIME, Kind.DURATION}:
        return DURATION if kinds & TEMPORAL else NUMBER
    if Kind.DECIMAL in kinds and all(exact(value).kind in (Kind.WHOLE, Kind.DECIMAL) for value in values):
        return pl.Decimal(DECIMAL_DIGITS, max(exact(value).scale for value in values))
    if kinds <= {Kind.WHOLE, Kind.BOOLEAN, Kind.DATE}:
        return WHOLE
    return NUMBER if kinds <= NUMERIC | TEMPORAL | {Kind.BOOLEAN} else TEXT


def _as_type(table: Table, value: Value, dtype: pl.DataType) -> Value:
    if value.dtype == dtype or value.kind is Kind.BLANK:
        return _retyped(value, dtype)
    if isinstance(dtype, pl.Decimal):
        return to_decimal(table, exact(value), dtype.scale)
    if dtype in (DATETIME, DURATION):
        return _convert(table, value, lambda _, value: _cast(value, dtype))
    return {TEXT: to_text, NUMBER: to_number}.get(dtype, to_numeric)(table, value)
