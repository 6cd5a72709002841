import re
from datetime import date, datetime

import pytest

from chainsheet.engine.model.problems import Severity
from support import needs
from support.chains import RealFormula, all_problems, book_with, problems, run_action, run_book, run_chain
from support.reading import rewritten, workbook

SALES = [["Region", "Qty"], ["North", 1], ["South", 2]]


def files(folder, contents):
    for name, text in contents.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def test_records_take_parameters_as_values(tmp_path):
    ran = run_chain(
        tmp_path, ' | Records | | {"who": "${Name}", "n": ${Count}}', parameters={"Name": 'a"b', "Count": 5}
    )
    assert ran.rows == [{"who": 'a"b', "n": 5}]


def test_broken_records_are_a_problem_at_their_cell(tmp_path):
    (problem,) = problems(tmp_path, ' | Records | | [{"a": 1,}]')
    assert problem.cell.address == "D2" and "column 9" in problem.message


def test_a_pattern_reads_mixed_formats_in_natural_order(tmp_path):
    files(
        tmp_path, {"in/Week 10.CSV": "qty,Region\n3,East\n", "in/week 2.xlsx": workbook(SALES), "in/~$week 2.xlsx": "x"}
    )
    applied = run_action(tmp_path, "Read file", [(None, "in\\*week*"), ("file column", "File")])
    assert applied.frame.rows() == [
        ("North", 1, "week 2.xlsx"),
        ("South", 2, "week 2.xlsx"),
        ("East", 3, "Week 10.CSV"),
    ]
    assert "week 2.xlsx: 2 rows." in applied.report.notes


@pytest.mark.parametrize(
    ("path", "words"),
    [("*.json", "no file matches"), ("sale.csv", "Did you mean 'sales.csv'"), ("empty.csv", "is empty")],
)
def test_a_file_that_is_not_there_is_a_note_and_then_a_failure(tmp_path, path, words):
    files(tmp_path, {"sales.csv": "a\n1\n", "empty.csv": ""})
    chain = f" | Read file | | {path}\n | Write sheet | | Out"
    assert [(each.severity, words in each.message) for each in all_problems(tmp_path, chain)] == [(Severity.NOTE, True)]
    ran = run_chain(tmp_path, chain)
    assert ran.status == "failed" and words in ran.step("Read file").message


def test_faults_in_settings_are_errors_even_with_no_file(tmp_path):
    found = problems(tmp_path, " | Read file | | none.csv\n | | [Qty] | nmber")
    assert [(each.cell.row, "Did you mean 'number'" in each.message) for each in found] == [(3, True)]


def test_a_misfit_leaves_as_it_was_typed_with_its_file_and_row(tmp_path):
    files(tmp_path, {"in.csv": "Title\nSKU,Qty\n1,5\n2,five\n3,4,5\n"})
    applied = run_action(tmp_path, "Read file", [(None, "in.csv"), ("[qty]", "whole number")])
    assert applied.rows == [{"SKU": 1, "Qty": 5}]
    assert applied.exit("error").select("Qty", "error code", "error file", "error row").rows() == [
        ("five", "#VALUE!", "in.csv", 4),
        (None, "too many values", "in.csv", 5),
    ]


def test_listed_files_can_be_filtered_and_read(tmp_path):
    files(tmp_path, {"in/a [1].csv": "n\n1\n", "in/b.csv": "n\n2\n"})
    chain = ' | List files | | in\nSome | Filter | | LEFT([Name], 1) = "a"\n | Read file | | ${Path} | Some'
    assert run_chain(tmp_path, chain).frame.select("Name", "n").rows() == [("a [1].csv", 1)]


def test_a_folder_of_workbooks_keeps_its_order_and_names_the_one_at_fault(tmp_path):
    (tmp_path / "in").mkdir()
    for number in range(12):
        rows = [[f"Week {number}"], [], ["Week", "Qty"], *[[number, 1]] * (400 if number % 2 else 1)]
        (tmp_path / "in" / f"{number}.xlsx").write_bytes(workbook(rows))
    applied = run_action(tmp_path, "Read file", [(None, "in")])
    assert applied.frame["Week"].rle().struct["value"].to_list() == list(range(12))
    assert "7.xlsx: skipped 1 line above row 3: 'Week 7'." in applied.report.notes
    (tmp_path / "in" / "5.xlsx").write_bytes(
        rewritten(workbook(SALES), "xl/worksheets/sheet1.xml", lambda xml: xml[:-99])
    )
    assert "5.xlsx is damaged" in run_chain(tmp_path, "| Read file | | in").report.message


def test_the_branches_workbooks_need_few_settings(tmp_path):
    folder = needs.corpus() / "jobs/branch-workbooks/input/branches"
    settings = [(None, f"{folder}/* 2025-03.xls*"), ("sheet", "Sales"), ("aliases", "Quantity = Qty")]
    applied = run_action(tmp_path, "Read file", settings)
    assert applied.frame.height == 14
    assert applied.frame.row(3)[:4] == (datetime(2025, 3, 4), "00902", 5, 2.5)
    assert "Derby 2025-03.xlsx: no rows." in applied.report.notes


class TestReadSheet:
    def test_a_sheet_or_a_range(self, tmp_path):
        sheets = {"My data": [["Title"], [], *SALES]}
        assert run_chain(tmp_path, " | Read sheet | | my data", sheets=sheets).frame.rows() == [
            ("North", 1),
            ("South", 2),
        ]
        assert run_chain(tmp_path, " | Read sheet | | 'My data'!A3:A4", sheets=sheets).rows == [{"Region": "North"}]

    def test_a_misspelt_sheet_is_found_before_a_run(self, tmp_path):
        (problem,) = all_problems(tmp_path, " | Read sheet | | Slaes\n | Write sheet | | Out", sheets={"Sales": SALES})
        assert "Did you mean 'Sales'" in problem.message

    def test_rows_written_earlier_in_the_run_are_seen(self, tmp_path):
        chain = (
            ' | Records | | {"Day": "2025-03-01"}\n | Write sheet | | Log\n | | mode | append\n | Read sheet | | Log'
        )
        path = book_with(tmp_path, chain)
        assert run_book(path).rows == [{"Day": date(2025, 3, 1)}]
        assert run_book(path).rows == [{"Day": date(2025, 3, 1)}] * 2

    @pytest.mark.parametrize(
        ("formula", "stale"), [("SUM(Out!A:A)", True), ("Relay!A1*2", True), ("Relay!B1*2", False)]
    )
    def test_a_formula_over_rewritten_cells_is_refused(self, tmp_path, formula, stale):
        sheets = {
            "Sums": [["Name", "Sum"], ["all", RealFormula(f"={formula}")]],
            "Relay": [[RealFormula("=Out!A2"), 4]],
            "Out": [],
            "Chain Write": ' | Records | | {"n": 1}\n | Write sheet | | Out',
            "Chain Both": " | Call | | Write\n | Read sheet | | Sums",
        }
        path = book_with(tmp_path, " | Read sheet | | Sums", sheets=sheets)
        for part in ("xl/worksheets/sheet2.xml", "xl/worksheets/sheet3.xml"):
            saved = rewritten(path.read_bytes(), part, lambda xml: re.sub(rb"<v ?(/>|></v>)", b"<v>8</v>", xml))
            path.write_bytes(saved)
        assert run_book(path).rows == [{"Name": "all", "Sum": 8}]
        for names in (["Both"], ["Write"], ["Main"]):
            refused = "B2 on 'Sums' depends on cells that a run has rewritten" in run_book(path, names).report.message
            assert refused == (stale and names != ["Write"])


def test_a_bad_record_is_named_by_its_place(tmp_path):
    chain = 'Orders | Records | | [{"Qty": 1}, {"Qty": 0}]\n| Calculate | [Each] | 1 / [Qty]'
    assert "Row 2 of Orders, [Each]" in run_chain(tmp_path, chain).report.message
    [row] = run_chain(tmp_path, f"{chain}\n| Finish | | | Calculate.error").rows
    assert (row["error file"], row["error row"]) == ("Orders", 2)


def test_a_declared_text_format_pads_digits(tmp_path):
    (tmp_path / "in.csv").write_text("SKU,Qty\n417,1\nA7,2\n,3\n")
    ran = run_chain(tmp_path, "| Read file | | in.csv\n| | [SKU] | text 00000")
    assert ran.frame["SKU"].to_list() == ["00417", "A7", None]
