"""The list of steps, the test inputs and the runs."""

import time
from threading import Event

import pytest
from playwright.sync_api import expect

from chainsheet.addin.panel.runs import PanelRun
from chainsheet.addin.resident.chosen_tests import chosen_test
from chainsheet.engine.commands import editing
from chainsheet.engine.model.report import Monitor
from chainsheet.engine.sheets.reading import read_definitions
from support.panel import NARROW, PATIENCE_MS, shop

pytestmark = pytest.mark.xdist_group("panel")

DOUBLING = """
    Doubled | Calculate | [Double] | [Qty] * 2
    Out | Write sheet | | Report
"""


def selected(panel):
    return panel.page.locator(".step[aria-selected=true] strong")


def result(panel):
    return panel.page.get_by_role("table", name="Result").locator("td")


def test_steps_are_selected_inverted_and_dragged(open_panel):
    panel = open_panel(shop())
    panel.row("Sales").click()
    panel.row("Sold").click(modifiers=["Shift"])
    panel.row("Valued").click(modifiers=["ControlOrMeta"])
    expect(selected(panel)).to_have_text(["Sales", "Sold"])
    panel.click("Invert selection")
    expect(selected(panel)).to_have_text(["Valued", "Out"])
    panel.drag(panel.row("Sold"), panel.row("Valued"), height=0.2)
    assert panel.saved_names() == ["Sales", "Sold", "Valued", "Out"]
    panel.click("Disable")
    assert [step.off for step in panel.saved().steps] == [False, True, False, False]


def test_steps_get_colours_icons_groups_and_descriptions(open_panel):
    panel = open_panel(shop(), NARROW)
    panel.row("Sales").click()
    for picker, search in (("Colour", "pur"), ("Icon", "^fla")):
        panel.click(picker)
        panel.type("Search", search)
        expect(panel.page.get_by_role("menuitem")).to_have_count(1)
        panel.press("Enter")
    panel.click("More")
    panel.choose("Describe…")
    panel.type("Description", "From the tills")
    panel.click("OK")
    panel.row("Valued").click()
    panel.row("Sold").click(modifiers=["Shift"])
    panel.click("Group")
    panel.type("Name", "Clean up")
    panel.field("yellow").check()
    panel.click("OK", "Describe this chain…")
    panel.type("Description", "Monthly sales")
    panel.click("OK")
    chain = panel.saved()
    assert chain.description == "Monthly sales"
    assert [(step.colour, step.icon, step.group, step.note) for step in chain.steps[:3]] == [
        ("purple", "⚑", "", "From the tills"),
        *[("yellow", "", "Clean up", "")] * 2,
    ]
    panel.click("Clean up")
    expect(selected(panel)).to_have_text(["Valued", "Sold"])


def held(panel, route):
    """The first request to this route waits in the list that is given."""
    waiting = []
    panel.page.route(f"**/api/{route}?*", lambda request: waiting.append(request), times=1)
    return waiting


def release(panel, waiting):
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while not waiting and time.monotonic() < deadline:
        panel.page.evaluate("0")
    waiting[0].continue_()


def test_keys_pressed_faster_than_saving_move_the_same_step(open_panel):
    panel = open_panel(shop())
    panel.row("Valued").click()
    waiting = held(panel, "save")
    for _ in range(2):
        panel.page.keyboard.press("Alt+ArrowDown")
    release(panel, waiting)
    assert panel.saved_names() == ["Sales", "Sold", "Out", "Valued"]


def test_a_run_that_starts_while_the_list_is_loading_is_followed(open_panel):
    panel = open_panel(shop(DOUBLING.replace("[Qty]", "2")))
    waiting = held(panel, "view")
    with panel.page.expect_request("**/api/view?*"):
        panel.tab("Runs")
    with panel.page.expect_response("**/api/run?*"):
        panel.button("Run").click()
    release(panel, waiting)
    expect(result(panel)).to_have_text(["4"])


def test_an_edit_is_refused_if_the_list_is_out_of_date(open_panel):
    panel = open_panel(shop())
    panel.row("Sold").click()
    editing.apply_edit(panel.book, editing.DeleteSteps("Sales", ["Valued"]))
    panel.click("Delete")
    expect(panel.toast).to_contain_text("changed outside the panel")
    assert panel.saved_names() == ["Sales", "Sold", "Out"]
    expect(panel.rows).to_have_count(3)


def test_test_inputs_are_added_checked_chosen_and_deleted_with_undo(open_panel):
    panel = open_panel(shop(DOUBLING), NARROW, view="tests")
    panel.click("Add test input")
    panel.type("Name", "Two")
    panel.type("Input", '[{"Qty": 2,]')
    expect(panel.dialog.get_by_role("alert").first).to_contain_text("line 1, column")
    panel.type("Input", '[{"Qty": 2}]')
    expect(panel.dialog.get_by_role("alert").first).to_be_empty()
    panel.type("Expected", '[{"Qty": 2, "Double": 5}]')
    panel.click("Save", "Run tests")
    card = panel.page.get_by_role("region", name="Two")
    expect(card.locator(".notice")).to_contain_text("Double")
    panel.click("Edit")
    panel.type("Expected", '[{"Qty": 2, "Double": 4}]')
    panel.click("Save", "Run tests")
    expect(card.locator(".badge")).to_have_text("passed")
    panel.click("Delete")
    assert read_definitions(panel.book).tests == ()
    panel.toast.get_by_role("button", name="Undo").click()
    card.get_by_role("radio").check()
    panel.idle()
    assert chosen_test(panel.book, "Sales") == "Two"
    panel.page.reload()
    expect(panel.page.locator("#banners")).to_contain_text("use the test input “Two”")
    panel.click("Run")
    expect(result(panel)).to_have_text(["2", "4"])


def test_runs_are_listed_with_counts_and_time_bars(open_panel):
    panel = open_panel(shop(), view="runs")
    expect(panel.page.locator("#view")).to_contain_text("No runs yet")
    panel.click("Run")
    expect(result(panel)).to_have_count(12)
    expect(panel.page.locator(".timings tbody td:nth-child(3)")).to_have_text(["4", "4", "3", "3"])
    shares = [float(bar.get_attribute("style").split(":")[1].strip("; ")) for bar in panel.page.locator(".time").all()]
    assert len(shares) == 4 and max(shares) == 1
    panel.click("Other ways to run")
    panel.choose("Dry run")
    expect(panel.page.locator(".run .heading strong")).to_have_text(["Sales (dry run)", "Sales"])


def test_a_failed_run_and_an_invalid_chain_say_why(open_panel):
    panel = open_panel(shop("Sales | Read sheet | | Orders\nStop | Fail | | No sales today"), step="Stop")
    panel.click("Run")
    expect(panel.page.locator(".timings tr[data-status=failed]")).to_contain_text("No sales today")
    panel.tab("Steps")
    panel.click("Edit step")
    panel.type("Message", "${nothing}")
    panel.click("Save and run")
    expect(panel.page.locator(".run.refused")).to_contain_text("'Chain Sales'!D3")
    panel.click("Open")
    expect(panel.field("Message")).to_have_value("${nothing}")


def test_a_run_shows_its_progress_and_can_be_cancelled(open_panel, monkeypatch):
    cancelled, started = Event(), PanelRun.step_started

    def hold_the_third_step(self, step):
        started(self, step)
        if step.step == "Sold":
            cancelled.wait(60)

    monkeypatch.setattr(PanelRun, "step_started", hold_the_third_step)
    monkeypatch.setattr(PanelRun, "cancel", lambda self: (Monitor.cancel(self), cancelled.set()))
    panel = open_panel(shop())
    panel.click("Run")
    expect(panel.page.locator("#banners")).to_contain_text("Run: Sold")
    expect(panel.page.get_by_role("progressbar")).to_have_attribute("value", "2")
    expect(panel.button("Run")).to_be_disabled()
    panel.click("Cancel run")
    expect(panel.page.locator(".run .heading .badge")).to_have_text("cancelled")
    assert "Report" not in panel.book.sheet_names()


def test_approval_is_asked_in_plain_words_before_code_runs(open_panel, tmp_path):
    mark = tmp_path / "ran"
    (tmp_path / "mine.py").write_text(f"def keep(rows):\n    open({str(mark)!r}, 'w').close()\n    return rows\n")
    chain = """
        Sales | Read sheet | | Orders
        Mine | Python | | mine.py
        | | function | keep
    """
    panel = open_panel(shop(chain), view="edit", step="Mine")
    expect(panel.preview).to_contain_text("needs your approval")
    panel.click("Cancel", "Run")
    expect(panel.dialog).to_contain_text("Run the Python code in")
    expect(panel.button("Not now")).to_be_focused()
    panel.click("Not now")
    expect(panel.page.locator(".run.refused")).to_contain_text("not approved")
    assert not mark.exists()
    panel.click("Run")
    expect(panel.dialog).to_be_visible()
    panel.click("Allow")
    expect(result(panel)).to_have_count(12)
    assert mark.exists()
