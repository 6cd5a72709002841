"""Chains that run other chains."""

import sqlite3
from contextlib import closing

import pytest

from chainsheet.engine.commands.options import Options
from chainsheet.engine.model.problems import Refused, Severity
from support.chains import book_with, make_book, problems, run_book, run_chain

SALES = {"Sales": [["Shop", "Qty"], ["York", 2], ["Hull", 0], ["York", 5]]}
TIMES = {"Chain Times": "| Calculate | [Qty] | [Qty] * By"}


def quantities(tmp_path, chain, sheets=TIMES, **options):
    return run_chain(tmp_path, chain, tables=SALES, sheets=sheets, **options).frame["Qty"].to_list()


def test_a_field_set_in_one_chain_is_a_name_in_the_next(tmp_path):
    ran = run_chain(
        tmp_path, "| Set fields | [body] | hello\n| Call | | Say", sheets={"Chain Say": "Said | Log | | ${body}!"}
    )
    assert (ran.step("Said").notes, ran.step("Said").chain, ran.step("Said").depth) == (["hello!"], "Say", 1)


def test_a_calls_parameters_hold_in_deeper_calls_and_only_there(tmp_path):
    sheets = {**TIMES, "Chain Outer": "| Call | | Times"}
    assert quantities(tmp_path, "| Call | | Outer\n| | [by] | 10\n| Call | | times", sheets, parameters={"By": 2}) == [
        40,
        0,
        100,
    ]


def test_a_called_chain_is_checked_against_its_callers_columns(tmp_path):
    sheets = {"Chain Sub": "| Rename | [Qtty] | N", "Chain Fine": "| Select | | Shop"}
    found = problems(tmp_path, "| Call | | Sub\n| Call | | Fine | Sales\n| Select | | Qty", tables=SALES, sheets=sheets)
    assert [str(each.cell) for each in found] == ["'Chain Main'!D5", "'Chain Sub'!C2"]


def test_call_if_sends_only_the_rows_for_which_it_holds(tmp_path):
    chain = "C | Call if | | Times\n| | if | [Qty] > {}\n| | [By] | 10"
    assert quantities(tmp_path, chain.format(3)) == [2, 0, 50]
    assert quantities(tmp_path, chain.format(3) + "\n| Finish | | | C.false") == [2, 0]
    assert list(run_chain(tmp_path, chain.format(9), tables=SALES, sheets=TIMES).statuses) == ["Sales", "C"]


@pytest.mark.parametrize(
    ("called", "expected"),
    [
        ("| Select | | Qty", [2, 0, 5]),
        ("| Filter | | [Qty] > 2", [0, 5]),
        ("| Sort | | Qty desc", [5, 0, 2]),
        ("| Group | [Qty] | SUM([Qty])", [7, 0]),
    ],
)
def test_call_if_keeps_rows_in_their_places(tmp_path, called, expected):
    assert quantities(tmp_path, "| Call if | | Sub\n| | if | [Qty] > 0", {"Chain Sub": called}) == expected


def test_for_each_makes_fields_parameters_and_adds_up_the_counts(tmp_path):
    sheets = {"Chain One": "Made | Calculate | [Label] | Shop & Qty"}
    ran = run_chain(tmp_path, "| For each | | One", tables=SALES, sheets=sheets)
    assert ran.frame["Label"].to_list() == ["York2", "Hull0", "York5"]
    assert (ran.step("Made").rows_in, len(ran.report.steps)) == (3, 3)


def test_for_each_group(tmp_path):
    sheets = {"Chain One": "| Group | [Qty] | SUM([Qty])\n| Write sheet | | ${Shop}"}
    ran = run_chain(tmp_path, "| For each | | One\n| | by | shop", tables=SALES, sheets=sheets)
    assert (ran.sheet("York"), ran.sheet("Hull")) == ([("Qty",), (7,)], [("Qty",), (0,)])


def test_for_each_on_no_rows_runs_nothing_and_keeps_the_called_chains_columns(tmp_path):
    sheets = {"Chain One": "| Calculate | [New] | 1\n| Write file | | never.csv"}
    ran = run_chain(tmp_path, "| Filter | | FALSE\n| For each | | One\n| Select | | New", tables=SALES, sheets=sheets)
    assert (ran.status, ran.frame.columns) == ("empty", ["New"])
    assert not (tmp_path / "never.csv").exists()


def test_a_row_whose_call_fails_can_be_a_bad_row_and_its_writes_are_dropped(tmp_path):
    sheets = {"Chain One": "| Write sheet | | Out\n| | mode | append\n| Calculate | [N] | 1 / [Qty]"}
    ran = run_chain(tmp_path, "E | For each | | One\n| Finish | | | E.error", tables=SALES, sheets=sheets)
    assert ran.frame["Shop"].to_list() == ["Hull"]
    assert ran.sheet("Out")[1:] == [("York", 2), ("York", 5)]


def test_repeat_until_has_a_cap(tmp_path):
    chain = "| Repeat until | | Times\n| | [By] | 2\n| | until | SUM([Qty]) > 50\n| | max turns | {}"
    assert quantities(tmp_path, chain.format(3)) == [16, 0, 40]
    assert "after 2 turns" in run_chain(tmp_path, chain.format(2), tables=SALES, sheets=TIMES).report.message


def test_a_field_can_name_the_chain(tmp_path):
    sheets = {
        "Chain For York": "| Calculate | [Qty] | [Qty] + 100",
        "Chain For Hull": "| Calculate | [Qty] | [Qty] - 1",
    }
    path = book_with(tmp_path, "| Call | | For ${Shop}", tables=SALES, sheets=sheets)
    assert run_book(path, ()).frame["Qty"].to_list() == [102, 105, -1]


def test_a_chain_in_another_workbook_has_its_own_folder_parameters_and_sheets(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "extra.csv").write_text("Qty\n1\n")
    other = {
        "Chain Times": "X | Read file | | extra.csv\n| Calculate | [Qty] | [Qty] * By | Input, X\n| Write sheet | | Copy",
        "ETL Parameters": [["Name", "Value"], ["By", 3]],
    }
    path = make_book(tmp_path / "lib" / "other.xlsx", other)
    assert quantities(tmp_path, "| Call | | Times\n| | workbook | lib/other.xlsx", parameters={"By": 100}) == [
        6,
        0,
        15,
        3,
    ]
    from support.chains import sheet_rows

    assert len(sheet_rows(path, "Copy")) == 5


def test_a_circle_is_found_by_validation_and_shown_as_a_path(tmp_path):
    sheets = {"Chain A": "| Call | | B", "Chain B": "| Read file | | unknown.csv\n| For each | | A"}
    (problem,) = problems(tmp_path, "| Call | | A", sheets=sheets)
    assert str(problem).startswith("'Chain B'!D3: these chains call each other in a circle: A > B > A.")


def test_a_workbook_of_nothing_but_a_circle_says_so(tmp_path):
    with pytest.raises(Refused, match="Main > Main"):
        run_book(book_with(tmp_path, "| Call | | Main"), ())


def test_a_failure_deep_in_a_call_names_the_whole_path_and_the_cell(tmp_path):
    sheets = {"Chain A": "| For each | | B", "Chain B": "| Log | | hi\n| Calculate | [N] | 1 / Qty"}
    message = run_chain(tmp_path, "| Call | | A", tables=SALES, sheets=sheets).report.message
    assert message.startswith(
        "'Chain Main'!D3: in A, 'Chain A'!D2: for Shop = Hull, Qty = 0: in B, 'Chain B'!D3: 1 bad row."
    )


def test_calls_nest_a_hundred_deep_and_no_deeper(tmp_path):
    def nested(depth):
        return {f"Chain C{at}": f"| Call | | C{at + 1}" if at < depth else "| Finish" for at in range(1, depth + 1)}

    assert quantities(tmp_path, "| Call | | C1", nested(100)) == [2, 0, 5]
    assert "more than 100 deep" in problems(tmp_path, "| Call | | C1", sheets=nested(101))[0].message


def test_run_alone_a_callers_field_is_blank_with_a_warning_and_nothing_is_written(tmp_path):
    sheets = {"Chain Say": "| Set fields | [Text] | <${body}>\n| Write file | | out.csv"}
    path = book_with(tmp_path, "| Set fields | [body] | hello\n| Call | | Say", sheets=sheets)
    ran = run_book(path, ["Say"])
    assert ran.rows == [{"Text": "<>"}]
    assert [problem.severity for problem in ran.report.problems] == [Severity.WARNING]
    assert not (tmp_path / "out.csv").exists()


def test_but_a_name_that_no_caller_supplies_is_still_an_error(tmp_path):
    path = book_with(
        tmp_path, "| Set fields | [body] | hello\n| Call | | Say", sheets={"Chain Say": "| Log | | ${bdy}"}
    )
    with pytest.raises(Refused, match="no field or parameter 'bdy'"):
        run_book(path, ["Say"])


def test_all_runs_every_uncalled_chain_with_writers_first(tmp_path):
    sheets = {
        "Chain Middle": "| Read file | | made-*.csv\n| Call | | Times\n| Write sheet | | Stage",
        "Chain First": '| Records | | {"Qty": 4}\n| Write file | | made-${By}.csv',
        **TIMES,
    }
    path = book_with(tmp_path, "| Read sheet | | Stage\n| Write sheet | | Out", sheets=sheets, parameters={"By": 2})
    with pytest.raises(Refused, match="Choose from Main, Middle, First"):
        run_book(path, ())
    assert run_book(path, (), all_chains=True).report.chains == ["First", "Middle", "Main"]
    assert run_book(path, (), all_chains=True, options=Options({"By": "3"})).sheet("Out") == [("Qty",), (12,), (12,)]


@pytest.mark.parametrize("read", ["made", "made/", "MADE/*.CSV", "Made/One.csv", "Made", "made/**/*.csv", "**/one.csv"])
def test_all_runs_a_writer_before_a_reader_of_its_folder(tmp_path, read):
    (folder := tmp_path / "Sales [2025]").mkdir()
    sheets = {"Chain First": '| Records | | {"Qty": 4}\n| Write file | | made/one.csv'}
    ran = run_book(
        book_with(folder, f"| Read file | | {read}\n| Write sheet | | Out", sheets=sheets), (), all_chains=True
    )
    assert ran.report.chains == ["First", "Main"]
    assert ran.sheet("Out") == [("Qty",), (4,)]


@pytest.mark.parametrize("dry_run", [True, False])
def test_a_dry_run_does_not_read_what_it_has_not_written(tmp_path, dry_run):
    (tmp_path / "stage.csv").write_text("Qty\n1\n")
    chain = '| Records | | {"Qty": 4}\n| Write file | | stage.csv\nAgain | Read file | | stage.csv'
    ran = run_chain(tmp_path, chain, dry_run=dry_run)
    assert "which a real run writes first" in ran.report.message if dry_run else ran.rows == [{"Qty": 4}]


@pytest.mark.parametrize(("table", "is_refused"), [("Stage", True), ("prices", False)])
def test_a_dry_run_may_read_another_table_of_a_database_that_it_has_not_written(tmp_path, table, is_refused):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database:
        database.executescript("CREATE TABLE stage (Qty INT); CREATE TABLE prices AS SELECT 7 AS Qty")
    chain = f"""
    | Records | | {{"Qty": 4}}
    | Write SQL | | stage
    | | connection | sqlite:///shop.db
    | | mode | append
    | Read SQL | | SELECT * FROM {table}
    | | connection | sqlite:///shop.db
    """
    ran = run_chain(tmp_path, chain, dry_run=True)
    assert "which a real run writes first" in ran.report.message if is_refused else ran.rows == [{"Qty": 7}]


def test_a_dry_run_may_attach_a_file_that_it_has_not_written(tmp_path):
    (tmp_path / "stage.csv").write_text("Qty\n1\n")
    chain = """
    | Records | | {"Qty": 4}
    | Write file | | stage.csv
    | Send mail | | ops@example.com
    | | subject | Stock
    | | attachments | stage.csv
    """
    assert run_chain(tmp_path, chain, dry_run=True).report.status == "ok"
