"""Validation for a run on Spark, which names the steps that cannot be spread over the workers."""

import polars as pl

from ...model import limits
from ...model.problems import ChainsheetError, Severity
from ...planning.binding import Bound
from ...planning.checking import Checker
from ...planning.rehearsal import Rehearsal
from .treatments import Treatment, treatment_of


class SparkChecker(Checker):
    def _rehearse(self, scope: Rehearsal, bound: Bound, incoming: pl.Schema | None) -> pl.Schema | None:
        if remark := _remark(scope, bound):
            scope.report(Severity.NOTE, ChainsheetError(remark, cell=scope.planned.step.action.cell))
        return super()._rehearse(scope, bound, incoming)


def _remark(scope: Rehearsal, bound: Bound) -> str | None:
    try:
        treatment = treatment_of(bound.action or bound.declared.model_construct(**bound.values), scope)
    except AttributeError:
        # A setting that decides it is missing, which is reported already.
        return None
    if treatment is Treatment.DRIVER or (scope.planned.is_source and scope.planned.inputs):
        return (
            f"{scope.step} cannot be distributed on Spark. It runs on the driver, and is refused above "
            f"{limits.SPARK_DRIVER_ROWS:,} rows."
        )
    if treatment is Treatment.COLUMNS:
        return f"{scope.step} needs every row, so on Spark one worker must hold all of the columns that it names."
    return None
