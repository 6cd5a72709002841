"""Pivot, Unpivot, Transpose, Promote headers and Window."""

from datetime import date

import polars as pl

from support.actions import as_rows, column_of
from support.chains import problems

SALES = [["Branch", "Month", "Value"], ["York", 10, 5], [None, 2, 1], ["York", 2, 7], ["York", None, 3], ["York", 2, 1]]
TOTAL = "[Total]: SUM([Value])"


def test_pivot_orders_numbers_and_keeps_blank_keys(step):
    assert step("Pivot", SALES, "Month", TOTAL) == [
        ["Branch", "2", "10", "(blank)"],
        ["York", 8, 5, 3],
        [None, 1, None, None],
    ]


def test_pivot_with_several_formulas_and_a_filler(step):
    assert step("Pivot", SALES[:3], "Month", TOTAL, "[Lines]: COUNT([Value])", "if empty: 0") == [
        ["Branch", "2 Total", "2 Lines", "10 Total", "10 Lines"],
        ["York", 0, 0, 5, 1],
        [None, 1, 1, 0, 0],
    ]


def test_pivot_with_no_row_columns_and_headings_that_differ_only_in_case(step):
    assert step("Pivot", [["K", "V"], ["a", 1], ["A", 2]], "K", "values: V") == [["a", "A 2"], [1, 2]]


def test_pivot_never_picks_one_of_two_values(step):
    assert "1 cell: 'York' / 2" in step.refusal("Pivot", SALES, "Month", "values: Value")


def test_listed_headings_lose_no_row_in_silence(step):
    applied = step.run("Pivot", SALES, "Month", TOTAL, "headings: 1 as Jan, 2 as Feb")
    assert as_rows(applied.frame) == [["Branch", "Jan", "Feb"], [None, None, 1], ["York", None, 8]]
    assert applied.exit("error")["Value"].to_list() == [5, 3]


def test_steps_below_a_pivot_are_checked_only_if_its_headings_are_listed(tmp_path):
    pivot = [["", "Pivot", "", "Month"], ["", "", "[Total]", "SUM([Value])"]]
    below = [["", "Select", "", "Mar"]]
    assert not problems(tmp_path, pivot + below, tables={"Sales": SALES})
    assert problems(tmp_path, [*pivot, ["", "", "headings", "2 as Feb"], *below], tables={"Sales": SALES})


def test_too_many_columns_are_refused(step):
    table = pl.select(K=pl.int_range(10_001), V=1)
    assert "the limit is 10,000" in step.refusal("Pivot", table, "K", "values: V")
    assert "the limit is 10,000" in step.refusal("Transpose", table)


def test_unpivot_with_new_headings_and_no_blanks(step):
    rows = [["Id", "x", "y"], [1, 2, 0.5], [2, None, 1.5]]
    assert step("Unpivot", rows, "y as Why, x", "keep blanks: no")[1:] == [
        [1, "Why", 0.5],
        [1, "x", 2],
        [2, "Why", 1.5],
    ]


def test_unpivot_of_mixed_types_gives_text_and_says_so(step):
    applied = step.run("Unpivot", [["Id", "x", "y"], [1, 2.0, "-"]], "except: Id")
    assert applied.frame["Value"].to_list() == ["2", "-"]
    assert "differ in type" in applied.report.notes[0]


def test_unpivot_into_several_values_with_dates_for_headings(step):
    rows = [["Id", "2025-01-01 Plan", "2025-01-01 Note", "Plan 2025-02-01"], [1, 5, "ok", 6]]
    assert step("Unpivot", rows, "except: Id", "name: Month", "value: Plan, Note") == [
        ["Id", "Month", "Plan", "Note"],
        [1, date(2025, 1, 1), 5, "ok"],
        [1, date(2025, 2, 1), 6, None],
    ]
    assert "[2025-01-01 Note] neither" in step.refusal("Unpivot", rows, "except: Id", "value: Plan, Actual")


def test_transposing_twice_gives_the_types_back(step):
    rows = [["Name", "Code", "Qty", "Since"], ["Ash", "007", 2, date(2025, 1, 31)], ["Elm", "008", None, None]]
    assert step("Transpose", step("Transpose", rows)) == rows


def test_transpose_names_blank_and_repeated_headings(step):
    rows = [["K", "V"], ["a", 1], [None, 2], ["a", 3]]
    assert step("Transpose", rows) == [["K", "a", "Row 2", "a 2"], ["V", 1, 2, 3]]
    assert step("Transpose", column_of("V", 1, 2), "numbered: yes") == [["Name", "Row 1", "Row 2"], ["V", 1, 2]]


def test_promoting_two_rows_of_headings(step):
    rows = [["A", "B", "C"], [None, "Jan", None], [None, "Plan", "Actual"], ["007", "1", "x"]]
    assert step("Promote headers", rows, "rows: 2") == [["A", "Jan Plan", "Jan Actual"], ["007", 1, "x"]]
    assert "no cell says 'SKU'" in step.refusal("Promote headers", rows, "containing: SKU")


def test_window_formulas_keep_to_their_group_and_the_rows_to_their_order(step):
    formulas = ("[Share]: [Value] / SUM([Value])", "[So far]: RUNNINGTOTAL([Share])", "[Rank]: RANK([Value])")
    assert [row[3:] for row in step("Window", SALES, "by: Branch", "order: Value desc", *formulas)[1:]] == [
        [5 / 16, 12 / 16, 2],
        [1, 1, 1],
        [7 / 16, 7 / 16, 1],
        [3 / 16, 15 / 16, 3],
        [1 / 16, 1, 4],
    ]


def test_a_moving_average(step):
    assert step.values("Window", SALES, "by: Branch", "[Mean]: MOVINGAVERAGE([Value], 2)")[2:] == [6, 5, 2]


def test_unpivot_keeps_headings_apart_that_are_one_number(step):
    assert step("Unpivot", [["K", "1.1", "1.10"], ["a", 1, 2]], "except: K")[1:] == [["a", "1.1", 1], ["a", "1.10", 2]]


def test_window_gives_only_the_first_cause_of_a_bad_row(step):
    applied = step.run("Window", column_of("A", 1, 0), "[X]: 1 / [A]", "[Y]: 1 / [X]")
    assert applied.exit("error")["error column"].to_list() == ["X"]
