"""However a person types a chain, and whatever saves it, the run is the same."""

from datetime import date, timedelta

import openpyxl
import pytest

from chainsheet.engine.commands.options import Options
from chainsheet.engine.model.cells import Area, Cell, Grid
from chainsheet.engine.sheets.reading import read_chain
from support import needs
from support.chains import (
    HEADER,
    RealFormula,
    chain_rows,
    command_json,
    command_line,
    make_book,
    problems,
    run_book,
    run_chain,
    sheet_rows,
)

CHAIN = """
    Price list | Records | | [{"SKU": "A", "Unit price": 2.675}, {"SKU": "B", "Unit price": 4}]
    Sales | Read file | | my sales ${Period}.csv
    Checked | Validate | [No quantity] | [Qty] >= Least_sold
    | | [Void] | [State] <> "void"
    | Lookup | with | Price list
    | | on | SKU
    | Calculate | [Value] | ROUND([Qty] * [Unit price], 2)
    | | [Rate] | 0.2
    | Filter | | [Qty] > 100 | | | x
    | Sort | | Value desc, SKU
    | Select | | SKU, Value, Rate
    | Write sheet | | 2025
    | Write sheet | | Rejects | Checked.error | Checked.ok and Sales.success
"""
PARAMETERS = [["Name", "Value"], ["Period", "2025-03"], ["Least sold", "1"]]
REPORT = [("SKU", "Value", "Rate"), ("A", 8.03, 0.2), ("B", 4, 0.2)]


def cells(book):
    return [cell for sheet in book for row in sheet.iter_rows() for cell in row if isinstance(cell.value, str)]


def as_typed(book): ...


def reordered_with_extra_columns(book):
    for sheet in book:
        sheet.move_range("A1:B20", cols=12)
        sheet["A1"], sheet["A2"], sheet["K1"], sheet["K3"] = "Owner", "Ann", "Comment", "To check"


def under_a_title_with_gaps(book):
    for sheet in book:
        sheet.insert_rows(5)
        sheet.insert_rows(1, 3)
        sheet.insert_cols(1)
        sheet["B1"] = "Monthly sales"
        sheet.merge_cells("B1:F2")


def in_other_letter_case(book):
    for cell in cells(book):
        names_a_result = cell.value in ("[Value]", "[Rate]", "Rejects") or cell.value.endswith((".csv", "}]"))
        cell.value = cell.value if names_a_result else cell.value.swapcase()
    for sheet in book:
        name, sheet.title = sheet.title, "Renaming"
        sheet.title = name.upper()


def with_stray_spaces(book):
    for cell in cells(book):
        cell.value = f" {cell.value}  "
    book["Chain Main"]["G3"] = book["Chain Main"]["B5"] = book["Chain Main"]["E4"] = " "


def with_non_breaking_spaces(book):
    for cell in cells(book):
        cell.value = cell.value.replace(" ", "\u00a0") + "\u00a0"


def with_curly_quotes(book):
    for cell in cells(book):
        pieces = cell.value.split('"')
        cell.value = "".join(f"“{piece}”" if at % 2 else piece for at, piece in enumerate(pieces))
    book["Chain Main"]["D3"] = "“my sales ${Period}.csv”"


def with_merged_cells(book):
    for area in ("A4:A5", "B4:B5", "E4:E5", "B6:B7", "B8:B9", "G8:G9"):
        book["Chain Main"].merge_cells(area)


def with_hidden_and_filtered_rows(book):
    sheet = book["Chain Main"]
    sheet.auto_filter.ref = "A1:H14"
    sheet.auto_filter.add_filter_column(1, ["Lookup"])
    for row in (2, 5, 7, 8):
        sheet.row_dimensions[row].hidden = True
    sheet.column_dimensions["E"].hidden = True
    book["ETL Parameters"].sheet_state = "hidden"


def with_numbers_and_dates_for_text(book):
    chain, parameters = book["Chain Main"], book["ETL Parameters"]
    chain["D9"], chain["G10"], chain["G11"], chain["D13"] = 0.2, True, 0, 2025
    parameters["B2"], parameters["B3"] = date(2025, 3, 1), 1
    chain["D9"].number_format, parameters["B2"].number_format = "0%", "yyyy-mm"


FORMS = [
    as_typed,
    reordered_with_extra_columns,
    under_a_title_with_gaps,
    in_other_letter_case,
    with_stray_spaces,
    with_non_breaking_spaces,
    with_curly_quotes,
    with_merged_cells,
    with_hidden_and_filtered_rows,
    with_numbers_and_dates_for_text,
]


def typed(folder, form):
    path = make_book(folder / f"{form.__name__}.xlsx", {"Chain Main": CHAIN, "ETL Parameters": PARAMETERS})
    book = openpyxl.load_workbook(path)
    form(book)
    book.save(path)
    return path


def assert_same_run(path):
    (path.parent / "my sales 2025-03.csv").write_text("SKU,Qty,State\nB,1,paid\nA,3,paid\nA,0,paid\nB,2,void\n")
    ran = run_book(path)
    assert (ran.status, ran.report.problems) == ("ok", []), path.name
    assert ran.sheet("2025") == REPORT, path.name
    assert [row[:2] for row in ran.sheet("Rejects")[1:]] == [("A", 0), ("B", 2)], path.name


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_run(tmp_path, form):
    assert_same_run(typed(tmp_path, form))


def test_and_so_does_each_after_a_save_through_libreoffice(tmp_path):
    saved = needs.convert_with_libreoffice([typed(tmp_path, form) for form in FORMS], "xlsx", tmp_path / "saved")
    for path in saved:
        assert_same_run(path)


def test_names_match_however_their_characters_were_typed(tmp_path):
    tables = {"Rows": [["Cafe\u0301", "Buyer's name", "Other"], [1, "Ann", 2]]}
    ran = run_chain(tmp_path, "| \uff33elect | | Caf\u00e9, Buyer\u2019s name", tables=tables)
    assert ran.frame.rows() == [(1, "Ann")]


def test_a_cell_merged_over_several_steps_holds_for_each():
    rows = [HEADER, *chain_rows("A | Log | | a | In | | x\n| | retries | 1\n| Fail | | b\n| Finish")]
    typed_cells = {
        row: {at: Cell(text) for at, text in enumerate(texts, 1) if text} for row, texts in enumerate(rows, 1)
    }
    chain = read_chain(Grid("Chain Main", typed_cells, tuple(map(Area.parse, ("A2:A4", "E2:E4", "G2:G4")))))
    assert chain.problems == ()
    assert [(step.name, step.from_.text, step.off) for step in chain.steps] == [
        ("A", "In", True),
        ("Fail", "In", True),
        ("Finish", "", False),
    ]


def test_a_real_formula_can_switch_a_step_off_and_is_never_stale(tmp_path):
    chain = [
        ["Step", "Action", "Value", "From", "Off"],
        ["Rows", "Records", '[{"N": 1}, {"N": 2}]'],
        ["Other", "Log", "Not these", None, None],
        [None, "Filter", "[N] > 1", RealFormula("=A2"), RealFormula("='ETL Parameters'!B2=\"all\"")],
    ]
    path = make_book(tmp_path / "b.xlsx", {"Chain Main": chain, "ETL Parameters": [["Name", "Value"], ["Show", "all"]]})
    assert run_book(path).rows == [{"N": 1}, {"N": 2}]
    assert run_book(path, options=Options({"Show": "some"})).rows == [{"N": 2}]


def test_one_that_cannot_be_worked_out_is_refused(tmp_path):
    (problem,) = problems(tmp_path, [[None, "Finish", None, None, None, None, RealFormula('=CUBEVALUE("a")')]])
    assert (problem.cell.address, "without Excel" in problem.message) == ("G2", True)


def test_a_duration_cell_in_a_formula_setting_is_its_days(tmp_path):
    assert run_chain(tmp_path, [[None, "Calculate", "[Days]", timedelta(hours=30)]]).rows == [{"Days": 1.25}]


def test_a_text_too_long_for_a_cell_is_shown_cut_on_the_preview_sheet(tmp_path):
    ran = run_chain(tmp_path, "| Finish", tables={"Rows": [{"Text": "a" * 40_000, "List": ["b" * 40_000]}]})
    _, text, listed = sheet_rows(ran.path, "ETL Preview")[-1]
    assert (ran.status, text[-2:], listed[-2:]) == ("ok", "a…", "b…")


def test_merged_cells_keep_their_meaning_in_a_file_and_through_an_export(tmp_path):
    chain = '| Records | | {"N": 1}\n| Calculate | [N] | [N] + 1 | | | x\n| Calculate | [N] | [N] * 10'
    tests = [["Chain", "Test", "Expected"], ["Main", "One", '{"N": 1}'], [None, "Two", '{"N": 1}']]
    book = openpyxl.load_workbook(path := make_book(tmp_path / "b.xlsx", {"Chain Main": chain, "ETL Tests": tests}))
    book["Chain Main"].merge_cells("G3:G4")
    book["ETL Tests"].merge_cells("A2:A3")
    book.save(path)
    command_line("export", path, tmp_path / "b.toml")
    command_line("init", tmp_path / "copy.xlsx", "--from", tmp_path / "b.toml")
    for each in (path, tmp_path / "copy.xlsx"):
        assert [test["passed"] for test in command_json("test", each)[1]["tests"]] == [True, True]
