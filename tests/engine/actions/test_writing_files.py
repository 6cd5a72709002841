import openpyxl
import polars as pl
import pytest

from support.chains import problems, run_chain, sheet_rows
from support.reading import read, workbook

SALES = [["Region", "Qty"], ["North", 1], ["A/B", 2], ["north", 3], [None, 4]]
TABLES = {"Sales": SALES}


def test_write_sheet_at_a_cell_passes_its_rows_on(tmp_path):
    ran = run_chain(tmp_path, " | Write sheet | | 'My report'!B2", tables=TABLES)
    assert ran.sheet("My report")[1:3] == [(None, "Region", "Qty"), (None, "North", 1)]
    assert ran.frame.height == 4


def test_one_sheet_for_each_group(tmp_path):
    ran = run_chain(tmp_path, " | Write sheet | | In ${Region}", tables=TABLES)
    assert ran.sheet("In North") == [("Region", "Qty"), ("North", 1), ("north", 3)]
    assert ran.sheet("In A_B")[1:] == [("A/B", 2)]
    assert ran.sheet("In (blank)")[1:] == [(None, 4)]


@pytest.mark.parametrize("sheet", ["chain main", "ETL Log", "etl parameters!H1", "a*b"])
def test_a_sheet_that_must_not_be_written_is_a_problem(tmp_path, sheet):
    (problem,) = problems(tmp_path, f" | Write sheet | | {sheet}", tables=TABLES)
    assert "Choose another" in problem.message


def test_a_field_cannot_lead_to_a_chain_sheet(tmp_path):
    ran = run_chain(tmp_path, " | Write sheet | | ${Name}", tables={"Rows": [["Name"], ["Chain New"]]})
    assert ran.status == "failed" and "Chain New" not in openpyxl.load_workbook(ran.path)


def test_more_rows_than_a_sheet_has_are_never_cut(tmp_path):
    ran = run_chain(tmp_path, " | Write sheet | | Out!A1048574", tables=TABLES)
    assert ran.status == "failed" and "4 rows do not fit" in ran.report.message


@pytest.mark.parametrize("count", [3, 12])
def test_one_file_for_each_group(tmp_path, count):
    rows = pl.DataFrame({"Key": [f"k{n % count}" for n in range(24)], "N": range(24)})
    ran = run_chain(tmp_path, " | Write file | | out/${Key}.csv", tables={"Rows": rows})
    assert len(ran.report.published) == len(list((tmp_path / "out").iterdir())) == count
    assert read(tmp_path / "out/k1.csv").frame.equals(rows.filter(Key="k1"))


def test_a_workbooks_other_sheets_are_kept(tmp_path):
    (tmp_path / "out.xlsx").write_bytes(workbook([["mine"]]))
    run_chain(tmp_path, " | Write file | | out.xlsx\n | | sheet | ${Region}", tables=TABLES)
    assert openpyxl.load_workbook(tmp_path / "out.xlsx").sheetnames == ["Data", "North", "A_B", "(blank)"]
    assert sheet_rows(tmp_path / "out.xlsx", "Data") == [("mine",)]


def test_a_failed_write_leaves_every_old_file(tmp_path):
    (tmp_path / "a.csv").write_text("old")
    chain = " | Write file | | ${Key}.csv\n | | encoding | windows-1252"
    ran = run_chain(tmp_path, chain, tables={"Rows": [["Key", "Text"], ["a", "é"], ["b", "東"]]})
    assert "'東' cannot be written in windows-1252" in ran.report.message
    assert (tmp_path / "a.csv").read_text() == "old"
    assert not [path for path in tmp_path.iterdir() if path.suffix == ".tmp" or path.name == "b.csv"]


def test_a_dry_run_writes_nothing(tmp_path):
    assert run_chain(tmp_path, " | Write file | | out/x.csv", tables=TABLES, dry_run=True).status == "ok"
    assert not (tmp_path / "out").exists()


def test_no_rows_still_give_a_header(tmp_path):
    run_chain(tmp_path, " | Filter | | [Qty] > 9\n | Write file | | x.csv\n | | for | programs", tables=TABLES)
    assert (tmp_path / "x.csv").read_bytes() == b"Region,Qty\n"


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("book.xlsx", "Use Write sheet"),
        ("x.xls", "Did you mean '.xlsx'"),
        ("x.csv\n | | sheet | One", "only for workbooks"),
        ("x.csv\n | | encoding | klingon", "not an encoding"),
    ],
)
def test_what_write_file_refuses_before_running(tmp_path, settings, words):
    (problem,) = problems(tmp_path, f" | Write file | | {settings}", tables=TABLES)
    assert words in problem.message
