"""Add Step and Edit Step."""

import pytest
from playwright.sync_api import expect

from chainsheet.engine.actions.base import settings_of
from chainsheet.engine.actions.registry import all_actions
from chainsheet.engine.commands import editing
from chainsheet.engine.model.cells import Cell
from chainsheet.engine.model.changes import SetCells
from support.panel import NARROW, SALES, shop

pytestmark = pytest.mark.xdist_group("panel")

NAMES = ["Sales", "Valued", "Sold", "Out"]


def offered(panel):
    return panel.pane.locator(".action strong")


def suggested(panel):
    return panel.pane.locator(".suggestions:visible span")


def test_a_working_chain_is_built_from_an_empty_workbook(open_panel):
    panel = open_panel({"Sheet1": []}, NARROW)
    panel.click("Make a chain")
    panel.type("Name", "Sales")
    panel.click("Create", "Add the first step")
    for action in ("Records", "Calculate", "Filter", "Write sheet"):
        panel.type("Search actions", f"^{action}$")
        panel.click("Add")
    panel.click("Set up 4 steps")
    panel.pane.locator(":focus").fill('[{"SKU": "A1", "Qty": 2}, {"SKU": "B2", "Qty": 5}]')
    panel.click("Next")
    panel.type("Column", "Double")
    panel.type("Column value", "[Qty] * 2")
    panel.click("Next")
    panel.type("Formula", "[Double] > 4")
    expect(panel.preview.locator("td")).to_have_text(["B2", "5", "10"])
    panel.click("Next")
    panel.type("Sheet", "Report")
    assert panel.saved_names() == []
    panel.click("Save", "Run")
    expect(panel.page.get_by_role("table", name="Result").locator("td")).to_have_text(["B2", "5", "10"])
    cells = [[cell.value for cell in row.values()] for row in panel.book.read_grid("Report").rows.values()]
    assert cells == [["SKU", "Qty", "Double"], ["B2", 5, 10]]


def test_the_catalogue_has_categories_a_regular_expression_search_and_examples(open_panel):
    panel = open_panel(shop(), view="add")
    expect(offered(panel)).to_have_count(len(all_actions()))
    panel.click("Flow")
    expect(offered(panel)).to_have_text([each.name for each in all_actions() if each.category.startswith("Flow")])
    panel.click("All")
    panel.type("Search actions", "^(drop|rename)$")
    expect(offered(panel)).to_have_text(["Drop", "Rename"])
    help = panel.page.get_by_role("region", name="Help")
    expect(help).to_contain_text("Leave out these columns.")
    expect(help.get_by_role("table", name="Rows out").locator("th")).to_have_text(["SKU", "Qty"])
    panel.type("Search actions", "(not a pattern")
    expect(panel.pane).to_contain_text("No action matches.")


def test_every_action_has_a_form_with_all_its_settings(open_panel):
    actions = all_actions()
    panel = open_panel(shop([["", action.name] for action in actions]), NARROW, view="edit")
    panel.page.route("**/api/preview?*", lambda route: None)
    for action in actions:
        expect(panel.pane.locator("h2").first).to_have_text(action.name)
        labels = {label.lower() for label in panel.pane.locator(".label").all_text_contents()}
        wanted = {spec.name.strip("[]").lower() for spec in settings_of(action)}
        assert wanted <= {label.removesuffix("required") for label in labels}, action.name
        panel.page.keyboard.press("Alt+PageDown")


def test_the_ribbon_adds_a_step_below_the_selected_row_linked_between_its_neighbours(open_panel):
    chain = """
        Sales | Read sheet | | Orders
        Out | Write sheet | | Report | Sales
    """
    panel = open_panel(shop(chain), view="add", sheet="Chain Sales", row="2")
    panel.type("Search actions", "^drop$")
    panel.click("Add and set up")
    expect(panel.pane.locator(".field .fault.error")).to_have_text("Fill this in.")
    panel.type("Columns", "Qty")
    panel.click("Save")
    assert panel.saved_names() == ["Sales", "Drop", "Out"]
    assert panel.saved().step("Out").from_.text == "Drop"


def test_pending_edits_outlast_previous_and_next_and_are_saved_and_undone_as_one(open_panel):
    panel = open_panel(shop(), view="edit", step="Valued")
    panel.type("Column value", "[Qty] * 100")
    panel.click("Next")
    panel.type("Formula", "[Value] > 150")
    panel.type("Step name", "Large")
    expect(panel.preview.locator("td:last-child")).to_have_text(["200", "400"])
    panel.click("Previous")
    expect(panel.field("Column value")).to_have_value("[Qty] * 100")
    assert panel.saved_names() == NAMES
    panel.click("Save")
    assert panel.saved_settings("Valued") == [("[Value]", "[Qty] * 100")]
    assert panel.saved_settings("Large") == [("", "[Value] > 150")]
    panel.press("Control+z")
    assert panel.saved_names() == NAMES
    assert panel.saved_settings("Valued") == [("[Value]", "[Qty] * [Unit price]")]


def test_cancel_drops_all_pending_edits_and_new_steps(open_panel):
    panel = open_panel(shop(), view="edit", step="Sold")
    before = panel.saved()
    panel.type("Formula", "FALSE")
    panel.click("Add a step below", "Add")
    expect(panel.rows).to_have_count(5)
    panel.click("Cancel")
    expect(panel.rows.locator("strong")).to_have_text(NAMES)
    expect(panel.row("Sold")).to_contain_text("[Qty] > 0")
    expect(panel.row("Sold")).to_have_attribute("aria-selected", "true")
    assert panel.saved() == before


def test_cells_that_changed_meanwhile_are_not_overwritten(open_panel):
    panel = open_panel(shop(), view="edit", step="Sold")
    panel.type("Formula", "[Qty] > 1")
    editing.apply_edit(panel.book, editing.SetStep("Sales", "Sold", settings=[editing.SettingText("", "TRUE")]))
    panel.click("Save")
    expect(panel.page.locator("#banners")).to_contain_text("changed outside the panel")
    expect(panel.field("Formula")).to_have_value("[Qty] > 1")
    assert panel.saved_settings("Sold") == [("", "TRUE")]
    panel.click("Drop my edits and reload")
    expect(panel.row("Sold")).to_contain_text("TRUE")


def test_errors_show_beside_their_fields_as_you_type(open_panel):
    panel = open_panel(shop(), view="edit", step="Valued")
    panel.type("Column value", "[Qty] * [Unit prize]")
    expect(panel.pane.locator(".field .fault.error")).to_contain_text("Did you mean [Unit price]?")
    expect(panel.field("Column value")).to_have_attribute("aria-invalid", "true")
    panel.type("Column value", "[Qty]")
    expect(panel.pane.locator(".fault.error")).to_have_count(0)
    panel.type("Step name", "Sales")
    expect(panel.pane.locator(".general")).to_contain_text("Sales")
    panel.click("Next")
    expect(panel.field("Step name")).to_have_value("Sales")
    expect(panel.pane.locator("h2").first).to_have_text("Calculate")


def test_pickers_offer_columns_functions_links_and_choices(open_panel):
    chain = """
        Products | Read sheet | | Range
        Sales | Read sheet | | Orders
        Valued | Calculate
        Joined | Join
        Kept | Select
    """
    panel = open_panel(shop(chain), view="edit", step="Valued")
    panel.type("Column", "Value")
    panel.field("Column value").press_sequentially("roundd")
    suggested(panel).get_by_text("ROUNDDOWN").click()
    expect(panel.field("Function help")).to_contain_text("ROUNDDOWN(")
    panel.field("Column value").press_sequentially("[un")
    expect(suggested(panel)).to_have_text(["[Unit price]"])
    panel.press("ArrowDown", "Enter")
    panel.field("Column value").press_sequentially(", 0)")
    panel.click("Next", "Choose With")
    panel.pane.get_by_role("option", name="Products", exact=True).click()
    panel.idle()
    panel.click("Choose On")
    expect(suggested(panel)).to_contain_text(["SKU", "Value", "Category"])
    panel.press("Enter")
    panel.field("Kind").select_option("inner")
    panel.click("Next")
    for column in ("Category", "Value"):
        panel.click("Choose Columns")
        suggested(panel).get_by_text(column).click()
    expect(panel.preview.locator("td")).to_have_text(["Tools", "2", "Paint", "10", "Tools", "2"])
    panel.click("Save")
    assert panel.saved_settings("Valued") == [("[Value]", "ROUNDDOWN([Unit price], 0)")]
    assert panel.saved_settings("Joined") == [("", "Products"), ("on", "SKU"), ("kind", "inner")]


@pytest.mark.parametrize("storage", ["excel"])
def test_excel_copies_the_data_once_while_you_type_and_again_when_you_come_back(open_panel):
    panel = open_panel(shop(), view="edit", step="Sold")
    for formula, left in (("[Qty] > 1", ["2", "4"]), ("[Qty] > 2", ["4"])):
        panel.type("Formula", formula)
        expect(panel.preview.locator("td:nth-child(2)")).to_have_text(left)
    assert panel.excel.log.count("Workbook.SaveCopyAs") == 1
    panel.excel.do('Sheets("Orders").Range("B2").Value = 9')
    panel.page.evaluate("dispatchEvent(new Event('focus'))")
    expect(panel.preview.locator("td:nth-child(2)")).to_have_text(["9", "4"])


def test_the_preview_shows_types_and_any_exit(open_panel):
    panel = open_panel(shop(), view="edit", step="Sold")
    expect(panel.preview.locator("th small")).to_have_text(["text", "whole number", "number", "number"])
    panel.field("Exit").select_option("false")
    expect(panel.preview.locator("td")).to_have_text(["C3", "-1", "7", "-7"])


def test_a_form_keeps_formulas_and_settings_that_it_does_not_know(open_panel):
    chain = """
        Sales | Read sheet | | Orders
        Sorted | Sort | | Qty
        | | colour | red
    """
    panel = open_panel(shop(chain))
    cell = panel.saved().step("Sorted").settings[0].entry.cell
    panel.book.apply([SetCells(cell.sheet, {(cell.row, cell.column): Cell("Qty", "=Orders!B1")})])
    panel.page.reload()
    panel.row("Sorted").dblclick()
    expect(panel.pane).to_contain_text("=Orders!B1")
    expect(panel.pane).to_contain_text("Sort has no setting 'colour'")
    panel.click("Switch off colour")
    panel.field("Ignore case").select_option("yes")
    panel.click("Save")
    settings = panel.saved().step("Sorted").settings
    assert [(each.name, each.off) for each in settings] == [("", False), ("colour", True), ("ignore case", False)]
    assert settings[0].entry.formula == "=Orders!B1"


def test_a_step_is_added_and_set_up_by_keyboard_alone(open_panel):
    panel = open_panel(shop(), NARROW)
    for _ in range(20):
        if not panel.page.locator(".step:focus").count():
            panel.press("Tab")
    panel.press("ArrowDown", "Insert")
    panel.page.keyboard.type("^sort$")
    panel.press("Shift+Enter")
    expect(panel.field("Columns")).to_be_focused()
    panel.press("ArrowDown")
    expect(suggested(panel).first).to_have_text("SKU")
    panel.press("ArrowDown", "Enter", "Control+s")
    assert [value for _, value in panel.saved_settings("Sort")] == ["Qty"]
    expect(panel.row("Sort")).to_be_focused()
    panel.press("Alt+ArrowDown")
    assert panel.saved_names() == ["Sales", "Valued", "Sold", "Sort", "Out"]
    panel.press("Delete")
    assert panel.saved_names() == NAMES


def test_tab_goes_from_a_name_to_its_value_and_home_stays_in_the_search(open_panel):
    panel = open_panel(shop(), view="add", step="Sales")
    panel.page.keyboard.type("alculate$")
    panel.press("Home", "c", "Shift+Enter")
    expect(panel.field("Column")).to_be_focused()
    panel.page.keyboard.type("Double")
    panel.press("Tab")
    expect(panel.field("Column value")).to_be_focused()


def test_cell_text_stays_text(open_panel):
    markup = "<img src=x onerror=alert(1)><b>&amp;"
    chain = [[markup, "Read sheet", "", "Orders"], ["", "Filter", "", markup]]
    panel = open_panel({**shop(chain), "Orders": [[markup, *SALES[0]], [markup, *SALES[1]]]}, view="edit")
    expect(panel.preview.locator("td").first).to_have_text(markup)
    expect(panel.rows.first.locator("strong")).to_have_text(markup)
    panel.tab("Diagram")
    expect(panel.page.locator(".card title").first).to_contain_text(markup)
    expect(panel.page.locator("img, b")).to_have_count(0)
    policy = panel.page.request.get(panel.page.url).headers["content-security-policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
