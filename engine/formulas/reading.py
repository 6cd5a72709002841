"""Numbers and dates out of text. Each expression is blank where the text is not one."""

import polars as pl

from .value import NUMBER


def number_in(text: pl.Expr, locale: str | None) -> pl.Expr:
    number = text.str.strip_chars().cast(NUMBER, strict=False)
    return pl.when(number.is_finite()).then(number)


def moment_in(text: pl.Expr, locale: str | None) -> pl.Expr:
    return pl.coalesce(
        text.str.strip_chars().str.to_datetime(form, time_unit="us", strict=False)
        for form in ("%Y-%m-%d", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S")
    )


def elapsed_in(text: pl.Expr) -> pl.Expr:
    return text.str.to_time("%H:%M", strict=False).cast(pl.Duration("us"))
