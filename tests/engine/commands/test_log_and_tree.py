import csv
from datetime import datetime

import openpyxl

from chainsheet.engine.commands.graph import chain_graph
from chainsheet.engine.commands.log import logged_runs
from chainsheet.engine.model.report import RunReport, Status
from chainsheet.engine.sheets.log import log_changes
from chainsheet.engine.xlsx.file_book import FileBook
from support.chains import command_json, command_line, make_book, run_book, sheet_rows

SHEETS = {
    "Chain Main": "Sales | Read file | | in/sales.csv\nTidy | Call | | Clean\n| Log | | #${Tag}\n| Write sheet | | Report",
    "Chain Clean": "Keep | Filter | | [N] > 1\n| Write file | | kept.csv",
    "Chain Other": "| Read sheet | | Report\n| Call | | Clean\n| Call | | Gone",
    "ETL Parameters": [["Name", "Value"], ["Tag", "a"], ["log runs", 2]],
}


def book(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "sales.csv").write_text("N\n1\n2\n")
    return make_book(tmp_path / "b.xlsx", SHEETS)


def test_the_log_keeps_the_latest_runs_with_their_steps_folded_and_linked(tmp_path):
    path = book(tmp_path)
    for tag in "xyz":
        assert command_line("run", path, "Main", "--set", f"Tag={tag}")[0] == 0
    newest, older = logged_runs(FileBook(path))
    assert (newest.parameters["Tag"], older.parameters["Tag"]) == ("z", "y")
    assert newest.files == ["in/sales.csv"]
    assert [(step.step, step.depth, step.rows_in, step.rows_out, step.filtered) for step in newest.steps[1:3]] == [
        ("Tidy", 0, 2, 1, 0),
        ("Keep", 1, 2, 1, 1),
    ]
    assert newest.steps[4].notes == ["#z"]
    sheet = openpyxl.load_workbook(path)["ETL Log"]
    assert [sheet.row_dimensions[row].outlineLevel for row in (2, 3)] == [0, 1]
    links = [cell.hyperlink.location for cell in sheet["C"] if cell.hyperlink]
    assert links[:3] == links[6:9] == ["'Chain Main'!A2", "'Chain Main'!A3", "'Chain Clean'!A2"]


def test_the_log_command_shows_the_last_run_and_exports_csv(tmp_path):
    path = book(tmp_path)
    assert "has not been run" in command_line("log", path)[1]
    command_line("run", path, "Main")
    assert "Main: ok" in command_line("log", path, "--runs", 1)[1]
    command_line("log", path, "--csv", tmp_path / "log.csv")
    rows = list(csv.DictReader((tmp_path / "log.csv").open(encoding="utf-8-sig")))
    assert (rows[1]["Step"], rows[1]["Out"], rows[1]["Started"]) == ("Sales", "2", rows[0]["Started"])


def test_a_run_in_progress_is_replaced_by_its_outcome_or_later_shown_as_cancelled(tmp_path):
    file = FileBook(book(tmp_path))

    def log(second, status):
        report = RunReport(["Main"], datetime(2025, 3, 1, 9, 0, second), Status(status))
        file.apply(log_changes(file, report, 5))
        return [run.status for run in logged_runs(file)]

    assert log(1, "in progress") == ["in progress"]
    assert log(1, "ok") == ["ok"]
    assert log(5, "in progress") == ["in progress", "ok"]
    assert log(9, "in progress") == ["in progress", "cancelled", "ok"]


def test_the_tree_shows_calls_callers_reads_and_writes(tmp_path):
    path = book(tmp_path)
    assert command_line("tree", path)[1].splitlines() == [
        "Main",
        "  reads in/sales.csv  (file; step Sales)",
        "  calls Clean  (step Tidy)",
        "    writes kept.csv  (file; step Write file)",
        "  writes Report  (sheet; step Write sheet)",
        "Other",
        "  reads Report  (sheet; step Read sheet)",
        "  calls Clean  (step Call; Shown above.)",
        "  calls Gone  (step Call 2; There is no such chain.)",
    ]
    (root,) = command_json("tree", path, "clean")[1]["tree"]
    assert [(node["relation"], node["name"]) for node in root["children"][1:]] == [
        ("called by", "Main"),
        ("called by", "Other"),
    ]


def test_the_tree_as_a_sheet_and_as_mermaid(tmp_path):
    path = book(tmp_path)
    lines = command_line("tree", path, "Main", "--save", "--mermaid")[1].splitlines()
    assert lines[:4] == ["flowchart LR", '    n0["Main"]', '    n1[("in/sales.csv")]', "    n1 -->|reads| n0"]
    sheet = openpyxl.load_workbook(path)["ETL Tree"]
    assert sheet_rows(path, "ETL Tree")[4][:3] == ("writes kept.csv", "file", "Write file")
    assert (sheet.row_dimensions[5].outlineLevel, sheet["A5"].alignment.indent) == (2, 4)
    assert sheet["C5"].hyperlink.location == "'Chain Clean'!B3"


def test_the_graph_tells_every_kind_of_link_apart(tmp_path):
    chain = """
        A | Records | | {"N": 1}
        F | Filter | | TRUE
        S | Switch | [Big] | TRUE | F, #A
        D | Distribute | | 2 | F.false
        L | Lookup | with | D.1 | S.big
        H | Log | | hi | L.error, A | L.failed or A.ok or always
    """
    edges = chain_graph(FileBook(make_book(tmp_path / "b.xlsx", {"Chain Main": chain})), "Main").edges
    assert [(edge.source + edge.target, edge.kind, edge.label) for edge in edges] == [
        ("AF", "copy", ""),
        ("FS", "true", ""),
        ("AS", "off", ""),
        ("FD", "false", "false"),
        ("SL", "case", "Big"),
        ("DL", "information", "1"),
        ("LH", "error", "error"),
        ("AH", "copy", ""),
        ("LH", "failure", "failed"),
        ("AH", "success", "ok"),
        ("LH", "always", "always"),
    ]


def test_a_source_shows_no_rows_in(tmp_path):
    chain = [["Action", "Value", "In", "Out"], ["Records", "[]"], ["Write sheet", "Out"]]
    ran = run_book(make_book(tmp_path / "b.xlsx", {"Chain Main": chain}))
    assert [row[2:] for row in ran.sheet("Chain Main")[1:]] == [(None, 0), (0, 0)]
    assert [row[4] for row in ran.sheet("ETL Log") if row[2] in ("Records", "Write sheet")] == [None, 0]


def test_a_called_workbooks_steps_do_not_speak_for_this_ones(tmp_path):
    header = ["Step", "Action", "Setting", "Value", "Out"]
    make_book(tmp_path / "other.xlsx", {"Chain Main": [header, ["Rows", "Records", None, '[{"A": 1}, {"A": 2}]']]})
    calls = [[None, "Call", None, "Main"], [None, None, "workbook", "other.xlsx"]]
    path = make_book(tmp_path / "b.xlsx", {"Chain Main": [header, ["Rows", "Records", None, '{"A": 1}'], *calls]})
    run_book(path)
    assert [row[-1] for row in sheet_rows(path, "Chain Main")] == ["Out", 1, 2, None]
    steps = openpyxl.load_workbook(path)["ETL Log"]["C"][2:5]
    assert [(cell.value, bool(cell.hyperlink)) for cell in steps] == [("Rows", True), ("Call", True), ("> Rows", False)]
