import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from chainsheet.addin.buttons import progress
from chainsheet.addin.live import screen, thread
from support.excel_extras import highlights
from support.gate import wait_until

REPORT = [["Code", "Qty", "Value", "Half"], ["008", 2, 20, 10], ["009", 3, 30, 15]]
FAULTY = "\nSales | Read sheet | | Data\nBig | Filter | | [Qtty] > 1\nOut | Write sheet | | Report"
TESTS = [
    ["Chain", "Test", "Input", "Expected"],
    ["Sales", "Two", '{"$steps": {"Sales": [{"Qty": 2}]}}', '[{"Qty": 2, "Value": 20, "Half": 10}]'],
    ["Sales", "Wrong", '{"$steps": {"Sales": [{"Qty": 4}]}}', '[{"Qty": 4, "Value": 41, "Half": 20}]'],
]


def marked(ribbon):
    sheet = ribbon.excel.workbook(ribbon.book).sheet_named("Chain Sales")
    return [str(rule.area) for rule in highlights(sheet)]


def test_validate_marks_and_visits_a_fault_and_clears_only_its_own_marks(ribbon):
    ribbon.open(FAULTY)
    ribbon.excel.do('Range("D3").Interior.Color = 255\nRange("D2:D3").FormatConditions.Add 2, , "=TRUE"')
    assert ribbon.click("validate", "A1") == 2
    assert (marked(ribbon), ribbon.selection) == (["D3", "D2:D3"], "Chain Sales!D3")
    assert "Did you mean [Qty]?" in ribbon.text("ETL Problems")
    assert "1 error" in ribbon.status

    ribbon.excel.do('Range("D3").Value = "[Qty] > 1"')
    assert ribbon.click("validate") == 0
    assert marked(ribbon) == ["D2:D3"]
    assert ribbon.excel.get('Range("D3").Interior.Color') == 255


def test_run_sees_unsaved_edits_and_leaves_the_file_alone(ribbon):
    saved = ribbon.open().path.read_bytes()
    ribbon.excel.do('Sheets("Data").Range("B2").Value = 5')
    assert ribbon.click("run", "C3") == 0
    assert ribbon.rows("Report") == [REPORT[0], ["007", 5, 50, 25], *REPORT[1:]]
    assert ribbon.column("Status") == ["ok"] * 4
    assert ribbon.status.startswith("Chainsheet: Sales: ok")
    assert (ribbon.selection, ribbon.excel.dialogs) == ("Chain Sales!C3", [])
    assert ribbon.book.path.read_bytes() == saved
    assert len(ribbon.excel.threads) == 1


def test_an_invalid_chain_is_marked_and_does_not_run(windows):
    book = windows.open(FAULTY)
    assert windows.click("run", "A1") == 2
    assert (marked(windows), windows.selection) == (["D3"], "Chain Sales!D3")
    assert "there is no column [Qtty]" in windows.excel.dialogs[0]
    assert "Report" not in book.sheet_names()


def test_a_failed_step_is_visited_and_explained(windows):
    windows.open("\nSales | Read sheet | | Data\nStop | Fail | | out of paper")
    assert windows.click("run", "A1") == 1
    assert windows.selection == "Chain Sales!A3"
    assert "out of paper" in windows.excel.dialogs[0]


def test_run_to_step_stops_there(ribbon):
    book = ribbon.open()
    assert ribbon.click("run_to_step", "B3") == 0
    assert ribbon.column("Status") == ["ok", "ok"]
    assert "Report" not in book.sheet_names()


def test_run_all_runs_writers_first(ribbon):
    ribbon.open(Chain_Again="Action | Value\nRead sheet | Report\nWrite sheet | Copy")
    assert ribbon.click("run_all", "A1") == 0
    assert ribbon.rows("Copy") == REPORT


def test_preview_shows_the_selected_step(ribbon):
    book = ribbon.open()
    assert ribbon.click("preview", "D3") == 0
    assert ribbon.selection.startswith("ETL Preview!")
    assert ribbon.rows("ETL Preview")[-2:] == [["008", 2], ["009", 3]]
    assert "Report" not in book.sheet_names()


def test_preview_exit_offers_the_steps_exits(ribbon):
    ribbon.open()
    assert ribbon.click("preview_exit", "D3", "false") == 0
    assert ribbon.rows("ETL Preview")[-1] == ["007", 1]
    assert "error" in ribbon.excel.dialogs[0]


@pytest.mark.parametrize(("cell", "last_row"), [("E5", ["007", 1]), ("C4", ["009", 3])])
def test_preview_takes_the_exit_that_the_selected_cell_names(windows, cell, last_row):
    windows.open(
        "\nSales | Read sheet | | Data\nSplit | Switch | [Few] | [Qty] = 1\n | | [Many] | [Qty] > 2"
        "\nOut | Write sheet | | Report | Split.Few"
    )
    assert windows.click("preview", cell) == 0
    assert windows.rows("ETL Preview")[-1] == last_row


def test_a_chosen_test_input_stands_in_until_it_is_dropped(ribbon):
    book = ribbon.open(ETL_Tests=TESTS)
    assert ribbon.click("test_input", "A2", "2") == 0
    assert ribbon.click("run", "A2") == 0
    assert ribbon.rows("ETL Preview")[-1] == [4, 40, 20]
    assert "test input 'Wrong'" in ribbon.status
    assert "Report" not in book.sheet_names()
    assert ribbon.click("test_input", "A2", "") == 0
    assert ribbon.click("run", "A2") == 0
    assert ribbon.rows("Report") == REPORT


@pytest.mark.parametrize(("control", "sheet"), [("run", "Data"), ("run_all", "Chain Sales")])
def test_a_chain_with_a_test_input_is_never_run_for_real(windows, control, sheet):
    book = windows.open(ETL_Tests=TESTS)
    windows.click("test_input", "A2", "Two")
    windows.go("A1", sheet)
    assert windows.click(control) == 2
    assert "Sales uses the test input 'Two'" in windows.excel.dialogs[-1]
    assert "Report" not in book.sheet_names()


def test_the_test_input_of_a_called_chain_holds_up_no_run(windows):
    windows.open(ETL_Tests=TESTS, Chain_Main="Action | Value\nCall | Sales")
    windows.click("test_input", "A2", "Two")
    assert windows.click("run_all") == 0
    assert windows.rows("Report") == REPORT


def test_run_tests_visits_the_first_failure(ribbon):
    ribbon.open(ETL_Tests=TESTS)
    assert ribbon.click("run_tests", "A2") == 1
    assert ribbon.excel.dialogs[0].startswith("1 of 2 tests passed.")
    assert ribbon.selection == "ETL Tests!B3"


@contextmanager
def slow_run(ribbon, monkeypatch):
    monkeypatch.setattr(progress, "_REFRESH_SECONDS", 0.02)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.create_server(("127.0.0.1", 0)) as silent, ThreadPoolExecutor() as pool:
        address = f"http://127.0.0.1:{silent.getsockname()[1]}/rows.csv"
        ribbon.open(f"\nSales | Read sheet | | Data\nSlow | Read URL | | {address}\nOut | Write sheet | | Report")
        running = pool.submit(ribbon.click, "run", "A1", True)
        try:
            wait_until(lambda: running.done() or ribbon.column("Status") == ["ok", "in progress"])
            yield running
        finally:
            if not running.done():
                ribbon.click("cancel")


def test_progress_shows_a_second_click_starts_nothing_and_cancel_stops_the_run(ribbon, monkeypatch):
    with slow_run(ribbon, monkeypatch) as running:
        # The status bar can be one refresh behind the Status column.
        wait_until(lambda: any("Running: Sales, Slow" in str(status) for status in ribbon.excel.statuses))
        assert [ribbon.click(control) for control in ("run", "delete")] == [2, 2]
        assert ribbon.click("cancel") == 0
        assert running.result() == 130
    assert "Report" not in ribbon.book.sheet_names()
    assert "in progress" not in ribbon.column("Status") + ribbon.column("Status", "ETL Log")
    assert ribbon.column("Step", "ETL Log").count("Slow") == 1


def test_cancel_with_nothing_running_says_so(windows):
    windows.open()
    assert windows.click("cancel") == 0
    assert "nothing is running" in windows.status


def test_a_cell_in_edit_mode_is_reported_outside_excel(windows, monkeypatch, capsys):
    monkeypatch.setattr(thread, "PATIENCE_SECONDS", 0.05)
    windows.open()
    windows.excel.editing = True
    assert windows.click("run") == 1
    assert "a cell is being edited" in capsys.readouterr().err


def test_a_run_that_has_ended_is_not_spoilt_by_the_user_starting_to_type(windows):
    windows.open()
    excel = windows.excel
    excel.before_call = lambda call: setattr(excel, "editing", excel.editing or call == "Range.FormatConditions")
    assert (windows.click("preview", "A3"), excel.editing) == (0, True)


def test_the_status_bar_is_given_back_even_if_the_workbook_has_closed(windows, monkeypatch):
    monkeypatch.setattr(screen, "_SHOWN_SECONDS", 0.2)
    windows.open()
    windows.click("cancel")
    windows.excel.do("ActiveWorkbook.Close False")
    wait_until(lambda: windows.status is False)


def test_approval_is_asked_once_in_plain_words(windows, tmp_path):
    target = tmp_path / "elsewhere" / "out.csv"
    windows.open(f"\nSales | Read sheet | | Data\nOut | Write file | | {target}")
    assert windows.click("run", "A1", False) == 130
    assert not target.exists()
    assert [windows.click("run", "A1", True), windows.click("run"), windows.click("validate")] == [0, 0, 0]
    assert target.exists()
    assert len(windows.excel.dialogs) == 2
    assert f"write files in {target.parent}" in windows.excel.dialogs[1]


def test_a_need_that_only_the_run_finds_is_offered_and_the_run_not_repeated(windows, tmp_path):
    windows.open(
        '\nSales | Read sheet | | Data\nWhere | Calculate | [Place] | [Code] & "x"'
        f"\nOut | Write file | | {tmp_path}/${{Place}}/out.csv",
        Data=[["Code"], ["007"]],
    )
    assert windows.click("run", "A1", True) == 1
    assert f"write files in {tmp_path / '007x'}" in windows.excel.dialogs[0]
    assert not (tmp_path / "007x").exists()
    assert windows.click("run") == 0
    assert (tmp_path / "007x" / "out.csv").exists()


def test_validate_asks_for_approval_too(windows, tmp_path):
    windows.open(f"\nSales | Read sheet | | Data\nOut | Write file | | {tmp_path / 'out.csv'}")
    assert [windows.click("validate", "A1", True), windows.click("run")] == [0, 0]
    assert len(windows.excel.dialogs) == 1


def test_the_calls_into_excel_do_not_grow_with_the_rows(windows, monkeypatch):
    monkeypatch.setattr(progress, "_REFRESH_SECONDS", 600)
    calls = []
    for count in (5, 500):
        windows.open(name=f"{count}.xlsx", Data=[["Code", "Qty"], *([f"0{n}", 2] for n in range(count))])
        before = windows.excel.calls
        assert [windows.click("run", "A1"), windows.click("run"), windows.click("preview", "A4")] == [0, 0, 0]
        calls.append(windows.excel.calls - before)
        assert len(windows.rows("Report")) == count + 1
        windows.excel.do("ActiveWorkbook.Close False")
    assert calls[0] == calls[1]


def test_a_fault_on_a_sheet_that_was_never_made_is_still_told(windows):
    windows.open("\nSales | Read sheet | | Data\n | Write sheet | | Report\n | Write sheet | | Report!B1")
    assert windows.click("run", "A1") != 0
    assert "'Report'!" in windows.excel.dialogs[0]


def test_a_renamed_chain_is_not_run_for_real(windows):
    book = windows.open(ETL_Tests=TESTS)
    windows.click("test_input", "A2", "Two")
    windows.excel.do('Sheets("Chain Sales").Name = "Chain Orders"')
    windows.go("A2", "Chain Orders")
    assert windows.click("run") == 2
    assert "'Two'" in windows.excel.dialogs[-1]
    assert "Report" not in book.sheet_names()
