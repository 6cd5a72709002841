from decimal import Decimal

import pytest

from support.actions import column_of

LONG = 2**60


def test_long_whole_keys_are_not_rounded_to_meet_numbers(step):
    new, old = column_of("Id", LONG, LONG + 1, 2), column_of("Id", float(LONG), 2.0, 2.5)
    compared = step("Compare", new, "with: Old", "on: Id", Old=old)
    assert [row[:2] for row in compared[1:]] == [
        [str(LONG), "same"],
        [str(LONG + 1), "added"],
        ["2", "same"],
        ["2.5", "removed"],
    ]


@pytest.mark.parametrize("kind", [int, float, Decimal])
@pytest.mark.parametrize(("settings", "same"), [((), 1), (("tolerance: 1",), 2)])
def test_long_whole_values_differ_by_their_last_digit(step, kind, settings, same):
    new = [["K", "N"], *([gap, LONG + gap] for gap in range(3))]
    old = [["K", "N"], *([gap, kind(LONG)] for gap in range(3))]
    compared = step("Compare", new, "with: Old", "on: K", *settings, Old=old)
    assert [row[2] for row in compared[1:]] == ["same"] * same + ["changed"] * (3 - same)
    assert [int(row[1]) for row in compared[1:]] == [LONG, LONG + 1, LONG + 2]


def test_large_decimals_are_held_to_their_tolerance(step):
    new = [["K", "N"], [1, Decimal("900000000000000.01")], [2, Decimal("900000000000000.02")]]
    old = [["K", "N"], [1, 900000000000000], [2, 900000000000000]]
    assert step.values("Compare", new, "with: Old", "on: K", "tolerance: 0.01", Old=old) == [None, "N"]
