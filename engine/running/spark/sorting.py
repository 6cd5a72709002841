"""Sorting: a sample gives the rows at which to cut the order into ranges, and each range is sorted by itself.

Sort itself does all the comparing. Ties go by the rows' places, so even one value in every row is cut evenly.
"""

from collections.abc import Callable
from functools import partial

import polars as pl

from ...actions.ordering import Sort
from ...values.hidden import HIDDEN, column
from .cluster import Cluster
from .moving import bucket_count, keeping
from .named_columns import columns_named
from .piece_context import Brief
from .pieces import ORDER, Dealt, Piece, SharedTable, Store, by_bucket, discard, in_turn, read_all

_SAMPLED_ROWS = 64
_CUT = f"{HIDDEN}cut"


def sorted_by(cluster: Cluster, sort: Sort, table: SharedTable) -> SharedTable:
    ranges, count = [table.parts], bucket_count(table)
    if count > 1:
        columns = columns_named(sort, table.schema)
        sample = _sorted(sort, pl.concat(cluster.map(partial(_sample, columns), table.placed)))
        cuts = sample[[sample.height * number // count for number in range(1, count)]]
        dealings = cluster.map(partial(_deal_by_range, cluster.store, sort, cuts), table.placed)
        ranges = list(by_bucket(dealings).values())
    task = partial(_sort_range, keeping(cluster.store), sort, table.schema)
    result = SharedTable(table.schema, in_turn(cluster.map(task, ranges)))
    if count > 1:
        discard(*ranges)
    return result


def _sorted(sort: Sort, rows: pl.DataFrame) -> pl.DataFrame:
    result = Brief(sort, rows.columns, frozenset(), frozenset()).apply(rows, {})[-1].rows
    assert result is not None
    return result


def _sample(columns: list[str], share: tuple[Piece, int]) -> pl.DataFrame:
    rows = share[0].numbered(share[1], columns)
    return rows.sample(min(_SAMPLED_ROWS, rows.height), seed=share[1]).sort(ORDER)


def _deal_by_range(store: Store, sort: Sort, cuts: pl.DataFrame, share: tuple[Piece, int]) -> Dealt:
    rows = share[0].numbered(share[1])
    marked = [
        rows.select(map(column, cuts.columns)).with_columns(pl.lit(False).alias(_CUT)),
        cuts.with_columns(pl.lit(True).alias(_CUT)),
    ]
    mixed = _sorted(sort, pl.concat(marked).sort(ORDER, maintain_order=True))
    ranges = mixed.select(ORDER, range=pl.col(_CUT).cum_sum()).filter(~mixed[_CUT]).sort(ORDER)["range"]
    return store.deal(rows.drop(ORDER), ranges)


def _sort_range(keep: Callable[[pl.DataFrame], Dealt], sort: Sort, schema: pl.Schema, pieces: list[Piece]) -> Dealt:
    return keep(_sorted(sort, read_all(pieces, schema)))
