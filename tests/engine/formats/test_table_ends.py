"""Where a table ends: at a row of totals, or above another table."""

import csv
import io

import pytest

from chainsheet.engine.formats import decoding
from chainsheet.engine.formats.delimited import read_delimited
from chainsheet.engine.formats.options import ReadOptions, Request
from chainsheet.engine.model.problems import ChainsheetError
from support.reading import as_source, read, workbook

SALES = [["Item", "Qty", "Price"], ["Tea", 2, 1.5], ["Nuts", 10, 2.25], ["Jam", 3, 4.5]]
STAFF = [["Name", "Team", "Town"], ["Ann", "Red", "York"], ["Bob", "Blue", "Hull"]]
RENTS = [["Shop", "Rent", "Rates"], ["North", 500, 20], ["South", 650, 30]]
STACKS = {
    "after a gap": (SALES, [[]], RENTS),
    "after a title": (SALES, [[], ["Our shops"], []], RENTS),
    "after a title with no gap": (SALES, [["Our shops"]], RENTS),
    "with no gap": (SALES, [], [["Rent", "Rates", "Shop"], [500, 20, "North"], [650, 30, "South"]]),
    "columns in another order": (SALES, [], [["Price", "Item", "Qty"], [1.5, "Oil", 7]]),
    "narrower": (SALES, [[]], [row[:2] for row in RENTS] + [["East", 1]] * 50),
    "wider": (SALES, [[]], [[*RENTS[0], "Staff"], ["North", 500, 20, 4], ["South", 650, 30, 5]]),
    "words below figures": (SALES, [[]], STAFF),
    "figures below words": (STAFF + [["Cy", "Red", "Bath"]] * 40, [[]], RENTS),
}


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


each_format = pytest.mark.parametrize("saved", [as_csv, workbook])


@each_format
@pytest.mark.parametrize("stack", STACKS)
def test_stacked_tables_are_refused_and_each_can_be_read(saved, stack):
    first, between, second = STACKS[stack]
    content, row = saved(first + between + second), len(first + between) + 1
    with pytest.raises(ChainsheetError, match=f"row {row}, '{second[0][0]} .*other tables.*header to {row}"):
        read(content, run={"takes_bad_rows": True})
    assert read(content, other_tables="skip").table == first
    assert read(content, header=str(row)).table == second


@each_format
def test_the_first_of_two_tables_loses_its_footer_and_both_can_be_kept(saved):
    content = saved([*SALES, ["Total", 15, None], ["Source: the till", None, None], [], *RENTS])
    assert read(content, other_tables="skip").table == SALES
    assert read(content, other_tables="keep", total_row="keep").frame.height == 8


@each_format
@pytest.mark.parametrize(
    "odd",
    [
        [[], ["Oil", "n/a", "TBC"]],
        [["Oil", "lots", 2.5]],
        [["Oil", "lots", None]],
        [["Oil", "free", "free"]],
        [[], ["Drinks", None, None]],
        [["Oil", "a few", "ask us"]],
        [[], ["Oil", None, "ask us"]],
        [[], ["Oil", "unlimited", "Free"]],
        [[], ["Drinks", "Run by Ann", None]],
    ],
)
def test_an_odd_row_is_no_header(saved, odd):
    assert read(saved([*SALES, *odd, *SALES[1:]])).frame.height == 7


@each_format
def test_answers_that_repeat_their_columns_names_are_no_header(saved):
    rows = [["Name", "Email", "Post"], ["Al", "Email", "Post"], [], ["Bo", "Email", "Post"], ["Cy", "Email", None]]
    assert read(saved(rows)).frame.height == 3


@each_format
@pytest.mark.parametrize("figure", [3, 2.75])
def test_a_total_may_hold_a_count_or_an_average(saved, figure):
    assert read(saved([*SALES, ["Total", None, figure]])).table == SALES


@each_format
@pytest.mark.parametrize(
    ("rows", "is_kept"),
    [
        ([["Shell", 10, 0], ["Esso", 20, 0], ["Total", 15, 0]], True),
        ([["Shell", 10, 0], ["Esso", 20, 0], ["Total", 30, 0]], False),
        ([["Shell", 10, 0], ["Avia", "n/a", 0], ["Esso", 20, 0], ["Total", 30, 0]], False),
        ([["Shell", "1,000", 1], ["Esso", "2,000", 1], ["Total", "3,000", 7]], False),
        ([["Shell", 10, 1], ["Esso", 20, 1], ["Total", 31, None]], False),
    ],
)
def test_a_total_goes_only_if_it_adds_up(saved, rows, is_kept):
    found = read(saved([["Firm", "Sales", "Fines"], *rows]), locale="en-GB")
    assert found.frame.height == len(rows) - 1 + is_kept


@each_format
def test_a_row_that_is_neither_a_record_nor_the_sum_is_refused(saved):
    content = saved([*SALES, ["Total", 40, None]])
    with pytest.raises(ChainsheetError, match=r"row 5.*not the sum.*skip last.*total row"):
        read(content)
    assert read(content, skip_last=1).table == SALES
    assert read(content, total_row="keep").frame.height == 4


@each_format
def test_subtotals_are_not_counted_twice(saved):
    rows = [["Ash", 10], ["Elm", 5], ["North", 15], ["Oak", 7], ["South", 7], ["Grand total", 22]]
    with pytest.raises(ChainsheetError, match=r"row 7.*subtotals"):
        read(saved([["Shop", "Sales"], *rows]))


@each_format
@pytest.mark.parametrize("named", ["{} Total", "Total for {}:", "Subtotal", "Sub-total {}", "Summe {}", "Total"])
def test_subtotals_with_no_grand_total_are_not_counted_twice(saved, named):
    north, south = [["Ash", 10.5], ["Elm", 5]], [["Oak", 7], ["Yew", 1]]
    content = saved([["Shop", "Sales"], *north, [named.format("North"), 15.5], *south, [named.format("South"), 8]])
    with pytest.raises(ChainsheetError, match=r"row 7.*subtotals.*total row"):
        read(content)
    assert read(content, total_row="keep").frame.height == 6


@each_format
def test_subtotals_are_found_by_a_label_beside_their_group(saved):
    rows = [["N", "Ash", 10], ["N", "Elm", 5], ["N", "Total", 15], ["S", "Oak", 7], ["S", "Total", 7]]
    with pytest.raises(ChainsheetError, match=r"row 6.*subtotals"):
        read(saved([["Region", "Shop", "Sales"], *rows]))


@each_format
def test_a_total_with_more_words_is_left_out_or_asked_about(saved):
    found = read(saved([*SALES, ["Total for 2024", 15, None]]))
    assert (found.table, "is a total and was left out" in found.log) == (SALES, True)
    with pytest.raises(ChainsheetError, match=r"row 5.*may be a total.*skip last"):
        read(saved([*SALES, ["Total sales", 15, 8.25]]))


@each_format
@pytest.mark.parametrize("last", [["Colgate Total", 14, 2.5], ["Dim Sum", 15, None], ["Total Care", 1, 1.5]])
def test_a_record_that_is_only_named_like_a_subtotal_is_kept(saved, last):
    assert read(saved([*SALES, last])).table == [*SALES, last]


@each_format
@pytest.mark.parametrize(
    "rows",
    [
        [["Soap", 1, 2.5], ["Total Care", 1, None]],
        [*([f"Item {n}", n + 2, 5 * (n == 7)] for n in range(30)), ["Colgate Total", 4, 5]],
        [[name, n + len(name), 2025] for n in range(24) for name in ("Online", "Store total")],
        [*([f"Item {n}", 10, n] for n in range(25)), ["Total withdrawn", 250, 7]],
    ],
    ids=["one row above", "one flag", "a year in groups of one size", "equal amounts"],
)
def test_a_sum_that_fits_by_chance_makes_no_total(saved, rows):
    assert read(saved([SALES[0], *rows])).table[1:] == rows


@each_format
@pytest.mark.parametrize(
    "rows",
    [
        [["a", 10], ["b", 20], ["North Total", 30], ["c", 5], ["d", 6], ["South Total", 11], ["Company Total", 41]],
        [["a", 10.33], ["b", 20.33], ["North Total", 30.67], ["c", 5.33], ["d", 6.33], ["South Total", 11.67]],
        [["a", 10], ["b", 20], ["Subtotal", 30], ["Tax", 6], ["Total due", 36]],
    ],
    ids=["two levels", "rounded", "an invoice"],
)
def test_other_layouts_of_subtotals_are_refused(saved, rows):
    with pytest.raises(ChainsheetError, match="subtotals"):
        read(saved([["Item", "Amount"], *rows]))


def test_a_named_total_counts_a_record_that_is_named_like_it_and_is_noted_if_it_is_off():
    rows = [*SALES, ["Colgate Total", 5, 1.5]]
    assert read(as_csv([*rows, ["Total for May", 20, None]])).table == rows
    assert "is not the sum of the rows above" in read(as_csv([*rows, ["Total for May", 26, None]])).log


def test_subtotals_are_found_across_the_pieces_of_a_large_file(monkeypatch):
    for name in ("SMALL_BYTES", "FIRST_BYTES", "PIECE_BYTES"):
        monkeypatch.setattr(decoding, name, 20_000)
    groups = "".join("a;1,25\n" * 4_000 + f"b;{n}\nShop {n} Total;{n + 5_000},00\n" for n in range(3))
    with pytest.raises(ChainsheetError, match=r"row 12007.*subtotals"):
        read(f"Item;Sales\n{groups}")


@each_format
@pytest.mark.parametrize(
    ("rows", "row"),
    [
        ([["Total", 36.5], ["a", 10.5], ["b", 20], ["c", 6]], 2),
        ([["a", 100], ["b", 20], ["North Total", 120], ["c", 5]], 4),
        ([["a", 10.5], ["b", 20], ["Subtotal", 30.5], ["Tax", 6.1], ["Amount due", 36.6]], 4),
        ([["Total North", 130], ["a", 110], ["b", 20], ["Total South", 111], ["c", 105], ["d", 6]], 2),
        ([["Total", 1001], ["a", 100], ["b", 250], ["Total Wine", 50], ["c", 600]], 2),
    ],
    ids=["first", "a last group of one", "an invoice", "above their groups", "first and rounded"],
)
def test_totals_are_noticed_in_a_table_that_ends_with_a_record(saved, rows, row):
    content = saved([["Item", "Amount"], *rows])
    with pytest.raises(ChainsheetError, match=rf"row {row},.*count twice.*total row"):
        read(content)
    assert read(content, total_row="keep").table[1:] == rows


@each_format
@pytest.mark.parametrize(
    "rows",
    [
        [["Soap", 1], ["Tea", 2], ["Total Care", 3], ["Jam", 4]],
        [["Total", 61.2], ["Shell", 40.5], ["Esso", 20.1], ["Total", 35.5], ["Shell", 52.75]],
        [[name, 100 + 50 * (n % 5)] for n in range(9) for name in ("Gym", "Pool")[: n % 3 + 1]]
        + [["Total Fitness", 1], ["Gym", 100], ["Pool", 200], ["Total Fitness", 300], ["Gym", 7]],
    ],
    ids=["a small figure", "a merchant", "one of several"],
)
def test_records_within_a_table_that_are_named_like_totals_are_kept(saved, rows):
    assert read(saved([["Item", "Amount"], *rows])).table[1:] == rows


def test_totals_that_lead_their_groups_are_noticed_beside_a_year():
    groups = "".join(f"{year},Total,30123\n{year},Male,15100\n{year},Female,15023\n" for year in (2020, 2021))
    with pytest.raises(ChainsheetError, match=r"row 2,.*count twice"):
        read(f"Year,Sex,People\n{groups}")


@each_format
def test_a_last_row_with_no_label_is_left_out_only_if_it_is_the_sum(saved):
    rows = [["Item", "Amount"], ["a", 100], ["b", 250], ["c", 75]]
    found = read(saved([*rows, [None, 425]]))
    assert (found.table, "is a total and was left out" in found.log) == (rows, True)
    assert read(saved([*rows, [None, 424]])).table == [*rows, [None, 424]]
    few = [rows[0], ["a", 1], ["b", 2], [None, 3]]
    assert read(saved(few)).table == few


@pytest.mark.parametrize("title", ["*** Total ***", "Total(EUR)", "All", "*"])
def test_a_sum_under_a_less_usual_label_is_asked_about(title):
    with pytest.raises(ChainsheetError, match="may be a total"):
        read(f"Item,Amount\na,100\nb,250\nc,75\n{title},425\n")


def test_a_total_that_leads_a_large_file_is_checked_against_all_of_it(monkeypatch):
    for name in ("SMALL_BYTES", "FIRST_BYTES", "PIECE_BYTES"):
        monkeypatch.setattr(decoding, name, 20_000)
    rows = "".join(f"Shop {n},{n}\n" for n in range(9_000))
    with pytest.raises(ChainsheetError, match=r"row 2,.*count twice"):
        read(f"Item,Sales\nTotal,{sum(range(9_000))}\n{rows}")
    found = read(f"Item,Sales\nTotal,4000\n{rows}")
    assert (found.frame.height, "is not the sum of the rows below" in found.log) == (9_001, True)


def test_a_small_total_is_not_taken_for_the_rounding_of_nothing():
    with pytest.raises(ChainsheetError, match="not the sum"):
        read(as_csv([*SALES, ["Total", None, 1]]))


def test_a_total_that_counts_a_broken_line_is_still_a_total():
    content = as_csv([*SALES, ["Oil", 25, 1, "stray"], ["Total", 40, None]])
    assert read(content, run={"takes_bad_rows": True}).table == SALES


def test_the_total_of_a_part_is_checked_against_the_whole_file():
    total = ["Total", 15, 8.25]
    whole, part = (as_source(as_csv([SALES[0], *rows, total])) for rows in (SALES[1:], SALES[2:]))
    assert len(next(read_delimited(part, ReadOptions(), Request(part_of=whole)))) == 2


@pytest.mark.parametrize("title", ["Grand Total", "Totals", "Total:", "Summe"])
def test_an_unmistakable_total_that_does_not_add_up_is_never_a_record(title):
    with pytest.raises(ChainsheetError, match="looks like a total"):
        read(f"Region,Sales\nNorth,100\nSouth,200\n{title},450\n")
