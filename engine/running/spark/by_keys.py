"""Steps that are applied to buckets of rows with equal keys."""

from collections.abc import Callable
from functools import partial

import polars as pl
from msgspec.structs import replace

from ...actions.calculating import Group
from ...actions.nesting import Nest
from ...actions.ordering import Distinct
from ...actions.parts.keys import group_keys
from ...formulas import parse
from ...values.hidden import visible
from .cluster import NeedsDriver
from .job import Job, stored
from .moving import bucket_count, dealing_by_order, into_buckets, with_order
from .named_columns import columns_named
from .piece_context import Brief, Flow
from .pieces import ORDER, Dealt, Piece, SharedTable, discard, read_all

_FIRST_SEEN = "\ue001first seen"
"""The order under a name that a formula can see."""


def columns_needed(job: Job, schema: pl.Schema) -> list[str] | None:
    """None if the step needs them all."""
    return columns_named(job.action, schema) if isinstance(job.action, Group) and not job.brief.wanted else None


def by_keys(job: Job, table: SharedTable) -> SharedTable:
    action, brief, cluster = job.action, job.brief, job.cluster
    names, ignore_case = action.keys(), False
    if job.links:
        raise NeedsDriver
    if isinstance(action, Distinct):
        names, ignore_case = names or tuple(visible(table.schema)), action.ignore_case
    if isinstance(action, Group):
        formulas = {**action.formulas, _FIRST_SEEN: parse(f"MIN([{_FIRST_SEEN}])")}
        brief = replace(brief, action=action.model_copy(update={"formulas": formulas}))
    keys = partial(group_keys, names, table.schema, ignore_case)
    buckets = into_buckets(cluster, table, keys, bucket_count(table), columns_needed(job, table.schema))
    task = partial(_apply_to_bucket, dealing_by_order(cluster.store), brief, with_order(table.schema))
    results = cluster.map(task, list(buckets.values()) or [[]])
    discard(*buckets.values())
    return job.conclude(results, job.reordered)


def _apply_to_bucket(
    deal: Callable[[pl.DataFrame], Dealt], brief: Brief, schema: pl.Schema, pieces: list[Piece]
) -> list[Flow]:
    action, rows = brief.action, read_all(pieces, schema)
    flows = brief.apply(rows.rename({ORDER: _FIRST_SEEN}) if isinstance(action, Group) else rows, {})
    for flow in flows:
        if isinstance(action, Group):
            flow.rows, flow.sample = _with_order(flow.rows), _with_order(flow.sample)
        if isinstance(action, Nest) and flow.rows is not None:
            firsts = rows.filter(pl.struct(group_keys(action.by, schema)).is_first_distinct())
            flow.rows = flow.rows.with_columns(firsts[ORDER])
        if flow.rows is not None and ORDER not in flow.rows.columns:
            raise NeedsDriver
    return stored(flows, deal)


def _with_order(rows: pl.DataFrame | None) -> pl.DataFrame | None:
    return None if rows is None else rows.rename({_FIRST_SEEN: ORDER}).cast({ORDER: pl.Int64})
