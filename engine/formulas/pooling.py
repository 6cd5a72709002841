"""The values that an aggregate works on, gathered from its arguments."""

from collections.abc import Callable, Sequence
from functools import reduce

import polars as pl
from msgspec import Struct
from msgspec.structs import replace

from ..model.problems import ChainsheetError
from ..values.kinds import TEMPORAL
from .call import Call
from .coercion import alike, as_key, to_number, to_numeric, without_empty_text
from .ranges import Block, Range, is_number
from .table import Table
from .value import Value, constant

Convert = Callable[[Table, Value], Value]
Aggregate = Callable[[pl.Expr], pl.Expr]

# Each row gets its own copy of a range that is pooled with its values.
_MOST_BESIDE_A_ROW = 1000
_MOST_ROWS = 2**32 - 2


def numbers_or_times(table: Table, value: Value) -> Value:
    return value if value.kind in TEMPORAL else to_numeric(table, value)


def parts(call: Call, convert: Convert, given: Sequence[Value | Range | Block]) -> list[Value | Range]:
    """Each argument converted. Where numbers are wanted, a block's text and true/false are left out."""
    found: list[Value | Range] = []
    for part in given:
        if isinstance(part, Block):
            call.take(part.error or constant(None))
            items = part.items if convert in (as_key, without_empty_text) else filter(is_number, part.items)
            part = Range.of_items(call.table, items)
        if isinstance(part, Range):
            found.append(call.sound(Range(part.table, convert(part.table, part.value))))
        else:
            found.append(call.take(convert(call.table, part)))
    return found


def value_of(part: Value | Range) -> Value:
    return part.value if isinstance(part, Range) else part


def per_part(call: Call, part: Value | Range, each: Aggregate, aggregate: Aggregate) -> pl.Expr:
    """`each` of a single value, or the `aggregate` of `each` of a range's values."""
    if isinstance(part, Range):
        return call.reduce(part.table, aggregate(part.table.stage(each(part.value.expr))))
    return each(part.expr)


class Pool(Struct, frozen=True):
    """All the arguments' values as one list, for an aggregate that cannot be worked out part by part."""

    call: Call
    dtype: pl.DataType
    items: pl.Expr
    table: Table | None
    """The table of which `items` is a column; or None if `items` is a list on each of the formula's rows."""

    @classmethod
    def of(cls, call: Call, convert: Convert = to_number, given: Sequence[Value | Range | Block] | None = None) -> Pool:
        found = parts(call, convert, call.many() if given is None else given)
        if len(found) == 1 and isinstance(found[0], Range):
            table, value = found[0].table, found[0].value
            return cls(call, value.dtype, table.stage(value.expr), table)
        if all(isinstance(part, Value) for part in found):
            values = [call.take(value) for value in alike(call.table, list(map(value_of, found)))]
            items = call.stage(pl.concat_list(call.stage(value.expr) for value in values))
            return cls(call, values[0].dtype, items, None)
        return cls._mixed(call, [_as_known(call, part) for part in found])

    @classmethod
    def _mixed(cls, call: Call, found: Sequence[Value | Range]) -> Pool:
        blanks = [constant(None, value_of(part).dtype) for part in found]
        dtype = alike(call.table, blanks)[0].dtype
        exprs: list[pl.Expr] = []
        for part in found:
            table = part.table if isinstance(part, Range) else call.table
            expr = table.stage(alike(table, [value_of(part), *blanks])[0].expr)
            known = isinstance(part, Range) and not part.own
            exprs.append(pl.lit(table.collect(expr)[0]) if known else expr)
        own = [part.table for part in found if isinstance(part, Range) and part.own]
        if all(isinstance(part, Range) for part in found):
            return cls(call, dtype, reduce(pl.Expr.append, exprs), own[0] if own else call.table.single())
        sizes = [len(part.table.known) for part in found if isinstance(part, Range) and part.table.known is not None]
        if own or sum(sizes) > _MOST_BESIDE_A_ROW:
            raise ChainsheetError(
                f"{call.name} cannot mix a whole column with a row's own values. "
                "Type every column as [@Column], or none."
            )
        lists = (expr.implode() if isinstance(part, Range) else expr for part, expr in zip(found, exprs, strict=True))
        return cls(call, dtype, call.stage(pl.concat_list(lists)), None)

    def reduce(self, aggregate: Aggregate) -> pl.Expr:
        if self.table is None:
            return self.call.stage(self.items.list.agg(aggregate(pl.element())))
        return self.call.reduce(self.table, aggregate(self.items))

    def derived(self, each: Aggregate) -> Pool:
        """Something worked out from each value, for `count` and `at_extreme`."""
        if self.table is None:
            return replace(self, items=self.call.stage(self.items.list.eval(each(pl.element()))))
        alone = self.items.meta.is_column()
        return replace(self, items=self.table.stage(each(self.items)) if alone else each(self.items))

    def at_extreme(self, keys: Pool, *, greatest: bool) -> pl.Expr:
        """The value whose key is the greatest or the least."""
        if self.table is None:
            place = keys.items.list.arg_max() if greatest else keys.items.list.arg_min()
            return self.items.list.get(place, null_on_oob=True)
        return self.reduce(lambda items: (items.max_by if greatest else items.min_by)(keys.items))

    def count(self) -> pl.Expr:
        return self.reduce(pl.Expr.count).cast(pl.Int64)

    def ranked(self, *places: pl.Expr) -> list[pl.Expr]:
        """The values at these places in rising order, counted from 0. Blank where there is none."""
        if self.table is None:
            ordered = self.call.stage(self.items.list.drop_nulls().list.sort())
            return [ordered.list.get(pl.when(place >= 0).then(place), null_on_oob=True) for place in places]
        return [pick(self.call, self.table, self.items.sort(nulls_last=True), place) for place in places]


def pick(call: Call, table: Table, items: pl.Expr, place: pl.Expr) -> pl.Expr:
    """The item at a place in a column of a range's table, counted from 0. Blank where there is none."""
    place = call.stage(pl.when(place.is_between(0, _MOST_ROWS)).then(place))
    if table.known is not None:
        known = table.select(items)

        def take(places: pl.Series) -> pl.Series:
            return known.gather(places, null_on_oob=True)

        return call.stage(place.map_batches(take, known.dtype, is_elementwise=True))
    if table is call.table:
        return table.within_groups(items.gather(place, null_on_oob=True))
    return call.stage(call.reduce(table, items.implode()).list.get(place, null_on_oob=True))


def _as_known(call: Call, part: Value | Range) -> Value | Range:
    if isinstance(part, Value) and part.fixed:
        return Range.of(call.table, pl.Series([part.constant], dtype=part.dtype))
    return part
