"""From a formula's tree to a value on a table's rows."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NoReturn

import polars as pl
from msgspec import Struct
from msgspec.structs import replace

from ..model.names import find, fold, no_such_column, plural
from ..model.problems import ChainsheetError
from ..values.hidden import column, scratch_name, visible
from . import syntax
from .arithmetic import calculate
from .call import Call, Reducer
from .coercion import filled, to_text
from .comparison import COMPARISONS, compare
from .joining import joined
from .ranges import Argument, Block, Range, Spread
from .syntax import Node
from .table import Rules, Table
from .value import Failure, Value, constant, normalised


class Place(Struct, frozen=True):
    """Where in a formula a node is being compiled."""

    table: Table
    step: str | None = None
    """The step whose rows the table holds, by its folded name."""
    item: int | None = None
    """Which item an array constant stands for."""
    caught: bool = False
    """Whether a function further out may catch an error."""


class Window(Struct, frozen=True):
    """Gives each row the aggregate of its group."""

    rows: Table

    def reduce(self, aggregate: pl.Expr) -> pl.Expr:
        return self.rows.within_groups(aggregate)

    def blame(self, failures: Sequence[Failure]) -> bool:
        return False


class Compiler:
    """For formulas that give one value for each of the rows."""

    def __init__(
        self,
        rules: Rules,
        schema: Mapping[str, pl.DataType],
        by: Sequence[str] = (),
        read: Callable[[syntax.Reference], Block] | None = None,
    ) -> None:
        self.rules = rules
        self.schema = {name: schema[name] for name in visible(schema)}
        self.rows = Table(rules, by=by)
        self._read = read
        self._steps: dict[str, Table] = {}
        self._done: dict[tuple[Node, Place], Value] = {}

    def value(self, node: Node, place: Place) -> Value:
        if (node, place) not in self._done:
            self._done[node, place] = self._compile(node, place)
        return self._done[node, place]

    def _compile(self, node: Node, place: Place) -> Value:
        match node:
            case syntax.Constant():
                return constant(node.value)
            case syntax.Name():
                return constant(self.rules.scope.parameter(node.name))
            case syntax.Column():
                return place.table.keep(self.column(node.name, place))
            case syntax.StepColumn():
                return self._step_column(node, place)
            case syntax.Operation():
                value = self.value(node.first, place)
                for sign, operand in node.rest:
                    value = _operate(place.table, sign, value, self.value(operand, place))
                return value
            case syntax.Application():
                return self.apply(node, place)
        items = self._block(node).items
        if len(items) > 1 and (place.item is None or isinstance(node, syntax.Reference)):
            raise ChainsheetError(
                f"the list at character {node.position} has several values where one is wanted. "
                "Put it inside OR, SUM or MATCH."
            )
        if len(items) > 1 and len(items) <= (place.item or 0):
            raise ChainsheetError("the lists in this formula differ in length. Make them alike.")
        return constant(items[place.item or 0] if len(items) > 1 else next(iter(items), None))

    def column(self, name: str, place: Place) -> Value:
        exact = find(name, self.schema) or self.missing(name)
        return normalised(column(exact), self.schema[exact])

    def missing(self, name: str) -> NoReturn:
        raise ChainsheetError(no_such_column(name, self.schema))

    def _step_column(self, node: syntax.StepColumn, place: Place) -> Value:
        series = self.rules.scope.step_column(node.step, node.name)
        if place.step == fold(node.step) and place.table.known is not None:
            name = scratch_name()
            place.table.known = place.table.known.with_columns(series.alias(name))
            return place.table.keep(normalised(pl.col(name), series.dtype))
        if len(series) == 1 or self.rules.scope.checking:
            return constant(series.to_list()[0] if len(series) == 1 else None, series.dtype)
        raise ChainsheetError(
            f"{node.step}[{node.name}] has {plural(len(series), 'row')} where one value is wanted. "
            "Use it inside XLOOKUP, SUM or FIRST."
        )

    def _block(self, node: Node) -> Block:
        if isinstance(node, syntax.Reference) and self._read:
            return self._read(node)
        return Block(node.rows if isinstance(node, syntax.Array) else [[None]])

    def apply(self, node: syntax.Application, place: Place) -> Value:
        function = node.function
        if self.rules.cell and function.by_row and not function.volatile:
            raise ChainsheetError(f"{function.name} cannot be worked out without Excel.")
        inner = replace(place, caught=place.caught or function.catches)
        arguments = [self._argument(node, index, inner) for index in range(len(node.arguments))]

        def build(table: Table) -> Value:
            call = Call(table, node, arguments, self.reducer(place), partial(self.value, place=inner))
            return function.build(call).after(call.failures)

        if (
            function.by_row
            or (function.whole_table and not arguments)
            or any(isinstance(each, Range) and each.own for each in arguments)
        ):
            return place.table.keep(build(place.table))
        values = [each for each in arguments if isinstance(each, Value)]
        values += [value for each in arguments if isinstance(each, Spread) for value in each.values]
        return place.table.work(build, *values)

    def reducer(self, place: Place) -> Reducer:
        return Window(self.rows)

    def _argument(self, call: syntax.Application, index: int, place: Place) -> Argument:
        node, function = call.arguments[index], call.function
        name, reach = function.parameter(index), node.reach
        if isinstance(node, syntax.Omitted):
            return None
        if name not in function.ranges and name not in function.joins:
            return self.value(node, place)
        if isinstance(node, syntax.Array | syntax.Reference):
            return self._block(node)
        whole = name in function.ranges or function.joins_a_column(call.arguments)
        if self.is_own_range(node, place, whole=whole):
            return Range(self.rows, self.value(node, Place(self.rows, caught=place.caught)))
        if reach.steps and not (reach.columns or reach.row_columns or reach.whole_table):
            return self._step_range(node)
        if reach.items:
            return Spread([self.value(node, replace(place, item=item)) for item in range(reach.items)])
        return self.value(node, place)

    def is_own_range(self, node: Node, place: Place, *, whole: bool) -> bool:
        if not (whole and node.reach.columns):
            return False
        if node.reach.row_columns:
            raise ChainsheetError(
                f"the part at character {node.position} mixes whole columns with [@Column]. Put @ in every "
                "column for this row's values, or use SUMIFS, COUNTIFS or XLOOKUP to compare with other rows."
            )
        return True

    def _step_range(self, node: Node) -> Range:
        """Of several steps, the longest gives the rows, and the others must be single values."""
        heights = {step: len(self.rules.scope.step_column(step, name)) for step, name in node.reach.steps}
        step = max(heights, key=lambda step: (heights[step] != 1, heights[step]))
        table = self._steps.setdefault(fold(step), Table(self.rules, pl.DataFrame(height=heights[step])))
        return Range(table, self.value(node, Place(table, fold(step))))


def _operate(table: Table, sign: str, left: Value, right: Value) -> Value:
    if sign in COMPARISONS:
        return compare(table, sign, left, right)
    if sign != "&":
        return calculate(table, sign, left, right)
    one, other = (filled(table, to_text(table, side)) for side in (left, right))
    return table.work(lambda _: joined([one, other]), one, other)
