"""Describes the columns of a preview."""

import polars as pl

from ..model.report import ColumnProfile
from ..values.kinds import Kind, kind_of


def profile(rows: pl.DataFrame) -> tuple[ColumnProfile, ...]:
    return tuple(map(_profile, rows))


def _profile(values: pl.Series) -> ColumnProfile:
    kind, present = kind_of(values.dtype), values.alias("").drop_nulls()
    ordered = kind not in (Kind.LIST, Kind.RECORD, Kind.BLANK)
    extremes = (present.min(), present.max()) if ordered else (None, None)
    # A column with no values has no type of its own, and text is what an empty column is written as.
    name = Kind.TEXT if kind is Kind.BLANK else kind
    return ColumnProfile(
        values.name, name.value, values.null_count(), present.n_unique() if len(present) else 0, *extremes
    )
