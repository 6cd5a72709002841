import re
from datetime import date

import openpyxl
import pytest
from openpyxl.formula.translate import Translator
from openpyxl.utils import get_column_letter

from chainsheet.engine.actions.registry import all_actions
from chainsheet.engine.commands.comfort import tidy, write_actions_sheet
from chainsheet.engine.commands.editing import AddStep, DescribeChain, MoveSteps
from chainsheet.engine.model.problems import Refused
from chainsheet.engine.sheets.reading import read_definitions
from support import needs
from support.editing import HEADER, Editable, chain

STEPS = """
Prices | Sort   |        | a
       |        | blanks |
Rows   | Lookup | with   |   | | | x
       |        | on     | a
       | Call
       |        | retries | 1 | | | x
       | Finish |        |   | | | no
"""


def rule_at(sheet, address):
    (rule,) = [rule for rule in sheet.data_validations.dataValidation if address in rule.sqref]
    return rule


def said(definitions):
    return [
        (step.name, [(setting.name, setting.entry.text, setting.entry.formula) for setting in step.settings])
        for step in definitions.chain("A").steps
    ]


def test_tidying_changes_no_step_and_can_be_repeated(tmp_path):
    rows = [
        ["Mine", "Value", "Action", "Setting"],
        ["kept", date(2025, 3, 1), "Set fields", "[a]"],
        [None, "=A2", None, "[b]"],
        [None, "007", None, "[c]"],
    ]
    book = Editable(tmp_path / "book.xlsx", {"Chain A": rows})
    before = said(read_definitions(book.book))
    tidy(book.book)
    first = book.lines(), len(book.sheet().conditional_formatting), book.sheet().data_validations.count
    tidy(book.book, "A")
    sheet = book.sheet()
    assert (book.lines(), len(sheet.conditional_formatting), sheet.data_validations.count) == first
    assert said(read_definitions(book.book)) == before
    assert [cell.number_format for cell in sheet["B"][1:]] == ["yyyy-mm-dd", "General", "@"]
    assert (sheet.column_dimensions["B"].number_format, sheet.freeze_panes, sheet["A2"].value) == ("@", "A2", "kept")


def test_a_workbook_with_no_chain_is_not_touched(tmp_path):
    with pytest.raises(Refused, match="has no chain"):
        tidy(Editable(tmp_path / "book.xlsx", {"Data": [[1]]}).book)


def test_tips_follow_the_steps(tmp_path):
    book = chain(tmp_path, "a | Sort | | x\nb | Drop | | y")
    tidy(book.book)
    book.do(MoveSteps("A", ["b"], "top"))
    book.do(AddStep("A", "Lookup", after=0))
    sheet = book.sheet()
    assert [rule_at(sheet, f"B{row}").promptTitle for row in range(2, 7)] == ["Lookup", None, "Drop", "Sort", None]
    assert rule_at(sheet, "C3").promptTitle == "Lookup: on"


def test_the_dictionary_has_every_action_and_setting(tmp_path):
    book = chain(tmp_path, "| Finish")
    write_actions_sheet(book.book)
    listed = {(row[2], (row[3] or "").removesuffix(" (main)")) for row in book.sheet("ETL Actions").values}
    for action in all_actions():
        assert {(action.name, name) for name in ["", *(spec.name for spec in action.own_settings())]} <= listed


def test_libreoffice_works_out_the_dropdowns_and_the_greying(tmp_path):
    """The rules' own formulas are put into cells of the rows that they govern, for LibreOffice to calculate."""
    book = chain(tmp_path, STEPS, header=HEADER + " | Off")
    tidy(book.book)
    book.do(DescribeChain("A", "A row is inserted above the header"))
    workbook = openpyxl.load_workbook(book.path)
    sheet, rows = workbook["Chain A"], range(3, 11)

    def moved(formula, area, address):
        return Translator("=" + formula, origin=re.split("[: ]", str(area))[0]).translate_formula(address)[1:]

    (greying,) = [each for each in sheet.conditional_formatting if "D1" in each.sqref]
    for row in rows:
        for offset, column in enumerate("BCDE"):
            rule = rule_at(sheet, f"{column}{row}")
            assert len(rule.formula1) <= 255
            first = min(rule.sqref.ranges, key=lambda area: area.min_row)
            offered = moved(rule.formula1, first, f"{column}{row}")
            sheet[f"{get_column_letter(20 + offset)}{row}"] = f'=_xlfn.TEXTJOIN(",",TRUE,{offered})'
        sheet[f"X{row}"] = "=" + moved(greying.rules[1].formula[0], greying.sqref, f"C{row}")
    workbook.save(tmp_path / "asked.xlsx")
    (answered,) = needs.convert_with_libreoffice([tmp_path / "asked.xlsx"], "xlsx", tmp_path / "out")
    sheet = openpyxl.load_workbook(answered, data_only=True)["Chain A"]
    actions, settings, values, links, grey = ([sheet[f"{column}{row}"].value for row in rows] for column in "TUVWX")

    assert set(actions[-1].split(",")) == {action.name for action in all_actions()}
    assert settings[1] == "columns,ignore case,blanks,on error,max errors,retries,on failure"
    assert settings[3].startswith("with,on,take,")
    assert [value or "" for value in values[:5]] == ["", "last,first", "Prices,Rows", "", "A"]
    assert links[4] == "Prices,Rows"
    assert grey == [False, False, True, True, False, True, False, False]
