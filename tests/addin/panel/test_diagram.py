"""The diagram and the call tree."""

import struct
import zipfile

import pytest
from playwright.sync_api import expect

from chainsheet.addin.panel.drawing.looks import LOOKS
from support.excel_extras import pictures
from support.panel import NARROW, WIDE, shop

pytestmark = pytest.mark.xdist_group("panel")

JOINING = """
    Products | Read sheet | | Range
    Sales | Read sheet | | Orders
    Sold | Filter | | [Qty] > 0
    Joined | Join | with | Products
    | | on | SKU
    Out | Write sheet | | Report
"""

EVERY_LINK = """
    Products | Read sheet | | Range
    Sales | Read sheet | | Orders
    Sold | Filter | | [Qty] > 0
    Returns | Log | | returned | Sold.false
    Found | Lookup | with | Products | Sold
    | | on | SKU
    Misses | Log | | missed | Found.unmatched
    Bad | Log | | bad | Found.error
    Dealt | Distribute | | 2 | Sales
    Kind | Switch | [Many] | [Qty] > 2 | Dealt.1
    Many | Write sheet | | Many | Kind.Many, #Dealt.2
    Done | Log | | done | | Many.success
    Alarm | Log | | failed | | failed
    Tidy | Log | | end | | always
    Last | Finish
"""


def pressed(panel):
    return panel.page.locator(".card[aria-pressed=true]")


def count_pictures(panel):
    if panel.excel:
        return len(pictures(panel.excel.workbook(panel.book).sheet_named("ETL Tree")))
    with zipfile.ZipFile(panel.book.path) as package:
        return sum(name.endswith(".png") for name in package.namelist())


def link(panel, source, target, meaning):
    panel.drag(panel.card(source), panel.card(target))
    panel.choose(meaning)


def test_every_kind_of_link_is_drawn_and_is_in_the_legend(open_panel):
    panel = open_panel(shop(EVERY_LINK), view="diagram")
    expect(panel.page.locator(".card")).to_have_count(14)
    assert {wire.get_attribute("data-kind") for wire in panel.page.locator(".wire").all()} == set(LOOKS)
    expect(panel.wire("Error rows: Found to Bad").locator("path[stroke='#c62828']").first).to_have_attribute(
        "stroke-dasharray", LOOKS["error"].dashes
    )
    panel.click("Show the legend")
    expect(panel.page.locator(".legend text")).to_have_text([look.name for look in LOOKS.values()])
    panel.click("Run")
    for title, words in {
        "True: Sold to Found": "true · 3",
        "False: Sold to Returns": "false · 1",
        "Information: Products to Found": "with · 2",
        "Error rows: Found to Bad": "error · 0",
        "Distribute: Dealt to Kind": "1 · 2",
        "Copy to each: Sales to Sold": "4",
    }.items():
        expect(panel.wire(title).locator("text")).to_have_text(words)


def test_a_faulty_step_is_red_with_its_error(open_panel):
    panel = open_panel(shop(JOINING.replace("[Qty]", "[Qyt]")), view="diagram")
    expect(panel.page.locator(".card.faulty")).to_have_count(1)
    expect(panel.card("Sold").locator("text")).to_contain_text(["Sold", "There is no column"])
    panel.card("Sold").dblclick()
    panel.type("Formula", "[Qty] > 0")
    expect(panel.page.locator(".card.faulty")).to_have_count(0)


def test_a_selected_link_that_is_typed_away_is_no_longer_selected(open_panel):
    panel = open_panel(shop("Sales | Read sheet | | Orders\nDone | Log | | done | Sales | Sales.ok"), view="diagram")
    panel.card("Done").dblclick()
    panel.click_wire("On success: Sales to Done")
    expect(panel.button("Remove link")).to_be_visible()
    panel.type("When", "")
    expect(panel.button("Remove link")).to_have_count(0)


def test_zooming_and_selecting_steps_groups_and_links(open_panel):
    panel = open_panel(shop(JOINING), NARROW, view="diagram")
    width = panel.card("Sold").bounding_box()["width"]
    panel.click("Zoom in", "Zoom in")
    assert panel.card("Sold").bounding_box()["width"] == pytest.approx(width * 1.25**2, abs=2)
    panel.click("Fit to the window")
    for name in ("Products", "Out"):
        expect(panel.card(name)).to_be_in_viewport(ratio=1)
    panel.card("Sales").click()
    panel.press("Shift+ArrowDown")
    panel.click("Group")
    panel.type("Name", "Tills")
    panel.click("OK")
    panel.card("Joined").click()
    expect(pressed(panel)).to_have_count(1)
    panel.press("ArrowRight")
    expect(panel.page.locator(".wire[aria-pressed=true]")).to_be_focused()
    panel.page.locator(".frame text").click()
    expect(pressed(panel)).to_contain_text(["Sales", "Sold"])


def test_links_are_dragged_switched_off_and_removed(open_panel):
    panel = open_panel(shop(JOINING), view="diagram")
    link(panel, "Sold", "Out", "Rows of the false exit, appended")
    assert panel.saved().step("Out").from_.text == "Joined, Sold.false"
    panel.click_wire("False: Sold to Out")
    panel.click("Switch off")
    assert panel.saved().step("Out").from_.text == "Joined, #Sold.false"
    panel.click_wire("Switched off: Sold to Out")
    panel.click("Remove link")
    assert panel.saved().step("Out").from_.text == "Joined"
    link(panel, "Sales", "Out", "On success")
    assert panel.saved().step("Out").when.text == "Sales.success"
    panel.click_wire("On success: Sales to Out")
    panel.press("Delete")
    assert panel.saved().step("Out").when.text == ""
    panel.drag(panel.card("Out"), panel.card("Sold"))
    expect(panel.toast).to_contain_text("Move Sold below Out")


def test_a_joins_sides_are_swapped_and_its_second_input_is_linked(open_panel):
    panel = open_panel(shop(JOINING), view="diagram", step="Joined")
    panel.click("Swap sides")
    assert panel.saved().step("Joined").from_.text == "Products"
    assert panel.saved_settings("Joined")[0] == ("with", "Sold")
    panel.card("Sales").click()
    panel.click("Link to…")
    panel.choose("Joined")
    panel.choose("Rows as “with”")
    assert panel.saved_settings("Joined")[0] == ("with", "Sales")


@pytest.mark.parametrize(("size", "storage"), [(NARROW, "file"), (WIDE, "excel")], ids=["narrow", "wide"])
def test_an_action_is_dragged_from_the_catalogue_onto_a_step(open_panel, size):
    panel = open_panel(shop(), size, view="diagram")
    panel.click("Add step")
    panel.type("Search actions", "^distinct$")
    panel.drag(panel.pane.get_by_role("option", name="Distinct"), panel.card("Sales"))
    expect(panel.wire("Rows: Distinct to Valued")).to_be_attached()
    panel.click("Save")
    assert panel.saved_names() == ["Sales", "Distinct", "Valued", "Sold", "Out"]


def test_the_diagram_and_the_tree_are_saved_as_pictures_and_placed_on_the_sheet(open_panel):
    caller = "Sub | Call | | Sales"
    panel = open_panel(shop(**{"Chain Month": caller}), view="diagram")
    for view in ("Diagram", "Tree"):
        panel.tab(view)
        drawn_height = int(panel.page.locator(".paper > svg").get_attribute("height"))
        panel.click("Picture")
        with panel.page.expect_download() as download:
            panel.choose("Save as a picture")
        png = download.value.path().read_bytes()
        assert png.startswith(b"\x89PNG") and struct.unpack(">I", png[20:24])[0] >= 2 * drawn_height
        panel.click("Picture")
        panel.choose("Place on ETL Tree")
        expect(panel.toast).to_contain_text("Placed the picture")
    assert count_pictures(panel) == 2
    for label in ("called by Month", "reads sheet Orders", "writes sheet Report"):
        expect(panel.page.get_by_label(label)).to_be_visible()
    panel.page.get_by_label("called by Month").click()
    expect(panel.page.get_by_label("Chain", exact=True)).to_have_value("Month")
