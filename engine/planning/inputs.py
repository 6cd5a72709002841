"""The rows that the runner itself supplies to steps."""

from functools import lru_cache

import polars as pl

from ..model.names import fold
from ..values.hidden import only_visible

HANDLER_SCHEMA = pl.Schema({"step": pl.String(), "status": pl.String(), "message": pl.String(), "rows": pl.Int64()})


def one_empty_row() -> pl.DataFrame:
    return pl.DataFrame(height=1)


def no_rows(schema: pl.Schema) -> pl.LazyFrame:
    """Ten times as fast as `pl.LazyFrame(schema=...)`, which counts when each of thousands of steps needs one."""
    return pl.DataFrame([_empty_column(name, dtype) for name, dtype in schema.items()]).lazy()


@lru_cache(maxsize=16_384)
def _empty_column(name: str, dtype: pl.DataType) -> pl.Series:
    return pl.Series(name, dtype=dtype)


def with_fields(rows: pl.LazyFrame, fields: pl.DataFrame) -> pl.LazyFrame:
    """What a source read, with the one row that it was read for added to each of its rows."""
    taken = set(map(fold, rows.collect_schema()))
    return rows.with_columns(
        pl.lit(values).first().alias(f"{values.name} (From)" if fold(values.name) in taken else values.name)
        for values in only_visible(fields)
    )
