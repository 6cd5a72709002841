"""The rows that the runner itself supplies to steps."""

import polars as pl

from ..model.names import fold
from ..values.hidden import only_visible

HANDLER_SCHEMA = pl.Schema({"step": pl.String(), "status": pl.String(), "message": pl.String(), "rows": pl.Int64()})


def one_empty_row() -> pl.DataFrame:
    return pl.DataFrame(height=1)


def with_fields(rows: pl.LazyFrame, fields: pl.DataFrame) -> pl.LazyFrame:
    """What a source read, with the one row that it was read for added to each of its rows."""
    taken = set(map(fold, rows.collect_schema()))
    return rows.with_columns(
        pl.lit(values).first().alias(f"{values.name} (From)" if fold(values.name) in taken else values.name)
        for values in only_visible(fields)
    )
