"""Operators, types and error values."""

import random
from datetime import date, datetime, time, timedelta
from decimal import ROUND_DOWN, ROUND_HALF_UP, ROUND_UP, Decimal

import polars as pl
import pytest

from chainsheet.engine.formulas import compute, evaluate, parse
from chainsheet.engine.model.problems import ChainsheetError
from chainsheet.engine.values.kinds import Kind
from support.formulas import PlainScope, answer, answers, worked

DAY, NOON = date(2025, 3, 31), datetime(2025, 3, 31, 12)

# The formula, the values of [a] and [b], and the answer.
CASES = [
    ("[a] + [b] = 0.3", 0.1, 0.2, True),
    ("[a] * 3 = [b]", 0.1, 0.3, True),
    ("[a] * 3 > [b]", 0.1, 0.3, False),
    ("[a] < [b]", 9.99999999999998, 9.99999999999999, True),
    ("[a] = 1", 1.00000000000001, None, False),
    ("[a] + [b] - 0.3", 0.1, 0.2, 0.0),
    ("[a] = [b]", "ÉCOLE", "école", True),
    ("[a] < [b]", "a", "B", True),
    *(('[a] = "Void 2"', text, None, True) for text in ("Void 2", "VOID 2", "void 2", "vOiD 2")),
    *(('[a] <> "Void 2"', text, None, True) for text in ("Void 3", "Write2", "Void 2 ", "Vöid2", "")),
    ('IF([b], [a]) <> "Void"', "Void", False, True),
    ('TEXT(WEEKDAY([a]), "dddd") & TEXT([b], " ddd d mmm")', DAY, 1, "Monday Sun 1 Jan"),
    ('WEEKDAY([a]) & WEEKDAY([b]) & TEXT([b], "ddd")', 7, 45747.5, "72Mon"),
    ('SOUNDEX([a]) & SOUNDEX([b]) & SOUNDEX("12")', "Ashcraft", "Pfister", "A261P236"),
    ('SOUNDEX([a]) & SOUNDEX([b]) & SOUNDEX("Lee")', "Tymczak", "Honeyman", "T522H555L000"),
    ("EDITDISTANCE([a], [b]) * 10 + EDITDISTANCE([a], [b], TRUE)", "form", "from", 21),
    ("DATE(YEAR(IF([b], [a])) + 1, MONTH(IF([b], [a])), 1)", DAY, False, None),
    ('FLOOR([a], "0:20")', datetime(2025, 3, 31, 10, 59), None, datetime(2025, 3, 31, 10, 40)),
    ("CEILING([a], 1 / 24)", datetime(2025, 3, 31, 10), None, datetime(2025, 3, 31, 10)),
    ('MROUND([a], "0:15")', time(9, 8), None, timedelta(hours=9, minutes=15)),
    ("FLOOR([a] - 2, 7) + 2", date(2025, 4, 3), None, DAY),
    ("EDITDISTANCE([a], [b])", "café", None, 4),
    ("[a] + [b]", 2, None, 2),
    ('[a] & "-" & [b]', None, True, "-TRUE"),
    ('AND([a] = 0, [a] = "", [b] <> "")', None, 0, True),
    ("[a] & [b]", 1 / 3, 1e21, "0.3333333333333331E+21"),
    ("[a] / [b]", 1, 0, "#DIV/0!"),
    ("[a] ^ [b]", -8, 0.5, "#NUM!"),
    ("[a] * [b]", 1e300, 1e300, "#NUM!"),
    ("[a] + [b]", 2**53, 1, 2**53 + 1),
    ("[a] * [b]", 2**62, 2, "#NUM!"),
    ("[a] - [b]", -(2**63), 1, "#NUM!"),
    ("ABS([a])", -(2**63), None, "#NUM!"),
    ("[a] * 1.0 * [b]", 2**62, 2, 2.0**63),
    ("[a] * [b]", Decimal("1.25"), Decimal("0.15"), Decimal("0.1875")),
    ("[a] * 0.15 + [b]", Decimal("1.25"), 1, Decimal("1.1875")),
    ("[a] * 7.5%", Decimal("0.10"), None, Decimal("0.0075")),
    ("[a] * [a]", Decimal("9" * 20), None, "#NUM!"),
    ("ROUND([a], 2)", Decimal("12345678901234567890.125"), None, Decimal("12345678901234567890.13")),
    ("ROUND([a], -2)", -1250, None, -1300),
    ("MOD([a], 0.1)", Decimal("0.35"), None, Decimal("0.05")),
    ("MOD([a], [b])", 0.3, 0.1, 0.0),
    ("CEILING([a], 0.05)", Decimal("1.01"), None, Decimal("1.05")),
    ("INT([a] * [b])", 1.005, 1000, 1005.0),
    ("[a] + [b]", " 1.5", "10%", 1.6),
    ("[a] + 1", "12.5O", None, "#VALUE!"),
    ("[a] > [b]", "10", 9, True),
    ("[a] = [b]", "ten", 10, "#VALUE!"),
    ("[a] = 1", True, None, True),
    ("[a] + 1", DAY, None, date(2025, 4, 1)),
    ("[a] + [b]", DAY, 0.5, NOON),
    ("[a] + ROUND([b], 0)", DAY, 1.2, date(2025, 4, 1)),
    ("[a] + [b]", DAY, time(12), NOON),
    ("[a] - [b]", DAY, date(2025, 1, 1), 89),
    ("([a] - [b]) * 24", NOON, DAY, 12.0),
    ("[a] - [b]", time(17, 30), time(9), timedelta(hours=8.5)),
    ("([a] - [b]) * 24", time(17, 30), time(9), 8.5),
    ('[a] - "2025-03-01"', DAY, None, 30),
    ("[a] + 9999999", DAY, None, "#NUM!"),
    ("[a] * 1", DAY, None, 45747),
    ('AND([a] > [b], [a] < "2025-04-01", [b] = 45747)', NOON, DAY, True),
    ('[a] > "09:00"', time(9, 1), None, True),
    ("INT([a])", NOON, None, DAY),
    ("IF([b] = 0, 0, [a] / [b])", 1, 0, 0.0),
    ("IF([b], [a] / [b])", 1, 0, None),
    ("IFERROR([a] / [b], [a])", 1, 0, 1.0),
    ("IFNA([a] / [b], 0)", 1, 0, "#DIV/0!"),
    ("OR([b] = 0, [a] / [b] > 1)", 1, 0, "#DIV/0!"),
    ('IFS([b] = 0, "none", [a] / [b] > 1, "more")', 1, 0, "none"),
    ("COALESCE([b], [a], 1 / 0)", 1, None, 1.0),
    ("SQRT(-[a]) + 1 / [b]", 1, 0, "#NUM!"),
    ('IF([a] > 0, [a], "")', 2, None, 2),
    ('IF([a] > 0, [a], "")', -2, None, None),
    ("ISNUMBER([a])", "abc", None, False),
    ('SWITCH([a], "x", 1)', "y", None, "#N/A"),
    ("TRIM([a])", "\u00a0 a  b\u00a0c ", None, "a b c"),
    ("UPPER([a])", "Straße", None, "STRAßE"),
    ("TIMEVALUE([a])", "03/04/2025 2:30 pm", None, time(14, 30)),
    ("TRIM([a])", "  ", None, None),
    ("SEARCH([a], [b])", "b?d", "ééaBcD", 4),
    ("FIND([a], [b], 3)", "é", "éaéb", 3),
    ('SEARCH("~*", [a])', "a*", None, 2),
    ('SUBSTITUTE([a], [b], "$1")', "a.b", ".", "a$1b"),
    ("TEXTBEFORE([a], [b], -2)", "a-b-c", "-", "a"),
    ("TEXTAFTER([a], [b], 2)", "a--b", "-", "b"),
    ("TEXTAFTER([a], [b], 1, 1)", "aXb", "x", "b"),
    ("TEXTBEFORE([a], [b], , , 1)", "abc", "-", "abc"),
    ("TEXTAFTER([a], [b], 2)", "a-b", "-", "#N/A"),
    ('TEXTAFTER([a], [b], , , , "none")', "ab", "-", "none"),
    ('TEXTBEFORE([a], {",", " - "}, 2)', "a,b - c", None, "a,b"),
    ('REGEXEXTRACT([a], "\\d{4}")', "RE-1001", None, "1001"),
    ('REGEXEXTRACT([a], "\\d")', "RE", None, "#N/A"),
    ('INDEX(REGEXEXTRACT([a], "(\\w)-(\\w)", 2), 2)', "a-b", None, "b"),
    ('TEXTJOIN("+", TRUE, REGEXEXTRACT([@a], "\\d+", 1))', "1 a 22", None, "1+22"),
    ('REGEXREPLACE([a], "(\\d)", "$1x", 2)', "1 2 3", None, "1 2x 3"),
    ('REGEXREPLACE([a], "\\d", "#", -1)', "1 2 3", None, "1 2 #"),
    ("REGEXTEST([a], [b])", "abc", "^a.c$", True),
    ("REPT([a], [b])", "ab", 20_000, "#VALUE!"),
    ('NUMBERVALUE([a], ",", ".")', "1.234,5%", None, 12.345),
    ('NUMBERVALUE([a], ",", ".")', "1,234.5", None, "#VALUE!"),
    ("TEXT([a], [b])", 5, "000", "005"),
    ('TEXT([a], "00000")', "123", None, "00123"),
    ('TEXT([a], "yyyy-mm")', "9 March 2025", None, "2025-03"),
    ('TEXT([a], "0.0")', "n/a", None, "n/a"),
    ('DATEDIF([a], [b], "md")', date(2025, 1, 31), date(2025, 3, 1), 1),
    ('DATEDIF([a], [b], "d")', DAY, date(2025, 1, 1), "#NUM!"),
    ("WEEKNUM([a])", date(2019, 12, 30), None, 53),
    ("DATEVALUE([a])", "2025-02-30", None, "#VALUE!"),
]


@pytest.mark.parametrize(("text", "a", "b", "expected"), CASES, ids=[case[0] for case in CASES])
def test_columns_and_parameters_give_the_same_answer(text, a, b, expected):
    over_columns = answers(text, {"a": [a, a], "b": [b, b]})
    assert over_columns == [expected] * 2
    assert type(over_columns[0]) is type(expected)
    with_parameters = text.replace("[a]", "a").replace("[@a]", "a").replace("[b]", "b")
    if not (expected == "#NUM!" and isinstance(a, int) and abs(a) > 2**61):
        assert answer(with_parameters, parameters={"a": a, "b": b}) == expected


def test_whole_constants_grow_into_decimals():
    assert answer("4611686018427387904 * 4") == 2**64


def test_there_is_no_negative_zero():
    assert str(answers("-[a]", {"a": [0.0]})) == "[0.0]"


def test_division_by_a_constant_is_exact():
    assert answers("[a] / 100", {"a": range(1000)}) == [number / 100 for number in range(1000)]


@pytest.mark.parametrize(("name", "mode"), [("ROUND", ROUND_HALF_UP), ("ROUNDUP", ROUND_UP), ("TRUNC", ROUND_DOWN)])
def test_rounding_agrees_with_exact_decimals(name, mode):
    chance = random.Random(name)
    counts = [chance.randint(-99, 99) for _ in range(20_000)]
    prices = [Decimal(chance.randint(0, 10 ** chance.randint(1, 11))).scaleb(-3) for _ in counts]
    expected = [float((n * price).quantize(Decimal("0.01"), mode)) for n, price in zip(counts, prices, strict=True)]
    rows = {"n": counts, "price": list(map(float, prices)), "places": [2] * len(counts)}
    assert answers(f"{name}([n] * [price], 2)", rows) == expected
    assert answers(f"{name}([n] * [price], [places])", rows) == expected


def test_the_fifteenth_digit_decides_a_half():
    rows = {"a": [2.67499999999999, 9.99499999999999, 2.674999999999997, 1e300]}
    assert answers("ROUND([a], 2)", rows) == [2.67, 9.99, 2.68, 1e300]


@pytest.mark.parametrize("text", ["[a] + 30", "YEAR([a])", "EOMONTH([a], 0)", "TODAY() - [a]", 'TEXT([a], "yyyy")'])
def test_a_blank_date_gives_a_blank(text):
    assert answers(text, {"a": [DAY, None]})[1] is None


def test_mixed_branches_become_text():
    assert answers('IF([a] > 0, [a] / 4, "none")', {"a": [1, 0]}) == ["0.25", "none"]


def test_a_text_column_is_seen_as_excel_would_open_it():
    rows = {"a": ["12.50", "12.5O", "007", None]}
    assert answers("ISNUMBER([a])", rows) == [True, False, False, False]
    assert answers("ISTEXT([a])", rows) == [False, True, True, False]
    assert answers('ISNUMBER([a] & "")', rows) == [False] * 4


def test_a_column_proves_how_it_is_written():
    assert answers("VALUE([a])", {"a": ["1,234", "2.5"]}) == [1234, 2.5]
    assert answers("VALUE([a])", {"a": ["1.234", "2,5"]}) == [1234, 2.5]
    assert answers("VALUE([a])", {"a": ["1,234"]}, locale="de-DE") == [1.234]
    assert answers("MONTH([a])", {"a": ["03/04/2025", "13/04/2025", "31/02/2025"]}) == [4, 4, "#VALUE!"]
    assert answers("MONTH([a])", {"a": ["03/04/2025"]}, locale="en-US") == [3]
    assert answer('VALUE("1,000")') == 1000


@pytest.mark.parametrize(("text", "value"), [("VALUE([a])", "1,234"), ("DATEVALUE([a])", "03/04/2025")])
def test_doubt_is_not_an_error_value_that_iferror_could_hide(text, value):
    with pytest.raises(ChainsheetError, match=f"'{value}' could .* locale"):
        answers(f"IFERROR({text}, 0)", {"a": [value]})


def test_a_bad_row_says_why():
    result = worked("[a] / [b]", {"a": ["6", "six", "7.5"], "b": [2, 1, 0]})
    assert result["message"].to_list() == [None, '"six" is not a number', "7.5 is divided by 0"]


def test_a_formula_that_cannot_fail_has_no_faults():
    rows = pl.LazyFrame({"a": ["x"], "b": [1.5]})
    for text in ('UPPER([a]) & "!"', "[b] > 1", "IFERROR(1 / [b], 0)", "LEFT([a], 2)"):
        assert compute(rows, parse(text), PlainScope()).faults("c", None) == []


def test_a_condition_is_never_blank():
    assert answers("[a]", {"a": [2, 0, None]}, want=Kind.BOOLEAN) == [True, False, False]
    assert answers("[a]", {"a": ["true", "maybe", None]}, want=Kind.BOOLEAN) == [True, "#VALUE!", False]


def test_other_polars_types_are_taken():
    rows = pl.DataFrame(
        {
            "tiny": pl.Series([200], dtype=pl.UInt8),
            "single": pl.Series([0.1], dtype=pl.Float32),
            "code": pl.Series(["A"], dtype=pl.Categorical),
            "zoned": pl.Series([NOON], dtype=pl.Datetime("ns")).dt.replace_time_zone("Asia/Tokyo"),
        }
    )
    assert answers("[tiny] * [tiny] & [single] & LOWER([code]) & HOUR([zoned])", rows) == ["400000.1a12"]


def test_evaluate():
    scope = PlainScope({"Rate": 0.2}, {"Total": {"n": [5]}})
    assert evaluate(parse("Total[n] * Rate"), scope) == 1
    assert evaluate(parse("EOMONTH(TODAY(), -1)"), scope) == date(2025, 2, 28)
    with pytest.raises(ChainsheetError, match="gives #DIV/0!"):
        evaluate(parse("1 / (Total[n] - 5)"), scope)
    scope.checking = True
    assert evaluate(parse("1 / Total[n]"), scope) is None


def test_a_pattern_that_cannot_be_used_says_why():
    with pytest.raises(ChainsheetError, match=r"look-around.*Use a \(group\)"):
        answers('REGEXEXTRACT([a], "(?<=-)x")', {"a": ["x"]})


def test_random_numbers_differ_between_rows():
    assert len(set(answers("RAND()", {"a": range(500)}))) == 500
    assert set(answers("RANDBETWEEN(1, 3)", {"a": range(500)})) == {1, 2, 3}


def test_a_blank_time_is_rounded_to_a_blank():
    assert answers('MROUND([a], "0:15")', {"a": [NOON, None]}) == [NOON, None]


@pytest.mark.parametrize(
    ("text", "locale", "expected"),
    [
        ("1 March 2025", None, 30),
        ("2025-03-01", None, 30),
        ("01.03.2025", "de-DE", 30),
        ("3", None, date(2025, 3, 28)),
        ("-3", None, date(2025, 4, 3)),
        ("6:00", None, datetime(2025, 3, 30, 18)),
    ],
)
def test_a_date_less_typed_text(text, locale, expected):
    assert answers(f'[a] - "{text}"', {"a": [DAY, None]}, locale=locale) == [expected, None]


def test_a_date_less_a_text_column_is_blank_if_either_is():
    rows = {"a": [DAY, None, DAY, DAY], "b": ["2025-03-01", "2025-03-01", None, "soon"]}
    assert answers("[a] - [b]", rows) == [30, None, None, "#VALUE!"]


@pytest.mark.parametrize("three", ["[a] / 0.1", "0.3 / 0.1"])
@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ('CHOOSE(#, "a", "b", "c")', "c"),
        ('INDEX({"a", "b", "c"}, #)', "c"),
        ("ISODD(#)", True),
        ("FACT(#)", 6),
        ("GCD(#, 6)", 3),
        ("ROUND(1.23456, #)", 1.235),
        ("FIXED(1.23456, #)", "1.235"),
        ("VLOOKUP(1, {1, 2, 3}, 0.3 / 0.1)", 3),
    ],
)
def test_a_number_that_shows_as_whole_is_not_cut_to_the_one_below(formula, three, expected):
    assert answers(formula.replace("#", three), {"a": [0.3]}) == [expected]


@pytest.mark.parametrize("whole", [int, Decimal])
def test_long_ids_match_text_digit_for_digit(whole):
    ids = [whole(12345678901234567), whole(12), whole(1)]
    texts = ["12345678901234568", "12345678901234567", "0012", "1.5", None]
    rows, steps = {"a": ids, "b": texts[:1] + texts[2:4]}, {"Known": {"Id": texts}}
    assert answers("[a] = [b]", rows) == [False, True, False]
    assert answers("[b] > [a]", rows) == [True, False, True]
    assert answers("MATCH([a], Known[Id], 0)", rows, steps=steps) == [2, 3, "#N/A"]
    assert answers('COUNTIF([a], "12345678901234568")', rows) == [0, 0, 0]
    assert answers('COUNTIF([a], "<>1.5")', {"a": [whole(1), None]}) == [2, 2]


def test_n_and_t_agree_with_isnumber_on_a_text_column():
    rows = {"a": ["12.5", "n/a", "007", None]}
    assert answers("N([a])", rows) == [12.5, 0, 0, 0]
    assert answers("T([a])", rows) == [None, "n/a", "007", None]


def test_a_minus_in_a_list_needs_a_number():
    with pytest.raises(ChainsheetError, match="where a number should be"):
        parse("OR(1 = {-TRUE, 2})")
