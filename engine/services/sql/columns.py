"""From what a driver gives to typed columns, and from columns to what a driver takes."""

import json
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import polars as pl

from ...values.column_names import unique_names
from ...values.hidden import column
from ...values.plain_text import plain_text

DIGITS = 38
EXACT_WHOLES = 2**53
"""A number holds every whole number up to this one."""
_SIMPLE: dict[type, pl.DataType] = {
    str: pl.String(),
    float: pl.Float64(),
    bool: pl.Boolean(),
    date: pl.Date(),
    time: pl.Time(),
    timedelta: pl.Duration("us"),
}


def series_of(values: Sequence[Any]) -> pl.Series:
    """Values that share no type become text, so that none is lost."""
    types = set(map(type, values)) - {type(None)}
    if not types:
        return pl.Series(values, dtype=pl.Null)
    if len(types) == 1 and (dtype := _SIMPLE.get(next(iter(types)))):
        return pl.Series(values, dtype=dtype)
    if types == {int}:
        wholes = pl.Series(values, dtype=pl.Int64, strict=False)
        if wholes.null_count() == values.count(None):
            return wholes
    if types == {int, float} and all(abs(value) <= EXACT_WHOLES for value in values if type(value) is int):
        return pl.Series(values, dtype=pl.Float64, strict=False)
    if types == {datetime}:
        zoned = next(filter(None, values)).tzinfo
        return pl.Series(values, dtype=pl.Datetime("us", "UTC" if zoned else None))
    texts = pl.Series([None if value is None else _text(value) for value in values], dtype=pl.String)
    return decimals_of(texts) if types <= {int, Decimal} else texts


def _text(value: object) -> str:
    match value:
        case bytes() | bytearray() | memoryview():
            return value.hex()
        case Decimal():
            return format(value, "f")
        case list() | dict():
            return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def decimals_of(texts: pl.Series, scale: int = 0) -> pl.Series:
    """Exact, with at least this scale. What 38 digits cannot hold becomes a number."""
    point = texts.str.find(".", literal=True)
    lengths = texts.str.len_bytes()
    scale = max(scale, most(lengths - point - 1))
    if scale <= DIGITS and not texts.str.contains("[eE]").any():
        exact = texts.cast(pl.Decimal(DIGITS, scale), strict=False)
        if exact.null_count() == texts.null_count():
            return exact
    return texts.cast(pl.Float64)


def most(counts: pl.Series) -> int:
    greatest = counts.max()
    return greatest if isinstance(greatest, int) else 0


def if_all_fit(values: pl.Series, convert: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """The converted column, or the column as it is if any value would be lost."""
    try:
        converted = convert(values)
    except pl.exceptions.PolarsError:
        return values
    return converted if converted.null_count() == values.null_count() else values


def frame_of(names: Sequence[str], columns: Iterable[pl.Series]) -> pl.DataFrame:
    """A query may give two columns one name, or one none."""
    unique = unique_names([name or f"Column {position}" for position, name in enumerate(names, 1)])
    return pl.DataFrame(dict(zip(unique, columns, strict=True)))


def storable(rows: pl.DataFrame) -> pl.DataFrame:
    """Lists and records as JSON, and times that have a zone in UTC."""
    changed = []
    for name, dtype in rows.schema.items():
        if dtype.is_nested():
            changed.append(plain_text(column(name), dtype).alias(name))
        elif isinstance(dtype, pl.Datetime) and dtype.time_zone:
            changed.append(column(name).dt.convert_time_zone("UTC"))
        elif dtype in (pl.Categorical, pl.Enum):
            changed.append(column(name).cast(pl.String))
    return rows.with_columns(changed)


def bindable(value: object) -> object:
    if isinstance(value, datetime) and value.tzinfo:
        return value.astimezone(UTC)
    return _text(value) if isinstance(value, dict | list) else value
