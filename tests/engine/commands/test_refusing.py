"""What would go wrong in a run is refused before it starts."""

import openpyxl
import pytest
from openpyxl.workbook.protection import WorkbookProtection

from support.chains import book_with, command_json, command_line

ROWS = '| Records | | {"N": 1}\n'


@pytest.mark.parametrize(
    ("main", "other"),
    [
        ("| Write file | | out.csv | | | | x", "| Write file | | other.csv"),
        ("| Write file | | out.csv\n| Call | | Other", "| Sort | | N | | | | x"),
        ("| Write file | | out.csv", "| Sort | | N"),
    ],
    ids=["debug", "debug in a called chain", "preview"],
)
def test_a_sheet_that_cannot_be_added_is_found_before_anything_is_written(tmp_path, main, other):
    path = book_with(tmp_path, ROWS + main, sheets={"Chain Other": ROWS + other}, parameters={"log runs": 0})
    workbook = openpyxl.load_workbook(path)
    workbook.security = WorkbookProtection(lockStructure=True)
    workbook.save(path)
    code, _, said = command_line("run", path, "--all")
    assert (code, "protect" in said, (tmp_path / "out.csv").exists()) == (2, True, False)


def test_so_is_the_preview_sheet_of_a_run_that_stops_early(tmp_path):
    path = book_with(tmp_path, ROWS + "Out | Write file | | out.csv\n| Sort | | N", parameters={"log runs": 0})
    workbook = openpyxl.load_workbook(path)
    workbook.security = WorkbookProtection(lockStructure=True)
    workbook.save(path)
    assert (command_line("run", path, "--to", "Out")[0], (tmp_path / "out.csv").exists()) == (2, False)


@pytest.mark.parametrize("which", [["--all"], ["Main", "Other"]])
@pytest.mark.parametrize("target", ["| Write sheet | | Out", "| Write file | | both.csv"])
def test_chains_that_replace_one_target_are_not_run_together(tmp_path, which, target):
    path = book_with(tmp_path, f"{ROWS}| Write file | | out.csv\n{target}", sheets={"Chain Other": ROWS + target})
    code, shown = command_json("run", path, *which)
    assert (code, list(tmp_path.glob("*.csv"))) == (2, [])
    assert [each["sheet"] for each in shown["problems"] if "of Main in this run" in each["message"]] == ["Chain Other"]
    assert (command_line("validate", path)[0], command_line("run", path, "Other")[0]) == (0, 0)


@pytest.mark.parametrize("entry", ["Town=K\udcf6ln", "K\udcf6ln=1", "K\udcf6ln"])
def test_a_value_that_is_not_utf_8_is_wrong_usage(tmp_path, entry):
    code, _, said = command_line("run", book_with(tmp_path, ROWS, parameters={"Town": "York"}), "--set", entry)
    assert (code, "K?ln" in said, "UTF-8" in said) == (2, True, True)
