"""Match, Fuzzy match and Compare."""

import random
from datetime import date, datetime, timedelta
from decimal import Decimal

import polars as pl
import pytest

from chainsheet.engine.actions.parts.keys import Sides
from chainsheet.engine.actions.parts.one_to_one import one_to_one
from chainsheet.engine.actions.parts.tolerance import Tolerance
from support.actions import as_rows, column_of


def matched(left, right, margins, closest=False):
    sides = Sides(left.schema, right.schema, "Right")
    near = [(sides.key(name, "<=", name, "on"), Tolerance(margin)) for name, margin in margins.items()]
    return one_to_one(left, right, sides.keys(["Key"], "on"), near, closest=closest, tick=lambda: None)


def matched_by_hand(left, right, margins, closest):
    free, pairs = dict(enumerate(right.to_dicts())), []
    for place, row in enumerate(left.to_dicts()):
        fitting = [
            ([abs(row[name] - other[name]) * closest for name in margins], theirs)
            for theirs, other in free.items()
            if row["Key"] is not None
            and row["Key"] == other["Key"]
            and all(abs(row[name] - other[name]) <= margin for name, margin in margins.items())
        ]
        if fitting:
            pairs.append((place, min(fitting)[1]))
            del free[pairs[-1][1]]
    return pairs


def test_matching_agrees_with_taking_turns_by_hand():
    chance = random.Random(1)
    for _ in range(80):
        margins = {name: chance.randint(0, 3) for name in "AB"[: chance.randint(0, 2)]}
        values = {"Key": [None, 1, 1, 2], "A": range(chance.choice([4, 30])), "B": range(5)}
        left, right = (pl.DataFrame({name: chance.choices(some, k=20) for name, some in values.items()}) for _ in "lr")
        closest = chance.random() < 0.5
        assert matched(left, right, margins, closest).rows() == matched_by_hand(left, right, margins, closest)


def test_many_equal_rows_are_matched_in_turn():
    table = pl.select(Key=0, A=pl.int_range(30_000) % 3)
    assert matched(table, table, {"A": 1})["right"].to_list() == list(range(table.height))


@pytest.mark.parametrize(
    ("ours", "theirs", "tolerance", "expected"),
    [
        ([100.01, 200.02], [100.0, 200.0], "0.01", [100.0]),
        ([100, 200], [102, 205], "2%", [102]),
        ([datetime(2025, 3, 4, 23)], [date(2025, 3, 1)], "3", [date(2025, 3, 1)]),
        (
            [datetime(2025, 3, 1, 9)],
            [datetime(2025, 3, 1, 8), datetime(2025, 3, 1, 9, 15)],
            "15 minutes",
            [datetime(2025, 3, 1, 9, 15)],
        ),
    ],
)
def test_tolerances(step, ours, theirs, tolerance, expected):
    settings = ("with: T", "on: A = B", f"[A]: {tolerance}")
    assert step.values("Match", column_of("A", *ours), *settings, T=column_of("B", *theirs)) == expected


def test_a_tolerance_must_suit_its_column(step):
    assert "Fuzzy match" in step.refusal(
        "Match", column_of("A", "x"), "with: T", "on: A", "[A]: 1", T=column_of("A", "x")
    )
    assert "0.05 or 2%" in step.refusal(
        "Match", column_of("A", 1), "with: T", "on: A", "[A]: 3 days", T=column_of("A", 1)
    )


NAMES = column_of("Known", "Catherine", "Catriny", "Catrine", "Smith, John", "Catrine")


@pytest.mark.parametrize(
    ("name", "settings", "expected"),
    [
        ("catrine", ("max edits: 2", "matches: 0"), [["Catrine", 0], ["Catrine", 0], ["Catriny", 1], ["Catherine", 2]]),
        ("catrine", ("max edits: 0", "ignore case: no"), [[None, None]]),
        ("Catrinx", (), [["Catriny", 0.8571]]),
        ("Cartine", ("method: typing", "max edits: 1"), [["Catrine", 1]]),
        ("John Smith", ("method: words",), [["Smith, John", 1]]),
        ("Paid by Catherine, thanks", ("method: contains",), [["Catherine", 1]]),
        ("Catriny", ("method: jaro winkler", "matches: 2"), [["Catriny", 1], ["Catrine", 0.9429]]),
    ],
)
def test_fuzzy_methods(step, name, settings, expected):
    rows = step("Fuzzy match", column_of("Name", name), "with: T", "on: Name = Known", *settings, T=NAMES)
    assert [row[1:] for row in rows[1:]] == expected


def test_a_score_that_equals_the_threshold_matches(step):
    assert step.values("Fuzzy match", column_of("A", "abcde"), "with: T", "on: A", T=column_of("A", "abcdx")) == [0.8]


def test_further_fuzzy_keys_must_be_equal(step):
    known = [["Name", "Town", "Id"], ["Smith", "York", 1], ["Smithe", "Hull", 2]]
    rows = [["Name", "Town"], ["Smith", "Hull"], ["Smith", "Bath"], [None, "York"], ["Smith", "York"]]
    applied = step.run("Fuzzy match", rows, "with: T", "on: Name, Town", T=known)
    assert applied.frame["Id"].to_list() == [2, None, None, 1]
    assert as_rows(applied.exit("unmatched")) == [rows[0], *rows[2:4]]


OLD = [["Id", "Name", "Price"], [1, "Saw", 100.0], [2, "Axe", 5.0], [3, "Awl", None], [None, "Odd", 0.3]]
NEW = [["Id", "price", "Name"], [None, 0.1 + 0.2, "Odd"], [3, 0.0, "AWL"], [1, 100.01, "Saw"], [4, 1.0, "Bit"]]


def test_compare_names_the_changed_columns(step):
    applied = step.run("Compare", NEW, "with: Old", "on: Id", "old values: yes", Old=OLD)
    assert applied.frame.select("Id", "Name", "Change", "Changed columns", "Old price").rows() == [
        (None, "Odd", "same", None, 0.3),
        (3, "AWL", "changed", "price, Name", None),
        (1, "Saw", "changed", "price", 100.0),
        (4, "Bit", "added", None, None),
        (2, "Axe", "removed", None, 5.0),
    ]
    assert applied.exit("changed")["Id"].to_list() == [3, 1]
    assert applied.report.facts == {"added": 1, "removed": 1, "changed": 2, "same": 1}


def test_compare_by_field_with_a_tolerance(step):
    assert step("Compare", NEW, "with: Old", "on: Id", "each: field", "tolerance: 0.01", Old=OLD) == [
        ["Id", "Change", "Column", "Old", "New"],
        [3, "changed", "price", None, "0"],
        [3, "changed", "Name", "Awl", "AWL"],
        [4, "added", None, None, None],
        [2, "removed", None, None, None],
    ]


def test_compare_needs_a_key_that_is_unique(step):
    assert "more than once in Old: 1" in step.refusal("Compare", NEW, "with: Old", "on: Id", Old=[*OLD, OLD[1]])


def test_a_removed_row_keeps_the_values_that_were_not_compared(step):
    old = [["Id", "N", "M"], [2, 1.5, 0]]
    assert step("Compare", [["Id", "N", "M"], [1, 5, 0]], "with: Old", "on: Id", "columns: M", Old=old)[2][:2] == [
        2,
        1.5,
    ]


def test_texts_with_no_words_are_not_alike(step):
    settings = ("with: T", "on: A", "method: words")
    assert step.values("Fuzzy match", column_of("A", "!!"), *settings, T=column_of("A", "??")) == [None]


@pytest.mark.parametrize("prefer", ["first", "closest"])
@pytest.mark.parametrize(
    ("base", "unit", "tolerance"),
    [
        (2**60, 1, "2"),
        (-(2**63), 1, "2.5"),
        (Decimal("123456789012345678901.00"), Decimal("0.01"), "0.02"),
        (datetime(2400, 1, 1), timedelta(microseconds=1), "0.000002 seconds"),
    ],
)
def test_a_tolerance_counts_every_digit(step, base, unit, tolerance, prefer):
    ours, theirs = ([base + unit * offset for offset in offsets] for offsets in ((10, 20, 30), (13, 22, 21, 28)))
    settings = ("with: T", "on: A = B", f"[A]: {tolerance}", f"prefer: {prefer}")
    found = step.values("Match", column_of("A", *ours), *settings, T=column_of("B", *theirs))
    assert found == [theirs[1 if prefer == "first" else 2], theirs[3]]
