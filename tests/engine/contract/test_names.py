"""Parameters, `${names}` and paths."""

from datetime import date
from pathlib import Path

import pytest

from chainsheet.engine.commands.options import Options
from chainsheet.engine.model.problems import InvalidChain, Refused
from support.chains import problems, run_chain

SALES = {"Sales": [["SKU", "Qty"], ["A", 2], ["B", 0]]}


def logged(tmp_path, text, **contents):
    return run_chain(tmp_path, f"It | Log | | {text}", **{"tables": SALES, **contents}).step("It").notes


def value_of(tmp_path, parameter, **options):
    return run_chain(tmp_path, "| Calculate | [A] | P", parameters={"P": parameter}, **options).rows[0]["A"]


def test_a_message_is_logged_for_each_row_only_if_it_names_a_field(tmp_path):
    assert logged(tmp_path, "${sku}: ${Qty:0.0}") == ["A: 2.0", "B: 0.0"]
    assert logged(tmp_path, "${Who}", parameters={"Who": "all"}) == ["all"]


def test_on_no_rows_log_and_fail_do_nothing_unless_they_have_a_when(tmp_path):
    ran = run_chain(
        tmp_path,
        "F | Filter | | FALSE\nL | Log | | hi\n| Fail | | no\n| Fail | | none [${SKU}] | | F.empty",
        tables=SALES,
    )
    assert ran.step("L").notes == []
    assert ran.report.message.endswith("D6: none []")


def test_a_name_that_is_both_a_field_and_a_parameter_must_be_told_apart(tmp_path):
    (problem,) = problems(tmp_path, "| Log | | ${SKU}", tables=SALES, parameters={"sku": "P"})
    assert "${[SKU]}" in problem.message
    assert logged(tmp_path, "${[SKU]}${param:SKU}", parameters={"sku": "P"}) == ["AP", "BP"]


def test_substitution_happens_once_and_a_doubled_dollar_is_literal(tmp_path):
    tables = {"T": [["A"], ["${B}"]]}
    assert logged(tmp_path, "${A} $${A} $5", tables=tables, parameters={"B": "no"}) == ["${B} ${A} $5"]


def test_facts_about_a_step_above(tmp_path):
    chain = """
        V | Validate | [Zero] | [Qty] > 0
        | | on error | skip
        L | Lookup | with | Sales | | V.empty
        | | on | SKU
        | | take | Qty as Other
        It | Log | | ${V.rows} ${v.rejected} ${V.status} ${L.status} [${L.misses}] | V
    """
    assert run_chain(tmp_path, chain, tables=SALES).step("It").notes == ["1 1 ok skipped []"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("${Skew}", "no field or parameter 'Skew'"),
        ("${Sales.rowz}", "Did you mean 'rows'?"),
        ("${Log.rows}", "no step 'Log' above"),
        ("${SKU", "never closed"),
        ("${secret:KEY}", "would be shown or stored"),
    ],
)
def test_a_faulty_name_is_an_error(tmp_path, text, said):
    (problem,) = problems(tmp_path, f"| Log | | {text}", tables=SALES)
    assert said in problem.message


def test_a_value_stays_a_value_in_json(tmp_path):
    tables = {"T": [["Text", "N"], ['", "x": "\n', 5]]}
    ran = run_chain(
        tmp_path, '| Set fields | | {"a": "<${Text}>", "m": ${N}, "p": ${P}}', tables=tables, parameters={"P": 1.5}
    )
    assert ran.frame.drop("Text", "N").to_dicts() == [{"a": '<", "x": "\n>', "m": 5, "p": 1.5}]


def test_a_field_in_a_path_stays_one_part_of_it(tmp_path):
    tables = {"T": [["Name"], ["../up"], [".."], ["a\\b"]]}
    sheets = {"Chain Each": "| Write file | | out\\${Name}/rows.csv"}
    assert run_chain(tmp_path, "| For each | | Each", tables=tables, sheets=sheets).status == "ok"
    assert sorted(path.parent.name for path in tmp_path.rglob("rows.csv")) == [".._up", "__", "a_b"]
    assert len(list(tmp_path.glob("out/*/rows.csv"))) == 3


def test_a_listed_file_can_be_read_by_its_path(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a [1].csv").write_text("N\n7\n")
    assert run_chain(tmp_path, "L | List files | | in/*.csv\n| Read file | | ${Path} | L").frame["N"].to_list() == [7]


def test_built_in_parameters(tmp_path):
    text = "${run_date:dd/mm/yyyy};${previous_business_day};${assets};${records};${temp}"
    *known, temp = logged(tmp_path, text, options=Options(date=date(2025, 3, 31)))[0].split(";")
    assert known == ["31/03/2025", "2025-03-28", str(tmp_path / "assets"), str(tmp_path / "records")]
    assert not Path(temp).exists()


def test_temp_can_be_written_and_read_with_no_approval(tmp_path):
    ran = run_chain(
        tmp_path, "| Write file | | ${temp}/t.csv\n| Read file | | ${temp}/t.csv", tables=SALES, trust=False
    )
    assert ran.frame.rows() == [("A", 2), ("B", 0)]


def test_base_folder_is_where_relative_paths_start(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "in.csv").write_text("N\n7\n")
    assert run_chain(tmp_path, "| Read file | | in.csv", parameters={"Base Folder": "data"}).rows == [{"N": 7}]


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("5", 5),
        ("007", "007"),
        ("2025-03", "2025-03"),
        (" 2025-03-31 ", date(2025, 3, 31)),
        (("5", "text"), "5"),
        ((5, "Text"), "5"),
        (("yes", "true/false"), True),
        (("31/03/2025", "date"), date(2025, 3, 31)),
    ],
)
def test_parameter_types(tmp_path, typed, value):
    got = value_of(tmp_path, typed)
    assert (got, type(got)) == (value, type(value))


def test_an_ambiguous_parameter_is_an_error_as_a_value_and_fine_as_text(tmp_path):
    with pytest.raises(InvalidChain, match="ambiguous"):
        value_of(tmp_path, "01/02/2025")
    assert logged(tmp_path, "${P} ${Q}", parameters={"P": "01/02/2025", "Q": "1.50"}) == ["01/02/2025 1.50"]
    assert logged(tmp_path, "${P:d mmm}", parameters={"P": "01/02/2025", "locale": "en-GB"}) == ["1 Feb"]


def test_set_overrides_a_parameter_in_its_type(tmp_path):
    assert value_of(tmp_path, (1, "text"), options=Options({"p": "42"})) == "42"
    with pytest.raises(Refused, match="must be a whole number"):
        value_of(tmp_path, (1, "whole number"), options=Options({"P": "many"}))


def test_setting_a_name_that_nothing_uses_is_refused(tmp_path):
    with pytest.raises(Refused, match="Did you mean 'Period'"):
        logged(tmp_path, "${Period}", parameters={"Period": "x"}, options=Options({"Perod": "y"}))
    assert logged(tmp_path, "${Extra}", options=Options({"extra": "y"})) == ["y"]


def test_a_parameter_can_come_from_a_chain_which_runs_once(tmp_path):
    ran = run_chain(
        tmp_path,
        "| Filter | | [Qty] < Most\n| Calculate | [Most] | Most",
        tables=SALES,
        parameters={"Most": (None, None, "Limit")},
        sheets={"Chain Limit": 'One | Records | | {"Other": 9, "most": 1}'},
    )
    assert ran.rows == [{"SKU": "B", "Qty": 0, "Most": 1}]
    assert (ran.step("One").rows_out, ran.report.parameters["Most"]) == (1, "1")


def test_such_a_chain_must_give_one_row_and_not_need_its_own_parameter(tmp_path):
    contents = {"parameters": {"P": (None, None, "Limit")}}
    ran = run_chain(
        tmp_path, "| Calculate | [A] | P", sheets={"Chain Limit": '| Records | | [{"a": 1}, {"a": 2}]'}, **contents
    )
    assert ran.report.message.startswith("'ETL Parameters'!D2: Limit must give one row")
    found = problems(tmp_path, "| Calculate | [A] | P", sheets={"Chain Limit": "| Calculate | [A] | P + 1"}, **contents)
    assert "Limit > Limit" in found[0].message


def test_a_column_of_a_one_row_step_is_its_value(tmp_path):
    chain = "Total | Group | [Sum] | SUM([Qty])\n| Calculate | [Share] | [@Qty] / Total[Sum] | Sales"
    assert run_chain(tmp_path, chain, tables=SALES).frame["Share"].to_list() == [1, 0]


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("ROUND(2.675, 2)", 2.68),
        ('"a" = "A"', True),
        ("[Blank] + 1", 1),
        ("0.1 + 0.2 = 0.3", True),
        ("-2^2", 4),
        ("[Day] + 1", date(2025, 3, 1)),
        ("IFERROR(1 / 0, 7)", 7),
    ],
)
def test_formulas_are_excels(tmp_path, formula, value):
    tables = {"T": [["Blank", "Day"], [None, date(2025, 2, 28)]]}
    assert run_chain(tmp_path, f"| Calculate | [A] | {formula}", tables=tables).rows[0]["A"] == value
