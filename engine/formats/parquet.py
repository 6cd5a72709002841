"""Reading Parquet."""

from collections.abc import Iterator

import polars as pl

from ..model.problems import ChainsheetError
from ..values.hidden import column
from ..values.kinds import DTYPES, Kind, kind_of
from ..values.plain_text import plain_text
from .blocks import Block, typed_block
from .options import ReadOptions, Request
from .source import Source

_BLOCK_ROWS = 250_000
_FIRST_ROWS = 1_000


def read_parquet(source: Source, options: ReadOptions, request: Request) -> Iterator[Block]:
    try:
        rows = pl.scan_parquet(source.path or source.read(), glob=False, hive_partitioning=False)
        schema, total = rows.collect_schema(), rows.select(pl.len()).collect().item()
        names = [name for name in schema if not request.wants or request.wants(name)] or schema.names()[:1]
        rows = rows.select(_ours(name, schema[name]) for name in names)
        if request.head is None and total:
            batches: Iterator[pl.DataFrame] = rows.collect_batches(chunk_size=_BLOCK_ROWS)
        else:
            batches = iter([rows.head((request.head or 0) + _FIRST_ROWS).collect()])
        done = 0
        for batch in batches:
            yield typed_block(batch, done + 1, more=done + batch.height < total)
            done += batch.height
    except pl.exceptions.PolarsError as error:
        cause = str(error).partition("\n")[0]
        raise ChainsheetError(f"{source.name} is damaged or incomplete ({cause}). Get it again.") from error


def _ours(name: str, dtype: pl.DataType) -> pl.Expr:
    """The column in our own type of its kind. Times with a zone keep the clock of that zone."""
    values, kind = column(name), kind_of(dtype)
    if isinstance(dtype, pl.Datetime):
        values = values.dt.replace_time_zone(None)
    elif isinstance(dtype, pl.Decimal):
        return values.cast(pl.Decimal(38, dtype.scale))
    elif dtype in (pl.UInt64, pl.Int128):
        return values.cast(pl.Decimal(38, 0))
    elif dtype == pl.Float32:
        # By way of its text, so that 0.1 does not become 0.10000000149.
        values = values.cast(pl.String)
    elif kind is Kind.TEXT:
        return plain_text(values, dtype).alias(name)
    return values.cast(DTYPES[kind]) if kind in DTYPES else values
