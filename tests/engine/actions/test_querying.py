import pytest

from support.chains import run_chain

SALES = [["Branch", "Net sales"], ["York", 5], ["Hull", 9], ["York", 7]]


def test_names_match_in_any_case_and_other_steps_can_be_joined(step):
    query = "select region, count(*) AS N, sum([net sales]) AS S from input join towns using (branch) group by region"
    towns = [["Branch", "Region"], ["York", "North"], ["Hull", "East"]]
    assert step("SQL", SALES, query, "with: Towns", Towns=towns) == [
        ["Region", "N", "S"],
        ["East", 1, 9],
        ["North", 2, 12],
    ]


@pytest.mark.parametrize(
    ("test", "branch", "count"),
    [
        ("= ${Town}", "York", 2),
        ("= '${Town}'", "York", 2),
        ("LIKE '${Town}%'", "Yo", 2),
        ("= '${Town}'", "St John's", 0),
    ],
)
def test_a_parameter_stays_a_value(tmp_path, test, branch, count):
    chain = [["", "SQL", "", f"SELECT * FROM Input WHERE Branch {test}"]]
    assert len(run_chain(tmp_path, chain, tables={"Sales": SALES}, parameters={"Town": branch}).rows) == count


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM read_csv('{}')",
        "SELECT * FROM '{}'",
        "SELECT * FROM Input WHERE Branch IN (SELECT Branch FROM read_csv('{}'))",
        "COPY Input TO '{}'",
    ],
)
def test_files_are_out_of_reach(step, tmp_path, query):
    file = tmp_path / "other.csv"
    file.write_text("Branch\nYork\n")
    assert "query" in step.refusal("SQL", SALES, query.format(file.as_posix()))
    assert file.read_text() == "Branch\nYork\n"


def test_a_mistake_is_a_message(step):
    assert "Profit" in step.refusal("SQL", SALES, "SELECT Profit FROM Input")
    assert "cannot be run" in step.refusal("SQL", SALES, "SELECT FROM WHERE (")
    assert "SELECT" in step.refusal("SQL", SALES, "[")
    for nothing in (" ", "-- to do", '" "'):
        assert "query" in step.refusal("SQL", SALES, nothing)


def test_dividing_by_zero_makes_a_bad_row(step):
    applied = step.run("SQL", [["A", "B"], [1.0, 0.0], [1.0, 2.0]], "SELECT A / B AS C FROM Input")
    assert applied.rows == [{"C": 0.5}]
    assert applied.report.rejected == 1
