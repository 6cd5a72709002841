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


@pytest.mark.parametrize("value", ["N * N", "SUM(N * 2000000000)"])
def test_whole_numbers_do_not_wrap_round(tmp_path, value):
    rows = {"Rows": [["N"], [4_000_000_000], [4_000_000_000]]}
    ran = run_chain(tmp_path, f"| SQL | | SELECT {value} AS Big FROM Input", tables=rows)
    assert "[Big] is too large for a whole number" in ran.report.message


def test_the_room_for_products_changes_no_ordinary_result(tmp_path):
    query = (
        "SELECT N * 2 AS A, N / 2 AS B, N % 2 AS C, N * 1.5 AS D, LEFT('abcdef', N) AS E, SUBSTR('abcdef', N, N) AS F, "
        "POWER(N, 2) AS G, SUM(N) OVER (ORDER BY N) AS H, AVG(N) OVER () AS I, ROUND(N * 0.5, 1) AS J, "
        "CAST(N AS TEXT) AS K, ABS(-N) AS L, N * 1.0 * 4000000000 * 4000000000 AS M FROM Input WHERE N IN (3, 4)"
    )
    (row,) = run_chain(tmp_path, f"| SQL | | {query}", tables={"Rows": [["N"], [3], [5]]}).frame.rows()
    assert row == (6, 1.5, 1, 4.5, "abc", "cde", 9, 3, 3.0, 1.5, "3", 3, 4.8e19)


@pytest.mark.parametrize("value", ["N + 1", "0 - N - 2", "ABS(-N - 1)", "CAST(N AS BIGINT) + 1", "N::int8 + N::int8"])
def test_sums_and_differences_do_not_wrap_round(step, value):
    assert "[Big] is too large" in step.refusal("SQL", [["N"], [2**63 - 1]], f"SELECT {value} AS Big FROM Input")


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SELECT SUM(CASE WHEN N > 0 THEN 2000000000 ELSE 0 END) FROM Input", 4_000_000_000),
        ("SELECT SUM(IF(N IN (3, 5), -2000000000, 0)) FROM Input", -4_000_000_000),
        ("SELECT SUM(Fee) FROM (SELECT N, 2000000000 AS Fee FROM Input) AS Fees", 4_000_000_000),
        ("SELECT MAX(CAST(N AS INT) * 2000000000) FROM Input", 10_000_000_000),
        ("SELECT MAX(POWER(N - 1, 70)) FROM Input", 2.0**140),
        ("SELECT SUM(CASE WHEN N > 3 THEN ROUND(N * 1.253e0, 1) ELSE 1e-1 + 0.5 END) FROM Input", pytest.approx(6.9)),
    ],
)
def test_typed_numbers_and_casts_have_room_too(step, query, expected):
    assert step.values("SQL", [["N"], [3], [5]], query) == [expected]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SELECT N + 1 AS A FROM Input GROUP BY N + 1", [4, 6]),
        ("SELECT N % 2 AS A FROM Input GROUP BY N % 2", [1]),
        ("SELECT CAST(N / 2 AS INT) AS A FROM Input GROUP BY CAST(N / 2 AS INT)", [1, 2]),
        ("SELECT CASE (N) WHEN 3 THEN 1 ELSE 2 END AS A FROM Input ORDER BY 1 DESC LIMIT 1", [2]),
        ("SELECT IF(DATE '2025-01-02' - INTERVAL 1 DAY < DATE '2025-01-02', N, 0) AS A FROM Input", [3, 5]),
    ],
)
def test_room_leaves_groups_places_and_intervals_alone(step, query, expected):
    assert step.values("SQL", [["N"], [3], [5]], query) == expected


def test_days_cast_to_int_do_not_pass_as_microseconds(step):
    query = "SELECT CAST(DATE '2025-01-09' - DATE '2025-01-01' AS INT) AS A FROM Input"
    assert "cannot be run" in step.refusal("SQL", [["N"], [3]], query)
