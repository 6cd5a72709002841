"""Against results that Excel saved in public workbooks."""

import json
import re
from datetime import date, datetime, time, timedelta

import pytest
from openpyxl import load_workbook
from openpyxl.utils.datetime import to_excel

from chainsheet.engine.formulas import evaluate_cell, show
from chainsheet.engine.model.cells import ErrorValue
from chainsheet.engine.model.problems import ChainsheetError
from support import needs
from support.formulas import PlainScope

DIFFERENT = {
    "=AVERAGE(B7:C15,B16:C17,D8:D16)": "we give 0 where Excel gives the rounding error of its sum",
    "=FV(B20,C20,D20,E20,F20)": "terms cancel, and only nine digits are left",
    "=DATE(1900, 2, 29)": "there was no such day",
    "=COUNTIF(AA7:AA13, 1/0)": "an error as the criterion is the answer, and is not counted",
    '=MODE(C9,E16,"1",B8)': "text that holds a number is read",
    '=MODE(B8,"1",2,3)': "text that holds a number is read",
    '=MODE("1",1,#DIV/0!,2,3)': "text that holds a number is read",
    "=MODE(B9,2,D7)": "a blank cell is left out",
    "=SUMPRODUCT(G1330:G1330,I1330:I1330)": "a lone text cell counts as 0",
}


def saved(name):
    return json.loads((needs.corpus() / "formats/poi/formulas" / f"{name}.expected.json").read_text("utf-8"))["cases"]


@pytest.mark.parametrize("name", ["NumberFormatTests.xlsx", "DateFormatTests.xlsx"])
def test_format_codes(name):
    wrong = []
    for case in saved(name):
        value = datetime.fromisoformat(case["value"]) if isinstance(case["value"], str) else case["value"]
        for same in {type(value): value, float: float(value)}.values() if isinstance(value, int) else [value]:
            if (text := show(same, case["format"])) != case["text"]:
                wrong.append((case, text))
    assert wrong == []


def as_serial(value):
    if isinstance(value, date | time | timedelta):
        return to_excel(value)
    return value


def agrees(ours, theirs):
    ours, theirs = as_serial(ours), as_serial(theirs)
    if isinstance(ours, bool | str) or isinstance(theirs, bool | str | None):
        return ours == ("" if theirs is None else theirs) and isinstance(ours, bool) == isinstance(theirs, bool)
    return ours == pytest.approx(theirs, rel=1e-12, abs=1e-15)


def test_formulas():
    book = load_workbook(needs.corpus() / "formats/poi/formulas/FormulaEvalTestData_Copy.xlsx", data_only=True)

    def value_of(cell):
        if cell.data_type == "e":
            return ErrorValue(cell.value)
        return "" if cell.data_type == "str" and cell.value is None else cell.value

    def read(sheet, area):
        cells = book[sheet]
        rows = cells.iter_rows(area.top, min(area.bottom, cells.max_row), area.left, min(area.right, 40))
        return [list(map(value_of, row)) for row in rows]

    wrong, refused = {}, []
    cases = saved("FormulaEvalTestData_Copy.xlsx")
    for case in cases:
        try:
            ours = evaluate_cell(case["formula"], case["sheet"], read, PlainScope(locale="en-US"))
        except ChainsheetError as error:
            code = re.match(r"the formula gives (\S+),", error.message)
            if code is None:
                refused.append(case["formula"])
                continue
            ours = code[1]
        theirs = book[case["sheet"]][case["cell"]].value
        if not agrees(ours, theirs):
            wrong[case["formula"]] = (ours, theirs)
    assert wrong.keys() == DIFFERENT.keys()
    # The rest use functions that we lack, or a range where Excel takes the cell in line with the formula.
    assert len(cases) - len(refused) >= 1000
