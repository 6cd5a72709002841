"""Calculate, Check and For each."""

import polars as pl
import pytest

from support.actions import column_of
from support.chains import run_chain


def test_a_new_column_can_be_named_like_a_pattern(step):
    assert step("Calculate", column_of("A", 1), "[*]: [A] + 1", "[^a$]: [*] + 1") == [["A", "*", "^a$"], [1, 2, 3]]


@pytest.mark.parametrize("rule", ["OR([A] > 0, [A] < 0)", 'CONCAT([A], "x") = "1x"', "XOR([A] > 0)"])
def test_a_check_of_single_rows_holds_when_there_are_none(step, rule):
    assert step("Check", pl.DataFrame(schema={"A": pl.Int64}), f"[Wrong]: {rule}") == [["A"]]


@pytest.mark.parametrize("keys", [(0.1 + 0.2, 0.3), ("", None)])
def test_for_each_makes_the_groups_that_group_does(tmp_path, keys):
    ran = run_chain(
        tmp_path,
        "| For each | | Count\n| | by | Key",
        tables={"Rows": column_of("Key", *keys)},
        sheets={"Chain Count": "| Group | [Rows] | ROWS()"},
    )
    assert ran.rows == [{"Rows": 2}]
