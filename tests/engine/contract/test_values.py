"""Types, order, keys and secrets, as a whole chain sees them."""

from datetime import date

import openpyxl
import pytest

from support.chains import book_with, command_json, problems, run_chain


def read(tmp_path, text, more="", **contents):
    (tmp_path / "in.csv").write_text(text)
    return run_chain(tmp_path, f"| Read file | | in.csv\n{more}", **contents)


def test_text_gets_a_type_only_when_every_value_fits(tmp_path):
    ran = read(tmp_path, "All,Most,Zeros,Long,Word\n1,1,007,1234567890123456,NA\n,n/a,8,1,null\n")
    assert ran.rows == [
        {"All": 1, "Most": "1", "Zeros": "007", "Long": "1234567890123456", "Word": "NA"},
        {"All": None, "Most": "n/a", "Zeros": "8", "Long": "1", "Word": "null"},
    ]


def test_an_ambiguous_date_needs_proof_or_a_locale(tmp_path, monkeypatch):
    monkeypatch.setenv("LC_ALL", "en_US.UTF-8")
    ran = read(tmp_path, "Day\n01/02/2025\n")
    assert (ran.status, "locale" in ran.report.message) == ("failed", True)
    assert read(tmp_path, "Day\n01/02/2025\n13/02/2025\n").rows[0] == {"Day": date(2025, 2, 1)}
    assert read(tmp_path, "Day\n01/02/2025\n", parameters={"locale": "en-US"}).rows == [{"Day": date(2025, 1, 2)}]


def test_every_type_has_its_name(tmp_path):
    typed = {
        "text": "a", "whole number": "1", "number": "1.5", "decimal": "1.50", "true/false": "TRUE",
        "date": "2025-03-31", "time": "09:30", "date-time": "2025-03-31 09:30", "duration": "30:00:00",
    }  # fmt: skip
    chain = '| Records | | [{"list": [1]}]\n'
    chain += "".join(
        f"| Set fields | [{kind}] | {text}\n| Convert | [{kind}] | {kind}\n" for kind, text in typed.items()
    )
    _, shown = command_json("preview", book_with(tmp_path, chain), "Main")
    assert [column["type"] for column in shown["columns"]] == ["list", *typed]


def test_row_order_is_stable_and_nothing_needs_sorted_input(tmp_path):
    tables = {"Names": [["K", "Name"], [1, "a"], [2, "b"], [3, "c"]], "Rows": [["K"], [3], [1], [3], [2], [1]]}
    chain = "| Join | with | Names\n| | on | K\n| Group | by | Name\n| | [N] | COUNT([K])\n| Sort | | N desc"
    assert run_chain(tmp_path, chain, tables=tables).frame.rows() == [("c", 2), ("a", 2), ("b", 1)]


KEYS = {"List": [["K", "V"], ["a", 1], [None, 2]], "Rows": [["K"], ["a"], ["A"], [None], [None]]}


@pytest.mark.parametrize("action", ["Lookup", "Join"])
def test_keys_match_exactly_and_blank_ones_never(tmp_path, action):
    chain = f"It | {action} | with | List\n| | on | K"
    ran = run_chain(tmp_path, chain, tables=KEYS)
    assert ran.frame["V"].to_list() == [1, None, None, None]
    assert "differ only in case or spaces" in " ".join(ran.step("It").notes)
    ignoring = run_chain(tmp_path, chain + "\n| | ignore case | yes", tables=KEYS)
    assert ignoring.frame["V"].to_list() == [1, 1, None, None]


def test_elsewhere_blank_keys_form_one_group(tmp_path):
    assert run_chain(tmp_path, "| Distinct | | K", tables=KEYS).frame["K"].to_list() == ["a", "A", None]


def test_numeric_keys_are_alike_and_text_against_numbers_is_an_error(tmp_path):
    chain, rows = "| Lookup | with | List\n| | on | K", [["K"], [1]]
    assert run_chain(tmp_path, chain, tables={"List": [["K", "V"], [1.0, 7]], "Rows": rows}).rows == [{"K": 1, "V": 7}]
    (problem,) = problems(tmp_path, chain, tables={"List": [["K", "V"], ["x", 7]], "Rows": rows})
    assert "Convert" in problem.message


def test_a_value_is_never_a_formula_in_a_cell(tmp_path):
    ran = run_chain(tmp_path, "| Set fields | [B] | ${A}\n| Write sheet | | Out", tables={"Rows": [["A"], ["=1+1"]]})
    cell = openpyxl.load_workbook(ran.path)["Out"]["B2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


def test_a_value_is_bound_in_sql(tmp_path):
    chain = "| Write SQL | | t\n| | connection | a.sqlite\n| | mode | append\n"
    chain += "| Read SQL | | SELECT count(*) AS N FROM t WHERE Name = ${Wanted}\n| | connection | a.sqlite"
    tables = {"Rows": [["Name"], ["O'Neil"], ["Ann"]]}
    assert run_chain(tmp_path, chain, tables=tables, parameters={"Wanted": "O'Neil"}).rows == [{"N": 1}]


def test_a_secret_cannot_be_put_in_the_log(tmp_path):
    (problem,) = problems(tmp_path, "| Log | | ${secret:KEY}")
    assert "would be shown or stored" in problem.message


def test_keep_picks_up_a_value_outside_the_rows(tmp_path):
    (tmp_path / "in.json").write_text('{"total": 2, "items": [{"N": 1}, {"N": 2}]}')
    ran = run_chain(tmp_path, "| Read file | | in.json\n| | records | items\n| | keep | total")
    assert ran.rows == [{"N": 1, "total": 2}, {"N": 2, "total": 2}]
