"""Steps that need every row: totals, ranks, running sums and the like.

One task gets all the rows of just the columns that the step names. Each piece then puts its other columns back.
"""

from collections.abc import Callable, Sequence
from functools import partial

import polars as pl

from ...actions.rules import Check
from ...values.hidden import column
from .cluster import NeedsDriver
from .job import Job, stored
from .moving import keeping
from .named_columns import columns_named
from .piece_context import Brief, Flow
from .pieces import ORDER, Dealt, Piece, SharedTable, Store, in_turn


def by_columns(job: Job, table: SharedTable) -> SharedTable:
    cluster, keep = job.cluster, keeping(job.cluster.store)
    columns = columns_named(job.action, table.schema)
    task = partial(_apply_to_all, cluster.store, keep, job.brief, columns)
    results = cluster.map(task, [table.placed])
    if isinstance(job.action, Check):
        return table

    def widened(number: int, narrow: pl.Schema, dealings: list[Dealt]) -> SharedTable:
        if ORDER not in narrow:
            return job.as_they_are(number, narrow, dealings)
        like = job.rehearsed_schemas[number].names()
        schema = pl.Schema({name: narrow[name] if name in narrow else table.schema[name] for name in like})
        shares = [(*placed, own) for at, placed in enumerate(table.placed) if (own := dealings[0].get(at))]
        return SharedTable(schema, in_turn(cluster.map(partial(_widen, keep, like), shares)))

    return job.conclude(results, widened)


def _apply_to_all(
    store: Store,
    keep: Callable[[pl.DataFrame], Dealt],
    brief: Brief,
    columns: Sequence[str],
    placed: list[tuple[Piece, int]],
) -> list[Flow]:
    flows = brief.apply(pl.concat(piece.numbered(before, columns) for piece, before in placed), {})
    starts = pl.Series([before for _, before in placed], dtype=pl.Int64)

    def place(rows: pl.DataFrame) -> Dealt:
        if ORDER not in rows.columns:
            return keep(rows)
        if not rows[ORDER].is_sorted():
            raise NeedsDriver
        return store.deal(rows, starts.search_sorted(rows[ORDER], "right") - 1)

    return [] if isinstance(brief.action, Check) else stored(flows, place)


def _widen(keep: Callable[[pl.DataFrame], Dealt], names: Sequence[str], share: tuple[Piece, int, Piece]) -> Dealt:
    piece, before, worked = share
    narrow = worked.read()
    if others := [name for name in names if name not in narrow.columns]:
        narrow = narrow.hstack(piece.read(others)[narrow[ORDER] - before])
    return keep(narrow.select(map(column, names)))
