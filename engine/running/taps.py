"""Ways to look at rows as they stream through a fused plan. A listener is called from polars' threads."""

from collections.abc import Callable, Sequence

import polars as pl

from ..values.hidden import column, scratch_name

Listener = Callable[[pl.DataFrame, int], None]
"""Gets a batch of rows, and a number that puts the batches in order."""


def count_rows(rows: pl.LazyFrame, listen: Callable[[int], None]) -> pl.LazyFrame:
    def tap(batch: pl.DataFrame) -> pl.DataFrame:
        listen(batch.height)
        return batch

    return rows.map_batches(tap, streamable=True, projection_pushdown=True, validate_output_schema=False)


def tap_columns(rows: pl.LazyFrame, names: Sequence[str], listen: Listener) -> pl.LazyFrame:
    """Show the listener only these columns, in no order, so that the others need not be read."""

    def tap(batch: pl.Series) -> pl.Series:
        listen(batch.struct.unnest(), 0)
        return batch.is_not_null()

    return rows.filter(pl.struct(map(column, names)).map_batches(tap, pl.Boolean, is_elementwise=True))


def tap_rows(rows: pl.LazyFrame, listen: Listener) -> pl.LazyFrame:
    position = scratch_name()

    def tap(batch: pl.DataFrame) -> pl.DataFrame:
        if batch.height:
            listen(batch.drop(position), batch[position][0])
        return batch

    return rows.with_row_index(position).map_batches(tap, streamable=True, validate_output_schema=False)
