"""Conditions on the rows of a range, and the totals of the rows that meet them."""

from collections.abc import Sequence
from functools import cache

import polars as pl
from msgspec import Struct
from msgspec.structs import replace

from ..model.limits import EXCEL_DIGITS
from ..values.hidden import column
from ..values.kinds import TEMPORAL, Kind
from .call import Call
from .coercion import refuse_nested, to_decimal, to_number, to_text
from .comparison import conversion_for, every_digit, is_whole_beside_text
from .patterns import wildcard_pattern
from .ranges import Range
from .serials import microseconds
from .table import Table
from .tallying import COUNT, How, Tally, Test, holds, prepare
from .value import DECIMAL_DIGITS, WHOLE, Value

_DIGITS = pl.Decimal(DECIMAL_DIGITS, 0)
# The key of a fraction, which must neither be blank nor match a whole number.
_NO_WHOLE = 1 - 10**DECIMAL_DIGITS
# A table up to this size is cheap enough to look through again for each batch of the rows that stream past.
_SMALL = 50_000


class Condition(Struct, frozen=True):
    key: pl.Expr
    """On the range's table."""
    sign: str
    probe: pl.Expr
    """On the formula's rows."""
    fixed: bool

    def holds(self) -> pl.Expr:
        """On the range's table, for a condition that is `fixed`."""
        return holds(self.key, self.sign, self.probe)


def condition(call: Call, values: Range, sign: str, wanted: Value, *, wild: bool = False) -> Condition:
    """Text that cannot be read as the other side's type matches nothing, and neither does a blank."""
    refuse_nested(values.value)
    table, wanted = values.table, call.take(wanted)
    if wild and wanted.kind is Kind.TEXT and sign in ("=", "<>"):
        pattern = wildcard_pattern(wanted.expr, whole=True)
        text = table.stage(to_text(table, values.value).masked)
        return Condition(text, "like" if sign == "=" else "unlike", pattern, wanted.fixed)
    if sign in ("=", "<>") and is_whole_beside_text(values.value, wanted):
        return Condition(_whole_key(table, values.value), sign, _whole_key(call.table, wanted), wanted.fixed)
    convert = conversion_for(values.value, wanted)
    key, probe = convert(table, values.value), convert(call.table, wanted)
    if Kind.NUMBER in (key.kind, probe.kind):
        key, probe = to_number(table, key), to_number(call.table, probe)
    elif Kind.DECIMAL in (key.kind, probe.kind):
        scale = max(key.scale, probe.scale)
        key, probe = to_decimal(table, key, scale), to_decimal(call.table, probe, scale)
    return Condition(sort_key(key), sign, sort_key(probe), wanted.fixed)


def _whole_key(table: Table, value: Value) -> pl.Expr:
    if value.kind is not Kind.TEXT:
        return every_digit(value)
    read = to_number(table, value)

    def build(table: Table) -> Value:
        number = table.stage(sort_key(read))
        whole = pl.when(number == number.floor()).then(number).cast(pl.Int128, strict=False)
        fraction = pl.when(number.is_not_null()).then(pl.lit(_NO_WHOLE, pl.Int128))
        return Value(pl.coalesce(every_digit(value), whole, fraction).cast(_DIGITS, strict=False), _DIGITS)

    return every_digit(table.work(build, value))


def sort_key(value: Value) -> pl.Expr:
    if value.kind is Kind.TEXT:
        return pl.when(value.expr != "").then(value.masked).str.to_lowercase()
    if value.kind is Kind.NUMBER:
        return value.masked.round_sig_figs(EXCEL_DIGITS)
    if value.kind is Kind.DECIMAL:
        return value.masked.to_physical()
    return microseconds(value.masked, value.kind) if value.kind in TEMPORAL else value.masked.cast(WHOLE)


def tally(
    call: Call, table: Table, conditions: Sequence[Condition], measures: Sequence[tuple[pl.Expr, How]] = ()
) -> list[pl.Expr]:
    """How many of the table's rows meet the conditions, and then each measure of those rows."""
    met = [replace(each, key=table.stage(each.key)).holds() for each in conditions if each.fixed]
    meets = table.stage(pl.all_horizontal(met).fill_null(False) if met else pl.lit(True))
    varying = [each for each in conditions if not each.fixed]
    if not varying:
        totals = [getattr(table.stage(pl.when(meets).then(expr)), how)() for expr, how in measures]
        count, *others = (call.reduce(table, total) for total in (meets.sum(), *totals))
        return [count.cast(WHOLE), *others]

    if table is call.table and all(each.sign == "=" and each.key.meta.eq(each.probe) for each in varying):
        return _among_equals(table, [each.key for each in varying], meets, measures)

    columns = {"meets": meets, COUNT: pl.lit(1, WHOLE)} | {f"m{at}": expr for at, (expr, _) in enumerate(measures)}
    hows: dict[str, How] = {COUNT: "sum", **{f"m{at}": how for at, (_, how) in enumerate(measures)}}
    probes: dict[str, pl.Expr] = {}
    tests = []
    grouping = [Condition(column(name), "with", column(name), False) for name in table.by]
    for at, each in enumerate([*varying, *grouping]):
        earlier = (other for other in range(at) if varying[other:] and varying[other].key.meta.eq(each.key))
        key = f"k{next(earlier, at) if each.sign[0] in '<>' and each.sign != '<>' else at}"
        columns[key], probes[f"p{at}"] = each.key, each.probe
        tests.append(Test(key, each.sign, f"p{at}"))
    found = _asked(call, table, columns, probes, tests, hows)
    count, *others = (found.struct.field(name) for name in hows)
    return [call.stage(count.fill_null(0)), *others]


def _among_equals(
    table: Table, keys: Sequence[pl.Expr], meets: pl.Expr, measures: Sequence[tuple[pl.Expr, How]]
) -> list[pl.Expr]:
    """The usual SUMIF([Key], [@Key], ...), which needs no join."""
    keys = [table.copy(key) for key in keys]
    meets = table.stage(pl.all_horizontal(meets, *(key.is_not_null() for key in keys)))
    totals = [getattr(table.stage(pl.when(meets).then(expr)), how)() for expr, how in measures]
    groups = [*keys, *map(column, table.by)]
    return [table.stage(total.over(groups)) for total in (meets.sum().cast(WHOLE), *totals)]


def _packed(columns: dict[str, pl.Expr]) -> pl.Expr:
    return pl.struct(expr.alias(name) for name, expr in columns.items())


def _asked(
    call: Call,
    table: Table,
    columns: dict[str, pl.Expr],
    probes: dict[str, pl.Expr],
    tests: Sequence[Test],
    hows: dict[str, How],
) -> pl.Expr:
    columns = {name: table.stage(expr) for name, expr in columns.items()}
    probes = {name: call.stage(expr) for name, expr in probes.items()}
    if table.known is None:

        def within(batch: pl.Series) -> pl.Series:
            rows = batch.struct.unnest()
            return prepare(rows.select(list(columns)).filter("meets"), tests, hows)(
                rows.select(list(probes))
            ).to_struct()

        dtype = pl.struct_with_fields({name: pl.dtype_of(columns[name]) for name in hows})
        return call.stage(_packed(columns | probes).map_batches(within, dtype))

    known = pl.DataFrame(dict(zip(columns, table.collect(*columns.values()), strict=True))).filter("meets")

    @cache
    def prepared() -> Tally:
        return prepare(known, tests, hows)

    return call.stage(
        _packed(probes).map_batches(
            lambda batch: prepared()(batch.struct.unnest()).to_struct(),
            pl.Struct({name: known.schema[name] for name in hows}),
            is_elementwise=len(known) <= _SMALL,
        )
    )
