"""The rules of a chain sheet, each as a small workbook."""

from datetime import date

import openpyxl
import pytest

from chainsheet.engine.commands.options import Options
from chainsheet.engine.model.problems import InvalidChain, Severity
from support.chains import RealFormula, all_problems, book_with, make_book, problems, run_book, run_chain

SALES = {"Sales": [["SKU", "Qty"], ["A", 2], ["B", 0], ["C", 5]]}


def only_problem(tmp_path, chain, **contents):
    (problem,) = problems(tmp_path, chain, **{"tables": SALES, **contents})
    return problem.cell.address, problem.message


def test_columns_are_found_by_name_under_a_description(tmp_path):
    rows = [
        ["Doubles the quantity"],
        [],
        ["Mine", " VALUE ", "action", "Setting\u00a0"],
        ["keep", '[{"Qty": 2}]', " records "],
        [],
        ["me", "[qty] * 2", "CALCULATE", "[Twice]"],
    ]
    ran = run_book(make_book(tmp_path / "b.xlsx", {" chain  MAIN": rows}))
    assert ran.rows == [{"Qty": 2, "Twice": 4}]
    assert [row[0] for row in ran.sheet(" chain  MAIN")[3:]] == ["keep", None, "me"]


def test_only_action_is_required(tmp_path):
    ran = run_book(make_book(tmp_path / "b.xlsx", {"Chain Main": [["Action"], ["Finish"]]}))
    assert ran.statuses == {"Finish": "ok"}


def test_a_sheet_with_no_action_header_is_only_a_note(tmp_path):
    found = all_problems(
        tmp_path, "| Write sheet | | Out", tables=SALES, sheets={"Chain stores": [["Store"], ["York"]]}
    )
    assert [(each.severity, each.cell.sheet) for each in found] == [(Severity.NOTE, "Chain stores")]


@pytest.mark.parametrize(
    ("row", "cell"), [("Name | | [B] | 2", "A4"), ("| | [B] | 2 | Sales", "E4"), ("| | [B] | 2 | | always", "F4")]
)
def test_step_from_or_when_on_a_setting_row_is_an_error(tmp_path, row, cell):
    assert only_problem(tmp_path, f"| Calculate | [A] | 1\n{row}")[0] == cell


def test_a_repeated_setting_is_an_error(tmp_path):
    assert only_problem(tmp_path, "| Filter | | [Qty] > 0\n| | Formula | [Qty] > 1") == (
        "C4",
        "'formula' is already set on row 3. Delete one of the two.",
    )


def test_step_names_are_unique_whatever_their_case(tmp_path):
    assert only_problem(tmp_path, "SALES | Finish")[0] == "A3"


def test_blank_names_are_the_actions_numbered_from_the_second_use(tmp_path):
    ran = run_chain(tmp_path, "| calculate | [A] | 1\n| Calculate | [B] | 2", tables=SALES)
    assert list(ran.statuses) == ["Sales", "Calculate", "Calculate 2"]


def test_a_link_may_use_a_blank_name_only_while_the_action_occurs_once(tmp_path):
    once = "| Filter | | [Qty] > 0\n| Finish | | | Filter.false"
    assert run_chain(tmp_path, once, tables=SALES).rows == [{"SKU": "B", "Qty": 0}]
    cell, message = only_problem(tmp_path, once + "\n| Filter | | TRUE")
    assert cell == "E4"
    assert "Type a name in Step on row 3" in message


def test_brackets_protect_commas_and_dots(tmp_path):
    tables = {"v1.2": [["Net, gross", "a.b", "c"], [1, 2, 3]]}
    ran = run_chain(tmp_path, "| Select | | [Net, gross], a.b | [v1.2]", tables=tables)
    assert ran.rows == [{"Net, gross": 1, "a.b": 2}]
    assert "needs brackets: [v1.2]" in only_problem(tmp_path, "| Finish | | | v1.2", tables=tables)[1]


def test_a_column_name_must_be_exact_where_two_fit(tmp_path):
    tables = {"T": [["qty", "QTY"], [1, 2]]}
    assert run_chain(tmp_path, "| Select | | QTY", tables=tables).rows == [{"QTY": 2}]
    assert "It could be [qty] or [QTY]" in only_problem(tmp_path, "| Select | | Qty", tables=tables)[1]


@pytest.mark.parametrize(
    ("mark", "off"), [("x", True), (True, True), (1, True), (None, False), (False, False), (" No", False), (0, False)]
)
def test_what_counts_as_a_mark(tmp_path, mark, off):
    ran = run_chain(tmp_path, [[None, "Filter", None, "[Qty] > 0", None, None, mark]], tables=SALES)
    assert len(ran.rows) == (3 if off else 2)


def test_off_on_a_later_row_disables_that_setting_alone(tmp_path):
    ran = run_chain(tmp_path, "| Calculate | [A] | 1\n| | [B] | nonsense( | | | x", tables=SALES)
    assert ran.frame.columns == ["SKU", "Qty", "A"]


def test_a_disabled_step_is_not_checked_and_its_side_exits_are_empty(tmp_path):
    ran = run_chain(tmp_path, "F | Filter | | [Nope] > | | | x\nSide | Select | | SKU | F.false", tables=SALES)
    assert ran.statuses == {"Sales": "ok", "F": "off", "Side": "empty"}
    assert ran.frame.columns == ["SKU"]


def test_a_disabled_source_gives_nothing(tmp_path):
    chain = 'More | Records | | {"SKU": "Z"} | | | x\nAlone | Select | | SKU\nBoth | Select | | SKU | Sales, More'
    ran = run_chain(tmp_path, chain, tables=SALES)
    assert ran.statuses["Alone"] == "skipped"
    assert ran.frame["SKU"].to_list() == ["A", "B", "C"]


def test_a_debug_mark_copies_the_first_rows(tmp_path):
    ran = run_chain(tmp_path, "Kept | Filter | | [Qty] > 0 | | | | x", tables=SALES)
    assert ran.sheet("ETL Debug") == [("Main > Kept: 2 rows", None), ("SKU", "Qty"), ("A", 2), ("C", 5)]


def formatted(path, cell, number_format):
    book = openpyxl.load_workbook(path)
    book["Chain Main"][cell].number_format = number_format
    book.save(path)
    return path


def test_a_date_cell_gives_the_text_that_excel_shows(tmp_path):
    path = book_with(tmp_path, [[None, "Set fields", "[Period]", date(2025, 3, 1)]])
    assert run_book(formatted(path, "D2", "yyyy-mm")).rows == [{"Period": "2025-03"}]


def test_a_number_cell_in_a_formula_setting_gives_its_value_not_its_rounded_text(tmp_path):
    path = book_with(tmp_path, [[None, "Calculate", "[Rate]", 0.125]])
    assert run_book(formatted(path, "D2", "0%")).rows == [{"Rate": 0.125}]


def test_a_leading_equals_sign_is_ignored_in_a_formula_and_an_error_elsewhere(tmp_path):
    assert run_chain(tmp_path, "| Calculate | [A] | =1+1").rows == [{"A": 2}]
    assert "Format the cell as General" in only_problem(tmp_path, "| Write sheet | | =B1")[1]


def test_a_real_formula_supplies_its_result(tmp_path):
    chain = [[None, "Set fields", "[A]", RealFormula("='ETL Parameters'!B2&\"!\"")]]
    assert run_chain(tmp_path, chain, parameters={"Word": "hi"}).rows == [{"A": "hi!"}]


def with_saved_result(path, result):
    """Gives the workbook's formulas the saved result that Excel would have left."""
    import zipfile

    with zipfile.ZipFile(path) as old:
        parts = {name: old.read(name) for name in old.namelist()}
    with zipfile.ZipFile(path, "w") as new:
        for name, content in parts.items():
            for empty in (b"</f><v></v>", b"</f><v/>", b"</f><v />"):
                content = content.replace(empty, b"</f><v>%d</v>" % result)
            new.writestr(name, content)
    return path


def test_a_saved_result_is_used_only_while_it_cannot_be_stale(tmp_path):
    def result(formula, **values):
        chain = [[None, "Calculate", "[A]", RealFormula(formula)], [None, "Write sheet", None, "Out"]]
        path = book_with(tmp_path, chain, parameters={"N": 1}, sheets={"Out": []})
        return run_book(with_saved_result(path, 77), options=Options(values)).rows[0]["A"]

    assert result("='ETL Parameters'!B2*2") == 77
    assert result("='ETL Parameters'!B2*2", N="21") == 42
    assert result("=YEAR(TODAY())") == date.today().year
    assert result("=COUNTA(Out!A1:A9)") == 0
    assert result("=BESSELJ('ETL Parameters'!B2,1)") == 77
    with pytest.raises(InvalidChain, match=r"D2.*depends on a value given with --set"):
        result("=BESSELJ('ETL Parameters'!B2,1)", N="2")


def test_a_formula_over_a_sheet_that_this_run_rewrote_is_refused(tmp_path):
    chain = [[None, "Write sheet", None, "Out"], [None, "Log", None, RealFormula("=COUNTA(Out!A1:A9)")]]
    assert "which this run has rewritten" in only_problem(tmp_path, chain, sheets={"Out": []})[1]


def test_status_columns_are_filled_where_they_exist(tmp_path):
    rows = [["Action", "Value", "Status", "Out"], ["Records", '[{"A": 1}, {"A": 2}]', "stale"], ["Filter", "[A] > 5"]]
    ran = run_book(make_book(tmp_path / "b.xlsx", {"Chain Main": rows}))
    assert [row[2:] for row in ran.sheet("Chain Main")[1:]] == [("ok", 2), ("empty", 0)]


def test_every_problem_is_found_in_one_pass_each_with_its_nearest_name(tmp_path):
    chain = """
        | Filter | | [Qtty] > 0
        | Calculate | [A] | ROUDN([Qty], 1)
        | | [B] | [A] + Rat
        | Sort | | B, SKUU
        | | on eror | skip
        | Selct | | SKU
        | Log | | ${Rat} | Sails
        | Finish | | | Filter.fasle | Sales.okay
    """
    found = {
        each.cell.address: each.message for each in problems(tmp_path, chain, tables=SALES, parameters={"Rate": 1})
    }
    expected = {"D3": "[Qty]", "D4": "ROUND", "D5": "'Rate'", "D6": "[SKU]", "C7": "'on error'", "B8": "'Select'"}
    expected |= {"E9": "'Sales'", "E10": "'false'", "F10": "'ok'"}
    assert found.keys() == expected.keys()
    for cell, name in expected.items():
        assert f"Did you mean {name}?" in found[cell]


def test_an_invalid_chain_does_not_run_and_the_workbook_is_untouched(tmp_path):
    path = book_with(tmp_path, "| Write file | | out.csv\n| Select | | Unit prize", tables={"T": [["Unit price"], [1]]})
    before = path.read_bytes()
    with pytest.raises(InvalidChain) as raised:
        run_book(path)
    assert str(raised.value) == "'Chain Main'!D4: there is no column [Unit prize]. Did you mean [Unit price]?"
    assert path.read_bytes() == before
    assert not (tmp_path / "out.csv").exists()


def test_a_source_that_cannot_be_read_yet_is_a_note_and_later_a_failed_step(tmp_path):
    chain = "| Read file | | late.csv\n| Select | | Nope\n| Write sheet | | Out"
    assert [each.severity for each in all_problems(tmp_path, chain)] == [Severity.NOTE]
    assert run_chain(tmp_path, chain).statuses == {"Read file": "failed", "Select": "skipped", "Write sheet": "skipped"}


def test_steps_below_unknown_columns_are_checked_when_they_run(tmp_path):
    ran = run_chain(tmp_path, "| Pivot | | SKU\n| | [Total] | SUM([Qty])\n| Select | | Nope", tables=SALES)
    assert ran.statuses["Select"] == "failed"
    assert ran.report.message.startswith("'Chain Main'!D5: there is no column [Nope].")
