"""Test inputs, and `chainsheet test`."""

from datetime import date

import pytest
from lxml import etree

from support.chains import RealFormula, command_json, command_line, make_book, sheet_rows

HEADER = ["Chain", "Test", "Description", "Input", "Expected", "Parameters"]
SHEETS = {
    "Chain Double": "| Calculate | [Twice] | [N] * By\n| Write file | | out.csv",
    "Chain Load": "Sales | Read file | | missing.csv\n| Call | | Double",
    "ETL Parameters": [["Name", "Value"], ["By", 2]],
    "Given": [["N", "Day"], [1.1, date(2025, 3, 1)]],
    "Wanted": [["Day", "N", "Twice"], [date(2025, 3, 1), 1.1, 3.3]],
}


def book(tmp_path, *tests):
    return make_book(
        tmp_path / "b.xlsx",
        {**SHEETS, "ETL Tests": [HEADER, *([chain, name, "", *rest] for chain, name, *rest in tests)]},
    )


def test_inputs_are_a_record_a_list_a_range_or_a_sources_rows(tmp_path):
    path = book(
        tmp_path,
        ["Double", "record", '{"N": 2}', '{"n": 2, "Twice": 4}'],
        ["Double", "list", '[{"N": 1}, {"N": null}]', '[{"N": 1, "Twice": 2}, {"Twice": 0}]'],
        ["Double", "range", "Given", "Wanted!A1:C2", "By=3"],
        ["Load", "source", '{"$steps": {"sales": [{"N": 5}]}}', '{"N": 5, "Twice": 50}', '{"By": 10}'],
    )
    before = path.read_bytes()
    code, result = command_json("test", path)
    assert [test["differences"] for test in result["tests"]] == [[]] * 4
    assert (code, path.read_bytes(), list(tmp_path.glob("*.csv"))) == (0, before, [])
    assert [test["test"] for test in command_json("test", path, "load")[1]["tests"]] == ["source"]


@pytest.mark.parametrize(
    ("expected", "difference"),
    [
        ('[{"N": 1, "Twice": 2}, {"N": 2, "Twice": 5}]', "row 2, [Twice]: expected 5, got 4"),
        ('[{"N": "1", "Twice": 2}, {"N": 2, "Twice": 4}]', 'row 1, [N]: expected "1", got 1'),
        ('[{"N": true, "Twice": 2}, {"N": 2, "Twice": 4}]', "row 1, [N]: expected TRUE, got 1"),
        ('[{"N": 1, "Twice": 2}]', "expected 1 row, got 2"),
        ("[]", "expected 0 rows, got 2"),
        ('[{"N": 1}, {"N": 2}]', "the result has a column [Twice] that is not expected"),
        ('[{"N": 1, "Twice": 2, "X": 1}, {"N": 2, "Twice": 4}]', "the result has no column [X]"),
    ],
)
def test_a_difference_is_shown_by_cell_and_goes_into_junit_xml(tmp_path, expected, difference):
    path = book(tmp_path, ["Double", "t <1>", '[{"N": 1}, {"N": 2}]', expected])
    code, out, _ = command_line("test", path, "--junit", tmp_path / "junit.xml")
    assert (code, out.splitlines()[1].strip()) == (1, difference)
    case = etree.parse(tmp_path / "junit.xml").find(".//testcase")
    assert (case.get("name"), case.find("failure").text) == ("t <1>", difference)


def test_bad_json_is_reported_with_its_cell_and_position(tmp_path):
    path = book(tmp_path, ["Double", "t", '{"N": 1,\n "M" 2}'], ["Load", "u", '{"$steps": {"Sails": []}}'])
    (problem,) = [each for each in command_json("validate", path)[1]["problems"] if each["severity"] == "error"]
    assert (problem["sheet"], problem["cell"]) == ("ETL Tests", "D2")
    assert "line 2, column 6" in problem["message"]
    assert "Did you mean 'Sales'" in command_json("test", path)[1]["tests"][1]["differences"][0]


def test_a_test_input_affects_only_a_run_that_asks_for_it_and_that_run_writes_nothing(tmp_path):
    path = book(tmp_path, ["Load", "small", '{"$steps": {"Sales": {"N": 5}}}'])
    assert command_json("run", path, "Load")[0] == 1
    assert command_json("preview", path, "Load", "--test", "SMALL")[1]["rows"] == [{"N": 5, "Twice": 10}]
    assert command_json("run", path, "--test", "small")[0] == 0
    assert (sheet_rows(path, "ETL Preview")[-1], list(tmp_path.glob("*.csv"))) == ((None, 5, 10), [])


def test_a_junit_report_replaces_only_an_earlier_one(tmp_path):
    path = book(tmp_path, ["Double", "One", '{"N": 1}'])
    before = path.read_bytes()
    assert [command_line("test", path, "--junit", tmp_path / "report.xml")[0] for _ in range(2)] == [0, 0]
    code, _, said = command_line("test", path, "--junit", path)
    assert (code, "left alone" in said, path.read_bytes()) == (2, True, before)


def test_tests_under_a_misspelt_header_do_not_pass_as_none(tmp_path):
    path = make_book(tmp_path / "b.xlsx", {**SHEETS, "ETL Tests": [["Chian", "Test"], ["Double", "One"]]})
    code, _, said = command_line("test", path)
    assert (code, "'ETL Tests'!A1: this sheet has no header row" in said) == (2, True)


def test_a_formula_with_no_result_in_a_range_is_not_taken_for_a_blank(tmp_path):
    sheets = {"Given": [["N"], [RealFormula("=1+1")]], "ETL Tests": [HEADER, ["Double", "One", None, "Given"]]}
    code, said, _ = command_line("test", make_book(tmp_path / "b.xlsx", SHEETS | sheets))
    assert (code, "Given has a formula with no saved result" in said) == (1, True)
