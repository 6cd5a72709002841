"""What other ETL tools have as an option of one step can be said in a chain, with no SQL or Python."""

from datetime import date, datetime

import pytest

from support.actions import as_rows, column_of
from support.chains import run_chain

NAMES = [["Name", "Code"], ["Smith", 1], ["Smyth", 2], ["Jones", 3]]
PAIRS = [["Id", "Key", "Value"], [1, "a", 5], [1, "b", 6], [1, "a", 7], [2, "c", 8]]

# The rows, the chain below them, and its result. A chain can also use the step Names.
JOBS = {
    "every close match in one cell": (
        column_of("Typed", "Smithe", "Brown"),
        """| Fuzzy match | with | Names
           | | on | Typed = Name
           | | max edits | 2
           | | matches | 0
           | Group | by | Typed
           | | [Matches] | TEXTJOIN(";", TRUE, [Name])""",
        [["Smithe", "Smith;Smyth"], ["Brown", None]],
    ),
    "a match by sound": (
        column_of("Typed", "Johns", "Smithe"),
        "| Calculate | [Code] | XLOOKUP(SOUNDEX([Typed]), SOUNDEX(Names[Name]), Names[Code])",
        [["Johns", 3], ["Smithe", 1]],
    ),
    "a pivot with its own aggregate for each key": (
        PAIRS,
        """| Group | by | Id
           | | [Total of a] | IF(COUNTIF([Key], "a"), SUMIF([Key], "a", [Value]))
           | | [List of a] | TEXTJOIN(",", TRUE, IF([Key] = "a", [Value]))
           | | [First b] | FIRST(IF([Key] = "b", [Value]), TRUE)""",
        [[1, 12, "5,7", 6], [2, None, None, None]],
    ),
    "a group's different values, sorted and joined": (
        PAIRS,
        """| Sort | | Key desc
           | Group | [Keys] | TEXTJOIN("/", TRUE, IF(OCCURRENCE([Key]) = 1, [Key]))""",
        [["c/b/a"]],
    ),
    "one row of totals for no rows": (
        PAIRS,
        "| Filter | | [Id] > 9\n| Group | [Rows] | ROWS()\n| | [Least] | IF(ROWS(), MIN([Value]))",
        [[0, None]],
    ),
    "neighbouring duplicates only": (
        column_of("Key", "a", "a", "b", "a"),
        "| Row number | restart | Key\n| Filter | | [Row] = 1\n| Drop | | Row",
        [["a"], ["b"], ["a"]],
    ),
    "successive rows side by side": (
        PAIRS,
        "| Drop | | Key\n| Row number | by | Id\n| Pivot | | Row\n| | values | Value",
        [[1, 5, 6, 7], [2, 8, None, None]],
    ),
    "pieces found by their labels": (
        column_of("Text", "b=2, a=1", "b=3"),
        """| Row number
           | Split to rows | | Text
           | Split column | | Text
           | | at | =
           | | into | Label, Value
           | Pivot | | Label
           | | values | Value
           | | headings | a, b""",
        [[1, "1", "2"], [2, None, "3"]],
    ),
    "a value made blank, and a blank filled from another column": (
        PAIRS,
        """| Replace | | Value
           | | find | 7
           | | with | ""
           | Calculate | [Value] | COALESCE([Value], [Id])
           | Select | | Value""",
        [[5], [6], [1], [8]],
    ),
    "a counter that wraps": (
        column_of("Key", "a", "b", "c"),
        "| Calculate | [Turn] | MOD(ROW() - 1, 2) + 1",
        [["a", 1], ["b", 2], ["c", 1]],
    ),
    "months and hours added, with the time kept": (
        column_of("At", datetime(2024, 1, 31, 23, 30)),
        """| Calculate | [Month on] | EDATE([At], 1) + TIMEVALUE([At])
           | | [Hour on] | [At] + 1 / 24
           | | [Seconds] | ROUND(([Hour on] - [At]) * 86400, 0)
           | | [Working days] | NETWORKDAYS([At], [Month on])
           | | [Day] | INT([At])
           | Drop | | At""",
        [[datetime(2024, 2, 29, 23, 30), datetime(2024, 2, 1, 0, 30), 3600, 22, date(2024, 1, 31)]],
    ),
    "halves rounded to even": (
        column_of("N", 2.5, 3.5, -2.5, 2.51),
        "| Calculate | [N] | IF(MOD([N], 1) = 0.5, 2 * ROUND([N] / 2, 0), ROUND([N], 0))",
        [[2], [4], [-2], [3]],
    ),
    "a filter on a list, a pattern and letter case": (
        column_of("Name", "Smith", "smith", "Smythe", "Jones"),
        '| Filter | | OR(EXACT([Name], {"Smith", "Brown"}), COUNTIF(Names[Name], [Name] & "*") = 0)',
        [["Smith"], ["Smythe"]],
    ),
    "a check of types": (
        column_of("Text", "12", "1.5", "x", None),
        """| Validate | [Not whole] | IFERROR(MOD([Text], 1) = 0, FALSE)
           | | on error | skip""",
        [["12"], [None]],
    ),
}


@pytest.mark.parametrize("name", JOBS)
def test_job(tmp_path, name):
    rows, chain, expected = JOBS[name]
    ran = run_chain(tmp_path, chain, tables={"Names": NAMES, "Rows": rows})
    assert ran.status == "ok", ran.report.message
    assert as_rows(ran.frame)[1:] == expected
