"""Sort, Distinct, Keep first, Keep last and Sample."""

import polars as pl

from support.actions import as_rows, column_of

SALES = [["Branch", "Sales"], ["York", 5], ["Hull", None], ["York", 9], ["Hull", 2], ["York", 7]]
HUNDRED = [["Odd", "N"], *([number % 2, number] for number in range(100))]


def test_text_sorts_as_in_a_dictionary_with_blanks_last(step):
    names = column_of("Name", "Zed", None, "Åland", "azure", "résumé", "resumes", "Resume")
    ordered = ["Åland", "azure", "Resume", "résumé", "resumes", "Zed"]
    assert step.values("Sort", names, "Name") == [*ordered, None]
    assert step.values("Sort", names, "name DESC") == [*ordered[::-1], None]


def test_sort_by_character_code_with_blanks_first(step):
    names = column_of("Name", "b", "C", None, "a")
    assert step.values("Sort", names, "Name", "ignore case: no", "blanks: first") == [None, "C", "a", "b"]


def test_ties_keep_their_order_in_both_directions(step):
    assert step.values("Sort", HUNDRED, "Odd desc") == [*range(1, 100, 2), *range(0, 100, 2)]


def test_a_column_may_be_called_like_a_direction(step):
    assert step.values("Sort", column_of("Item desc", "b", "a"), "Item desc") == ["a", "b"]
    assert step.values("Sort", column_of("a, b", 1, 2), "[a, b] desc") == [2, 1]
    assert "Did you mean [Sales]?" in step.refusal("Sort", SALES, "Sale desc")


def test_distinct_treats_blanks_as_one_and_case_as_different(step):
    names = column_of("Name", "a", None, "A", "", "a")
    assert step.values("Distinct", names) == ["a", None, "A"]
    assert step("Distinct", names, "ignore case: yes", "count: N")[1:] == [["a", 3], [None, 2]]


def test_empty_text_and_blanks_are_one_group(step):
    rows = pl.DataFrame({"Key": ["", "a", None]})
    assert step("Group", rows, "by: Key", "[Rows]: ROWS()")[1:] == [[None, 2], ["a", 1]]


def test_numbers_that_agree_to_15_digits_are_one_group(step):
    rows = column_of("Key", 0.1 + 0.2, 0.3, 0.300000000000001)
    assert step.values("Group", rows, "by: Key", "[Rows]: ROWS()") == [2, 1]
    assert step.values("Distinct", rows, "count: Rows") == [2, 1]


def test_distinct_can_keep_the_last(step):
    applied = step.run("Distinct", SALES, "Branch", "keep: last")
    assert as_rows(applied.frame)[1:] == [["Hull", 2], ["York", 7]]
    assert applied.exit("duplicates")["Sales"].to_list() == [5, None, 9]


def test_distinct_compares_lists(step):
    assert step.values("Distinct", column_of("Tags", [1], [2], [1])) == [[1], [2]]


def test_a_count_overwrites_no_column(step):
    assert "two columns called [sales]" in step.refusal("Distinct", SALES, "Branch", "count: sales")


def test_the_top_of_each_group(step):
    assert step.values("Keep first", SALES, "1", "by: Branch", "order: Sales desc") == [9, 2]


def test_a_blank_is_not_the_last_in_order(step):
    assert step.values("Keep last", SALES, "1", "by: Branch", "order: Sales") == [2, 9]


def test_skipping_rows_at_either_end(step):
    assert step.values("Keep first", SALES, "2", "skip: 1") == [None, 9]
    assert step.values("Keep last", SALES, "2", "skip: 1") == [9, 2]


def test_a_sample_is_repeatable_and_in_order(step):
    picked = step.values("Sample", HUNDRED, "7%")
    assert len(picked) == 7
    assert picked == sorted(picked) == step.values("Sample", HUNDRED, "7")
    assert picked != step.values("Sample", HUNDRED, "7", "seed: 2")


def test_a_sample_of_each_group(step):
    assert sorted(odd for odd, _ in step("Sample", HUNDRED, "3", "by: Odd")[1:]) == [0, 0, 0, 1, 1, 1]
    assert "100 or 5%" in step.refusal("Sample", HUNDRED, "200%")
