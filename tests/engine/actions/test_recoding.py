"""Map values, Bin, Hash, Fill blanks, Fill down and Row number."""

import hashlib
from datetime import date, datetime
from decimal import Decimal

import pytest

from support.actions import column_of


@pytest.mark.parametrize(
    ("values", "settings", "expected"),
    [
        (["a", "A", None], ("[a]: 1",), ["1", "A", None]),
        (["a", "A", "b"], ("[a]: 1", "otherwise: 0", "ignore case: yes"), [1, 1, 0]),
        (["a", "b", "c", None], ('[a]: ""', "[b]: 007", 'otherwise: ""', "if blank: ?"), [None, "007", None, "?"]),
        ([1, 2, 3], ("[1]: 2", "[2]: 2.5"), [2, 2.5, 3]),
        ([1.0, 2.5], ("[1]: one",), ["one", "2.5"]),
        ([True, False], ("[TRUE]: Y", "[FALSE]: N"), ["Y", "N"]),
    ],
)
def test_map_values(step, values, settings, expected):
    assert step.values("Map values", column_of("V", *values), "V", *settings) == expected


def test_a_value_listed_twice_or_of_the_wrong_type_is_refused(step):
    assert "listed twice" in step.refusal("Map values", column_of("V", 1), "V", "[1]: a", "[1.0]: b")
    assert "does not fit [V]" in step.refusal("Map values", column_of("V", 1), "V", "[one]: a")


@pytest.mark.parametrize(
    ("values", "settings", "expected"),
    [
        ([0.2, 0.7 - 0.4, 1.0, None], ("edges: 0.3, 1",), ["under 0.3", "0.3 to under 1", "1 and over", None]),
        ([10, 11], ("edges: 10", "edge goes: below"), ["up to 10", "over 10"]),
        ([Decimal("9.99"), Decimal("10.00")], ("edges: 10", "labels: low, high"), ["low", "high"]),
        ([datetime(2025, 3, 31, 17)], ("edges: 2025-03-31", "labels: Q1, Q2", "edge goes: below"), ["Q1"]),
        ([0.3, -0.05, 0.79], ("width: 0.1",), [0.3, -0.1, 0.7]),
    ],
)
def test_bin(step, values, settings, expected):
    assert step.values("Bin", column_of("V", *values), "V", *settings) == expected


def test_bands_must_rise_and_each_have_a_label(step):
    assert "higher than the one before" in step.refusal("Bin", column_of("V", 1), "V", "edges: 5, 2")
    assert "3 bands" in step.refusal("Bin", column_of("V", 1), "V", "edges: 2, 5", "labels: a, b")


def test_a_fingerprint_tells_where_each_value_ends(step):
    rows = [["A", "B"], ["ab", "c"], ["a", "bc"], ["abc", None], [None, "abc"]]
    assert len(set(step.values("Hash", rows))) == 4
    assert set(step.values("Hash", rows, "separator: none")) == {hashlib.sha256(b"abc").hexdigest()}
    assert step.values("Hash", column_of("A", 123456789), "method: crc32") == ["cbf43926"]


def test_a_fill_goes_to_the_columns_of_its_type(step):
    rows = [["T", "N", "D"], ["", None, None], ["a", 1, date(2025, 1, 1)]]
    assert step("Fill blanks", rows, "0.5")[1] == ["", 0.5, None]
    assert step("Fill blanks", rows, "none", "[D]: 2025-03-31")[1] == ["none", None, date(2025, 3, 31)]
    assert "does not fit [N]" in step.refusal("Fill blanks", rows, "none", "columns: N")


def test_filling_stays_within_a_group(step):
    rows = [["G", "V"], ["a", 1], ["b", None], ["a", None], ["b", 2]]
    assert step.values("Fill down", rows, "V", "by: G") == [1, None, 1, 2]
    assert step.values("Fill down", rows, "V", "direction: up") == [1, 2, 2, 2]


def test_row_numbers(step):
    rows = column_of("G", "a", "a", None, None, "a")
    assert step.values("Row number", rows, "start: 0", "step: 10") == [0, 10, 20, 30, 40]
    assert step.values("Row number", rows, "by: G") == [1, 2, 1, 2, 3]
    assert step.values("Row number", rows, "restart: G") == [1, 2, 1, 2, 1]


def test_a_number_mapped_to_a_code_keeps_the_zeros(step):
    assert step.values("Map values", column_of("A", 1, 2), "A", "[1]: 007") == ["007", "2"]


def test_a_blank_can_be_listed_as_an_old_value(step):
    rows = column_of("A", True, False, None)
    assert step.values("Map values", rows, "A", "[TRUE]: yes", '[""]: unknown') == ["yes", "FALSE", "unknown"]
