"""Values as text that reads back as the same values."""

import polars as pl

from .hidden import HIDDEN
from .nested import AnyType, map_leaves

_SECOND = 1_000_000
_INFINITIES = {"inf": "Infinity", "-inf": "-Infinity"}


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
        return _as_json(values, dtype)
    return values.bin.encode("base64") if dtype == pl.Binary else values.cast(pl.String)


def _as_json(values: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """Polars would write infinity as null. So numbers go as marked text, and the finite ones are then set free."""
    wrapped = pl.struct(map_leaves(values, dtype, _marked).alias("v")).struct.json_encode()
    text = wrapped.str.strip_prefix('{"v":').str.head(-1).str.replace_all(f'"{HIDDEN}(-?[0-9][-+0-9.e]*)"', "${1}")
    return pl.when(values.is_not_null()).then(text)


def _marked(values: pl.Expr, dtype: AnyType) -> pl.Expr:
    if not dtype.is_float():
        return values
    text = values.fill_nan(None).cast(pl.String)
    return pl.when(values.is_finite()).then(HIDDEN + text).otherwise(text.replace(_INFINITIES))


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
