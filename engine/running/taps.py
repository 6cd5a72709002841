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


def tap_columns(rows: pl.LazyFrame, flag: str, others: Sequence[str], listen: Listener) -> pl.LazyFrame:
    """Show the listener a column with no blanks and these others, in no order. The rest need not be read."""

    def tap(batch: pl.DataFrame) -> pl.DataFrame:
        listen(batch, 0)
        return batch

    tapped = rows.map_batches(tap, streamable=True, projection_pushdown=True, validate_output_schema=False)
    # This passes every row, and only keeps the columns from being pruned before the tap.
    return tapped.filter(pl.any_horizontal(column(name).is_not_null() for name in (flag, *others)))


def tap_rows(rows: pl.LazyFrame, listen: Listener) -> pl.LazyFrame:
    position = scratch_name()

    def tap(batch: pl.DataFrame) -> pl.DataFrame:
        if batch.height:
            listen(batch.drop(position), batch[position][0])
        return batch

    return rows.with_row_index(position).map_batches(tap, streamable=True, validate_output_schema=False)
