"""Joins and lookups. A small second input goes whole to every piece; a large one goes into the same buckets."""

from collections.abc import Callable
from functools import partial

import polars as pl
from msgspec import Struct
from msgspec.structs import replace

from ...actions.joins import Join
from ...actions.lookups import LookingUp
from ...actions.parts.keys import Key, Sides
from ...actions.parts.second_input import note_misses
from ...model import limits
from ...model.problems import ChainsheetError
from ...values.hidden import only_visible
from . import sizes
from .by_rows import by_rows
from .job import Job, stored
from .moving import bucket_count, dealing_by_order, into_buckets, keeping, with_order
from .piece_context import Brief, Flow, PieceContext, watched
from .pieces import ORDER, Dealt, Piece, SharedTable, Store, discard, read_all, refuse_on_driver

_LEFT_ONLY, _RIGHT_ONLY = Join.exits


class _Pairing(Struct, frozen=True):
    brief: Brief
    action: Join | LookingUp
    left: pl.Schema
    right: pl.Schema
    left_height: int

    def keys(self) -> list[Key]:
        action = self.action
        sides = Sides(self.left, self.right, str(action.with_), action.ignore_case, action.ignore_spaces)
        return sides.keys(action.on, "on", ranges=True)

    def equal_values(self, *, left: bool) -> list[pl.Expr]:
        return [key.left_value if left else key.right_value for key in self.keys() if key.operator == "="]

    def missed_columns(self) -> list[str]:
        """The keys of a Join that logs its misses."""
        keys = self.keys()
        logs = isinstance(self.action, Join) and not self.action.where and all(key.operator == "=" for key in keys)
        return list(dict.fromkeys(key.left for key in keys)) if logs else []

    def apply(self, left: pl.DataFrame, right: pl.DataFrame) -> tuple[list[Flow], pl.Series]:
        """The flows, and the places of the right rows with no partner. Both tables carry their order."""
        right = only_visible(right).hstack([right[ORDER]])
        if not isinstance(self.action, Join):
            return self.brief.apply(left, {self.action.with_: right}), right[ORDER].clear()
        brief = replace(self.brief, wanted=self.brief.wanted | {_LEFT_ONLY, _RIGHT_ONLY})
        lone_left, lone_right, main = brief.apply(left, {self.action.with_: right})
        assert lone_left.rows is not None and lone_right.rows is not None and main.rows is not None
        misses, places = watched(lone_left.rows, self.missed_columns()), lone_right.rows[ORDER]
        if self.action.kind in ("right", "full"):
            # They come last, in their own order.
            main.rows = main.rows.with_columns(pl.concat([main.rows[ORDER].drop_nulls(), places + self.left_height]))
        for flow in (lone_left, lone_right):
            flow.rows = flow.rows if flow.exit in self.brief.wanted else None
        return [misses, lone_left, lone_right, main], places


def pairing(job: Job, table: SharedTable) -> SharedTable:
    action, cluster = job.action, job.cluster
    assert isinstance(action, Join | LookingUp)
    other = cluster.share(job.find(action.with_))
    pair = _Pairing(job.brief, action, table.schema, only_visible(other.head(0)).schema, table.height)
    if isinstance(action, Join):
        job.rehearsal.watchers.append(partial(_note_misses, job, pair, other))
    elif other.height > sizes.BROADCAST_ROWS:
        # Repeated keys are left for the tasks to find, since these are only the first rows.
        lenient = replace(job.brief, action=action.model_copy(update={"duplicates": "first"}))
        job.rehearsal = PieceContext(
            lenient, lambda _: only_visible(other.head(sizes.STUDIED_ROWS)).lazy(), job.context
        )
        job.rehearse()
    if other.height <= sizes.BROADCAST_ROWS or not pair.equal_values(left=True):
        return _join_with_whole(job, pair, table, other) if isinstance(action, Join) else by_rows(job, table)
    count = bucket_count(table, other)
    ours = into_buckets(cluster, table, partial(pair.equal_values, left=True), count)
    theirs = into_buckets(cluster, other, partial(pair.equal_values, left=False), count)
    shares = [(ours.get(number, []), theirs.get(number, [])) for number in sorted({*ours, *theirs})]
    try:
        results = cluster.map(partial(_pair_bucket, dealing_by_order(cluster.store), pair), shares)
    except ChainsheetError:
        # One bucket knows only its own repeated keys, and the message should count them all.
        if other.height <= limits.SPARK_DRIVER_ROWS:
            pair.apply(pl.DataFrame(schema=with_order(pair.left)), _numbered(other.parts, pair.right))
        raise
    discard(*ours.values(), *theirs.values())
    return job.conclude(results, job.reordered)


def _pair_bucket(
    deal: Callable[[pl.DataFrame], Dealt], pair: _Pairing, share: tuple[list[Piece], list[Piece]]
) -> list[Flow]:
    flows, _ = pair.apply(read_all(share[0], with_order(pair.left)), read_all(share[1], with_order(pair.right)))
    return stored(flows, deal)


def _join_with_whole(job: Job, pair: _Pairing, table: SharedTable, other: SharedTable) -> SharedTable:
    """Which right rows have no partner is known only at the end, and they are then joined to no left rows."""
    refuse_on_driver(other.height)
    store, keep = job.cluster.store, keeping(job.cluster.store)
    results = job.cluster.map(partial(_join_piece, store, keep, pair, other.parts), table.placed)
    alone = _numbered(other.parts, pair.right)
    for _, places in results:
        alone = alone.filter(pl.col(ORDER).is_in(places.read()[ORDER].implode()))
    last, _ = pair.apply(pl.DataFrame(schema=with_order(pair.left)), alone)
    return job.conclude([*(flows for flows, _ in results), _kept(last, keep)], job.as_they_are)


def _join_piece(
    store: Store, keep: Callable[[pl.DataFrame], Dealt], pair: _Pairing, right: list[Piece], share: tuple[Piece, int]
) -> tuple[list[Flow], Piece]:
    flows, places = pair.apply(share[0].numbered(share[1]), _numbered(right, pair.right))
    *_, lone_right, main = flows
    assert main.rows is not None
    main.rows = main.rows.filter(pl.col(ORDER) < pair.left_height)
    lone_right.count, lone_right.rows = 0, None if lone_right.rows is None else lone_right.rows.clear()
    return _kept(flows, keep), store.put(places.to_frame())


def _numbered(pieces: list[Piece], schema: pl.Schema) -> pl.DataFrame:
    return read_all(pieces, schema).with_columns(pl.int_range(pl.len()).alias(ORDER))


def _kept(flows: list[Flow], keep: Callable[[pl.DataFrame], Dealt]) -> list[Flow]:
    for flow in flows:
        flow.rows = None if flow.rows is None else flow.rows.drop(ORDER)
    return stored(flows, keep)


def _note_misses(job: Job, pair: _Pairing, other: SharedTable, count: int, missed: pl.DataFrame) -> None:
    if missed.width:
        note_misses(count, missed, other.head(sizes.STUDIED_ROWS), pair.keys(), str(pair.action.with_), job.context)
