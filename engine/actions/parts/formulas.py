"""Formulas worked out on a step's rows, with their faults laid at their settings."""

from collections.abc import Mapping, Sequence

import polars as pl

from ...formulas import Formula, compute
from ...model.names import find, fold
from ...values.faults import Fault
from ...values.hidden import column, scratch_name, visible
from ...values.kinds import Kind
from ..base import Reach
from ..context import Context


def condition(
    rows: pl.LazyFrame, formula: Formula, context: Context, setting: str
) -> tuple[pl.LazyFrame, pl.Expr, list[Fault]]:
    """The rows with working columns added, whether the formula holds, and why it may not be workable."""
    with context.blaming(setting):
        computed = compute(rows, formula, context, want=Kind.BOOLEAN)
        return computed.rows, computed.value, computed.faults(", ".join(formula.columns), setting)
    return rows, pl.lit(True), []


def reach_of(*formulas: Formula) -> Reach:
    return Reach.TABLE if any(formula.whole_table for formula in formulas) else Reach.ROW


def calculated(
    rows: pl.LazyFrame, formulas: Mapping[str, Formula], context: Context, by: Sequence[str] = (), restore: str = ""
) -> pl.LazyFrame:
    """The good rows, with a column for each formula. Good and bad rows leave in the order of the column `restore`."""
    incoming = visible(rows.collect_schema())
    results: dict[str, str] = {}
    originals: dict[str, str] = {}
    failures: dict[str, str] = {}
    faults: list[Fault] = []
    for typed_name, formula in formulas.items():
        name = find(typed_name, incoming) or typed_name
        value, own_faults = pl.lit(None), []
        with context.blaming(f"[{typed_name}]"):
            computed = compute(rows, formula, context, by=by)
            rows, value, own_faults = computed.rows, computed.value, computed.faults(name, f"[{typed_name}]")
        replaced = set(results)
        results[name] = scratch_name()
        added = {results[name]: value}
        if own_faults:
            # A fault that only follows from an earlier one would hide the true reason.
            earlier = [~pl.col(failures[key]) for key in map(fold, formula.columns) if key in failures]
            failures[fold(name)] = scratch_name()
            added[failures[fold(name)]] = pl.any_horizontal(each.where for each in own_faults).fill_null(False)
            faults += [_pinned(each, earlier, replaced, added) for each in own_faults]
        if name in incoming:
            originals[name] = scratch_name()
            added[originals[name]] = column(name)
        rows = rows.with_columns(**added).with_columns(pl.col(results[name]).alias(name))
    rows = rows.sort(restore) if restore else rows
    if not faults:
        return rows
    as_it_came = rows.drop(pl.selectors.by_name(results.keys() - originals)).with_columns(
        pl.col(original).alias(name) for name, original in originals.items()
    )
    return context.reject(as_it_came, faults).with_columns(pl.col(each).alias(name) for name, each in results.items())


def _pinned(fault: Fault, provided: list[pl.Expr], replaced: set[str], added: dict[str, pl.Expr]) -> Fault:
    """Bad rows are judged as they came in, so what a fault says of earlier results is `added` as a copy."""

    def kept(part: str | pl.Expr) -> str | pl.Expr:
        if isinstance(part, str) or replaced.isdisjoint(part.meta.root_names()):
            return part
        added[name := scratch_name()] = part
        return pl.col(name)

    where = pl.all_horizontal(kept(fault.where), *provided)
    return Fault(where, fault.column, kept(fault.code), kept(fault.message), fault.setting)
