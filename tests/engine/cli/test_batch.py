import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from chainsheet.engine.commands import batch
from chainsheet.engine.commands.options import Options
from support import needs
from support.chains import command_json, command_line, make_book, sheet_rows

CHAIN = """
    | Set fields | [Run] | ${run_date:ddd d} ${Branch} ${Code}
    | Check | [No such branch] | Branch <> "Nowhere"
    | Write sheet | | Runs
    | | mode | append
"""


def book_at(path, chain=CHAIN):
    parameters = [["Name", "Value", "Type"], ["Branch", "York", "text"], ["Code", "1", "text"]]
    return make_book(path, {"Chain Daily": chain, "ETL Parameters": parameters})


def runs_in(book):
    return [row[0] for row in sheet_rows(book, "Runs")[1:]]


def test_days_and_values_in_every_combination(tmp_path):
    book = book_at(tmp_path / "a.xlsx")
    days = ("--from", "2025-03-07", "--until", "2025-03-10", "--weekdays")
    code, out, _ = command_line("batch", book, *days, "--each", "Branch=Hull,[Leeds, North]", "--set", "Code=9")
    assert (code, out.splitlines()[-1]) == (0, "4 runs: 4 ok.")
    assert runs_in(book) == ["Fri 7 Hull 9", "Fri 7 Leeds, North 9", "Mon 10 Hull 9", "Mon 10 Leeds, North 9"]


def test_sets_from_a_table_go_on_past_a_failure(tmp_path):
    book = book_at(tmp_path / "a.xlsx")
    (tmp_path / "sets.csv").write_text("Branch,Code\nHull,007\nNowhere,2\n,1.50\n")
    arguments = ("batch", book, "--sets", tmp_path / "sets.csv", "--date", "2025-03-07")
    code, summary = command_json(*arguments)
    assert (code, summary["counts"]) == (1, {"ok": 2, "failed": 1})
    assert "No such branch" in summary["runs"][1]["message"]
    assert runs_in(book) == ["Fri 7 Hull 007", "Fri 7 York 1.50"]
    _, summary = command_json(*arguments, "--stop-on-failure")
    assert [run["status"] for run in summary["runs"]] == ["ok", "failed", "skipped"]


def test_a_folder_and_the_exit_codes(tmp_path):
    invalid = book_at(tmp_path / "a.xlsx", "| No such action")
    (tmp_path / "b.xlsx").write_text("not a workbook")
    (tmp_path / "~$old.xlsx").write_text("Excel's lock")
    good = book_at(tmp_path / "c.xlsx")
    code, summary = command_json("batch", tmp_path)
    assert (code, [Path(run["workbook"]).name for run in summary["runs"]]) == (1, ["a.xlsx", "b.xlsx", "c.xlsx"])
    assert len(runs_in(good)) == 1
    assert command_line("batch", invalid)[0] == 2
    assert command_line("batch", tmp_path / "c*.xlsx")[0] == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--from", "2025-03-02", "--until", "2025-03-01"], "Swap the dates"),
        (["--until", "2025-03-01"], "--from"),
        (["--from", "1925-03-01", "--until", "2025-03-01"], "a batch takes 10,000"),
    ],
)
def test_wrong_usage_runs_nothing(arguments, message):
    code, _, err = command_line("batch", "a.xlsx", *arguments)
    assert code == 2
    assert message in err


def test_cancel_ends_the_batch(tmp_path):
    options, jobs = Options(), [batch.Job(book_at(tmp_path / "a.xlsx"))] * 3
    outcomes = batch.run_batch(jobs, options=options, told=lambda _: options.monitor.cancel())
    assert [outcome.status for outcome in outcomes] == ["ok", "cancelled", "skipped"]
    assert batch.exit_code(outcomes) == 130


def test_two_batches_on_one_workbook_lose_no_run(tmp_path):
    book = book_at(tmp_path / "a.xlsx")
    command = [sys.executable, "-m", "chainsheet", "batch", book, "--date", "2025-03-07", "--each", "Code=1,2,3"]
    both = [subprocess.Popen([*command, "--set", f"Branch={name}"], stdout=subprocess.DEVNULL) for name in "AB"]
    assert [process.wait() for process in both] == [0, 0]
    assert sorted(runs_in(book)) == [f"Fri 7 {name} {code}" for name in "AB" for code in "123"]


def recipe(start):
    manual = Path(__file__).parents[3] / "docs" / "scheduling.md"
    return next(line for line in manual.read_text(encoding="utf-8").splitlines() if line.startswith(start))


def test_the_manuals_cron_line_works_in_a_bare_shell(tmp_path):
    book = book_at(tmp_path / "prices.xlsx")
    (tmp_path / ".chainsheet-secrets").write_text("export CHAINSHEET_SECRET_FEED=x\n")
    line = recipe("30 6 ").split(maxsplit=5)[5]
    assert "%" not in line, "cron would end the command there"
    line = line.replace("/home/ann/.local/bin/chainsheet", shlex.join([sys.executable, "-m", "chainsheet"]))
    line = line.replace("/home/ann/reports", str(tmp_path))
    bare = {"HOME": str(tmp_path), "PATH": "/usr/bin:/bin", "CHAINSHEET_HOME": os.environ["CHAINSHEET_HOME"]}
    assert subprocess.run([needs.program("sh"), "-c", line], env=bare, stdin=subprocess.DEVNULL).returncode == 0
    assert "1 run: 1 ok." in (tmp_path / "prices.log").read_text()
    assert len(runs_in(book)) == 1


def test_the_arguments_of_the_manuals_scheduled_task_work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    book = book_at(tmp_path / "prices.xlsx")
    arguments = re.search(r'chainsheet\.exe" (.*?) >>', recipe('"%USERPROFILE%'))[1]
    assert command_line(*shlex.split(arguments))[0] == 0
    assert len(runs_in(book)) == 1


def test_a_pattern_takes_brackets_as_typed_and_leaves_out_copies_of_results(tmp_path):
    (folder := tmp_path / "Reports [2025]").mkdir()
    for name in ("a", "a (results)", "a (results 2)", "exam (results)"):
        book_at(folder / f"{name}.xlsx")
    assert [job.workbook.stem for job in batch.plan_jobs([str(folder / "*.xlsx")])] == ["a", "exam (results)"]
