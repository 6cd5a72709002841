import re
from pathlib import Path

from chainsheet.addin.buttons.table import BUTTONS
from chainsheet.addin.launcher.ribbon import ribbon_xml


def test_tree(ribbon):
    ribbon.open()
    assert ribbon.click("tree", "A1") == 0
    assert ribbon.selection.startswith("ETL Tree!")
    assert "Report" in ribbon.text("ETL Tree")


def test_the_log_is_shown_and_exported_once_there_is_one(ribbon):
    ribbon.open()
    assert ribbon.click("log") == 2
    assert "no log yet" in ribbon.excel.dialogs[0]
    assert [ribbon.click(control) for control in ("run", "log", "export_log")] == [0, 0, 0]
    assert ribbon.selection.startswith("ETL Log!")
    (exported,) = ribbon.folder.glob("*.csv")
    assert "Worth" in exported.read_text()
    assert str(exported) in ribbon.excel.dialogs[-1]


def test_actions(ribbon):
    ribbon.open()
    assert ribbon.click("actions") == 0
    assert ribbon.selection.startswith("ETL Actions!")
    assert "Lookup" in ribbon.column("Action", "ETL Actions")


def test_shortcuts(ribbon):
    ribbon.open()
    assert ribbon.click("shortcuts") == 0
    assert "Ctrl+Shift+R\tRun\n" in ribbon.excel.dialogs[0]


def test_no_control_is_dead_untested_or_missing_from_the_manual():
    ribbon = ribbon_xml()
    ids = {control.get("id") for control in ribbon.iter("{*}button", "{*}item")}
    assert ids == {*BUTTONS, "cancel", "panel", "add_step", "edit_step"}
    tests = "".join(path.read_text() for path in Path(__file__).parent.glob("test_*.py"))
    clicked = set(re.findall(r'"(\w+)"', tests))
    assert {button.get("id") for button in ribbon.iter("{*}button")} - clicked == set()
    manual = (Path(__file__).parents[3] / "docs/addin.md").read_text()
    labels = [control.get("label").rstrip("…") for control in ribbon.iter("{*}button", "{*}gallery")]
    assert [label for label in labels if label not in manual] == []
