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
