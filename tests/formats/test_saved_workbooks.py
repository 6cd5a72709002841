"""Every later version must open and run these workbooks as they were saved. Never regenerate one."""

import shutil
from pathlib import Path

import pytest

from support.chains import command_json, command_line, sheet_rows
from support.workbooks import assert_sound

# Worked out from the CSV files with Python's decimal module.
FEBRUARY = {"Bristol": 14228.87, "Leeds": 11856.51, "Cardiff": 8633.84, "Norwich": 4579.21, "Glasgow": 3208.29}
MARCH = [
    ("Bristol", 20, 13289.17, 9500, 1.399),
    ("Leeds", 22, 10556.20, 10500, 1.005),
    ("Glasgow", 16, 6107.46, 8000, 0.763),
    ("Cardiff", 11, 5264.20, 6000, 0.877),
    ("Norwich", 9, 2005.07, 4500, 0.446),
]


@pytest.fixture
def tour(tmp_path):
    """Format 1: made by `init --template tour`, and run once for February."""
    return shutil.copytree(Path(__file__).with_name("1"), tmp_path / "copy") / "tour.xlsx"


def test_format_1_is_valid_and_passes_its_own_tests(tour):
    code, found = command_json("validate", tour)
    assert (code, found["problems"]) == (0, [])
    code, said, _ = command_line("test", tour)
    assert (code, "Discount starts at 12" in said, "Bad rows are left out" in said) == (0, True, True)


def test_format_1_refills_its_tables_and_adds_to_its_log(tour):
    assert {row[0]: round(row[2], 2) for row in sheet_rows(tour, "Report")[1:]} == FEBRUARY
    assert command_line("run", tour)[0] == 0
    assert_sound(tour)
    header, *report = sheet_rows(tour, "Report")
    assert header == ("Branch", "Orders", "Sales", "Target", "Of target")
    assert [(*row[:2], round(row[2], 9), *row[3:]) for row in report] == MARCH
    assert len(sheet_rows(tour, "Orders")) == 1 + sum(row[1] for row in MARCH)
    assert [(row[0], row[-1]) for row in sheet_rows(tour, "Rejected")[1:]] == [
        (1109, "Outside the period"),
        (1143, "Unknown product"),
        (1152, "No quantity"),
        (1170, "Outside the period; No quantity"),
    ]
    assert command_line("log", tour, "--runs", 5)[1].count("Monthly sales: ok") == 2
