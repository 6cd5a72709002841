"""How rows and outcomes pass between steps, with steps run one by one and fused."""

import functools

import pytest

from chainsheet.engine.model.problems import InvalidChain, Severity
from support import chains
from support.chains import all_problems, problems

SALES = {"Sales": [["SKU", "Qty"], ["A", 2], ["B", 0], ["C", 5]]}
FAIL = "Bad | Fail | | boom"


@pytest.fixture(params=[False, True], ids=["stepwise", "fused"])
def run(request, tmp_path):
    return functools.partial(chains.run_chain, tmp_path, tables=SALES, fused=request.param)


def skus(ran):
    return "".join(ran.frame["SKU"])


def test_the_first_step_gets_one_row_with_no_columns(run):
    assert run("| Calculate | [A] | 1", tables={}).rows == [{"A": 1}]


def test_links_point_only_upward(tmp_path):
    (problem,) = problems(tmp_path, "A | Finish | | | B\nB | Finish | | | Sales", tables=SALES)
    assert "links point only upward" in problem.message


def test_several_inputs_are_appended_by_name_and_a_link_can_be_off(run):
    tables = {**SALES, "More": [["qty", "Note"], [1.5, "x"]], "Unused": [["Z"], [1]]}
    ran = run("| Finish | | | Sales, More, #Unused", tables=tables)
    assert ran.rows[2:] == [{"SKU": "C", "Qty": 5, "Note": None}, {"SKU": None, "Qty": 1.5, "Note": "x"}]


def test_a_step_whose_links_are_all_off_is_skipped(run):
    assert run("| Finish | | | #Sales").statuses["Finish"] == "skipped"


def test_every_reader_gets_all_rows_and_the_work_is_done_once(run):
    ran = run("R | Calculate | [R] | RAND()\nA | Select | | R\nB | Select | | R | R\n| Finish | | | A, B")
    values = ran.frame["R"].to_list()
    assert len(set(values)) == 3
    assert values[:3] == values[3:]


def test_true_and_false_exits(run):
    ran = run("F | Filter | | [Qty] > 0\n| Finish | | | F.FALSE, F.true")
    assert skus(ran) == "BAC"
    assert (ran.step("F").rows_in, ran.step("F").rows_out, ran.step("F").filtered) == (3, 2, 1)


def test_switch_takes_the_first_case_that_holds_and_does_not_work_out_later_ones(run):
    ran = run("S | Switch | [None] | [Qty] = 0\n| | [Small] | 1 / [Qty] > 0.3\n| Finish | | | S.other, S.small, S.None")
    assert skus(ran) == "CAB"
    assert (ran.step("S").status, ran.step("S").exits) == ("ok", {"None": 1, "Small": 1, "other": 1})


def test_distribute_deals_rows_in_turn(run):
    assert skus(run("D | Distribute | | 2\n| Finish | | | D.2, D.1")) == "BAC"


def test_a_router_is_empty_only_if_nothing_came_in(run):
    assert run("| Filter | | FALSE\nD | Distribute | | 2").statuses["D"] == "empty"


@pytest.mark.parametrize(
    "above",
    [
        "| Switch | [A] | TRUE",
        "| Distribute | | 2",
        "F | Filter | | TRUE\n| Write sheet | | Rest | F.false",
        'Other | Records | | {"SKU": "A"}',
    ],
)
def test_a_blank_from_is_an_error_where_it_would_surprise(tmp_path, above):
    below = "| Lookup | with | Other\n| | on | SKU" if "Other" in above else "| Select | | SKU"
    (problem,) = problems(tmp_path, f"{above}\n{below}", tables=SALES)
    assert problem.cell.column == 5
    assert "From cannot be blank" in problem.message


@pytest.mark.parametrize("below", ['| Records | | {"A": 1}', "| Log | | hello | | Sales.ok"])
def test_but_not_on_a_source_or_a_step_with_a_when(tmp_path, below):
    assert problems(tmp_path, f"| Distribute | | 2\n{below}", tables=SALES) == []


def test_a_source_with_a_from_is_read_for_each_row_and_gets_its_fields(run, tmp_path):
    for sku in "AC":
        (tmp_path / f"{sku}.csv").write_text(f"Part\n{sku}1\n{sku}2\n")
    ran = run("Kept | Filter | | [Qty] > 0\n| Read file | | ${SKU}.csv | Kept")
    assert ran.frame.rows() == [("A1", "A", 2), ("A2", "A", 2), ("C1", "C", 5), ("C2", "C", 5)]
    ran = run("R | Read file | | ${SKU}.csv | Sales\n| Finish | | | R.error")
    assert (skus(ran), ran.step("R").rows_out) == ("B", 4)


def test_a_pattern_that_matches_no_file_is_a_failure(run):
    assert run("| Read file | | *.csv").status == "failed"


@pytest.mark.parametrize(
    ("when", "runs"),
    [
        ("Sales.ok", True),
        ("Sales.empty", False),
        ("None.empty", True),
        ("None.ok", False),
        ("None.success and Sales.success", True),
        ("None.ok and Sales.ok", False),
        ("None.ok OR Sales.ok", True),
        ("Sales.ok or None.ok and Sales.empty", True),
        ("Sales.failed", False),
        ("failed", False),
        ("always", True),
    ],
)
def test_when(run, when, runs):
    ran = run(f"None | Filter | | FALSE\nIt | Log | | hello | | {when}")
    assert ran.step("It").notes == (["hello"] if runs else [])
    assert (ran.statuses["It"] != "skipped") == runs


def test_with_a_when_a_blank_from_is_the_first_step_named(run):
    assert skus(run("None | Filter | | FALSE\n| Finish | | | | Sales.ok and None.empty")) == "ABC"


def test_a_step_that_rejected_everything_is_not_empty(run):
    assert run("V | Validate | [No] | FALSE\n| | on error | skip").statuses["V"] == "ok"


def test_an_empty_table_keeps_its_columns_and_flows_on(run):
    ran = run("| Filter | | FALSE\n| Calculate | [B] | [Qty] * 2\n| Write sheet | | Out")
    assert ran.status == "empty"
    assert ran.sheet("Out")[0] == ("SKU", "Qty", "B")


def test_a_handler_gets_one_row_about_the_first_failed_step(run):
    ran = run(f"{FAIL}\n| Write sheet | | Why | | failed")
    assert ran.status == "failed"
    assert ran.sheet("Why") == [("step", "status", "message", "rows"), ("Bad", "failed", "'Chain Main'!D3: boom", 0)]


def test_with_no_failure_the_row_is_about_the_step_above(run):
    assert run("H | Log | | ${step} ${status} ${rows} | | always").step("H").notes == ["Sales ok 3"]


def test_a_failure_stops_all_but_handlers_and_what_they_feed(run):
    ran = run(f"{FAIL}\nOther | Finish | | | Sales\nH | Select | | step | | Bad.failed\nFed | Log | | ${{step}}")
    assert ran.statuses == {"Sales": "ok", "Bad": "failed", "Other": "skipped", "H": "ok", "Fed": "ok"}


def test_with_continue_all_that_it_does_not_feed_goes_on_and_half_the_data_is_never_written(run):
    chain = f"{FAIL}\n| | on failure | continue\nNext | Log | | hi\nHalf | Write sheet | | Half | Sales, Next\nWhole | Write sheet | | Whole | Sales"
    ran = run(chain)
    assert ran.statuses == {"Sales": "ok", "Bad": "failed", "Next": "skipped", "Half": "skipped", "Whole": "ok"}
    assert ran.status == "ok"
    assert len(ran.sheet("Whole")) == 4


def test_a_branch_that_was_not_taken_does_not_hold_back_a_merge(run):
    assert (
        skus(run("No | Select | | SKU | | Sales.empty\nYes | Select | | SKU | | Sales.ok\n| Finish | | | No, Yes"))
        == "ABC"
    )


def test_bad_rows_leave_as_they_came_in_with_their_reasons_and_origin(run, tmp_path):
    (tmp_path / "in.csv").write_text("SKU,Qty\nA,2\nB,0\n")
    ran = run(
        "| Read file | | in.csv\nC | Calculate | [SKU] | LOWER([SKU])\n| | [Qty] | 10 / [Qty]\n| | [Next] | 1 / [Qty]\n| Finish | | | C.error"
    )
    (row,) = ran.rows
    assert "divided by 0" in row.pop("error message")
    assert row == {
        "SKU": "B",
        "Qty": 0,
        "error step": "C",
        "error column": "Qty",
        "error code": "#DIV/0!",
        "error count": 1,
        "error file": "in.csv",
        "error row": 3,
    }
    assert (ran.step("C").rows_out, ran.step("C").rejected) == (1, 1)


@pytest.mark.parametrize("reader", ["", "| Finish | | | C.error | | x", "| Finish | | | #C.error"])
def test_bad_rows_that_no_enabled_step_reads_fail_the_step(run, reader):
    ran = run(f"C | Calculate | [A] | 1\n| | [B] | 1 / [Qty]\n{reader}")
    assert ran.report.message.startswith("'Chain Main'!D4: 1 bad row.")


def test_on_error_skip_and_blank_count_and_log(run):
    skipped = run("C | Calculate | [B] | 10 / [Qty]\n| | on error | skip")
    assert (skus(skipped), skipped.step("C").rejected) == ("AC", 1)
    assert skipped.step("C").message.startswith("Left out: 1 bad row.")
    blanked = run("C | Calculate | [B] | 10 / [Qty]\n| | on error | blank")
    assert blanked.frame["B"].to_list() == [5, None, 2]
    assert blanked.step("C").message.startswith("Kept with blanks: 1 bad row.")


@pytest.mark.parametrize(("most", "status"), [("1", "ok"), ("0", "failed"), ("34%", "ok"), ("33 %", "failed")])
def test_max_errors(run, most, status):
    assert run(f"C | Calculate | [B] | 1 / [Qty]\n| | max errors | {most}\n| Log | | hi | C.error").status == status


def test_retries_try_a_failed_step_again(run, monkeypatch, tmp_path):
    monkeypatch.setattr(
        "chainsheet.engine.model.report.Monitor.wait", lambda *_: (tmp_path / "late.csv").write_text("A\n1\n") < 0
    )
    ran = run("R | Read file | | late.csv\n| | retries | 2")
    assert ran.rows == [{"A": 1}]
    assert [note.partition(":")[0] for note in ran.step("R").notes] == ["Tried again after"]


def test_validate_runs_all_rules_and_an_unworkable_one_counts_only_if_none_failed_before(run):
    rules = 'V | Validate | [Not A] | [SKU] <> "A"\n| | [Small] | 10 / [Qty] < 3\n| Finish | | | V.error'
    assert run(rules).frame.select("error message", "error count").rows() == [("Not A; Small", 2), ("Small", 1)]
    assert run(rules.replace('"A"', '"B"')).frame["error message"].to_list() == ["Small", "Not A"]
    each_rule = run(rules.replace("\n| Finish", "\n| | each | rule\n| Finish"))
    assert each_rule.frame.select("SKU", "error message").rows() == [("A", "Not A"), ("A", "Small"), ("B", "Small")]
    assert each_rule.step("V").rejected == 2


def test_a_step_above_can_configure_validate(run):
    chain = "V | Validate | [Unknown] | COUNTIF(Allowed[SKU], [SKU]) > 0 | Sales\n| | on error | skip"
    assert skus(run(chain, tables={**SALES, "Allowed": [["SKU"], ["C"], ["A"]]})) == "AC"


@pytest.mark.parametrize(
    ("before", "rule", "status"),
    [
        ("TRUE", "SUM([Qty]) = 7", "ok"),
        ("TRUE", "SUM([Qty]) = 8", "failed"),
        ("TRUE", "[Qty] > 0", "failed"),
        ("FALSE", "[Qty] > 0", "empty"),
        ("FALSE", "SUM([Qty]) = 7", "failed"),
        ("FALSE", "ROWS() = 0", "empty"),
    ],
)
def test_check(run, before, rule, status):
    assert run(f"| Filter | | {before}\n| Check | [Wrong] | {rule}").status == status


def test_after_a_failure_sheets_keep_their_last_good_rows_and_outside_writes_are_listed(tmp_path):
    from chainsheet.engine.commands.options import Options

    chain = "| Filter | | [Qty] >= Least\n| Write sheet | | Out\n| Write file | | out.csv\n| Check | [Few] | ROWS() = 3"
    path = chains.book_with(tmp_path, chain, tables=SALES, parameters={"Least": 0})
    good = chains.run_book(path).sheet("Out")
    ran = chains.run_book(path, options=Options({"Least": "5"}))
    assert ran.status == "failed"
    assert ran.sheet("Out") == good
    assert any(row[2] == "(written)" and "out.csv" in row[-1] for row in ran.sheet("ETL Log")[:12])


@pytest.mark.parametrize("target", ["Write sheet | | Out", "Write file | | out.csv"])
def test_replacing_one_target_twice_is_an_error(run, target):
    with pytest.raises(InvalidChain, match="already replaced"):
        run(f"| {target}\n| {target}")
    assert "already replaced" in run(f"| {target}\n| {target} | | Sales.ok").report.message
    assert run(f"| {target} | | Sales.empty\n| {target} | | Sales.ok").status == "ok"


def test_the_result_is_what_reaches_finish(run):
    assert skus(run("| Filter | | [Qty] > 0\n| Finish\n| Filter | | [Qty] > 3")) == "AC"


def test_else_the_last_step_that_ran_and_is_not_on_a_handlers_or_an_error_branch(run):
    chain = "V | Validate | [Zero] | [Qty] > 0\n| Select | | Qty | V.error\n| Log | | hi\n| Log | | bye | | always\n| Drop | | SKU | | V.empty"
    assert skus(run(chain)) == "AC"


def test_a_chain_with_no_target_warns_and_its_result_goes_to_the_preview_sheet(run):
    ran = run("| Select | | SKU")
    assert [problem.severity for problem in ran.report.problems] == [Severity.WARNING]
    assert [row[1] for row in ran.sheet("ETL Preview")[-4:]] == ["SKU", "A", "B", "C"]


def test_strict_makes_a_missing_source_target_or_finish_an_error(tmp_path):
    found = problems(tmp_path, "| Calculate | [A] | 1", parameters={"Strict": "yes"})
    assert sorted(each.message.split()[4] for each in found) == ["Finish,", "source,", "target,"]
    assert all_problems(tmp_path, "| Write sheet | | Out\n| Finish", tables=SALES, parameters={"strict": True}) == []


def test_run_to_step_runs_everything_down_to_it_for_real(run, tmp_path):
    ran = run(
        "| Write file | | a.csv\nHere | Select | | SKU | Sales\n| Write file | | b.csv\n| Nonsense", to_step="here"
    )
    assert list(ran.statuses) == ["Sales", "Write file", "Here"]
    assert [path.name for path in tmp_path.glob("*.csv")] == ["a.csv"]


def test_a_dry_run_writes_only_the_products_own_sheets(run, tmp_path):
    import openpyxl

    ran = run("| Write file | | a.csv\n| Write sheet | | Out", dry_run=True)
    assert openpyxl.load_workbook(ran.path).sheetnames == ["Chain Main", "ETL Preview", "ETL Log"]
    assert not (tmp_path / "a.csv").exists()


def test_results_that_do_not_fit_fail_their_step_and_the_log_says_so(run):
    ran = run("W | Write sheet | | Out", sheets={"Out": [[], [], [None, "my note"]]})
    assert (ran.status, ran.statuses["W"]) == ("failed", "failed")
    assert "B3" in ran.sheet("ETL Log")[1][-1]
    assert ran.sheet("Out")[2] == (None, "my note")
