import pickle
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chainsheet.engine.formulas import parse
from chainsheet.engine.model.limits import FORMULA_CHARACTERS, FORMULA_NESTING
from chainsheet.engine.model.problems import ChainsheetError
from support.formulas import answer, answers, grouped


def test_what_a_formula_names():
    formula = parse("=LET(net, [Qty] * [@[Unit price]], net * Rate + SUM('Old sales'[Value]) + [Qty] + Top[n])")
    assert formula.columns == ("Qty", "Unit price")
    assert formula.parameters == ("Rate",)
    assert formula.step_columns == (("Old sales", "Value"), ("Top", "n"))
    assert not formula.whole_table and not formula.volatile
    assert parse("IF([a], today(), 0)").volatile
    assert pickle.loads(pickle.dumps(formula)) == formula


@pytest.mark.parametrize(
    ("text", "whole_table"),
    [
        ("[a] / SUM([a])", True),
        ("SUM([@a], [@b])", False),
        ("XLOOKUP([a], S[k], S[v])", False),
        ("COUNTIF([a], [@a])", True),
        ("PREVIOUS([a])", True),
        ("ROWS()", True),
        ("ROWS(S[a])", False),
        ('TEXTJOIN(",", TRUE, [a], [b])', False),
        ('TEXTJOIN(",", TRUE, [a])', True),
        ("AND([a], [b])", False),
        ("LET(x, [a], MAX(x))", True),
    ],
)
def test_whether_other_rows_are_needed(text, whole_table):
    assert parse(text).whole_table is whole_table


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("round(2.5; 0)", 3),
        ("“a” & “say ““hi”””", 'asay "hi"'),
        ('"a “quoted” word"', "a “quoted” word"),
        ("\u00a0=\n1 +\u200b2", 3),
        ("6 × 2 − 1 ≥ 11", True),
        ("_xlfn.CONCAT(1, 2)", "12"),
        ("-2^2", 4),
        ("2^3^2", 64),
        ("2*-3%", -0.06),
        ('1+2&3="33"', True),
        ("--TRUE", 1),
        (".5e1", 5),
        ("IF(TRUE,,1)", 0),
        ("LET(x, 1, x, x + 1, LET(y, x, y) + x)", 4),
    ],
)
def test_ways_of_typing(text, expected):
    assert answer(text) == expected


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("[ unit PRICE ]", "Unit price"),
        ("[Size [cm]]", "Size [cm]"),
        ("[Size '[cm']]", "Size [cm]"),
        ("[Order '#]", "Order #"),
        ("[Owner's]", "Owner's"),
        ("[Owners']", "Owners'"),
        ('[5" nail, (a)]', '5" nail, (a)'),
        ("[*]", "*"),
        ("[^a$]", "^a$"),
    ],
)
def test_awkward_column_names(text, name):
    assert answers(f"{text} + [other]", {name: [1], "other": [2]}) == [3]


@pytest.mark.parametrize(
    ("text", "position", "says"),
    [
        ("", 1, "nothing to work out"),
        ("1 +", 4, "a value should be"),
        ("1 + * 2", 5, "there is *"),
        ("ROUND(1, 2", 6, "( is never closed"),
        ("(1))", 4, "there is )"),
        ('1 & "abc', 5, "never closed"),
        ("[a", 1, "[ is never closed"),
        ("2 * ROUDN(1)", 5, "Did you mean ROUND?"),
        ("MID([a], 1)", 1, "Type MID(text, start, count)"),
        ("IFS(1, 2, 3)", 1, "cannot take 3 arguments"),
        ("[a] != 1", 5, "Type <>"),
        ("[a] > 1 and [b]", 9, "Use AND(a, b)"),
        ("Unit price * 2", 6, "[Unit price]"),
        ("SUM(A1:A9)", 7, "range of cells"),
        ("${Period}", 1, "bare name"),
        ("LET(1, 2, 3)", 5, "needs a name"),
        ("{1, 2; 3}", 1, "differ in length"),
        ("IF([a]; 0,5)", 10, "Type 0.5"),
        ("COUNTA(UNIQUE([a]))", 8, "Use COUNTDISTINCT"),
        ("1E999", 1, "too large"),
    ],
)
def test_a_fault_names_its_character(text, position, says):
    with pytest.raises(ChainsheetError) as raised:
        parse(text)
    assert raised.value.message.startswith(f"at character {position} ")
    assert says in raised.value.message


def test_an_unknown_column_gets_the_nearest_name():
    with pytest.raises(ChainsheetError, match=re.escape("no column [Prize]. Did you mean [Price]?")):
        answers("[Prize] * 2", {"Price": [1]})


def test_nesting_up_to_the_limit_works_and_beyond_it_is_refused():
    def nested(depth):
        return "".join(f"IF([a]={level},{level}*2,1+" for level in range(depth)) + "0" + ")" * depth

    assert answers(nested(FORMULA_NESTING), {"a": [0, 63, 99]}) == [0, 189, 64]
    for text in (nested(FORMULA_NESTING + 1), "(" * 4000 + "1" + ")" * 4000, "1=1&1+1*1^(" * 64 + "1" + ")" * 64):
        with pytest.raises(ChainsheetError, match="nested more than 64"):
            parse(text)
    with pytest.raises(ChainsheetError, match="8,192"):
        parse("1" + "+1" * FORMULA_CHARACTERS)


def test_long_formulas_do_not_blow_up():
    assert answer("-" * 4001 + "1" + "+1" * 2000) == 1999
    assert answers("+".join(["[a]"] * 150), {"a": [0.5]}) == [75]
    long = "+".join(["1/[a]"] + ["[a]"] * 80)
    assert grouped({"a": [1, 0]}, [], {"x": f"SUM({long})", "y": long.replace("[a]", "[x]")})[0].rows() == [
        (81, pytest.approx(6480 + 1 / 81))
    ]
    doubling = "".join(f"x{step + 1}, IF(x{step} > 0, x{step} + x{step}, x{step})," for step in range(30))
    assert answers(f"LET(x0, 1 / [a], {doubling} x30)", {"a": [1, 0]}) == [2**30, "#DIV/0!"]
    growing = "".join(f"x{step + 1}, x{step} & x{step}," for step in range(60))
    assert answers(f"LET(x0, [a], {growing} x60)", {"a": ["ab"]}) == ["#VALUE!"]
    assert answer(f'LET(x0, "ab", {growing} x60)') == "#VALUE!"


PIECES = ["[a]", "[@t]", "S[a]", "'S'[t]", "p", "1", "0.5", "1e308", '"x"', '""', "TRUE", "#N/A", "{1,2}", "x", " "]
PIECES += [*"+-*/^&=<>%(),;{}[]\"'@#!:.$“”", "<>", "IF(", "SUM(", "LET(x,", "TEXT(", "COUNTIF(", "IFERROR(", "ROW()"]
SOUP = st.lists(st.sampled_from(PIECES) | st.characters(), max_size=12).map("".join)
WELL_FORMED = st.recursive(
    st.sampled_from(PIECES[:13]),
    lambda parts: (
        st.builds("({}{}{})".format, parts, st.sampled_from("+-*/^&=<"), parts)
        | st.builds("{}({},{})".format, st.sampled_from(["IF", "SUM", "MAX", "IFERROR", "COUNTIF", "OR"]), parts, parts)
    ),
    max_leaves=6,
)


@settings(max_examples=400)
@given(SOUP | WELL_FORMED)
def test_any_text_gives_a_value_or_a_problem(text):
    try:
        parse(text)
    except ChainsheetError as error:
        assert 1 <= int(re.match(r"at character (\d+) ", error.message)[1]) <= len(text) + 1
        return
    rows = {"a": [1, None], "t": ["2", "x"]}
    try:
        assert len(answers(text, rows, parameters={"p": 2}, steps={"S": rows})) == 2
    except ChainsheetError as error:
        assert error.message.endswith((".", "?"))
