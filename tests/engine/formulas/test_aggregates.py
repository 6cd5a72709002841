"""Whole columns, groups, other rows and other steps."""

import math
import operator
import random
from datetime import date, datetime, timedelta
from decimal import Decimal

import polars as pl
import pytest

from chainsheet.engine.formulas import tallying
from chainsheet.engine.model.problems import ChainsheetError
from support import needs
from support.formulas import answers, grouped

SALES = {
    "Shop": ["York", "Hull", "York", None, "Hull", "York"],
    "Day": [date(2025, 3, day) for day in (3, 1, 9, 2, 5, 4)],
    "Qty": [4, 0, 6, 1, None, 2],
    "Item": ["nut", "Bolt", "cog", "A*", "nut", None],
}
STAFF = {"Id": [12, 7, 7, None], "Name": ["Ann", "Bo", "Cy", "Di"]}


def by_shop(text, **more):
    groups, rejected = grouped(SALES, ["Shop"], {**more, "Result": text}, steps={"Staff": STAFF})
    assert groups["Shop"].to_list() == ["York", "Hull", None] and not rejected
    return groups["Result"].to_list()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("SUM([Qty])", [12, 0, 1]),
        ("SUM([@Qty] * 2)", [24, 0, 2]),
        ("AVERAGE([Qty])", [4, 0, 1]),
        ("COUNT([Item]) & ROWS() & COUNTDISTINCT([Item])", ["232", "222", "111"]),
        ("MIN([Item])", ["cog", "Bolt", "A*"]),
        ("MAX([Day])", [date(2025, 3, 9), date(2025, 3, 5), date(2025, 3, 2)]),
        ("LAST([Qty])", [2, None, 1]),
        ('COUNTDISTINCT(IF([Qty] > 4, [Item], ""))', [1, 0, 0]),
        ('FIRST(IF([Qty] > 4, [Item], ""), TRUE) & MIN(IF([Qty] > 4, [Item], ""))', ["cogcog", None, None]),
        ("COUNTDISTINCT(IF([Qty] > 4, 0.3, 0.1 * 3))", [1, 1, 1]),
        ("LAST([Qty], TRUE)", [2, 0, 1]),
        ("MEDIAN([Qty])", [4, 0, 1]),
        ('IFERROR(STDEV.S([Qty]), "")', [2, None, None]),
        ("SMALL([Qty], CEILING(0.6 * COUNT([Qty]), 1))", [4, 0, 1]),
        ("IFERROR(PERCENTILE.EXC([Qty], 0.7), MAX([Qty]))", [pytest.approx(5.6), 0, 1]),
        ('TEXTJOIN(", ", TRUE, [Item])', ["nut, cog", "Bolt, nut", "A*"]),
        ('SUMIFS([Qty], [Item], "NUT")', [4, 0, 0]),
        ("AND([Qty] > 0)", [True, False, True]),
        ("MAX(IF([Qty] < 6, [Qty]))", [4, 0, 1]),
        ("SUM(([Qty] - AVERAGE([Qty])) ^ 2)", [8, 0, 0]),
        ("XLOOKUP(MAX([Day]), [Day], [Item])", ["cog", "nut", "A*"]),
        ('COUNTIF([Qty], ">" & AVERAGE([Qty]))', [1, 0, 0]),
        ('XLOOKUP("nut", [Item], [Qty], -1)', [4, None, -1]),
        ('XLOOKUP(SUM([Qty]), Staff[Id], Staff[Name], "none")', ["Ann", "none", "none"]),
        ("IFERROR(SUM(12 / [Qty]), -1)", [11, -1, 12]),
        ("RUNNINGTOTAL(SUM([Qty]))", [12, 12, 13]),
        ('UPPER([Shop]) & "."', ["YORK.", "HULL.", "."]),
        ('TEXTJOIN("+", TRUE, IF(OCCURRENCE([Qty] > 3) = 1, [Qty]))', ["4+2", "0", "1"]),
        ("IFNA(MODE(LEN([Item])), -1)", [3, -1, -1]),
        ("1", [1, 1, 1]),
    ],
)
def test_in_a_group(text, expected):
    assert by_shop(text) == expected


def test_later_formulas_use_earlier_results():
    assert by_shop("[Qty] / ROWS() + MAX([@Qty], 1) + SUM([Qty])", Qty="SUM([Qty])") == [28, 1, 3]


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("[Qty] + 1", "Put it inside SUM"),
        ("[Total] / SUM([Total])", "add a Calculate step"),
        ("XLOOKUP([Total], [Qty], [Item])", "Repeat its formula"),
        ("[Totl]", r"Did you mean \[Total\]"),
    ],
)
def test_what_a_group_cannot_mean(text, says):
    with pytest.raises(ChainsheetError, match=says) as raised:
        by_shop(text, Total="SUM([Qty])")
    assert raised.value.setting == "[Result]"


def test_bad_rows_leave_before_grouping_and_bad_groups_after():
    rows = {"k": ["a", "a", "b"], "v": ["1", "x", None]}
    groups, rejected = grouped(rows, ["k"], {"Sum": "SUM([v])", "Mean": "1 / COUNT([v])"})
    assert groups.rows() == [("a", 1, 1)]
    assert rejected == [("#VALUE!", "[Sum]"), ("#DIV/0!", "[Mean]")]


def test_no_rows():
    rows = pl.DataFrame(SALES).clear()
    formulas = {"n": "ROWS()", "sum": "SUM([Qty])", "last": "MAX([Day])", "one": "1"}
    assert grouped(rows, [], formulas)[0].rows() == [(0, 0, None, 1)]
    assert grouped(rows, ["Shop"], formulas)[0].shape == (0, 5)


def test_totals_keep_their_type_and_never_wrap():
    rows = {"big": [2**62] * 2, "cash": [Decimal("0.10"), Decimal("0.25")], "span": [timedelta(hours=20)] * 2}
    groups, _ = grouped(rows, [], {"cash": "SUM([cash])", "span": "SUM([span])", "mean": "AVERAGE([big])"})
    assert groups.rows() == [(Decimal("0.35"), timedelta(hours=40), 2.0**62)]
    assert answers("SUM([big])", rows) == ["#NUM!"] * 2


def test_moving_extremes_of_decimals():
    rows = {"a": [Decimal("2.5"), Decimal("1.5"), None, None, Decimal(3)]}
    assert answers("MOVINGMIN([a], 2)", rows) == [Decimal("2.5"), Decimal("1.5"), Decimal("1.5"), None, 3]


def test_sums_do_not_depend_on_order():
    chance = random.Random(1)
    amounts = [chance.randint(-(10**7), 10**8) / 100 for _ in range(200_000)]
    for order in (amounts, sorted(amounts)):
        groups, _ = grouped({"k": [1] * len(order), "v": order}, ["k"], {"sum": "SUM([v])"})
        assert groups["sum"][0] == math.fsum(amounts)
    assert answers("SUM([v])", {"v": [1000.1, 0.2, -1000.3]})[0] == 0


def test_the_published_monthly_oil_prices():
    daily, monthly = (pl.read_csv(needs.corpus() / f"oil/brent-{name}.csv") for name in ("daily", "monthly"))
    month = pl.col("Date").str.head(7)
    for rows in (daily, daily.sample(fraction=1, shuffle=True, seed=1)):
        groups, _ = grouped(rows.with_columns(month), ["Date"], {"Price": "ROUND(AVERAGE([Price]), 2)"})
        assert groups.join(monthly.with_columns(month), on=["Date", "Price"]).height == 465


def test_numerals_in_a_text_column_are_ordered_as_numbers():
    assert answers("MAX([a])", {"a": ["9", "10", None]}) == ["10"] * 3


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("SUM([Qty])", [12, 0, 12, 1, 0, 12]),
        ("ROW()", [1, 1, 2, 1, 2, 3]),
        ("PREVIOUS([Qty], 1, -1)", [-1, -1, 4, -1, 0, 6]),
        ("NEXT([Item])", ["cog", "nut", None, None, None, None]),
        ("RUNNINGTOTAL([Qty])", [4, 0, 10, 1, 0, 12]),
        ("RUNNINGTOTAL(12 / [Qty])", [3, "#DIV/0!", 5, 12, "#DIV/0!", 11]),
        ("MOVINGAVERAGE([Qty], 2)", [4, 0, 5, 1, 0, 4]),
        ("RANK([Qty], [Qty])", [2, 1, 1, 1, None, 3]),
        ("LARGE([Qty], ROW())", [6, 0, 4, 1, "#NUM!", 2]),
        ('COUNTIF([Day], "<=" & [@Day])', [1, 1, 3, 1, 2, 2]),
        ("XLOOKUP([Day] + 1, [Day], [Qty], 0, 1)", [2, None, 0, 0, 0, 6]),
        ("MATCH(MAX([Day]), [Day], 0)", [2, 2, 2, 1, 2, 2]),
        ("SUM(12 / [Qty])", [11, "#DIV/0!", 11, 12, "#DIV/0!", 11]),
    ],
)
def test_within_groups(text, expected):
    assert answers(text, SALES, by=["Shop"]) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("XLOOKUP([Id], Staff[Id], Staff[Name])", ["Ann", "Bo", "#N/A", "#N/A"]),
        ('XLOOKUP([Id], Staff[Id], Staff[Name], "", 0, -1)', ["Ann", "Cy", None, None]),
        ("XLOOKUP(LEN([Id]) * 3, Staff[Id], Staff[Name], , -1)", ["Ann", "#N/A", "#N/A", "#N/A"]),
        ("XLOOKUP(LEN([Id]) * 3, Staff[Id], Staff[Name], , 1)", ["Ann", "Bo", "Bo", "Bo"]),
        ('XLOOKUP("?y", Staff[Name], Staff[Id], , 2)', [7] * 4),
        ('XLOOKUP([Id] & "cy", Staff[Id] & Staff[Name], 14 / (Staff[Id] - 12), 0)', [0, -2.8, 0, 0]),
        ("INDEX(Staff[Name], MATCH([Id], Staff[Id], 0))", ["Ann", "Bo", "#N/A", "#N/A"]),
        ("COUNTIF(Staff[Id], [Id])", [1, 2, 0, 0]),
        ('SUM(COUNTIF(Staff[Name], {"ann", "B*"}))', [2] * 4),
        ("SUMPRODUCT(--(Staff[Id] > Least[Id]))", [1] * 4),
        ("MEDIAN(Staff[Id], Least[Id], 100)", [8] * 4),
        ("SUMPRODUCT({1, 2, 3, 4}, 1 / (Staff[Id] - 7))", ["#DIV/0!"] * 4),
        ("Least[Id] + 1", [9] * 4),
    ],
)
def test_other_steps(text, expected):
    rows, steps = {"Id": ["0012", "7", "x", None]}, {"Staff": STAFF, "Least": {"Id": [8]}}
    assert answers(text, rows, steps=steps) == expected
    assert answers(text, pl.DataFrame(rows).clear(), steps=steps, checking=True) == []


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("Staff[Id] + 1", "has 4 rows where one value is wanted"),
        ("SUM(([Shop] = [@Shop]) * [Qty])", "use SUMIFS"),
        ("XLOOKUP([Qty], Staff[Id], [Item])", "different rows"),
        ("VLOOKUP([Qty], Staff[Id], 2, FALSE)", "Use XLOOKUP"),
        ("WEEKDAY([Day], [Qty])", "same for every row"),
    ],
)
def test_what_cannot_be_meant(text, says):
    with pytest.raises(ChainsheetError, match=says):
        answers(text, SALES, steps={"Staff": STAFF})


@pytest.mark.parametrize("text", ["MAX([Qty] - 2, 0)", "MAX([Qty], [Day])", "MIN(1, [Qty] / SUM([Qty]))"])
def test_a_whole_column_is_not_taken_where_the_row_was_likely_meant(text):
    with pytest.raises(ChainsheetError, match=r"\[@Column\]"):
        answers(text, SALES)
    with pytest.raises(ChainsheetError, match=r"\[@Column\]"):
        by_shop(f"SUM({text})")


def test_a_group_can_pool_several_columns():
    assert by_shop("MAX([Qty], 2) + SUM(MAX([@Qty] - 3, 0))") == [10, 2, 2]


def test_a_star_in_the_data_is_no_wildcard():
    rows = {"a": ["A*", "AB", ">1"]}
    assert answers("COUNTIF([a], [@a])", rows) == [1, 1, 1]
    assert answers('COUNTIF([a], LEFT([@a]) & "*")', rows) == [2, 2, 1]


SIGNS = {"=": operator.eq, "<>": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def meets(key, sign, probe):
    if probe is None or key is None:
        return sign == "<>" and key != probe
    return SIGNS[sign](key, probe)


@pytest.mark.parametrize("seed", range(24))
def test_criteria_agree_with_looking_at_every_pair(seed):
    chance = random.Random(seed)
    rows = [{name: chance.choice([None, *range(1, 6)]) for name in "abv"} for _ in range(40)]
    tests = [(chance.choice("ab"), chance.choice(list(SIGNS)), chance.choice("ab")) for _ in range(1 + seed % 3)]
    if seed % 4 == 0:
        tests = [("a", ">=", "b"), ("a", "<", "v"), *tests[2:]]
    step = "S" * (seed % 2)
    criteria = ", ".join(f'{step}[{key}], "{sign}" & [@{probe}]' for key, sign, probe in tests)
    for name, total in (("SUMIFS", sum), ("MAXIFS", lambda values: max(values, default=0))):
        expected = [
            total(other["v"] or 0 for other in rows if all(meets(other[k], sign, row[p]) for k, sign, p in tests))
            for row in rows
        ]
        assert answers(f"{name}({step}[v], {criteria})", rows, steps={"S": rows}) == expected


def test_lookups_and_ranges_of_keys_never_compare_every_pair(monkeypatch):
    monkeypatch.setattr(tallying, "JOIN_ROWS", 1000)
    rows = {"a": range(60_000)}
    assert answers("XLOOKUP([a] + 0.5, S[a], S[a], , -1)", rows, steps={"S": rows}) == list(rows["a"])
    assert answers('COUNTIFS([a], ">" & [@a] - 3, [a], "<=" & [@a])', rows)[-1] == 3
    assert answers('COUNTIF([a], "<>" & [@a])', rows)[0] == 59_999
    with pytest.raises(ChainsheetError, match="more than 1,000 pairs"):
        answers('MAXIFS([a], [a], "<>" & [@a])', rows)


@pytest.mark.parametrize(
    "criterion",
    [
        'IF([@n] > 1, ">1", "<5")',
        'IF([@n] > 1, ">", "<") & [@n]',
        'CONCAT(">", [@n])',
        'IF([@k] = "all", "*", [@k])',
        'SWITCH([@n], 1, [@k], [@k] & "*")',
    ],
)
def test_an_operator_that_would_be_taken_for_text_is_refused(criterion):
    with pytest.raises(ChainsheetError, match="as plain text"):
        answers(f"COUNTIF([k], {criterion})", {"k": ["a", "b"], "n": [1, 2]})


@pytest.mark.parametrize(
    ("criterion", "expected"),
    [
        ('IF(All, "*", [@k])', [1, 1, 1]),
        ('IF(All, [@k], [@k] & "*")', [2, 1, 1]),
        ('IF(All, [@k], "<>" & [@k])', [2, 2, 2]),
        ('SWITCH([@k], ">5", "a", "none")', [0, 0, 1]),
        ('CONCAT([@k], ">")', [0, 0, 0]),
    ],
)
def test_a_criterion_can_be_chosen(criterion, expected):
    assert answers(f"COUNTIF([k], {criterion})", {"k": ["a", "ab", ">5"]}, parameters={"All": False}) == expected


def test_a_limit_that_cannot_be_read_is_an_error():
    assert answers('COUNTIF([a], ">1.5")', {"a": [2.0]}, locale="de-DE") == ["#VALUE!"]
    assert answers('COUNTIF([a], ">31/02/2025")', {"a": [date(2025, 3, 1)]}) == ["#VALUE!"]


@pytest.mark.parametrize(("texts", "locale"), [(["1,200", "900", "£50"], None), (["10,2", "9,1"], "de-DE")])
def test_the_greatest_of_written_numbers_goes_by_size(texts, locale):
    assert answers("MAX([a])", {"a": texts}, locale=locale)[0] == texts[0]
    assert answers("MAX([@a], [@b])", {"a": texts[:1], "b": texts[1:2]}, locale=locale) == texts[:1]


@pytest.mark.parametrize("name", ["AVERAGE", "MEDIAN"])
def test_the_middle_of_dates_before_1900(name):
    assert answers(f"{name}([a])", {"a": [date(1850, 1, 1), date(1850, 1, 3)]})[0] == datetime(1850, 1, 2)


def test_a_result_named_like_a_key_replaces_it_in_any_case():
    assert grouped({"Key": ["a"]}, ["Key"], {"key": "UPPER([Key])"})[0].to_dicts() == [{"Key": "A"}]


@pytest.mark.parametrize("count", [2, 4])
def test_a_total_of_decimals_past_38_digits_is_an_error_value(count):
    large = Decimal("9" * 36 + ".25")
    rows = {"K": [1] * count, "D": [large] * count}
    for formula in ("SUM([D])", "AVERAGE([D])", "SUMIF([K], [@K], [D])", "SUMIF([K], 1, [D])"):
        assert answers(formula, rows) == ["#NUM!"] * count
    assert answers("RUNNINGTOTAL([D])", rows) == [large] + ["#NUM!"] * (count - 1)
    assert answers("MOVINGSUM([D], 1)", rows) == [large] * count
    assert grouped(rows, ["K"], {"T": "SUM([D])"})[1] == [("#NUM!", "[T]")]
    assert answers("SUM([D])", {"D": [large] * count + [large.copy_negate()] * (count - 1)})[0] == large
