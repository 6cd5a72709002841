"""Floating-point arithmetic that comes out as Excel's does, to 15 significant digits."""

from decimal import Decimal

import polars as pl

from ..model.limits import EXCEL_DIGITS
from .value import NUMBER, TEXT, WHOLE

EPSILON = 2.0**-52
# Two numbers that agree to 15 digits differ by less than this part of their size.
NEAR = 10.0 ** (1 - EXCEL_DIGITS)
LARGEST_POWER = 308
EXACT_EXPONENTS = range(-8, EXCEL_DIGITS + 1)
"""Between these powers of ten, a number's 15 digits come from one exact multiplication."""
# Numbers of this size are 1/4096 apart, so adding it rounds to that grid.
_SUM_GRID = 1.5 * 2.0**40


def divide(top: pl.Expr, bottom: pl.Expr | float) -> pl.Expr:
    """polars divides by a lone number by multiplying with its reciprocal, which can miss the last bit."""
    return top / (top * 0.0 + bottom)


def power_of_ten(exponent: pl.Expr) -> pl.Expr:
    """From a table, since `pow` is slow and on some platforms inexact. For exponents from 0 up."""
    powers = pl.Series([float(f"1e{power}") for power in range(LARGEST_POWER + 1)])
    return exponent.clip(0, LARGEST_POWER).replace_strict(range(len(powers)), powers, return_dtype=NUMBER)


def snapped(total: pl.Expr, size: pl.Expr) -> pl.Expr:
    """Zero where terms of this size cancel and leave only their rounding error."""
    return pl.when(total.abs() < size * (2 * EPSILON)).then(0.0).otherwise(total)


def significant(number: pl.Expr, where: pl.Expr) -> pl.Expr:
    """Rounded to 15 digits. That is slow, so it is done only `where` it could matter."""
    return pl.coalesce(pl.when(where).then(number).round_sig_figs(EXCEL_DIGITS), number)


def at_excel_digits(number: pl.Expr) -> pl.Expr:
    """So that 0.1 + 0.2 is 0.3. Numbers too long to have a fraction keep every digit."""
    number = number.cast(pl.Float64)
    size = number.abs()
    # Rounding is slow, and most amounts plainly need none.
    return significant(number, (size < 10.0**EXCEL_DIGITS) & ((size >= 1e9) | (number.round(6) != number)))


def nudged[Number: (pl.Expr, float)](number: Number) -> Number:
    """For cutting to a whole number, so that 2.9999999999999996, which Excel shows as 3, is 3."""
    return number * (1 + 1e-15)


def half_away(number: pl.Expr) -> pl.Expr:
    """To the nearest whole number, from 15 digits. A nudge settles all but a very few rows."""
    surely, perhaps = ((number * (1 + nudge)).round(mode="half_away_from_zero") for nudge in (2 * EPSILON, NEAR))
    doubtful = pl.when(surely != perhaps).then(number)
    return pl.coalesce(doubtful.round_sig_figs(EXCEL_DIGITS).round(mode="half_away_from_zero"), surely)


def equal_range(number: float) -> tuple[float, float]:
    """The least and the greatest number that agree with this one to 15 digits."""
    if not number:
        return 0.0, 0.0
    size = Decimal(f"{abs(number):.{EXCEL_DIGITS - 1}e}")
    half = Decimal(5).scaleb(size.adjusted() - EXCEL_DIGITS)
    below = half / 10 if size == Decimal(1).scaleb(size.adjusted()) else half
    low, high = min(float(size - below), abs(number)), max(float(size + half), abs(number))
    return (low, high) if number > 0 else (-high, -low)


def coarse_part(number: pl.Expr) -> pl.Expr:
    """The part of a number that adds up with no rounding error, in whatever order the rows come.

    What is left over is so small that the error in its own sum does not reach the total.
    """
    return number + _SUM_GRID - _SUM_GRID


def decimal_digits(numbers: pl.Series) -> pl.DataFrame:
    """Each number's size as `digits` (15 of them, or 0) times ten to the power of `exponent` - 14."""
    size, scale, scaled, digits, exponent, far = map(pl.col, ("size", "scale", "scaled", "digits", "exponent", "far"))
    powers = pl.Series([float(f"1e{power}") for power in EXACT_EXPONENTS])
    whole, top = scaled.floor(), 10**EXCEL_DIGITS
    rises = scaled - whole - 0.5 + _lost_in_product(size, scale, scaled) >= 0
    # Elsewhere the power of ten is inexact, so the digits come from the shortest text that is the number.
    written = far.str.extract(r"^[0-9.]+", 0).str.replace(".", "", literal=True).str.pad_end(17, "0").str.head(17)
    return (
        pl.LazyFrame({"size": numbers.abs(), "place": powers.search_sorted(numbers.abs(), "right")})
        .with_columns(
            exponent=pl.col("place").cast(WHOLE) - 1 + EXACT_EXPONENTS[0],
            far=pl.when(~size.is_between(powers[0], float(top), "left")).then(size).cast(TEXT),
        )
        .with_columns(scale=power_of_ten(EXCEL_DIGITS - 1 - exponent))
        .with_columns(scaled=size * scale)
        .with_columns(
            digits=pl.coalesce((written.cast(WHOLE) + 50) // 100, whole.cast(WHOLE, strict=False) + rises),
            exponent=pl.when(size == 0).then(0).otherwise(pl.coalesce(far.str.extract("e(.*)").cast(WHOLE), exponent)),
        )
        .select(
            digits=pl.when(digits >= top).then(digits // 10).otherwise(digits),
            exponent=exponent + (digits >= top).cast(WHOLE),
        )
        .collect(engine="in-memory")
    )


def _lost_in_product(left: pl.Expr, right: pl.Expr, product: pl.Expr) -> pl.Expr:
    """The rounding error of a multiplication, by Dekker's method of halves."""
    left_high, right_high = (side * (2.0**27 + 1) - (side * (2.0**27 + 1) - side) for side in (left, right))
    left_low, right_low = left - left_high, right - right_high
    return left_high * right_high - product + left_high * right_low + left_low * right_high + left_low * right_low
