"""Spaces typed around a setting's value do not get into the rows."""

import pytest
from polars.testing import assert_frame_equal

from support.actions import column_of
from support.transformations import OTHER, ROWS, SETTINGS

MORE = [
    ("Append", ["with: Other", "source: From", "label: Mine"]),
    ("Map values", ["Key", "[a]: Ash", "otherwise: Elm", "if blank: Oak", "into: Tree"]),
    ("Lookup", ["with: Other", "on: No = Rate", "take: Key", "if missing: none"]),
    ("Pivot", ["Key", "by: No", "[First]: FIRST([Text])", "if empty: none"]),
    ("Unpivot", ["Qty, Boss", "name: What"]),
]
SPACES_COUNT = ("Replace", "Extract text", "Switch", "Distribute")


@pytest.mark.parametrize(("name", "settings"), [*(s for s in SETTINGS.items() if s[0] not in SPACES_COUNT), *MORE])
def test_stray_spaces_change_nothing(step, name, settings):
    padded = [": ".join([*parts[:-1], f" {parts[-1]}\u00a0"]) for parts in (each.split(": ", 1) for each in settings)]
    plain, strayed = (step.run(name, ROWS, *typed, Other=OTHER).frame for typed in (settings, padded))
    assert_frame_equal(strayed, plain)


@pytest.mark.parametrize("typed", ['" x "', ' " x " ', "“ x ”"])
def test_quotes_keep_spaces(step, typed):
    assert step.values("Fill blanks", column_of("A", "a", None), f"[A]: {typed}") == ["a", " x "]


@pytest.mark.parametrize("typed", [", ", '", " ', "“, ”"])
def test_a_separator_keeps_its_spaces(step, typed):
    assert step.values("Merge columns", [["A", "B"], ["a", "b"]], "A, B", f"separator: {typed}") == ["a, b"]
