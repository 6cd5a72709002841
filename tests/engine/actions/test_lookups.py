from datetime import date, datetime
from decimal import Decimal

import pytest

from support.actions import as_rows, column_of

PRODUCTS = [["SKU", "Name", "Price"], ["A1", "Saw", 9], ["B2", None, 4], [None, "Ghost", 0], [None, "Ghoul", 0]]
ON_SKU = ("with: Products", "on: SKU")


def keyed(*keys):
    return [["Key", "Found"], *([key, place] for place, key in enumerate(keys))]


@pytest.mark.parametrize(
    ("ours", "theirs", "found"),
    [
        ([1.0, 1.5, 3.0], [1, 2, 3], [0, None, 2]),
        ([1, 2], [Decimal("2.00"), Decimal("1.50")], [None, 0]),
        ([0.1 + 0.2, 50.1 + 34.2], [Decimal("84.30"), Decimal("0.3")], [1, 0]),
        ([2**53 + 1, 2**53], [float(2**53)], [None, 0]),
        ([datetime(2025, 3, 1), datetime(2025, 3, 1, 9)], [date(2025, 3, 1)], [0, None]),
        (["", None, "a"], ["", None, "a"], [None, None, 2]),
        ([None, None], [1], [None, None]),
    ],
)
def test_what_counts_as_the_same_key(step, ours, theirs, found):
    assert step.values("Lookup", column_of("Key", *ours), "with: T", "on: Key", T=keyed(*theirs)) == found


def test_text_against_numbers_names_the_fix(step):
    message = step.refusal("Lookup", column_of("Key", "1"), "with: T", "on: Key", T=keyed(1))
    assert "[Key] is text but [Key] of T is whole number" in message
    assert "Convert" in message


@pytest.mark.parametrize("fused", [False, True])
def test_misses_are_counted_and_near_ones_explained(step, fused):
    applied = step.run(
        "Lookup", column_of("SKU", "Z9", "a1\u00a0", "Z9", "A1"), *ON_SKU, Products=PRODUCTS, fused=fused
    )
    assert applied.report.facts["misses"] == 3
    assert "3 rows found no match" in applied.report.notes[0]
    assert "such as 'a1\u00a0', differ only in case or spaces" in applied.report.notes[0]
    assert as_rows(applied.exit("unmatched")) == column_of("SKU", "Z9", "a1\u00a0", "Z9")


def test_a_miss_by_the_time_of_day_is_explained(step):
    rows = column_of("Key", datetime(2025, 3, 1, 9))
    applied = step.run("Lookup", rows, "with: T", "on: Key", T=keyed(date(2025, 3, 1)))
    assert "time of day" in applied.report.notes[0]


def test_looser_text_keys(step):
    loose = ("ignore case: yes", "ignore spaces: yes")
    assert step.values("Lookup", column_of("SKU", " a1 "), *ON_SKU, *loose, Products=PRODUCTS) == [9]


def test_if_missing_fills_misses_only_and_only_where_it_fits(step):
    rows = column_of("SKU", "B2", "Z9")
    assert step("Lookup", rows, *ON_SKU, "if missing: ?", Products=PRODUCTS)[1:] == [["B2", None, 4], ["Z9", "?", None]]
    assert step.values("Lookup", rows, *ON_SKU, "take: Price as Cost", "[Cost]: 0.5", Products=PRODUCTS) == [4, 0.5]
    assert "does not fit [Price]" in step.refusal(
        "Lookup", rows, *ON_SKU, "take: Price", "if missing: ?", Products=PRODUCTS
    )


def test_a_miss_can_be_a_bad_row(step):
    applied = step.run("Lookup", column_of("SKU", "Z9", "A1"), *ON_SKU, "must match: yes", Products=PRODUCTS)
    assert applied.frame["SKU"].to_list() == ["A1"]
    assert applied.exit("error").select("SKU", "error code").rows() == [("Z9", "#N/A")]


def test_repeated_keys_are_an_error_unless_one_is_chosen(step):
    arguments, table = ("Lookup", column_of("Key", "a"), "with: T", "on: Key"), keyed("a", "b", "a")
    assert "more than one row for 1 key: 'a'" in step.refusal(*arguments, T=table)
    assert step.values(*arguments, "duplicates: first", T=table) == [0]
    assert step.values(*arguments, "duplicates: last", T=table) == [2]


def test_a_clashing_name_overwrites_nothing(step):
    rows = [["Code", "name"], ["A1", "mine"]]
    assert step("Lookup", rows, "with: Products", "on: Code = SKU", Products=PRODUCTS) == [
        ["Code", "name", "Products Name", "Price"],
        ["A1", "mine", "Saw", 9],
    ]
    assert "two columns" in step.refusal(
        "Lookup", rows, "with: Products", "on: Code = SKU", "take: Price as Code", Products=PRODUCTS
    )


@pytest.mark.parametrize(
    ("settings", "found"),
    [
        ((), [1, None, 0, 1, 0, None]),
        (("direction: after",), [0, 1, 0, 0, None, None]),
        (("direction: either",), [1, 1, 0, 0, 0, None]),
        (("direction: either", "within: 1"), [None, None, 0, 0, None, None]),
    ],
)
def test_the_nearest_value(step, settings, found):
    rows = column_of("Key", 15, 1, 20, 19.5, 99, None)
    assert step.values("Lookup nearest", rows, "with: T", "nearest: Key", *settings, T=keyed(20, 10)) == found


def test_the_nearest_date_keeps_to_its_own_key_and_a_date_is_a_whole_day(step):
    rates = [["Currency", "Day", "Rate"], ["EUR", date(2025, 3, 1), 1.2], ["USD", date(2025, 3, 2), 1.3]]
    rows = [["Currency", "Paid"], *([code, datetime(2025, 3, 2, 17, 45)] for code in ("USD", "EUR", "CHF"))]
    settings = ("with: T", "on: Currency", "nearest: Paid = Day", "within: 1 day")
    assert step.values("Lookup nearest", rows, *settings, T=rates) == [1.3, 1.2, None]


def test_a_tie_between_fractions_goes_to_the_one_before(step):
    bands = [["Key", "Band"], [0.1, "low"], [0.3, "high"]]
    settings = ("with: Bands", "nearest: Key", "direction: either")
    assert step.values("Lookup nearest", column_of("Key", 0.2, 0.21, 0.0), *settings, Bands=bands) == [
        "low",
        "high",
        "low",
    ]


def test_a_column_cannot_be_taken_twice(step):
    settings = (*ON_SKU, "take: Name, Name as Label")
    assert "[Name] is listed twice" in step.refusal("Lookup", column_of("SKU", "A1"), *settings, Products=PRODUCTS)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [((), [0, 0, 1]), (("direction: either",), [0, 1, 1]), (("direction: after", "within: 1"), [None, 1, None])],
)
@pytest.mark.parametrize(("base", "unit"), [(2**60, 1), (Decimal("123456789012345678901.00"), Decimal(1))])
def test_the_nearest_long_number_is_found_by_every_digit(step, base, unit, settings, expected):
    rows = column_of("Key", *(base + unit * offset for offset in (1, 4, 7)))
    found = step.values("Lookup nearest", rows, "with: T", "nearest: Key", *settings, T=keyed(base, base + unit * 5))
    assert found == expected
