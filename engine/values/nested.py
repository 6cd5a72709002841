"""The plain values inside lists and records."""

from collections.abc import Callable

import polars as pl
from polars.datatypes import DataTypeClass

type AnyType = pl.DataType | DataTypeClass


def map_leaves(values: pl.Expr, dtype: AnyType, change: Callable[[pl.Expr, AnyType], pl.Expr]) -> pl.Expr:
    """The same lists and records, with each plain value changed, however deep it lies."""
    if isinstance(dtype, pl.Struct) and dtype.fields:
        # A field's own name could be taken for a pattern.
        numbered = values.struct.rename_fields([str(place) for place in range(len(dtype.fields))]).struct
        fields = (
            map_leaves(numbered[str(place)], field.dtype, change).alias(field.name)
            for place, field in enumerate(dtype.fields)
        )
        return pl.when(values.is_not_null()).then(pl.struct(fields))
    if isinstance(dtype, pl.List | pl.Array):
        return values.cast(pl.List(dtype.inner)).list.eval(map_leaves(pl.element(), dtype.inner, change))
    return change(values, dtype)


def entry_rows(sizes: pl.Series) -> pl.Series:
    """Each row's number, from 0, as often as its size says."""
    rows = pl.int_range(pl.len(), dtype=pl.UInt32).repeat_by("size").explode(empty_as_null=False)
    return sizes.to_frame("size").select(row=rows).to_series()
