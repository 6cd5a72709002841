"""The command line's output and exit codes, and the Python API."""

import os
import signal
import subprocess
import sys
import time
from datetime import date

import pytest

from chainsheet.engine.api import RunFailed, Workbook, read_file
from support.chains import command_json, command_line, make_book, sheet_rows

CHAIN = "| Read file | | in.csv\n| Calculate | [Share] | [N] / By\n| Write sheet | | Out"


@pytest.fixture
def book(tmp_path):
    (tmp_path / "in.csv").write_text("Code,N,Day\n007,3,2025-03-01\n008,,2025-03-02\n")
    return make_book(tmp_path / "b.xlsx", {"Chain Main": CHAIN, "ETL Parameters": [["Name", "Value"], ["By", 2]]})


def start(*arguments):
    command = [sys.executable, "-m", "chainsheet", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_run_as_json(book):
    code, report = command_json("run", book)
    assert (code, report["status"]) == (0, "ok")
    step = report["steps"][1]
    assert step.pop("seconds") >= 0
    wanted = {
        "chain": "Main",
        "step": "Calculate",
        "status": "ok",
        "rows_in": 2,
        "rows_out": 2,
        "rejected": 0,
        "message": "",
    }
    assert wanted.items() <= step.items()


@pytest.mark.parametrize("command", ["preview", "peek"])
def test_rows_as_json(book, command):
    arguments = [book, "Main", "Read file"] if command == "preview" else [book.with_name("in.csv")]
    shown = command_json(command, *arguments)[1]
    assert [(column["name"], column["type"]) for column in shown["columns"]] == [
        ("Code", "text"),
        ("N", "whole number"),
        ("Day", "date"),
    ]
    assert shown["rows"] == [
        {"Code": "007", "N": 3, "Day": "2025-03-01"},
        {"Code": "008", "N": None, "Day": "2025-03-02"},
    ]
    assert (shown["partial"], command_json(command, *arguments, "--limit", 1)[1]["partial"]) == (False, True)


def test_validate_writes_nothing_unless_asked_to(tmp_path):
    path = make_book(
        tmp_path / "b.xlsx", {"Chain Main": '| Records | | {"Price": 1}\n| Write sheet | | Out\n| Select | | Prize'}
    )
    before = path.read_bytes()
    code, found = command_json("validate", path)
    message = "there is no column [Prize]. Did you mean [Price]?"
    assert (code, found["problems"]) == (
        2,
        [{"severity": "error", "sheet": "Chain Main", "cell": "D4", "message": message}],
    )
    assert command_json("run", path)[1]["problems"] == found["problems"]
    assert path.read_bytes() == before
    command_line("validate", path, "--save")
    assert sheet_rows(path, "ETL Problems")[1] == ("error", "Chain Main", "D4", message)


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        (["run", "BOOK", "--set", "By=0"], 1, "'Chain Main'!D3: 2 bad rows."),
        (["run", "BOOK", "Mian"], 2, "Did you mean 'Main'?"),
        (["run", "BOOK", "--set", "By"], 2, "NAME=VALUE"),
        (["run", "BOOK", "--date", "01/02/2025"], 2, "is not a day"),
        (["run", "BOOK", "--to", "Calculat"], 2, "Did you mean 'Calculate'?"),
        (["run", "BOOK", "--nonsense"], 2, "--nonsense"),
        (["run", "missing.xlsx"], 2, "missing.xlsx"),
        (["preview", "BOOK", "Main", "--set", "By=0"], 1, "bad rows"),
        (["peek", "missing.csv"], 1, "missing.csv"),
        (["actions", "("], 2, "not a regular expression"),
    ],
)
def test_exit_codes_and_messages(book, arguments, code, said):
    arguments = [book if each == "BOOK" else each for each in arguments]
    exit_code, _, errors = command_line(*arguments)
    assert (exit_code, said in errors, "Traceback" in errors) == (code, True, False)
    exit_code, output = command_json(*arguments)
    assert (exit_code, said in output["message"]) == (code, True)


def test_an_unforeseen_error_shows_its_stack_trace_only_with_verbose(book, monkeypatch):
    monkeypatch.setattr("chainsheet.engine.cli.tree.grow", lambda *_, **__: 1 / 0)
    assert ["Traceback" in command_line("tree", book, *flag)[2] for flag in ([], ["--verbose"])] == [False, True]


def test_output_leaves_the_workbook_alone(book):
    before, copy = book.read_bytes(), book.with_name("copy.xlsx")
    assert command_line("run", book, "--output", copy)[0] == 0
    assert (book.read_bytes(), len(sheet_rows(copy, "Out"))) == (before, 3)


def test_a_workbook_that_is_open_elsewhere_is_refused_before_anything_runs(tmp_path):
    path = make_book(tmp_path / "b.xlsx", {"Chain Main": '| Records | | {"A": 1}\n| Write file | | out.csv'})
    (tmp_path / "~$b.xlsx").write_bytes(b"\x03Ann")
    code, _, errors = command_line("run", path)
    assert (code, "--output" in errors, (tmp_path / "out.csv").exists()) == (2, True, False)


def test_actions_are_searched_by_regular_expression():
    assert [action["name"] for action in command_json("actions", "^(sel|dro)")[1]["actions"]] == ["Select", "Drop"]
    assert "formula (main)" in command_line("actions", "filter")[1]


def test_two_runs_that_start_together_take_turns(tmp_path):
    chain = '| Records | | {"A": 1}\n| Write sheet | | Out\n| | mode | append'
    path = make_book(tmp_path / "b.xlsx", {"Chain Main": chain})
    runs = [start("run", path) for _ in range(3)]
    assert [(run.communicate(), run.returncode)[1] for run in runs] == [0, 0, 0]
    assert (len(sheet_rows(path, "Out")), len(list(tmp_path.glob("*.xlsx")))) == (4, 1)


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_cancels_with_130_and_the_log_says_so(tmp_path, sent):
    chain = '| Records | | {"A": 1}\n| Write file | | begun.csv\n| Write sheet | | Out\n| Read file | | never.csv\n| | retries | 10'
    path = make_book(tmp_path / "b.xlsx", {"Chain Main": chain})
    run = start("run", path)
    while not (tmp_path / "begun.csv").exists():
        assert run.poll() is None
        time.sleep(0.02)
    run.send_signal(sent)
    errors = run.communicate()[1]
    assert (run.returncode, "Traceback" in errors) == (130, False)
    assert sheet_rows(path, "ETL Log")[1][3] == "cancelled"
    with pytest.raises(KeyError):
        sheet_rows(path, "Out")


def test_a_console_that_lacks_a_character_does_not_crash(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    (tmp_path / "in.csv").write_text("Name\n東京\x1b[2J\n", encoding="utf-8")
    run = start("peek", tmp_path / "in.csv")
    assert ("???[2J" in run.communicate()[0], run.returncode) == (True, 0)


def test_the_python_api_gives_pandas_frames(book):
    workbook = Workbook(book, {"By": 4})
    assert workbook.validate().ok
    frame = workbook.frame("Main")
    assert (frame["Share"].tolist(), frame["Day"][0], frame["N"][0]) == ([0.75, 0], date(2025, 3, 1), 3)
    assert workbook.run().status == workbook.log()[0].status == "ok"
    assert read_file(book, {"sheet": "Out"})["Code"].tolist() == ["007", "008"]
    with pytest.raises(RunFailed, match="2 bad rows"):
        Workbook(book, {"By": 0}).run()
