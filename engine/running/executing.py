"""Starts one step: binds it, gets it permitted, and builds its rows."""

import glob
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl

from ..actions.base import Action, Source
from ..model.names import fold
from ..model.problems import ChainsheetError, Refused
from ..model.touch import Place, Touch
from ..planning.binding import bind
from ..planning.inputs import with_fields
from ..values.appending import append_by_name
from ..values.faults import Fault
from ..values.hidden import only_visible
from . import run as run_module
from .context import RunContext, Surroundings
from .step_run import StepRun


def prepare(context: RunContext) -> tuple[Action, list[Touch]]:
    bound = bind(context)
    assert bound.action is not None
    touches = bound.touches(context)
    for touch in touches:
        context.permit(touch, final=False)
    context.tolerates_unknown = False
    return bound.action, touches


def matched_files(touch: Touch) -> list[Path]:
    if Path(touch.target).exists():
        return [Path(touch.target)]
    return sorted(map(Path, glob.glob(touch.target, recursive=True)))  # noqa: PTH207 (the pattern is absolute)


def reads_much(touches: Sequence[Touch]) -> bool:
    files = [path for touch in touches if touch.place is Place.FILE for path in matched_files(touch)]
    return bool(files) and sum(path.stat().st_size for path in files) >= run_module.FUSE_FROM_BYTES


def within_limit(rows: pl.LazyFrame, context: RunContext) -> pl.LazyFrame:
    if context.limit is None:
        return rows
    read = rows.head(context.limit + 1).collect()
    if read.height > context.limit:
        context.was_partial()
    return read.head(context.limit).lazy()


def read_for_each(chain_run: Surroundings, step: StepRun, incoming: pl.DataFrame) -> pl.LazyFrame | None:
    """Read a source once for each incoming row. None if there are none, and so no columns can be known."""

    def context_for(fields: pl.DataFrame) -> RunContext:
        context = RunContext(chain_run, step)
        shown = only_visible(fields)
        context.incoming_row = shown.row(0, named=True) if shown.width and shown.height else {}
        return context

    def read(fields: pl.DataFrame) -> pl.LazyFrame | None:
        context = context_for(fields)
        context.tick()
        try:
            action, _ = prepare(context)
            rows = within_limit(action.apply(fields.lazy(), context), context)
            held = step.run.spool.hold(with_fields(rows, fields), stream=step.large)
        except Refused:
            raise
        except ChainsheetError as error:
            if not context.takes_bad_rows:
                raise
            kept = context.reject(fields.lazy(), [Fault(pl.lit(True), "", "not read", error.message, error.setting)])
            return kept if source.on_error == "blank" else None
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
        return None
    return within_limit(append_by_name([frame for frame in frames if frame is not None]), first)


def _columns_alone(context: RunContext, incoming: pl.DataFrame) -> pl.LazyFrame | None:
    if not context.planned.names_used.isdisjoint(map(fold, incoming.columns)):
        return None
    action, _ = prepare(context)
    return with_fields(action.apply(incoming.lazy(), context).clear(), incoming.clear(1))
