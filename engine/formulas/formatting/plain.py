"""The text that `&` makes of a value."""

import math
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Context, Decimal

import polars as pl

from ...model.limits import EXCEL_DIGITS
from ...values.kinds import Kind
from ...values.plain_text import plain_text
from ..precision import EXACT_EXPONENTS, decimal_digits
from ..value import TEXT, normalised

# Excel writes a number out in full if that takes no more characters than this.
_WIDEST = 20
_FIFTEEN_DIGITS = Context(EXCEL_DIGITS, ROUND_HALF_UP)


def as_text(expr: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """Numbers to 15 digits, and dates and times as ISO text. A blank stays blank."""
    value = normalised(expr, dtype)
    if value.kind is Kind.NUMBER:
        return in_batches(value.expr, general_numbers)
    if value.scale:
        return value.expr.cast(TEXT).str.strip_chars_end("0").str.strip_suffix(".")
    return plain_text(value.expr, value.dtype)


def in_batches(expr: pl.Expr, texts: Callable[[pl.Series], pl.Series]) -> pl.Expr:
    """For work of several stages, which as one expression would repeat each stage many times."""
    return expr.map_batches(texts, TEXT, is_elementwise=True)


def general_number(number: float) -> str:
    """`general_numbers` for one number, at a small part of the cost."""
    if not math.isfinite(number):
        return "#NUM!"
    size = abs(number)
    exact = 10.0 ** EXACT_EXPONENTS[0] <= size < 10.0 ** EXACT_EXPONENTS[-1]
    rounded = _FIFTEEN_DIGITS.normalize(Decimal(size if exact else repr(size)))
    digits, exponent = "".join(map(str, rounded.as_tuple().digits)), rounded.adjusted()
    if exponent >= _WIDEST or len(digits) - exponent >= _WIDEST:
        text = f"{digits[0]}.{digits[1:]}".rstrip(".") + f"E{exponent:+03}"
    elif exponent < 0:
        text = "0." + "0" * (-exponent - 1) + digits
    else:
        text = f"{digits[: exponent + 1].ljust(exponent + 1, '0')}.{digits[exponent + 1 :]}".rstrip(".")
    return "-" + text if number < 0 else text


def general_numbers(numbers: pl.Series) -> pl.Series:
    texts = numbers.cast(TEXT).str.strip_suffix(".0")
    # polars' shortest form is already right if it is short and has no exponent.
    odd = (texts.str.len_bytes() > EXCEL_DIGITS + 1) | texts.str.contains_any(["e", "n", "N"])
    odd = odd | (numbers.abs() >= 10.0**EXCEL_DIGITS) | (texts == "-0")
    if not odd.any():
        return texts
    return texts.scatter(odd.arg_true(), _written_out(numbers.filter(odd)))


def _written_out(numbers: pl.Series) -> pl.Series:
    digits, exponent, number = pl.col("digits"), pl.col("exponent"), pl.col("number")
    places = (exponent + 1).clip(0, _WIDEST)
    scientific = pl.concat_str(
        pl.concat_str(digits.str.head(1), pl.lit("."), digits.str.slice(1)).str.strip_suffix("."),
        pl.when(exponent < 0).then(pl.lit("E-")).otherwise(pl.lit("E+")),
        exponent.abs().cast(TEXT).str.zfill(2),
    )
    whole = digits.str.head(places).str.pad_end(places.clip(1), "0")
    fraction = digits.str.slice(places).str.zfill((digits.str.len_bytes() - exponent - 1).clip(0, _WIDEST))
    plain = pl.concat_str(whole, pl.lit("."), fraction).str.strip_suffix(".")
    too_wide = (exponent >= _WIDEST) | (digits.str.len_bytes() - exponent >= _WIDEST)
    size = pl.when(~number.is_finite()).then(pl.lit("#NUM!")).when(too_wide).then(scientific).otherwise(plain)
    return (
        decimal_digits(numbers)
        .with_columns(digits.cast(TEXT).str.strip_chars_end("0"), number=numbers)
        .select(pl.when(number < 0).then(pl.lit("-")).otherwise(pl.lit("")) + size)
        .to_series()
    )
