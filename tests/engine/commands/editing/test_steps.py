from datetime import date

import pytest

from chainsheet.engine.commands.editing import (
    AddStep,
    ColourSteps,
    DebugSteps,
    EnableSteps,
    GroupSteps,
    IconSteps,
    SetStep,
    SettingText,
    other_steps,
)
from chainsheet.engine.model.problems import Refused
from support.editing import HEADER, Editable, chain

TWO = """
Sales | Records | | []
      | Sort    | | Qty
"""


def test_a_new_step_has_its_required_settings_and_the_cursor_on_the_first(tmp_path):
    book = chain(tmp_path, TWO)
    edited = book.do(AddStep("A", "lookup", after="Sales"))
    assert book.body() == ["Sales|Records||[]", "|Lookup|with", "||on", "|Sort||Qty"]
    assert (edited.steps, edited.rows, edited.cell.address) == (("Lookup",), (3, 4), "D3")
    assert book.sheet()["D4"].number_format == "@"


@pytest.mark.parametrize(
    ("action", "rows"),
    [("Group", ["|Group|by", "||[Column]"]), ("Join", ["|Join|with", "||on"]), ("Finish", ["|Finish"])],
)
def test_a_new_step_also_has_the_settings_that_it_is_seldom_used_without(tmp_path, action, rows):
    book = chain(tmp_path, TWO)
    book.do(AddStep("A", action))
    assert book.body()[2:] == rows


@pytest.mark.parametrize(("after", "row"), [(None, 4), (0, 2), (1, 2), (2, 3), (99, 4)])
def test_where_a_new_step_goes(tmp_path, after, row):
    assert chain(tmp_path, TWO).do(AddStep("Chain A", "Drop", after=after)).rows == (row,)


def test_a_new_step_is_put_into_a_typed_link(tmp_path):
    book = chain(tmp_path, "Kept | Filter | | TRUE\n | Sort | | a | Kept.true, Kept.false")
    book.do(AddStep("A", "Drop", after="Kept"))
    assert book.body()[2] == "|Sort||a|Drop, Kept.false"


def test_a_new_step_below_a_switch_takes_over_the_exit(tmp_path):
    book = chain(tmp_path, "S | Switch | [Big] | TRUE\n | Sort | | a | S.other")
    book.do(AddStep("A", "Drop", after="S"))
    assert book.body()[1:] == ["|Drop|columns||S.other", "|Sort||a|Drop"]


def test_a_new_source_does_not_cut_the_flow(tmp_path):
    book = chain(tmp_path, TWO)
    book.do(AddStep("A", "Records", after="Sales"))
    assert book.body()[2] == "|Sort||Qty|Sales"


def test_a_link_to_an_unnamed_step_survives_a_second_use_of_its_action(tmp_path):
    book = chain(tmp_path, "| Sort | | a\n | Drop | | b\n | Select | | c | Sort")
    book.do(AddStep("A", "Sort", after=0))
    assert book.body() == ["|Sort|columns", "Sort|Sort||a", "|Drop||b", "|Select||c|Sort"]


def test_missing_columns_are_added_when_first_needed(tmp_path):
    book = chain(tmp_path, "Finish | mine", header="Action | Owner")
    book.do(AddStep("A", "Sort", name="Sorted", settings=[SettingText("", "007")]))
    book.do(EnableSteps("A", ["Sorted"], on=True))
    assert book.lines() == ["Action|Owner|Step|Value", "Finish|mine", "Sort||Sorted|007"]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (AddStep("A", "Sorr"), "Did you mean 'Sort'"),
        (AddStep("B", "Sort"), "no chain 'B'"),
        (AddStep("A", "Sort", name=" sales"), "already a step called Sales"),
        (SetStep("A", "Sales", name="Input"), "Choose another name"),
        (SetStep("A", "Sales", name="a[1]b"), "brackets"),
        (SetStep("A", "Sale"), "Did you mean 'Sales'"),
        (EnableSteps("A", [1, 9]), "no step is selected"),
        (ColourSteps("A", [2], "gren"), "Did you mean 'green'"),
    ],
)
def test_a_refused_edit_changes_nothing(tmp_path, edit, message):
    book = chain(tmp_path, TWO)
    before = book.path.read_bytes()
    with pytest.raises(Refused, match=message):
        book.do(edit)
    assert book.path.read_bytes() == before


def test_renaming_repairs_every_kind_of_link_and_nothing_else(tmp_path):
    book = chain(
        tmp_path,
        """
Sales | Records   |      | []
      | Lookup    | with | sales                                       | Sales.error, #Sales | Sales.ok or failed
      |           | on   | Sales
      | Calculate | [x]  | SUM(Sales[Qty]) + [Sales] + NetSales[a] & "Sales[Qty]"
      | Log       |      | ${Sales.rows:0} ${Sales} ${Sales.city} $${Sales.rows}
""",
        ETL_Tests=[
            ["Chain", "Test", "Input"],
            ["A", "t", '{"$steps": { "Other": [{"Sales": 0.10}], "Sales" : []}}'],
            ["B", "t", '{"$steps": {"Sales": []}}'],
        ],
    )
    assert book.do(SetStep("A", "Sales", name="Bob's v1.2")).notes == ()
    assert book.body() == [
        "Bob's v1.2|Records||[]",
        "|Lookup|with|[Bob's v1.2]|[Bob's v1.2].error, #[Bob's v1.2]|[Bob's v1.2].ok or failed",
        "||on|Sales",
        "|Calculate|[x]|SUM('Bob''s v1.2'[Qty]) + [Sales] + NetSales[a] & \"Sales[Qty]\"",
        "|Log||${[Bob's v1.2].rows:0} ${Sales} ${Sales.city} $${Sales.rows}",
    ]
    assert book.body("ETL Tests") == [
        'A|t|{"$steps": { "Other": [{"Sales": 0.10}], "Bob\'s v1.2" : []}}',
        'B|t|{"$steps": {"Sales": []}}',
    ]
    book.do(SetStep("A", 2, name="Sales"))
    assert book.body()[3:] == [
        '|Calculate|[x]|SUM(Sales[Qty]) + [Sales] + NetSales[a] & "Sales[Qty]"',
        "|Log||${Sales.rows:0} ${Sales} ${Sales.city} $${Sales.rows}",
    ]


def test_changing_an_unnamed_steps_action_repairs_links_to_it(tmp_path):
    book = chain(tmp_path, "| Select | | a\n | Sort | | a | Select")
    book.do(SetStep("A", "Select", action="Drop"))
    assert book.body() == ["|Drop||a", "|Sort||a|Drop"]


def test_settings_that_stay_keep_their_rows_and_the_users_cells(tmp_path):
    book = chain(
        tmp_path,
        "C | Calculate | [a] | 1\n | | [b] | 2 | | | why b\n | | [c] | 3\n | | [d] | 4 | | | why d\n | Finish",
        header=HEADER + " | Mine",
    )
    settings = [
        SettingText("[a]", "1"),
        SettingText("[new]", "=1+1"),
        SettingText("[b]", "5"),
        SettingText("[d]", "4", off=True),
    ]
    book.do(SetStep("A", "C", settings=settings))
    assert book.body() == ["C|Calculate|[a]|1", "||[new]|=1+1", "||[b]|5|||why b", "||[d]|4|||why d|x", "|Finish"]
    assert book.sheet()["D3"].data_type == "s"
    book.do(SetStep("A", "C", settings=[SettingText("[a]", "1", off=True)]))
    assert book.body()[:2] == ["C|Calculate", "||[a]|1||||x"]
    assert [line for line in book.body() if "why" in line] == ["||||||why b", "||||||why d"]


def test_an_unchanged_value_stays_the_date_that_it_was(tmp_path):
    rows = [["Action", "Setting", "Value"], ["Set fields", "[Day]", date(2025, 3, 1)]]
    book = Editable(tmp_path / "book.xlsx", {"Chain A": rows})
    book.do(SetStep("A", 2, settings=[SettingText("[First]", "x"), SettingText("[Day]", "2025-03-01")]))
    assert book.body() == ["Set fields|[First]|x", "|[Day]|2025-03-01 00:00:00"]


def test_marks_go_on_the_first_row_of_every_selected_step(tmp_path):
    book = chain(tmp_path, "| Lookup | with | x\n | | on | a\n | Sort | | a\n | Finish")
    for edit in (
        EnableSteps("A", [3, 4]),
        DebugSteps("A", [4]),
        IconSteps("A", ["Sort"], "Star"),
        GroupSteps("A", range(1, 5), "Tidy", colour="Gray"),
    ):
        book.do(edit)
    assert book.lines() == [
        "Step|Action|Setting|Value|From|When|Off|Debug|Icon|Group|Colour",
        "|Lookup|with|x|||x|||Tidy|grey",
        "||on|a",
        "|Sort||a|||x|x|★|Tidy|grey",
        "|Finish",
    ]
    assert book.do(EnableSteps("A", [2, 5])).summary == "Enabled 2 steps."
    book.do(AddStep("A", "Finish", after="Lookup"))
    assert book.body()[:3] == ["|Lookup|with|x||||||Tidy|grey", "||on|a", "|Finish||||||||Tidy|grey"]


def test_inverting_a_selection(tmp_path):
    book = chain(tmp_path, "| Lookup | with | x\n | | on | a\n | Sort | | a").book
    assert other_steps(book, "A", [4]).rows == (2, 3)
    assert other_steps(book, "A", [1]).steps == ("Lookup", "Sort")
