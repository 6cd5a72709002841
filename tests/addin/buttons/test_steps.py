from urllib.parse import parse_qs, urlsplit
from urllib.request import ProxyHandler, build_opener

import pytest

from chainsheet.engine.sheets.marks import ICONS


def test_new_chain(ribbon):
    ribbon.open()
    assert ribbon.click("new_chain", "A1", "Costs") == 0
    assert ribbon.selection.startswith("Chain Costs!")
    assert ["Step", "Action", "Setting", "Value"] in [row[:4] for row in ribbon.rows("Chain Costs")]


def test_a_cancelled_question_changes_nothing(windows):
    book = windows.open()
    for control in ("new_chain", "add_in_cells", "rename", "group", "clear_chain"):
        assert windows.click(control, "A3") == 0
    assert len(windows.excel.dialogs) == 5
    assert book.sheet_names() == ["Chain Sales", "Data"]
    assert "Range.Value2=" not in windows.excel.log


def test_the_panel_opens_on_the_selected_step(ribbon):
    ribbon.open()
    for control, view in (("panel", "steps"), ("add_step", "add"), ("edit_step", "edit")):
        assert ribbon.click(control, "D4") == 0
        query = parse_qs(urlsplit(ribbon.opened[-1]).query)
        assert (query["view"], query["sheet"], query["row"]) == ([view], ["Chain Sales"], ["4"])
    with build_opener(ProxyHandler({})).open(ribbon.opened[-1]) as page:
        assert b"<html" in page.read()


def test_adding_in_cells_inserts_the_required_settings(ribbon):
    ribbon.open()
    assert ribbon.click("add_in_cells", "A3", "lookup") == 0
    assert ribbon.column("Action") == ["Read sheet", "Filter", "Lookup", "Calculate", "Write sheet"]
    assert ribbon.column("Setting")[:2] == ["with", "on"]
    assert ribbon.selection == "Chain Sales!D4"


def test_editing_in_cells_adds_what_the_step_lacks(ribbon):
    ribbon.open("\nSales | Read sheet | | Data\nNamed | Lookup | with | Sales")
    assert ribbon.click("edit_in_cells", "A3") == 0
    assert (ribbon.column("Setting"), ribbon.selection) == (["with", "on"], "Chain Sales!D4")


def test_renaming_repairs_links(ribbon):
    ribbon.open("\nSales | Read sheet | | Data\nOut | Write sheet | | Report | Sales")
    assert ribbon.click("rename", "B2", "Orders") == 0
    assert (ribbon.column("Step"), ribbon.column("From")) == (["Orders", "Out"], ["Orders"])


def test_steps_are_copied_to_another_workbook(ribbon):
    ribbon.open()
    assert ribbon.click("copy", "A3:A4") == 0
    ribbon.open("\nFirst | Read sheet | | Data", name="Other.xlsx")
    assert ribbon.click("paste", "A2") == 0
    assert ribbon.column("Step") == ["First", "Big", "Worth"]
    assert ribbon.column("Value") == ["Data", "[Qty] > 1", "[Qty] * 10", "[Value] / 2"]


def test_a_delete_is_undone_and_redone(ribbon):
    ribbon.open()
    before = ribbon.rows("Chain Sales")
    assert ribbon.click("delete", "A3,D5") == 0
    assert ribbon.column("Step") == ["Sales", "Out"]
    assert ribbon.click("undo") == 0
    assert ribbon.rows("Chain Sales") == before
    assert ribbon.click("redo") == 0
    assert ribbon.column("Step") == ["Sales", "Out"]


def test_a_delete_that_breaks_a_link_says_so(windows):
    windows.open("\nSales | Read sheet | | Data\nBig | Filter | | TRUE\nOut | Write sheet | | R | Big.false")
    windows.click("delete", "A3")
    assert "Out uses Big, which is gone" in windows.excel.dialogs[-1]


def test_a_step_moves_with_its_rows_and_stays_selected(ribbon):
    ribbon.open()
    ribbon.go("D5")
    for control, order, cell in (
        ("move_up", "Sales Worth Big Out", "A3"),
        ("move_top", "Worth Sales Big Out", "A2"),
        ("move_down", "Sales Worth Big Out", "A3"),
        ("move_bottom", "Sales Big Out Worth", "A5"),
    ):
        assert ribbon.click(control) == 0
        assert (" ".join(ribbon.column("Step")), ribbon.selection) == (order, f"Chain Sales!{cell}")
    assert ribbon.rows("Chain Sales")[2] == ["Big", "Filter", "[Qty] > 1", "my note"]
    assert ribbon.rows("Chain Sales")[-1] == ["[Half]", "[Value] / 2"]


@pytest.mark.parametrize(("control", "header"), [("enable", "Off"), ("debug", "Debug")])
def test_marks_are_toggled(ribbon, control, header):
    ribbon.open()
    assert ribbon.click(control, "A3:A4") == 0
    assert len(ribbon.column(header)) == 2
    assert ribbon.click(control, "A3") == 0
    assert len(ribbon.column(header)) == 1


def test_colours_icons_and_groups(ribbon):
    ribbon.open()
    for control, answers, header, expected in (
        ("colour_teal", (), "Colour", ["teal"] * 2),
        ("colour_none", (), "Colour", []),
        ("icon_star", (), "Icon", [ICONS["star"]] * 2),
        ("icon_none", (), "Icon", []),
        ("group", ("Clean",), "Group", ["Clean"] * 2),
        ("group", ("",), "Group", []),
    ):
        assert ribbon.click(control, "A2:A3", *answers) == 0
        assert ribbon.column(header) == expected


def test_inverting_selects_the_other_steps(ribbon):
    ribbon.open()
    assert ribbon.click("invert", "A3") == 0
    assert ribbon.selection == "Chain Sales!2:2,4:6"


def test_clearing_asks_first(ribbon):
    ribbon.open()
    assert ribbon.click("clear_chain", "A1", True) == 0
    assert (ribbon.excel.dialogs[0], ribbon.column("Action")) == ("Delete the 4 steps of Sales?", [])


def test_tidying_adds_dropdowns_and_keeps_the_steps(ribbon):
    ribbon.open()
    assert ribbon.click("tidy", "A1") == 0
    assert ribbon.column("Step") == ["Sales", "Big", "Worth", "Out"]
    source = ribbon.excel.get('Sheets("Chain Sales").Range("B20").Validation.Formula1')
    assert "ETL Actions" in ribbon.excel.get(f'Names("{source[1:]}").RefersTo')


def test_a_button_says_why_it_cannot_act(windows):
    windows.open()
    assert windows.click("delete", "A20") == 2
    windows.go("A2", "Data")
    assert windows.click("move_up") == 2
    assert "No step is selected" in windows.excel.dialogs[0]
    assert "'Data' is not a chain sheet" in windows.excel.dialogs[1]
