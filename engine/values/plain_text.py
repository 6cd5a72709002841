"""Values as text that reads back as the same values."""

import polars as pl

_SECOND = 1_000_000


def plain_text(values: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """Numbers have at most 15 digits, as in Excel; dates and times are ISO; lists and records are JSON."""
    if dtype.is_float():
        return values.cast(pl.Float64).round_sig_figs(15).cast(pl.String).str.strip_suffix(".0")
    if dtype == pl.Boolean:
        return values.cast(pl.String).str.to_uppercase()
    if dtype == pl.Datetime:
        return values.dt.to_string("%Y-%m-%d %H:%M:%S%.f")
    if dtype == pl.Time:
        return values.dt.to_string("%H:%M:%S%.f")
    if dtype == pl.Duration:
        return _hours_minutes_seconds(values.dt.total_microseconds())
    if dtype.is_nested():
        wrapped = pl.struct(values.alias("v")).struct.json_encode()
        return pl.when(values.is_not_null()).then(wrapped.str.strip_prefix('{"v":').str.head(-1))
    return values.bin.encode("base64") if dtype == pl.Binary else values.cast(pl.String)


def _hours_minutes_seconds(microseconds: pl.Expr) -> pl.Expr:
    seconds, fraction = microseconds.abs() // _SECOND, microseconds.abs() % _SECOND
    return pl.format(
        "{}{}:{}:{}{}",
        pl.when(microseconds < 0).then(pl.lit("-")).otherwise(pl.lit("")),
        seconds // 3600,
        (seconds // 60 % 60).cast(pl.String).str.zfill(2),
        (seconds % 60).cast(pl.String).str.zfill(2),
        ("." + fraction.cast(pl.String).str.zfill(6)).str.strip_chars_end("0").str.strip_suffix("."),
    )
