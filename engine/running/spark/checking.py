"""Validation for a run on Spark, which names the steps that cannot be spread over the workers."""

from contextlib import suppress

import polars as pl

from ...actions.base import Action, Effect
from ...model import limits
from ...model.problems import ChainsheetError, Severity
from ...planning.binding import Bound
from ...planning.checking import Checker
from ...planning.rehearsal import Rehearsal
from ...values.hidden import visible
from .cluster import NeedsDriver
from .named_columns import formulas_of
from .piece_context import Brief, PieceContext
from .treatments import Treatment, names_its_columns, treatment_of


class SparkChecker(Checker):
    def _rehearse(self, scope: Rehearsal, bound: Bound, incoming: pl.Schema | None) -> pl.Schema | None:
        result = None
        try:
            result = super()._rehearse(scope, bound, incoming)
            return result
        finally:
            # A step whose columns cannot be known is named too.
            if remark := _remark(scope, bound, None if scope.faulty or result is None else incoming):
                scope.report(Severity.NOTE, ChainsheetError(remark, cell=scope.planned.step.action.cell))


def _remark(scope: Rehearsal, bound: Bound, incoming: pl.Schema | None) -> str | None:
    try:
        action = bound.action or bound.declared.model_construct(**bound.values)
        treatment = treatment_of(action, scope)
    except AttributeError, ChainsheetError:
        # A setting that decides it is missing or faulty, which is reported already.
        return None
    advice = ""
    if treatment is not Treatment.COLUMNS and incoming is not None and _lacks_locale(action, scope, incoming):
        advice = " That is because it reads text as numbers or dates: set locale on ETL Parameters to avoid it."
        treatment = Treatment.COLUMNS if names_its_columns(action) else Treatment.DRIVER
    if treatment is Treatment.DRIVER or (scope.planned.is_source and scope.planned.inputs):
        return (
            f"{scope.step} cannot be distributed on Spark. It runs on the driver, and is refused above "
            f"{limits.SPARK_DRIVER_ROWS:,} rows.{advice}"
        )
    if treatment is Treatment.COLUMNS:
        return f"{scope.step} needs every row, so on Spark one worker holds all of the columns that it names.{advice}"
    return None


def _lacks_locale(action: Action, scope: Rehearsal, incoming: pl.Schema) -> bool:
    if not formulas_of(action) or action.effect is not Effect.PURE:
        return False
    brief = Brief(action, visible(incoming), frozenset(), frozenset())
    with suppress(ChainsheetError, NeedsDriver):
        PieceContext(brief, scope.table, scope).work(pl.DataFrame(schema=incoming))
    return brief.lacks_locale
