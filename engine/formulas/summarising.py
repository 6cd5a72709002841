"""Work formulas out for each group of rows."""

from collections.abc import Callable, Mapping, Sequence
from typing import NoReturn

import polars as pl
from msgspec import Struct
from msgspec.structs import replace

from ..model.names import find
from ..model.problems import ChainsheetError
from ..values.faults import Fault
from ..values.hidden import column, scratch_name
from .call import Reducer
from .compiler import Compiler, Place
from .computing import faults_of, finish
from .formula import Formula
from .scope import Scope
from .syntax import Application, Node, Reach
from .table import Rules, Table
from .value import Failure, Value, carried, first_failure, normalised

Reject = Callable[[pl.LazyFrame, Sequence[Fault]], pl.LazyFrame]


class GroupCompiler(Compiler):
    """Aggregates' arguments are on `rows`, and all that is outside them is on `groups`."""

    def __init__(self, rules: Rules, schema: Mapping[str, pl.DataType], by: Sequence[str]) -> None:
        super().__init__(rules, schema, by)
        self.groups = Table(rules)
        self.results = {name: normalised(column(name), schema[name]) for name in by}
        self.aggregates: dict[str, pl.Expr] = {}
        self.row_failures: list[Failure] = []

    def column(self, name: str, place: Place) -> Value:
        if place.table is not self.groups:
            return super().column(name, place)
        if result := find(name, self.results):
            return self.results[result]
        super().column(name, place)
        raise ChainsheetError(
            f"[{name}] has many values in a group. Put it inside SUM, FIRST or another aggregate, or add it to 'by'."
        )

    def missing(self, name: str) -> NoReturn:
        if find(name, self.results):
            raise ChainsheetError(
                f"[{name}] is a result of this step, so it has no rows to aggregate. Type [@{name}] for this "
                "group's value, or add a Calculate step to work over all the groups."
            )
        self.schema |= {result: value.dtype for result, value in self.results.items()}
        super().missing(name)

    def is_own_range(self, node: Node, place: Place, *, whole: bool) -> bool:
        if place.table is not self.groups:
            return super().is_own_range(node, place, whole=whole)
        names = node.reach.columns | node.reach.row_columns
        return bool(whole and node.reach.columns) or not all(find(name, self.results) for name in names)

    def apply(self, node: Application, place: Place) -> Value:
        """A search of the group's rows for a value of the group, as in XLOOKUP(MAX([Day]), [Day], [Price]),
        is done on the rows, which all get the same answer.
        """
        function = node.function
        if place.table is self.groups and _aggregates_an_extreme(node):
            return super().apply(node, replace(place, table=self.rows))
        searched: list[Node] = []
        given: list[Node] = []
        for index, argument in enumerate(node.arguments):
            (searched if function.parameter(index) in function.ranges else given).append(argument)
        own = place.table is self.groups and function.relates and any(each.reach.columns for each in searched)
        reach = Reach.joined(each.reach for each in given)
        names = reach.columns | reach.row_columns
        if not own or not (names or reach.whole_table):
            return super().apply(node, place)
        for name in names:
            if not find(name, self.rows.by):
                self.column(name, place)
                raise ChainsheetError(
                    f"{function.name} cannot search for the result [{name}]. Repeat its formula here."
                )
        value = super().apply(node, replace(place, table=self.rows))

        def first(expr: pl.Expr) -> pl.Expr:
            return self.reducer(place).reduce(self.rows.stage(expr).first())

        return Value(first(value.expr), value.dtype, carried(value.failures, first))

    def reducer(self, place: Place) -> Reducer:
        return _Grouping(self, place.caught) if place.table is self.groups else super().reducer(place)


class _Grouping(Struct, frozen=True):
    compiler: GroupCompiler
    caught: bool

    def reduce(self, aggregate: pl.Expr) -> pl.Expr:
        name = scratch_name()
        self.compiler.aggregates[name] = aggregate
        return pl.col(name)

    def blame(self, failures: Sequence[Failure]) -> bool:
        if not self.caught:
            self.compiler.row_failures += failures
        return not self.caught


def summarise(
    rows: pl.LazyFrame, by: Sequence[str], formulas: Mapping[str, Formula], scope: Scope, reject: Reject
) -> pl.LazyFrame:
    """The keys and the results: a row for each group as first seen, or one row in all with no `by`.

    `reject` gets the rows whose own values fail before they are grouped, and then the groups that fail.
    """
    compiler = GroupCompiler(Rules(scope), rows.collect_schema(), by)
    row_faults: list[Fault] = []
    group_faults: list[Fault] = []
    results: dict[str, pl.Expr] = {}
    for name, formula in formulas.items():
        setting, name = f"[{name}]", find(name, by) or name
        try:
            value = compiler.value(formula.root, Place(compiler.groups))
        except ChainsheetError as fault:
            fault.setting = setting
            raise
        results[name], failure = finish(compiler.groups, value, formula.root)
        compiler.results[name] = Value(results[name], value.dtype, integral=value.integral)
        group_faults += faults_of(failure, name, setting)
        if compiler.row_failures:
            row_faults += faults_of(first_failure(compiler.row_failures), name, setting)
            compiler.row_failures.clear()

    rows = compiler.rows.extend(rows, [*compiler.aggregates.values(), *_used_by(row_faults)])
    rows = reject(rows, row_faults) if row_faults else rows
    keys = [column(name) for name in by]
    aggregates = compiler.aggregates or {scratch_name(): pl.len()}
    if by:
        # polars' own way of keeping the order holds every group in memory, where this one can spill to disk.
        place = scratch_name()
        groups = rows.with_row_index(place).group_by(keys).agg(pl.min(place), **aggregates).sort(place)
    else:
        groups = rows.select(**aggregates)
    groups = compiler.groups.extend(groups, [*results.values(), *_used_by(group_faults)])
    groups = groups.with_columns(expr.alias(name) for name, expr in results.items())
    groups = reject(groups, group_faults) if group_faults else groups
    return groups.select(map(column, dict.fromkeys((*by, *results))))


def _aggregates_an_extreme(node: Application) -> bool:
    """As in SUM(MAX([Qty], 0)), which is meant row by row. On the rows, it is refused with the way to say so."""
    inner = node.arguments[0] if len(node.arguments) == 1 and node.function.parameter(0) == "values" else None
    if not isinstance(inner, Application) or inner.function.name not in ("MAX", "MIN"):
        return False
    return len(inner.arguments) > 1 and any(each.reach.columns for each in inner.arguments)


def _used_by(faults: Sequence[Fault]) -> list[pl.Expr]:
    return [part for fault in faults for part in (fault.where, fault.code, fault.message) if isinstance(part, pl.Expr)]
