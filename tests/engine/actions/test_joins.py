import operator
import random
from datetime import date, datetime

import polars as pl
import pytest

from chainsheet.engine.actions.parts import equal_join, pairs
from chainsheet.engine.actions.parts.keys import Sides
from chainsheet.engine.model.problems import ChainsheetError
from support.actions import as_rows, column_of

LEFT = [["Id", "L"], [3, "c"], [None, "blank"], [1, "a"], [2, "b"]]
RIGHT = [["id", "R"], [4, "D"], [1, "A"], [None, "BLANK"], [3, "C"], [1, "AA"]]
PAIRS = [[3, "c", "C"], [1, "a", "A"], [1, "a", "AA"]]
ALL_LEFT = [PAIRS[0], [None, "blank", None], *PAIRS[1:], [2, "b", None]]
LONE_RIGHT = [[4, None, "D"], [None, None, "BLANK"]]
TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}


def paired(left, right, *on):
    keys = Sides(left.schema, right.schema, "Right").keys(on, "on", ranges=True)
    return pl.concat(pairs.matching_pairs(left, right, keys))


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("inner", PAIRS),
        ("left", ALL_LEFT),
        ("right", PAIRS + LONE_RIGHT),
        ("full", ALL_LEFT + LONE_RIGHT),
        ("semi", [[3, "c"], [1, "a"]]),
        ("anti", [[None, "blank"], [2, "b"]]),
    ],
)
@pytest.mark.parametrize("way", ["held", "spilling", "by pairs"])
def test_each_kind_with_its_order_and_exits(step, monkeypatch, kind, expected, way):
    monkeypatch.setattr(equal_join, "HELD_ROWS", 0 if way == "spilling" else 100)
    where = ["where: TRUE"] * (way == "by pairs")
    applied = step.run("Join", LEFT, "with: Right", "on: Id", f"kind: {kind}", *where, Right=RIGHT)
    assert as_rows(applied.frame)[1:] == expected
    assert applied.exit("left only")["L"].to_list() == ["blank", "b"]
    assert applied.exit("right only")["R"].to_list() == ["D", "BLANK"]


def test_a_cross_join_keeps_both_columns_of_one_name(step):
    joined = step("Join", column_of("N", 1, 2), "with: T", "kind: cross", T=column_of("N", 8, 9))
    assert joined == [["N", "T N"], [1, 8], [1, 9], [2, 8], [2, 9]]


def test_a_forgotten_key_is_not_a_cross_join(step):
    assert "'on'" in step.refusal("Join", LEFT, "with: Right", Right=RIGHT)


def test_a_range_of_dates_includes_all_of_its_last_day(step):
    months = [["Start", "End", "Month"], [date(2025, 3, 1), date(2025, 3, 31), "March"]]
    sales = column_of("At", datetime(2025, 3, 31, 17, 45), datetime(2025, 4, 1))
    assert step.values("Join", sales, "with: T", "on: Start <= At, At <= End", T=months) == ["March", None]


def test_a_condition_decides_which_rows_have_a_partner(step):
    applied = step.run("Join", LEFT, "with: Right", "on: Id", "where: LEN([R]) > LEN([L])", Right=RIGHT)
    assert applied.frame["R"].to_list() == [None, None, "AA", None]
    assert applied.exit("right only").height == 4


def test_a_condition_alone(step):
    arguments = ("Join", column_of("N", 2, 3), "with: T", "kind: inner")
    assert step.values(*arguments, "where: [N] * 2 = [T N]", T=column_of("N", 6, 4)) == [4, 6]
    assert "IFERROR" in step.refusal(*arguments, "where: [N] / [T N] > 1", T=column_of("N", 0))


def test_any_mix_of_keys_and_ranges_agrees_with_trying_every_pair():
    chance = random.Random(1)
    for _ in range(80):
        signs = chance.choices(list(TESTS), k=chance.randint(1, 4))
        names = [f"c{number}" for number in range(len(signs))]
        left, right = (
            pl.DataFrame({name: chance.choices([None, 0, 1, 2, 3, 3], k=12) for name in names}) for _ in range(2)
        )
        expected = [
            (i, j)
            for i, ours in enumerate(left.rows())
            for j, theirs in enumerate(right.rows())
            if all(None not in pair and TESTS[sign](*pair) for sign, *pair in zip(signs, ours, theirs, strict=True))
        ]
        assert paired(left, right, *map("{} {} {}".format, names, signs, names, strict=True)).rows() == expected


def test_bands_that_overlap_keep_the_order_of_their_table():
    bands = pl.DataFrame({"Low": [5, 0, 20], "High": [15, 10, 30]})
    found = paired(pl.DataFrame({"N": [7, 17, 0, 10, 30]}), bands, "N >= Low", "N < High")
    assert found.rows() == [(0, 0), (0, 1), (2, 1), (3, 0)]


def test_a_range_within_one_large_key_does_not_try_every_pair():
    table = pl.select(Key=0, N=pl.int_range(100_000))
    assert paired(table, table, "Key", "N >= N", "N <= N").height == table.height


@pytest.mark.parametrize(
    "on", [(), ("Key",), ("N >= N",), ("N > N", "M < M"), ("Key", "N <= M", "M <= N"), ("Key", "M > N")]
)
def test_the_rows_are_counted_exactly_before_they_are_made(monkeypatch, on):
    table = pl.select(Key=pl.int_range(200) % 3, N=pl.int_range(200) % 50, M=pl.int_range(200) * 7 % 31)
    count = paired(table, table, *on).height
    monkeypatch.setattr(pairs, "JOIN_ROWS", count - 1)
    with pytest.raises(ChainsheetError, match=f"pair up {count:,} rows"):
        paired(table, table, *on)


def test_too_many_rows_on_equal_keys_are_refused(step):
    table = pl.select(Key=pl.repeat(0, 20_000))
    assert "400,000,000 rows" in step.refusal("Join", table, "with: T", "on: Key", T=table)


def test_a_semi_join_makes_no_pairs(step):
    table = pl.select(Key=pl.repeat(0, 20_000))
    assert step.run("Join", table, "with: T", "on: Key", "kind: semi", T=table).frame.height == table.height
