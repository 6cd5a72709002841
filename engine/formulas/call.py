"""One use of a function: its arguments in the types that it wants, and the ways in which it fails."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, Protocol

import polars as pl
from msgspec.structs import replace

from ..model.problems import ChainsheetError
from ..values.kinds import Kind
from .arithmetic import TOO_LARGE, finite
from .coercion import filled, sentence, to_boolean, to_moment, to_number, to_numeric, to_text
from .precision import nudged
from .ranges import Argument, Block, Range, Spread
from .syntax import Application, Node
from .table import Table
from .value import DATE, NUMBER, WHOLE, Error, Failure, Value, carried, constant

_LARGEST_COUNT = 2.0**40


class Reducer(Protocol):
    """How the chain's own rows are brought down to one value for the rows that the formula is on."""

    def reduce(self, aggregate: pl.Expr) -> pl.Expr: ...

    def blame(self, failures: Sequence[Failure]) -> bool:
        """Reject the rows that fail, if that is how they are dealt with, and say whether it is."""


class Call:
    """An argument's failures become the call's when it is asked for, except by `raw`."""

    def __init__(
        self,
        table: Table,
        node: Application,
        arguments: Sequence[Argument],
        own: Reducer,
        compile: Callable[[Node], Value],
    ) -> None:
        self.compile = compile
        """For a part of an argument."""
        self.table = table
        self.node = node
        self.arguments = arguments
        self.own = own
        self.name = node.function.name
        self.failures: list[Failure] = []

    def __len__(self) -> int:
        return len(self.arguments)

    def given(self, index: int) -> bool:
        return index < len(self) and self.arguments[index] is not None

    def refuse(self, index: int, wanted: str) -> ChainsheetError:
        return ChainsheetError(f"the {self.node.function.parameter(index)} of {self.name} must be {wanted}.")

    def stage(self, expr: pl.Expr) -> pl.Expr:
        return self.table.stage(expr)

    def take(self, value: Value) -> Value:
        self.failures += value.failures
        return replace(value, failures=())

    def fail(self, where: pl.Expr, code: Error, template: str, *shown: Value | pl.Expr) -> None:
        self.failures.append(Failure.of(where, code, sentence(template, *shown)))

    def finite(self, number: pl.Expr, template: str = TOO_LARGE, *shown: Value | pl.Expr) -> Value:
        """The answer, or #NUM! where it is not a real number."""
        return finite(self.table, number, sentence(template, *shown))

    # One value for each row. Excel's blank is 0, "" or FALSE, but a blank date stays blank.

    def raw(self, index: int, default: object = None) -> Value:
        argument = self.arguments[index] if index < len(self) else None
        if argument is None:
            return constant(default)
        if isinstance(argument, Block) and len(argument.items) == 1:
            return constant(argument.items[0])
        if not isinstance(argument, Value):
            raise self.refuse(index, "a single value")
        return argument

    def value(self, index: int, default: object = None) -> Value:
        return self.take(self.raw(index, default))

    def numeric(self, index: int, default: float = 0) -> Value:
        return self.take(filled(self.table, to_numeric(self.table, self.raw(index, default))))

    def number(self, index: int, default: float = 0) -> pl.Expr:
        return to_number(self.table, self.numeric(index, default)).expr

    def whole(self, index: int, default: int = 0) -> pl.Expr:
        """Cut to a whole number, and kept small enough to count with safely."""
        value = self.numeric(index, default)
        if value.dtype == WHOLE:
            return value.expr.clip(-int(_LARGEST_COUNT), int(_LARGEST_COUNT))
        number = nudged(to_number(self.table, value).expr)
        return self.stage(number.clip(-_LARGEST_COUNT, _LARGEST_COUNT).cast(WHOLE, strict=False))

    def text(self, index: int, default: str = "") -> pl.Expr:
        return self.text_value(index, default).expr

    def text_value(self, index: int, default: str = "") -> Value:
        return self.take(filled(self.table, to_text(self.table, self.raw(index, default))))

    def flag(self, index: int, default: bool = False) -> pl.Expr:
        return self.take(filled(self.table, to_boolean(self.table, self.raw(index, default)))).expr

    def moment(self, index: int) -> Value:
        value = self.raw(index)
        if self.table.rules.cell and value.kind is Kind.BLANK:
            value = constant(0).after(value.failures)
        return self.take(to_moment(self.table, value))

    def date(self, index: int) -> pl.Expr:
        moment = self.moment(index)
        return moment.expr if moment.dtype == DATE else self.stage(moment.expr.dt.date())

    def option[Option: (int, float, str, bool)](
        self, index: int, default: Option, choices: Collection[Option] = ()
    ) -> Option:
        """An argument that decides how the function works, and so cannot differ between rows."""
        value = self.raw(index, default)
        if not value.fixed:
            raise self.refuse(index, "the same for every row. Type it in the formula, or use a parameter")
        convert = {str: to_text, bool: to_boolean}.get(type(default), to_numeric)
        value = self.take(convert(self.table, value))
        if value.constant is None:
            return default
        found: Any = value.constant
        chosen = type(default)(nudged(found) if isinstance(found, float) and type(default) is int else found)
        if choices and chosen not in choices:
            raise self.refuse(index, f"one of {', '.join(map(str, choices))}")
        return chosen

    # Many values

    def range(self, index: int, *, numbers: bool = False, like: Value | None = None) -> Range:
        """Of a block that mixes types, `numbers` and `like` say which items count."""
        argument = self.arguments[index]
        if isinstance(argument, Range):
            return argument
        if isinstance(argument, Block):
            if numbers and argument.error:
                raise self.refuse(index, "free of error values")
            return Range.of_items(self.table, argument.items, constant(0, NUMBER) if numbers else like)
        if isinstance(argument, Value) and argument.fixed:
            return Range.of(self.table, pl.Series([self.take(argument).constant], dtype=argument.dtype))
        raise self.refuse(index, "a whole column, such as [Column] or Step[Column], with no [@Column] in it")

    def aligned(self, ranges: Sequence[Range]) -> list[Range]:
        """Ranges whose rows go together, on one table."""
        if all(each.table is ranges[0].table for each in ranges):
            return list(ranges)
        if not any(each.own for each in ranges):
            known = [each.collected() for each in ranges]
            lenient = self.table.rules.scope.checking or any(
                isinstance(each, Block) and each.open_ended for each in self.arguments
            )
            if lenient or len({len(rows) for rows, _ in known}) == 1:
                height = max(len(rows) for rows, _ in known)
                padded = (each.extend_constant(None, height - len(each)) for rows, _ in known for each in rows)
                table = Table(self.table.rules, pl.DataFrame(list(padded)))
                return [Range(table, value) for _, value in known]
        raise ChainsheetError(f"the columns of {self.name} have different rows. Take them all from one step.")

    def many(self, start: int = 0, stop: int | None = None) -> list[Value | Range | Block]:
        """Some of the arguments, for a function that takes any number of values and ranges."""
        found: list[Value | Range | Block] = []
        for argument in self.arguments[start:stop]:
            found += argument.values if isinstance(argument, Spread) else [argument or constant(None)]
        if len(found) > 1 and any(isinstance(each, Range) and each.own and each.table is self.table for each in found):
            # MAX([Qty], 0) is nearly always meant for each row, and Excel would give every row one number.
            raise ChainsheetError(
                f"inside {self.name}, [Column] is the whole column. For this row's values type [@Column], as in "
                f"{self.name}([@A], [@B]). For whole columns, put each in an aggregate of its own."
            )
        return found

    def reduce(self, table: Table, aggregate: pl.Expr) -> pl.Expr:
        """An aggregate of a range's table, as a value for the rows that the formula is on."""
        if table.known is None:
            return self.own.reduce(aggregate)
        answer = table.select(aggregate)
        return pl.lit(answer).first() if answer.dtype.is_nested() else pl.lit(answer[0], answer.dtype)

    def sound(self, values: Range) -> Range:
        """The range with no failures. As in Excel, one error in it is the error of the whole call."""
        table, value = values.table, values.value
        if not value.failures:
            return values
        if not (values.own and self.own.blame(value.failures)):
            self.failures += carried(
                value.failures, lambda part: self.reduce(table, table.stage(part).first(ignore_nulls=True))
            )
        return Range(table, replace(value, expr=table.stage(value.masked), failures=()))
