"""For each row of one table, totals over the rows of another that meet conditions, in the time of a join.

Every lookup, and every function like SUMIFS, comes down to this.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Literal

import polars as pl
from msgspec import Struct
from msgspec.structs import replace

from ..model.limits import JOIN_ROWS
from ..model.problems import ChainsheetError
from .comparison import COMPARISONS

How = Literal["sum", "min", "max"]
Tally = Callable[[pl.DataFrame], pl.DataFrame]
"""From the rows that ask, to each one's measures; blank where no row meets the conditions."""

COUNT = "count"
"""A measure that every tally has."""

_OPPOSITE = {">": "<=", ">=": "<"}
_ROW = "row"


class Test(Struct, frozen=True):
    """That the column `key` of the table stands to the column `probe` of the asking row as `sign` says."""

    key: str
    sign: str
    """A comparison, `like` or `unlike` for a pattern, or `with` for equality in which blanks match."""
    probe: str


def holds(key: pl.Expr, sign: str, probe: pl.Expr) -> pl.Expr:
    if sign in ("like", "unlike"):
        return key.str.contains(probe, strict=False).fill_null(False) == (sign == "like")
    return key.ne_missing(probe) if sign == "<>" else COMPARISONS[sign](key, probe)


def prepare(table: pl.DataFrame, tests: Sequence[Test], measures: Mapping[str, How]) -> Tally:
    same = [test for test in tests if test.sign in ("=", "with")]
    others = [test for test in tests if test not in same]
    signs = sorted(test.sign for test in others)
    adds_up = set(measures.values()) == {"sum"}
    if adds_up and "<>" in signs and signs.count("<>") < 4:
        unequal = next(test for test in others if test.sign == "<>")
        rest = [test for test in tests if test is not unequal]
        equal = [*rest, replace(unequal, sign="with")]
        return partial(_less, prepare(table, rest, measures), prepare(table, equal, measures))
    if adds_up and [sign[0] for sign in signs] == ["<", ">"] and others[0].key == others[1].key:
        upper, lower = sorted(others, key=lambda test: test.sign)
        below = replace(lower, sign=_OPPOSITE[lower.sign])
        between = partial(_less, prepare(table, [*same, upper], measures), prepare(table, [*same, below], measures))
        return lambda asking: between(asking).select(pl.when(asking[lower.probe].is_not_null()).then(pl.all()))
    table = table.drop_nulls([test.key for test in tests if test.sign not in ("with", "<>", "unlike")])
    keys = list(dict.fromkeys(test.key for test in tests))
    totals = table.group_by(keys).agg(_totals(measures)) if keys else table.select(_totals(measures))
    if not others:
        return partial(_equal, totals, same, list(measures))
    if len(others) == 1 and signs[0] in ("<", "<=", ">", ">="):
        return _ordered(totals, same, others[0], measures)
    return partial(_pairs, totals, same, others, measures)


def _totals(measures: Mapping[str, How]) -> list[pl.Expr]:
    return [getattr(pl.col(name), how)() for name, how in measures.items()]


def _less(whole: Tally, part: Tally, asking: pl.DataFrame) -> pl.DataFrame:
    taken = part(asking)
    rest = whole(asking).select((pl.col(each.name) - each).fill_null(pl.col(each.name)) for each in taken)
    return rest.select(pl.when(pl.col(COUNT) > 0).then(pl.all()))


def _joined(asking: pl.LazyFrame, totals: pl.LazyFrame, same: Sequence[Test]) -> pl.LazyFrame:
    if not same:
        return asking.join(totals, how="cross", maintain_order="left")
    probes, keys = [test.probe for test in same], [test.key for test in same]
    return asking.join(
        totals, left_on=probes, right_on=keys, how="left", nulls_equal=True, coalesce=False, maintain_order="left"
    )


def _equal(totals: pl.DataFrame, same: Sequence[Test], names: Sequence[str], asking: pl.DataFrame) -> pl.DataFrame:
    return _joined(asking.lazy(), totals.lazy(), same).select(names).collect(engine="in-memory")


def _ordered(totals: pl.DataFrame, same: Sequence[Test], test: Test, measures: Mapping[str, How]) -> Tally:
    """Running totals in the key's order, from which each asking row takes the nearest."""
    downward = test.sign[0] == ">"
    groups = totals.select(*dict.fromkeys(each.key for each in same), group=pl.int_range(pl.len()))
    if same:
        # An as-of join takes no blank keys, so the groups go by number.
        groups = groups.unique([each.key for each in same])
        totals = totals.with_columns(
            _equal(groups, [replace(each, probe=each.key) for each in same], ["group"], totals)
        )
    running = []
    for name, how in measures.items():
        so_far = getattr(pl.col(name), f"cum_{how}")().forward_fill()
        running.append(so_far.over("group") if same else so_far)
    totals = totals.sort(test.key, descending=downward).with_columns(running).sort(test.key)
    if not same:
        return partial(_nearest, totals[test.key], totals.select(list(measures)), test)

    def tally(asking: pl.DataFrame) -> pl.DataFrame:
        found = (
            asking.with_columns(_equal(groups, same, ["group"], asking))
            .with_row_index(_ROW)
            .sort(test.probe)
            .join_asof(
                totals,
                left_on=test.probe,
                right_on=test.key,
                by="group",
                strategy="forward" if downward else "backward",
                allow_exact_matches="=" in test.sign,
                check_sortedness=False,
            )
        )
        return found.sort(_ROW).select(list(measures))

    return tally


def _nearest(keys: pl.Series, totals: pl.DataFrame, test: Test, asking: pl.DataFrame) -> pl.DataFrame:
    """With one run of rising keys, the asking rows need no sorting."""
    probes = asking[test.probe]
    after = keys.search_sorted(probes, "right" if test.sign in ("<=", ">") else "left").cast(pl.Int64)
    places = after if test.sign[0] == ">" else after - 1
    places = pl.select(pl.when(probes.is_not_null() & places.is_between(0, len(keys) - 1)).then(places)).to_series()
    return totals.select(pl.all().gather(places))


def _pairs(
    totals: pl.DataFrame,
    same: Sequence[Test],
    others: Sequence[Test],
    measures: Mapping[str, How],
    asking: pl.DataFrame,
) -> pl.DataFrame:
    """With no order to help, each different question meets each different row that has its keys."""
    probes = list(dict.fromkeys(test.probe for test in (*same, *others)))
    questions = asking.select(probes).unique()
    sizes = prepare(totals.with_columns(pl.lit(1, pl.Int64).alias(COUNT)), same, {COUNT: "sum"})(questions)
    if sizes[COUNT].sum() > JOIN_ROWS:
        raise ChainsheetError(
            f"these conditions would compare more than {JOIN_ROWS:,} pairs of rows. "
            "Add a condition that two columns are equal, or filter the rows first."
        )
    answers = (
        _joined(questions.lazy(), totals.lazy(), same)
        .filter(holds(pl.col(test.key), test.sign, pl.col(test.probe)) for test in others)
        .group_by(probes)
        .agg(_totals(measures))
        .collect(engine="streaming")
    )
    return _equal(answers, [Test(probe, "with", probe) for probe in probes], list(measures), asking)
