"""Work a formula out for each row, or on its own."""

from collections.abc import Sequence

import polars as pl
from msgspec import Struct
from msgspec.structs import replace

from ..model.problems import ChainsheetError
from ..values.faults import Fault
from ..values.kinds import Kind
from .coercion import filled, to_boolean, to_moment, to_number, to_numeric, to_text
from .compiler import Compiler, Place
from .formula import Formula
from .scope import Scope
from .syntax import Column, Node
from .table import Rules, Table
from .value import Failure, Value, first_failure

_CONVERSIONS = {
    Kind.BOOLEAN: to_boolean,
    Kind.TEXT: to_text,
    Kind.NUMBER: to_number,
    Kind.WHOLE: to_numeric,
    Kind.DECIMAL: to_numeric,
    Kind.DATE: to_moment,
    Kind.DATETIME: to_moment,
}


class Computed(Struct, frozen=True, eq=False):
    rows: pl.LazyFrame
    """The rows that were given, with scratch columns."""
    value: pl.Expr
    """Blank where there is an error."""
    dtype: pl.DataType
    failure: Failure | None

    def faults(self, column: str, setting: str | None = None) -> list[Fault]:
        """Empty if the formula cannot fail."""
        return faults_of(self.failure, column, setting)


def faults_of(failure: Failure | None, column: str, setting: str | None) -> list[Fault]:
    return [Fault(failure.where, column, failure.code, failure.message, setting)] if failure else []


def compute(
    rows: pl.LazyFrame, formula: Formula, scope: Scope, *, want: Kind | None = None, by: Sequence[str] = ()
) -> Computed:
    """`want` converts as Excel would: to true/false (never blank), text, a numeric type or a date type.

    With `by`, aggregates and the functions that look at other rows keep within each group.
    """
    compiler = Compiler(Rules(scope), rows.collect_schema(), by)
    table = compiler.rows
    value = compiler.value(formula.root, Place(table))
    if want in _CONVERSIONS:
        value = _CONVERSIONS[want](table, value)
    expr, failure = finish(table, value, formula.root)
    if want is Kind.BOOLEAN:
        expr = filled(table, Value(expr, value.dtype)).expr
    return Computed(table.extend(rows, [expr, *(failure.parts if failure else ())]), expr, value.dtype, failure)


def finish(table: Table, value: Value, root: Node) -> tuple[pl.Expr, Failure | None]:
    """The value as a scratch column, and its failures as one.

    Empty text becomes a blank, so that `IFERROR(..., "")` makes no key that would match another.
    """
    expr, failure = value.expr, None
    if value.kind is Kind.TEXT and not isinstance(root, Column):
        expr = pl.when(expr.str.len_bytes() > 0).then(expr)
    if value.kind is Kind.NUMBER:
        # This turns -0 into 0.
        expr = expr + 0.0
    if value.failures:
        failure = first_failure(value.failures)
        failure = replace(failure, where=table.stage(failure.where))
        expr = pl.when(~failure.where).then(expr)
    return table.copy(expr), failure


def evaluate(formula: Formula, scope: Scope) -> object:
    """The value of a formula that names no column. An error value is raised."""
    value, fault = evaluate_root(Compiler(Rules(scope), {}), formula.root)
    # While checking, other steps' columns are empty, so an error in them proves nothing.
    if fault and not (scope.checking and formula.step_columns):
        raise fault
    return value


def evaluate_root(compiler: Compiler, root: Node) -> tuple[object, ChainsheetError | None]:
    """The value, or its error value as a fault to raise."""
    value = compiler.value(root, Place(compiler.rows))
    if value.fixed and not value.failures:
        return value.constant, None
    failure = first_failure(value.failures or [Failure.of(pl.lit(False), "", "")])
    rows = compiler.rows.extend(pl.DataFrame(height=1).lazy(), [value.expr, *failure.parts])
    answer, code, message = rows.select(value=value.masked, code=failure.code, why=failure.message).collect().row(0)
    return answer, ChainsheetError(f"the formula gives {code}, since {message}.") if code else None
