"""Starts one step: gathers its rows, binds it, gets it permitted, and either works it out or fuses it."""

from collections.abc import Sequence

import polars as pl

from ..actions.base import Category, Reach
from ..model.names import fold
from ..model.problems import ChainsheetError
from ..model.report import Status
from ..model.touch import Place, Touch
from ..planning.inputs import one_empty_row
from ..values.appending import append_by_name
from ..values.hidden import visible
from . import run as thresholds
from .context import RunContext
from .outcomes import handler_row
from .source_state import matched_files
from .spool import Table
from .stages import Stage
from .step_run import StepRun, without_scratch
from .surroundings import Surroundings
lazy from .reading_each import read_for_each


class NeedsHeldRows(Exception):
    """With the settings that it turns out to have, the step cannot be fused."""


def start(chain_run: Surroundings, step: StepRun, stage: Stage | None, *, may_fuse: bool) -> Stage | None:
    """`stage` is the pending one that the step goes on from. Gives the stage that the step is now part of."""
    planned = step.planned
    rows, rows_in = (stage.rows, 0) if stage else _incoming(chain_run, step)
    step.incoming, step.report.rows_in = rows.collect_schema(), rows_in
    informing = sum(table.height for _, link in planned.second_inputs if (table := chain_run.table(link)))
    step.large = stage is not None or rows_in + informing >= thresholds.FUSE_FROM_ROWS
    may_fuse = may_fuse and planned.action is not None and planned.action.fuses and not planned.step.off
    if stage is None and may_fuse and step.large and not planned.is_source:
        stage = Stage.reading(rows, rows_in)
        rows = stage.rows
    step.tapped = stage is not None

    try:
        built = _build(chain_run, step, rows, may_fuse=may_fuse)
    except ChainsheetError as error:
        if stage or not _lacks_columns_for_lack_of_rows(step, error):
            raise
        built = rows
    if step.report.status is not Status.IN_PROGRESS:
        return None
    if built is None:
        step.finish(rows_in, None)
        return None
    if built is rows and not step.tapped and (given := _sole_input(chain_run, step)):
        # Rows that a writer passes on need not be held a second time.
        step.outgoing = step.incoming
        step.finish(rows_in, given)
        return None
    built = without_scratch(built)
    step.outgoing = built.collect_schema() if planned.is_source else step.incoming
    if not step.tapped:
        step.finish(rows_in, step.run.spool.hold(built, stream=step.large))
        return None
    stage = stage or Stage(built, 0)
    stage.add(step, built)
    return stage


def _lacks_columns_for_lack_of_rows(step: StepRun, error: ChainsheetError) -> bool:
    """An empty JSON list has no columns either. That is a quiet day, not a misspelt name."""
    action = step.planned.action
    if action is None or step.planned.is_source or step.report.rows_in or visible(step.incoming):
        return False
    is_about_columns = action.category is Category.QUALITY and not action.keeps_columns
    return (
        (action.fuses or action.reach is Reach.KEYED) and not is_about_columns and "there is no column" in error.message
    )


def _sole_input(chain_run: Surroundings, step: StepRun) -> Table | None:
    inputs = step.planned.inputs
    return chain_run.table(inputs[0]) if len(inputs) == 1 else None


def _incoming(chain_run: Surroundings, step: StepRun) -> tuple[pl.LazyFrame, int]:
    planned = step.planned
    if not planned.inputs:
        if planned.is_source:
            return one_empty_row().lazy(), 0
        return handler_row(planned, chain_run.above(planned)).lazy(), 1
    tables = [table for link in planned.inputs if (table := chain_run.table(link))]
    try:
        rows = tables[0].lazy() if len(tables) == 1 else append_by_name([table.lazy() for table in tables])
    except ChainsheetError as error:
        raise ChainsheetError(error.message, cell=planned.step.from_.cell) from error
    return rows, sum(table.height for table in tables)


def _build(chain_run: Surroundings, step: StepRun, rows: pl.LazyFrame, *, may_fuse: bool) -> pl.LazyFrame | None:
    """None if the step gives no table, or was found in the preview cache."""
    planned, run = step.planned, step.run
    if planned.step.off:
        return None if planned.is_source else rows
    if planned.is_source and fold(planned.name) in run.stand_ins:
        return run.stand_ins[fold(planned.name)].lazy()
    if planned.is_source and planned.inputs:
        return read_for_each(chain_run, step, rows.collect())
    context = RunContext(chain_run, step)
    step.action, touches = context.prepare()
    if step.tapped and not step.action.fuses_here():
        raise NeedsHeldRows
    if run.cache:
        keys = {each.planned.name: each.cache_key for each in chain_run.above(planned)}
        feeders = [keys.get(link.step) and f"{keys[link.step]}.{link.exit}" for link in planned.links]
        step.cache_key = run.cache.key(context, step, touches, feeders)
        if run.cache.restore(step):
            return None
    if not planned.is_source:
        return step.action.apply(rows, context)
    if context.limit is None:
        from_files = bool(touches) and all(touch.place is Place.FILE for touch in touches)
        step.large = not from_files or _size(touches) >= thresholds.FUSE_FROM_BYTES
        step.tapped = may_fuse and from_files and step.large
        step.guessed = step.tapped and not chain_run.exact
    return context.within_limit(step.action.apply(rows, context))


def _size(touches: Sequence[Touch]) -> int:
    return sum(path.stat().st_size for touch in touches for path in matched_files(touch))
