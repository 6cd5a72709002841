"""Moving rows between pieces: into buckets by key, back into order, and one table below another."""

from collections.abc import Callable, Sequence
from functools import partial

import polars as pl

from ...values.appending import append_by_name
from ..spool import Table
from . import sizes
from .cluster import Cluster
from .pieces import ORDER, Dealt, Piece, SharedTable, Store, by_bucket, discard, in_turn, read_all

Keys = Callable[[], list[pl.Expr]]
"""Builds the expressions on the worker."""


def bucket_count(*tables: SharedTable) -> int:
    return min(max(-(-sum(table.height for table in tables) // sizes.PIECE_ROWS), 1), sizes.MOST_BUCKETS)


def with_order(schema: pl.Schema) -> pl.Schema:
    return pl.Schema({**schema, ORDER: pl.Int64()})


def into_buckets(
    cluster: Cluster, table: SharedTable, keys: Keys, count: int, columns: Sequence[str] | None = None
) -> dict[int, list[Piece]]:
    """Rows with equal keys come together, still in order and each with its place."""
    return by_bucket(cluster.map(partial(_deal_by_key, cluster.store, keys, count, columns), table.placed))


def _deal_by_key(
    store: Store, keys: Keys, count: int, columns: Sequence[str] | None, share: tuple[Piece, int]
) -> Dealt:
    rows = share[0].numbered(share[1], columns)
    values = rows.select(ORDER, *(key.alias(str(number)) for number, key in enumerate(keys()))).drop(ORDER)
    return store.deal(rows, values.hash_rows() % count)


def dealing_by_order(store: Store) -> Callable[[pl.DataFrame], Dealt]:
    """How a task stores rows for `in_order_again`."""
    return partial(_deal_by_order, store, sizes.PIECE_ROWS)


def _deal_by_order(store: Store, span: int, rows: pl.DataFrame) -> Dealt:
    return store.deal(rows, pl.col(ORDER) // span)


def keeping(store: Store) -> Callable[[pl.DataFrame], Dealt]:
    """How a task stores rows that are in order."""
    return partial(store.keep, most=sizes.PIECE_ROWS)


def in_order_again(cluster: Cluster, schema: pl.Schema, dealings: Sequence[Dealt]) -> SharedTable:
    shares: list[list[Piece]] = []
    room = 0
    for pieces in by_bucket(dealings).values():
        height = sum(piece.height for piece in pieces)
        if height > room:
            shares.append([])
            room = sizes.PIECE_ROWS
        shares[-1] += pieces
        room -= height
    merged = cluster.map(partial(_merge, keeping(cluster.store), schema), shares)
    discard(*shares)
    return SharedTable(pl.Schema({name: dtype for name, dtype in schema.items() if name != ORDER}), in_turn(merged))


def _merge(keep: Callable[[pl.DataFrame], Dealt], schema: pl.Schema, pieces: list[Piece]) -> Dealt:
    return keep(read_all(pieces, schema).sort(ORDER, maintain_order=True).drop(ORDER))


def common_schema(tables: Sequence[Table]) -> pl.Schema:
    return append_by_name([pl.LazyFrame(schema=table.schema) for table in tables]).collect_schema()


def appended(cluster: Cluster, tables: Sequence[SharedTable]) -> SharedTable:
    schemas, schema = [table.schema for table in tables], common_schema(tables)
    misfits = [part for table in tables if table.schema != schema for part in table.parts]
    fitted = dict(zip(misfits, cluster.map(partial(_conform, cluster.store, schemas), misfits), strict=True))
    return SharedTable(schema, (fitted.get(part, part) for table in tables for part in table.parts))


def _conform(store: Store, schemas: Sequence[pl.Schema], piece: Piece) -> Piece:
    return store.put(append_by_name([*(pl.LazyFrame(schema=each) for each in schemas), piece.read().lazy()]).collect())
