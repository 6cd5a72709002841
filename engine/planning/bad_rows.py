"""The rows of an `error` exit."""

from collections.abc import Sequence

import polars as pl

from ..values.faults import Fault
from ..values.hidden import HIDDEN, ORIGIN_FILE, ORIGIN_ROW, is_scratch, scratch_name

STEP, COLUMN, CODE, MESSAGE, COUNT = (f"error {part}" for part in ("step", "column", "code", "message", "count"))
FILE, ROW = "error file", "error row"
SETTING = f"{HIDDEN}setting"
"""The setting behind a row's first fault. It stays with the runner."""

_JOINER = "; "


def is_bad(faults: Sequence[Fault]) -> pl.Expr:
    return pl.any_horizontal(fault.where for fault in faults).fill_null(False)


def error_rows(bad: pl.LazyFrame, faults: Sequence[Fault], step: str, *, separately: bool = False) -> pl.LazyFrame:
    """Bad rows as they came in, with the reasons added."""
    if separately and len(faults) > 1:
        order = scratch_name()
        numbered = bad.with_row_index(order)
        each = [_with_reasons(numbered.filter(fault.where), [fault], step) for fault in faults]
        described = pl.concat(each).sort(order, maintain_order=True)
    else:
        described = _with_reasons(bad, faults, step)
    return described.drop(name for name in described.collect_schema() if is_scratch(name))


def _with_reasons(bad: pl.LazyFrame, faults: Sequence[Fault], step: str) -> pl.LazyFrame:
    def parts(part: str) -> list[pl.Expr]:
        values = ((fault.where, getattr(fault, part)) for fault in faults)
        return [
            pl.when(where).then(value if isinstance(value, pl.Expr) else pl.lit(value or None, pl.String))
            for where, value in values
        ]

    def joined(part: str) -> pl.Expr:
        return pl.concat_str(parts(part), separator=_JOINER, ignore_nulls=True).replace("", None)

    reasons = {
        STEP: pl.lit(step),
        COLUMN: joined("column"),
        CODE: joined("code"),
        MESSAGE: joined("message"),
        COUNT: pl.sum_horizontal(fault.where.fill_null(False).cast(pl.Int64) for fault in faults),
        SETTING: pl.coalesce(parts("setting")),
    }
    schema = bad.collect_schema()
    if ORIGIN_FILE in schema:
        reasons[FILE] = pl.col(ORIGIN_FILE).cast(pl.String)
    if ORIGIN_ROW in schema:
        reasons[ROW] = pl.col(ORIGIN_ROW).cast(pl.Int64)
    return bad.with_columns(**reasons)


def no_error_rows(rows: pl.LazyFrame) -> pl.LazyFrame:
    """An empty `error` exit for a step that was given rows like these."""
    empty = pl.LazyFrame(schema=rows.collect_schema())
    return error_rows(empty, [Fault(pl.lit(False), "", "", "")], "").drop(SETTING)
