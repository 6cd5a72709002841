"""Clean text, Replace, Extract text, Split column, Split to rows and Merge columns."""

from datetime import date

import pytest

from support.actions import column_of


@pytest.mark.parametrize(
    ("text", "settings", "expected"),
    [
        ("\ufeff a\u00a0\u200bb\r\nc\x07 ", (), "a b c"),
        (" a  b ", ("spaces: trim", "case: upper"), "A  B"),
        ("GB29 NWBK", ("spaces: remove",), "GB29NWBK"),
        ("Crème brûlée (2)", ("remove: accents, punctuation, digits",), "Creme brulee"),
        ("+44 (0)1904", ("remove: non-digits",), "4401904"),
        (417, ("pad to: 5",), "00417"),
        (" ", ("pad to: 5",), None),
    ],
)
def test_clean_text(step, text, settings, expected):
    assert step.values("Clean text", column_of("T", text), "T", *settings) == [expected]


def test_cleaning_every_column_leaves_other_types_alone(step):
    assert step("Clean text", [["*", "N"], [" a ", 1]]) == [["*", "N"], ["a", 1]]


@pytest.mark.parametrize(
    ("values", "settings", "expected"),
    [
        (["a.b", "."], ("find: .",), ["ab", None]),
        (["USD 5"], ('find: "usd "', "with: $1", "ignore case: yes"), ["$15"]),
        (["-", "-1"], ("find: -", "with: 0", "match: whole"), ["0", "-1"]),
        (["St. Stow St."], ("find: St.", "with: Street", "match: word"), ["Street Stow Street"]),
        (["Lee, Ann"], (r"find: (\w+), (\w+)", "with: $2_$1 $", "match: pattern"), ["Ann_Lee $"]),
        ([-999, -9990], ("find: -999",), [None, -9990]),
        ([date(1900, 3, 1)], ("find: 1900-03-01", "with: 2025-01-31"), [date(2025, 1, 31)]),
    ],
)
def test_replace(step, values, settings, expected):
    assert step.values("Replace", column_of("T", *values), "T", *settings) == expected


def test_a_broken_pattern_is_explained(step):
    assert "has 0 groups" in step.refusal("Replace", column_of("T", "a"), "find: a", "with: $5", "match: pattern")
    assert "unclosed group" in step.refusal("Replace", column_of("T", "a"), "find: (a", "match: pattern")


def test_extracting_named_groups_and_whether_they_matched(step):
    rows = column_of("T", "2025-03", "x", None)
    assert step("Extract text", rows, "T", r"pattern: (?<Year>\d+)-(?<Month>\d+)", "matched: Fits") == [
        ["T", "Fits", "Year", "Month"],
        ["2025-03", True, "2025", "03"],
        ["x", False, None, None],
        [None, False, None, None],
    ]


def test_extracting_every_match(step):
    settings = ("T", r"pattern: #(\d)", "into: N", "all matches: yes")
    assert step.values("Extract text", column_of("T", "#1 2 #3"), *settings) == [["1", "3"]]


def test_each_group_needs_a_column(step):
    assert "fills 2 columns" in step.refusal("Extract text", column_of("T", "a"), "T", "pattern: (a)(b)", "into: A")


@pytest.mark.parametrize(
    ("settings", "values", "expected"),
    [
        ((), ["a, b,c", "a", ",b", None], [["a", "b,c"], ["a", None], [None, "b"], [None, None]]),
        (("extra: drop",), ["a,b,c"], [["a", "b"]]),
        (
            ("at: space", "from: end"),
            ["Mary Ann Lee", "Cher", None],
            [["Mary Ann", "Lee"], ["Cher", None], [None, None]],
        ),
        ((r"at: [;|]+", "pattern: yes"), ["a;;b|c"], [["a", "b|c"]]),
        ((r"at: [;|]+", "pattern: yes", "from: end"), ["a;;b|c"], [["a;;b", "c"]]),
        (("quoted: yes",), ['"a,""x""",b', "c"], [['a,"x"', "b"], ["c", None]]),
        (("widths: 2",), ["abcde", "a"], [["ab", "cde"], ["a", None]]),
        (("widths: 2, 1", "extra: drop"), ["abcde"], [["ab", "c"]]),
        (("widths: 2", "from: end"), ["abcde", "a"], [["abc", "de"], [None, "a"]]),
    ],
)
def test_split_column(step, settings, values, expected):
    assert step("Split column", column_of("T", *values), "T", "into: A, B", *settings) == [["A", "B"], *expected]


def test_a_split_can_keep_its_column_but_overwrites_none(step):
    rows = [["T", "Z"], ["a,b", 1]]
    assert step("Split column", rows, "T", "into: A, B", "keep original: yes")[0] == ["T", "A", "B", "Z"]
    assert "two columns called [Z]" in step.refusal("Split column", rows, "T", "into: T, Z")


def test_split_to_rows_with_and_without_blank_pieces(step):
    rows = column_of("T", "a\n \nb", " ")
    assert step.values("Split to rows", rows, "T", "at: line break") == ["a", None, "b", None]
    skipping = step("Split to rows", rows, "T", "at: line break", "into: P", "position: N", "skip blanks: yes")
    assert [row[1:] for row in skipping] == [["P", "N"], ["a", 1], ["b", 2], [None, None]]


def test_merged_values_look_as_they_do_in_a_cell(step):
    rows = [["A", "B", "C", "D"], [2.0, None, date(2025, 3, 1), True]]
    assert step.values("Merge columns", rows, "A, B, C, D", "separator: /", "skip blanks: no") == ["2//2025-03-01/TRUE"]


@pytest.mark.parametrize("way", ["trim: yes", "quoted: yes", "pattern: yes"])
def test_a_last_separator_is_followed_by_a_blank_piece(step, way):
    rows = column_of("A", "a,b,", "a,b", None)
    assert step.values("Split to rows", rows, "A", way) == ["a", "b", None, "a", "b", None]
    assert step("Split column", rows, "A", "into: X, Y", "from: end", way)[1:] == [
        ["a,b", None],
        ["a", "b"],
        [None, None],
    ]


def test_replace_finds_a_number_as_it_shows(step):
    assert step.values("Replace", column_of("A", 0.1 + 0.2, 1.0), "A", "find: 0.3", "with: 5") == [5, 1]
    assert step.values("Replace", column_of("A", 1 / 3), "A", f"find: {1 / 3}", "with: 5") == [5]


def test_every_match_is_found_among_the_text_around_it(step):
    rows = [["T"], ["ab1 cd"], ["x"], [None]]
    found = step("Extract text", rows, "T", r"pattern: \B([a-z])(\d)?", "into: A, B", "all matches: yes")
    assert [row[1:] for row in found[1:]] == [[["b", "d"], ["1", None]], [[], []], [None, None]]


def test_a_separator_is_found_among_the_text_around_it(step):
    rows, settings = [["T"], ["a-b-c"]], ("T", r"at: -\b", "pattern: yes")
    assert step.values("Split to rows", rows, *settings, "quoted: yes") == ["a", "b", "c"]
    assert step("Split column", rows, *settings, "into: A, B", "from: end")[1] == ["a-b", "c"]
