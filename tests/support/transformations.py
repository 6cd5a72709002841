"""One way to use each transformation on one table, for the checks that they must all pass."""

from datetime import date

import polars as pl

ROWS = pl.DataFrame(
    {
        "No": [1, 2, 3, 4, 5, 6],
        "Key": ["b", "a", None, "b", "z", "a"],
        "Qty": [2, 5, 1, 2, 0, None],
        "Text": ["x, y", " é ", None, "x, y", "p, q, r", ""],
        "Day": [date(2025, 3, day) for day in (9, 2, 4, 9, 1, 30)],
        "Json": ['{"a": 1}', '{"a": 2}', None, '{"b": true}', "{", "{}"],
        "Boss": [None, 1, 1, 2, 6, 1],
        "*": [0.5, None, -1.0, 0.5, 1e15, 2.25],
        "List": [[1, 2], [], None, [1, 2], [3], [None]],
        "Record": [{"x": 1}, {"x": None}, None, {"x": 1}, {"x": 2}, {"x": 3}],
    }
)
OTHER = pl.DataFrame(
    {"Key": ["a", "b", "c"], "Day": [date(2025, 3, day) for day in (1, 8, 20)], "Rate": [1.5, 2.0, 3.0]}
)

SETTINGS = {
    "Append": ["with: Other", "source: From"],
    "Bin": ["Qty", "edges: 1, 3"],
    "Calculate": ["[Twice]: [Qty] * 2"],
    "Check": ["[Negative]: SUM([Qty]) >= 0"],
    "Clean text": ["case: upper"],
    "Compare": ["with: Other", "on: No = Rate"],
    "Convert": ["[Qty]: text"],
    "Distinct": ["Key", "count: Count"],
    "Distribute": ["2"],
    "Drop": ["Text"],
    "Expand lists": ["List", "position: Item"],
    "Expect columns": ["Key", "[Qty]: number"],
    "Extract text": ["Text", r"pattern: (\w), (\w)", "into: One, Two"],
    "Fill blanks": ["0", "[Key]: none"],
    "Fill down": ["Qty", "by: Key"],
    "Filter": ["[Qty] > 1"],
    "Flatten": ["Record"],
    "Fuzzy match": ["with: Other", "on: Key"],
    "Group": ["by: Key", "[No]: MIN([No])", "[Total]: SUM([Qty])"],
    "Hash": [],
    "Hierarchy": ["No", "parent: Boss"],
    "Join": ["with: Other", "on: Key"],
    "Keep first": ["1", "by: Key"],
    "Keep last": ["2"],
    "Lookup": ["with: Other", "on: Key", "if missing: 0"],
    "Lookup nearest": ["with: Other", "nearest: Day"],
    "Map values": ["Key", "[a]: Ash", "[b]: Birch"],
    "Match": ["with: Other", "on: Key, Day", "[Day]: 3"],
    "Merge columns": ["Key, Qty, List"],
    "Nest": ["Key, Qty", "into: Both"],
    "Parse JSON": ["Record"],
    "Pivot": ["Key", "by: No", "[Total]: SUM([Qty])"],
    "Profile": [],
    "Promote headers": [],
    "Rename": ["[Qty]: Quantity"],
    "Replace": ["find: x", "with: w"],
    "Row number": ["by: Key"],
    "SQL": ["SELECT No, Qty FROM Input WHERE Qty > 1"],
    "Sample": ["50%"],
    "Select": ["Qty, No"],
    "Set fields": ["[Label]: row ${No}"],
    "Sort": ["No, Key desc"],
    "Split column": ["Text", "into: One, Two"],
    "Split to rows": ["Text"],
    "Switch": ["[Many]: [Qty] > 1"],
    "Transpose": [],
    "Unpivot": ["Qty, Boss"],
    "Validate": ["[Negative]: [Qty] >= 0"],
    "Window": ["by: Key", "order: Day", "[Total]: SUM([Qty])"],
}

FIFTH_ROW_IS_BAD = {
    "Calculate": ["[Each]: [No] / ([No] - 5)"],
    "Extract text": ["Text", "pattern: ^[^p]", "must match: yes"],
    "Filter": ["1 / ([No] - 5) <> 0"],
    "Lookup": ["with: Other", "on: Key", "must match: yes"],
    "Lookup nearest": ["with: Other", "nearest: Day", "direction: either", "on: Key", "must match: yes"],
    "Map values": ["Key", "[a]: Ash", "[b]: Birch", "must match: yes"],
    "Parse JSON": ["Json"],
    "Pivot": ["Key", "by: No", "values: Qty", "headings: a, b"],
    "Split column": ["Text", "into: One, Two", "extra: error"],
    "Validate": ["[Fifth]: [No] <> 5"],
    "Window": ["order: Day", "[Each]: SUM([Qty]) / ([No] - 5)"],
}
"""Once the row with a blank key is left out."""
