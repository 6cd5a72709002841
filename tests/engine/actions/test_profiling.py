"""Expect columns, Profile and Append."""

from datetime import date
from decimal import Decimal

from support.actions import column_of
from support.chains import run_chain

ROWS = [["SKU", "Quantity", "Price", "Note"], ["A1", 2, "n/a", None]]


def test_every_surprise_is_named_at_once(step):
    message = step.refusal("Expect columns", ROWS, "SKU, Quantities", "[Price]: number", "[Note]: date", "extra: error")
    assert "Did you mean [Quantity]?" in message
    assert "[Price] is text, not number" in message
    assert "[Quantity] was not expected" in message
    assert "[Note]" not in message


def test_expected_columns_pass_unchanged(step):
    assert step("Expect columns", ROWS, "[Quantity]: number") == ROWS


def test_a_profile_of_every_type(step):
    rows = [
        ["D", "B", "L", "M", "E"],
        [date(2025, 1, 2), True, [1], Decimal("1.50"), None],
        [None, False, [1], None, None],
    ]
    frame = step.run("Profile", rows).frame
    assert frame.select("Type", "Blank", "Distinct", "Highest", "Sum").rows() == [
        ("date", 1, 1, "2025-01-02", None),
        ("true/false", 0, 2, "TRUE", None),
        ("list", 0, 1, None, None),
        ("decimal", 1, 1, "1.5", 1.5),
        ("blank", 2, 0, None, None),
    ]


def test_appended_rows_are_labelled_with_their_steps(tmp_path):
    tables = {"Feb": column_of("n", 2.5), "Mar": column_of("N"), "Jan": column_of("N", 1)}
    chain = [["", "Append", "", "Feb, Mar"], ["", "", "source", "Month"]]
    assert run_chain(tmp_path, chain, tables=tables).rows == [{"N": 1, "Month": "Jan"}, {"N": 2.5, "Month": "Feb"}]
