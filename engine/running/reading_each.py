"""A source with a `From`, which is read once for each incoming row."""

from concurrent.futures import ThreadPoolExecutor

import polars as pl

from ..actions.base import Source
from ..model.names import fold
from ..model.problems import ChainsheetError, Refused
from ..planning.binding import bind
from ..planning.inputs import with_fields
from ..values.appending import append_by_name
from ..values.faults import Fault
from ..values.hidden import only_visible
from .context import RunContext
from .step_run import StepRun
from .surroundings import Surroundings

_NO_COLUMNS = "Nothing was read, so it has no columns to pass on."


def read_for_each(chain_run: Surroundings, step: StepRun, incoming: pl.DataFrame) -> pl.LazyFrame | None:
    """None if nothing was read, and so no columns can be known."""

    def context_for(fields: pl.DataFrame) -> RunContext:
        context = RunContext(chain_run, step)
        shown = only_visible(fields)
        context.incoming_row = shown.row(0, named=True) if shown.width and shown.height else {}
        return context

    def read(fields: pl.DataFrame) -> pl.LazyFrame | None:
        context = context_for(fields)
        context.tick()
        try:
            action, _ = context.prepare()
            rows = context.within_limit(action.apply(fields.lazy(), context))
            held = step.run.spool.hold(with_fields(rows, fields), stream=step.large)
        except Refused:
            raise
        except ChainsheetError as error:
            if not context.takes_bad_rows:
                raise
            kept = context.reject(fields.lazy(), [Fault(pl.lit(True), "", "not read", error.message, error.setting)])
            return kept if step.action and step.action.on_error == "blank" else None
        heights.append(held.height)
        return held.lazy()

    if not incoming.height:
        return _columns_alone(context_for(incoming), incoming)
    first = context_for(incoming.head(1))
    source = step.action = bind(first).action
    assert isinstance(source, Source)
    first.incoming_row = None
    turns = list(source.choose(incoming, first).iter_slices(1))
    heights: list[int] = []
    frames: list[pl.LazyFrame | None] = []
    workers = source.reads_at_once()
    if first.limit is None and workers > 1:
        with ThreadPoolExecutor(workers) as pool:
            try:
                frames += pool.map(read, turns)
            finally:
                pool.shutdown(cancel_futures=True)
    else:
        for turn in turns:
            if first.limit is not None and sum(heights) > first.limit:
                break
            frames.append(read(turn))
    if all(frame is None for frame in frames):
        step.note(_NO_COLUMNS)
        return None
    return first.within_limit(append_by_name([frame for frame in frames if frame is not None]))


def _columns_alone(context: RunContext, incoming: pl.DataFrame) -> pl.LazyFrame | None:
    if not context.planned.names_used.isdisjoint(map(fold, incoming.columns)):
        context.note(_NO_COLUMNS)
        return None
    action, _ = context.prepare()
    return with_fields(action.apply(incoming.lazy(), context).clear(), incoming.clear(1))
