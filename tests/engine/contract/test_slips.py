"""Slips that would otherwise run, and give something other than what was meant."""

from datetime import date

import pytest

from chainsheet.engine.commands.options import Options
from support.chains import RealFormula, all_problems, book_with, command_json, make_book, run_chain

ROWS = 'Rows | Records | | [{"Qty": 1, "SKU": "a"}, {"Qty": 5, "SKU": "b"}]\n'
WRITE = "\n| Write sheet | | Out"


def only(tmp_path, chain, **contents):
    (problem,) = all_problems(tmp_path, chain, **contents)
    return problem.severity, str(problem)


def test_a_misspelt_header_is_not_taken_for_a_column_of_the_users(tmp_path):
    sheets = {
        "Chain Main": [["Action", "Values", "Form", "Then"], ["Records", '{"N": 1}'], ["Write sheet", "Out", "Input"]],
        "ETL Parameters": [["Name", "Vaule"], ["Rate", 2]],
        "ETL Tests": [["Chain", "Expect"], ["Main", "[]"]],
    }
    code, shown = command_json("validate", make_book(tmp_path / "b.xlsx", sheets))
    places = [(each["sheet"], each["cell"]) for each in shown["problems"]]
    assert (code, places) == (2, [("Chain Main", "C1"), ("ETL Parameters", "B1"), ("ETL Tests", "B1")])
    assert "Did you mean 'From'?" in shown["problems"][0]["message"]


def test_a_sheet_that_is_not_there_and_that_nothing_writes_is_an_error(tmp_path):
    read, sheets = "| Read sheet | | Ordrs", {"Orders": [["N"], [1]]}
    assert only(tmp_path, read + WRITE, sheets=sheets) == (
        "error",
        "'Chain Main'!D2: there is no table, name or sheet 'Ordrs'. Did you mean 'Orders'?",
    )
    assert only(tmp_path, read + "\n| | on failure | continue" + WRITE, sheets=sheets)[0] == "warning"


def test_a_calls_misspelt_parameter_does_not_leave_the_workbooks_value_in_force(tmp_path):
    contents = {"sheets": {"Chain Sub": "| Calculate | [Tax] | [Qty] * Rate"}, "parameters": {"Rate": 1}}
    chain = ROWS + "| Call | | Sub\n| | [%s] | 2" + WRITE
    assert only(tmp_path, chain % "Rat", **contents) == (
        "error",
        "'Chain Main'!C4: Sub does not use a parameter Rat. Did you mean [Rate]?",
    )
    assert only(tmp_path, chain % "Spare", **contents)[0] == "warning"
    assert all_problems(tmp_path, chain % "rate", **contents) == []


def test_a_misspelt_call_is_named_when_no_chain_is(tmp_path):
    code, shown = command_json("run", book_with(tmp_path, "| Call | | Sbu", sheets={"Chain Sub": "| Finish"}))
    assert (code, [each["cell"] for each in shown["problems"] if "Did you mean 'Sub'?" in each["message"]]) == (
        2,
        ["D2"],
    )


@pytest.mark.parametrize("first", ["| Write sheet | | out!$A$1", "| Call | | Outer"])
def test_a_target_that_is_sure_to_be_replaced_twice_is_found_before_the_run(tmp_path, first):
    sheets = {"Chain Outer": "| Call | | Inner", "Chain Inner": WRITE} if "Call" in first else {}
    severity, message = only(tmp_path, ROWS + first + WRITE, sheets=sheets)
    assert (severity, message.startswith("'Chain Main'!B4: Out is already replaced")) == ("error", True)


def test_but_not_where_a_call_gives_the_target(tmp_path):
    chain = ROWS + "| Call | | Sub\n| | [To] | First\n| Call | | Sub\n| | [To] | Second"
    sheets = {"Chain Sub": "| Write sheet | | ${To}"}
    assert all_problems(tmp_path, chain, sheets=sheets, parameters={"To": "Out"}) == []


def test_validation_finds_a_result_that_would_land_on_the_users_cells(tmp_path):
    severity, message = only(tmp_path, ROWS + WRITE, sheets={"Out": [["My notes"]]})
    assert (severity, message.startswith("'Out'!A1: this cell holds something")) == ("error", True)


def test_switching_off_a_writer_of_a_side_exit_does_not_send_its_rows_on(tmp_path):
    severity, message = only(
        tmp_path, ROWS + "F | Filter | | [Qty] > 1\n| Write sheet | | Small | F.false | | x" + WRITE
    )
    assert (severity, message.startswith("'Chain Main'!E5: From cannot be blank")) == ("error", True)


def test_two_sources_in_a_row_are_not_appended_and_a_warning_says_so(tmp_path):
    severity, message = only(tmp_path, ROWS + '| Records | | {"Qty": 9}' + WRITE)
    assert (severity, message.startswith("'Chain Main'!A2: no step uses these rows")) == ("warning", True)


def test_a_test_input_that_no_step_reads_is_pointed_out(tmp_path):
    tests = {"ETL Tests": [["Chain", "Input", "Expected"], ["Main", '{"Qty": 9}', '{"Qty": 9}']]}
    severity, message = only(tmp_path, ROWS + WRITE, sheets=tests)
    assert (severity, '{"$steps": {"Rows": [rows]}}' in message) == ("warning", True)
    assert command_json("test", tmp_path / "book.xlsx")[1]["tests"][0]["differences"][0] == message


def test_a_parameter_with_spaces_has_underscores_in_a_formula(tmp_path):
    parameters = {"Least sold": 2}
    assert run_chain(tmp_path, ROWS + "| Filter | | [Qty] > least_sold", parameters=parameters).rows == [
        {"Qty": 5, "SKU": "b"}
    ]
    assert only(tmp_path, ROWS + "| Filter | | [Qty] > Least sold" + WRITE, parameters=parameters)[1].endswith(
        "type the parameter Least sold as Least_sold."
    )


@pytest.mark.parametrize(
    ("step", "severity", "said"),
    [
        ('| Filter | | [SKU] = "${Code}"', "warning", "For the parameter, type Code."),
        ("| Filter | | [Qty] > Rate", "error", "Add it to ETL Parameters"),
        ("| Filter | | Rows.rows > 0", "error", "put ${Rows.rows} in Set fields"),
        ("| Calculate | [N] | COUNT(Rows)", "error", "as Rows[Column]"),
        ("| Select | | Qty; SKU", "error", "Type commas between the names"),
        ("| Rename | [SKU] | qty", "error", "two columns called [qty]"),
        ("| Remove duplicates", "error", "Did you mean 'Distinct'?"),
        ("| Group | rows | SKU", "error", "It has 'by'"),
    ],
)
def test_the_message_names_the_fix(tmp_path, step, severity, said):
    found, message = only(tmp_path, ROWS + step + WRITE, parameters={"Code": "a"})
    assert (found, said in message) == (severity, True), message


def test_a_link_to_a_sheet_says_which_step_to_name(tmp_path):
    chain = "| Read sheet | | Prices\n" + ROWS + "| Lookup | with | Prices\n| | on | SKU" + WRITE
    assert only(tmp_path, chain, sheets={"Prices": [["SKU"], ["a"]]})[1].endswith("Type that name in Step on row 2.")


def test_a_sheet_that_a_field_may_name_is_not_missing(tmp_path):
    ran = run_chain(tmp_path, ROWS + "| Write sheet | | SKU ${SKU}\n| Read sheet | | SKU b")
    assert ran.rows == [{"Qty": 5, "SKU": "b"}]


def test_a_column_in_a_calls_parameter_is_not_passed_as_text(tmp_path):
    chain, sheets = ROWS + "| Call | | Sub\n| | [Code] | [sku]" + WRITE, {"Chain Sub": "| Log | | ${Code}"}
    assert (
        only(tmp_path, chain, sheets=sheets)[1]
        == "'Chain Main'!D4: [sku] is only text here. For the field, type ${SKU}."
    )


def test_a_real_formula_never_reads_a_parameters_cell_that_is_not_its_value(tmp_path):
    parameters = {"run_date": date(2020, 1, 1), "Eve": RealFormula("=B2-1")}
    ran = run_chain(
        tmp_path, "| Calculate | [Day] | Eve", parameters=parameters, options=Options(date=date(2025, 3, 31))
    )
    assert ran.rows == [{"Day": date(2025, 3, 30)}]
    parameters = {"Top": (5, None, "Top"), "Twice": RealFormula("=B2*2")}
    severity, message = only(tmp_path, ROWS + WRITE, parameters=parameters, sheets={"Chain Top": ROWS})
    assert (severity, message.startswith("'ETL Parameters'!B3: this formula reads")) == ("error", True)


def test_the_log_never_overwrites_a_sheet_of_the_users(tmp_path):
    path = book_with(tmp_path, ROWS + WRITE, sheets={"ETL Log": [["Date", "Loaded by"], ["May", "Ann"]]})
    before = path.read_bytes()
    code, shown = command_json("run", path)
    assert (code, "Rename or delete it" in shown["message"], path.read_bytes()) == (2, True, before)


@pytest.mark.parametrize(
    ("rule", "ending"),
    [
        ("SUM([Qty]) = Closing + 0.5", ": the sides are 6 and 7.5)."),
        ("COUNT([Qty]) > SUM(Rows[Qty])", ": the sides are 2 and 6)."),
        ("[Qty] > 1", " for 1 row)."),
        ("[Qty] > 9", ")."),
        ("SUM([Qty]) - 6", ")."),
    ],
)
def test_a_failed_check_gives_the_totals_that_differ(tmp_path, rule, ending):
    ran = run_chain(tmp_path, f"{ROWS}| Check | [Ties] | {rule}", parameters={"Closing": 7})
    assert ran.report.message.endswith(f"Ties ({rule} does not hold{ending}")


def test_an_unknown_locale_is_an_error_at_its_own_cell(tmp_path):
    severity, message = only(tmp_path, ROWS + WRITE, parameters={"locale": "British"})
    assert (severity, message.startswith("'ETL Parameters'!B2: 'British' is not a locale")) == ("error", True)
