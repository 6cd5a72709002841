"""Finding a row of another step, or of this table."""

import polars as pl

from ...model.problems import ChainsheetError
from ..call import Call
from ..conditions import condition, tally
from ..criteria import typed_wildcards
from ..pooling import pick
from ..precision import nudged
from ..ranges import Block, Range
from ..registry import Category
from ..value import BOOLEAN, NUMBER, WHOLE, Error, Value, carried, constant, error, normalised
from .logic import choose, failing

function = Category("Lookup")
RANGES = ["among", "values", "table"]

_ROWS = 2**32


def _place(call: Call, among: Range, sign: str, *, last: bool, wild: bool = False) -> Value:
    """Counted from 0, or blank: the first or last of the rows that are nearest to the first argument."""
    table, wanted = among.table, call.value(0)
    test = condition(call, among, sign, wanted, wild=wild)
    place = table.within_groups(pl.int_range(pl.len()))
    if sign != "=":
        if table.rules.cell and call.name[0] != "X":
            _require_order(call, table.select(test.key.drop_nulls()), descending=sign == ">=")
        # Nearness and place go into one number, so that one least or greatest settles both.
        nearness = table.stage(test.key.rank("dense", descending=(sign == "<=") != last)).cast(WHOLE)
        place = nearness * _ROWS + place
    found = tally(call, table, [test], [(place, "max" if last else "min")])[1] % _ROWS
    return call.table.work(lambda _: Value(found, WHOLE), wanted if table.known is not None else Value(found, WHOLE))


def _require_order(call: Call, keys: pl.Series, *, descending: bool) -> None:
    if not keys.is_sorted(descending=descending):
        raise ChainsheetError(f"what Excel's {call.name} finds in unsorted cells cannot be foretold. Sort them.")


def _at(call: Call, values: Range | Block, place: Value) -> Value:
    """Blank where there is no such place. An error in the range matters only in the row that is taken."""
    if isinstance(values, Block) and place.fixed:
        items = values.items
        return constant(items[place.constant] if place.constant in range(len(items)) else None)  # type: ignore[call-overload]
    values = Range.of_items(call.table, values.items) if isinstance(values, Block) else values
    table, value = values.table, values.value

    def taken(expr: pl.Expr) -> pl.Expr:
        return pick(call, table, table.stage(expr), place.expr)

    return Value(taken(value.expr), value.dtype, carried(value.failures, taken))


def _found(call: Call, place: Value, value: Value, otherwise: Value | None = None) -> Value:
    missing = otherwise or failing(Error.NA, f"{call.name} finds no row for {{}}", call.raw(0))
    return choose(call, [(call.table.work(lambda _: Value(place.expr.is_not_null(), BOOLEAN), place), value)], missing)


def _result(call: Call, index: int, among: Range) -> Range | Block:
    given = call.arguments[index]
    if isinstance(given, Block) and not among.own:
        _line(call, index)
        call.aligned([among, Range.of(call.table, pl.Series([None] * len(given.items)))])
        return given
    values = call.range(index)
    call.aligned([among, values] if among.table is not values.table else [among])
    return values


def _line(call: Call, index: int) -> None:
    given = call.arguments[index]
    if isinstance(given, Block) and len(given.rows) > 1 and len(given.rows[0]) > 1:
        raise call.refuse(index, "one row or one column")


def _among(call: Call, index: int) -> Range:
    _line(call, index)
    return call.range(index, like=call.raw(0))


def _modern(call: Call, among: Range, index: int) -> Value:
    match, order = call.option(index, 0, (0, -1, 1, 2)), call.option(index + 1, 1, (1, -1, 2, -2))
    return _place(call, among, {-1: "<=", 1: ">="}.get(match, "="), last=order == -1, wild=match == 2)


@function(
    "XLOOKUP(wanted, among, values, [if_not_found], [match], [order])",
    "The value in the row where something is found. `match` is -1 for the next smaller, 1 for the next "
    "larger and 2 for wildcards; `order` -1 searches from the end.",
    'XLOOKUP("bolt", Stock[Item], Stock[Price], 0)',
    "2",
    ranges=RANGES,
    relates=True,
)
def xlookup(call: Call) -> Value:
    among = _among(call, 1)
    values, place = _result(call, 2, among), _modern(call, among, 4)
    return _found(call, place, _at(call, values, place), call.raw(3) if call.given(3) else None)


@function(
    "XMATCH(wanted, among, [match], [order])",
    "The position at which something is found, as XLOOKUP finds it.",
    "XMATCH(1.6, Stock[Price], 1)",
    "2",
    ranges=RANGES,
    relates=True,
)
def xmatch(call: Call) -> Value:
    place = _modern(call, _among(call, 1), 2)
    return _found(call, place, Value(place.expr + 1, WHOLE))


@function(
    "MATCH(wanted, among, [type])",
    "The position of an equal value (type 0), the next smaller (1, the default) or the next larger (-1).",
    'ISNUMBER(MATCH([Item], {"Nut", "Cog"}, 0))',
    "TRUE | FALSE | TRUE | TRUE",
    ranges=RANGES,
    relates=True,
)
def match(call: Call) -> Value:
    way = call.option(2, 1 if len(call) < 3 else 0)
    sign = "=" if way == 0 else "<=" if way > 0 else ">="
    place = _place(call, _among(call, 1), sign, last=way != 0, wild=typed_wildcards(call, 0))
    return _found(call, place, Value(place.expr + 1, WHOLE))


@function(
    "LOOKUP(wanted, among, [values])",
    "The value in the row of the largest key that is not above the one wanted.",
    'LOOKUP([Qty], {0, 5, 10}, {"low", "middle", "top"})',
    "low | top | middle | #N/A",
    ranges=RANGES,
    relates=True,
)
def lookup(call: Call) -> Value:
    among = _among(call, 1)
    place = _place(call, among, "<=", last=True)
    return _found(call, place, _at(call, _result(call, len(call) - 1, among), place))


@function(
    "VLOOKUP(wanted, table, column, [nearest])",
    "A value from a table that is typed in the formula. For a step's columns, use XLOOKUP.",
    'VLOOKUP("b", {"a", 1; "b", 2}, 2, FALSE)',
    "2",
    ranges=RANGES,
)
@function(
    "HLOOKUP(wanted, table, row, [nearest])",
    "The same as VLOOKUP, for a table whose keys run across.",
    'HLOOKUP(7, {0, 5; "low", "high"}, 2)',
    "high",
    ranges=RANGES,
)
def vlookup(call: Call) -> Value:
    table = call.arguments[1]
    if not isinstance(table, Block):
        raise ChainsheetError(
            f"{call.name} cannot count a step's columns. Use XLOOKUP(wanted, Step[Key], Step[Value])."
        )
    lines = list(zip(*table.rows, strict=True)) if call.name == "VLOOKUP" else list(table.rows)
    number, nearest = call.option(2, 0), call.option(3, len(call) < 4)
    among = Range.of_items(call.table, lines[0] if lines else [], like=call.raw(0))
    place = _place(call, among, "<=" if nearest else "=", last=nearest, wild=typed_wildcards(call, 0))
    if not 1 <= number <= len(lines):
        return error(Error.REF if number > 0 else Error.VALUE, f"the table of {call.name} has no line {number}")
    return _found(call, place, _at(call, Block([lines[number - 1]]), place))


@function(
    "INDEX(values, position, [column])",
    "The value at a position of a column or a list.",
    "INDEX(Stock[Item], 2)",
    "Bolt",
    ranges=RANGES,
)
def index(call: Call) -> Value:
    given, position = call.arguments[0], call.numeric(1)
    place = call.table.work(
        lambda _: Value(nudged(position.expr.cast(NUMBER)).cast(WHOLE, strict=False) - 1, WHOLE), position
    )
    listed = given.value if isinstance(given, Range) and given.table is call.table else given
    if isinstance(listed, Value) and isinstance(listed.dtype, pl.List):
        items = call.stage(call.take(listed).expr)
        size = items.list.len()
        value = normalised(items.list.get(place.expr, null_on_oob=True), pl.Series(dtype=listed.dtype.inner).dtype)
    elif isinstance(given, Block):
        line = _chosen_line(call, given)
        size, value = pl.lit(len(line.items)), _at(call, line, place)
    else:
        values = call.range(0)
        size, value = call.reduce(values.table, pl.len()), _at(call, values, place)
    if not isinstance(given, Block):
        call.option(2, 1, [1])
    call.fail((place.expr < 0) | (place.expr >= size), Error.REF, "INDEX has no position {}", position)
    return value


def _chosen_line(call: Call, block: Block) -> Block:
    if len(call) < 3:
        _line(call, 0)
        return block
    column = call.option(2, 0)
    if column < 1 or call.numeric(1).constant == 0:
        raise call.refuse(2, "1 or more, as must the position")
    return Block([[row[column - 1]] for row in block.rows if column <= len(row)])
