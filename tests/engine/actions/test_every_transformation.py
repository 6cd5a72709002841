import polars as pl
import pytest
from polars.testing import assert_frame_equal

from chainsheet.engine.actions.base import Category, Reach
from chainsheet.engine.actions.registry import all_actions, find_action
from support.transformations import FIFTH_ROW_IS_BAD, OTHER, ROWS, SETTINGS

COLUMNS_COME_FROM_THE_ROWS = {"Parse JSON", "Pivot", "Promote headers", "Transpose"}
KEYED_BY_KEY = {"Distinct", "Fill down", "Group", "Keep first", "Row number", "Window"}
ROUTED_TO = {"Distribute": "1", "Switch": "Many"}


def run(step, name, rows, *more, settings=SETTINGS, other=OTHER, **options):
    tables = {"Other": other} if "with: Other" in settings[name] else {}
    return step.run(name, rows, *settings[name], *more, **tables, **options)


def result(applied, name):
    assert applied.status in ("ok", "empty"), applied.report.message
    assert not applied.report.rejected
    return applied.exit(ROUTED_TO[name]) if name in ROUTED_TO else applied.frame


def test_every_transformation_is_covered():
    ours = {
        action.name
        for action in all_actions()
        if action.__module__.startswith("chainsheet.")
        and (action.category.startswith("Transformation") or action.category is Category.BRANCHES)
    }
    assert ours - {"Python"} == set(SETTINGS)


@pytest.mark.parametrize("name", SETTINGS)
def test_on_repeated_keys_and_on_no_rows(step, name):
    stepwise, fused = (run(step, name, ROWS, fused=fused) for fused in (False, True))
    frame = result(stepwise, name)
    assert frame.height
    assert_frame_equal(result(fused, name), frame)
    assert (fused.report.rows_out, fused.report.exits) == (stepwise.report.rows_out, stepwise.report.exits)
    for exit in find_action(name).exits:
        assert_frame_equal(fused.exit(exit), stepwise.exit(exit))
    if frame.schema.get("No") == pl.Int64 and name != "Compare":
        assert frame["No"].drop_nulls().is_sorted()

    empty = result(run(step, name, ROWS.clear(), other=OTHER.clear()), name)
    if name not in ("Profile", "Transpose"):
        assert empty.is_empty()
    if name not in COLUMNS_COME_FROM_THE_ROWS:
        assert empty.schema == frame.schema

    if name in KEYED_BY_KEY or (find_action(name).reach is Reach.ROW and name not in ROUTED_TO):
        first = pl.col("Key") == "b" if name in KEYED_BY_KEY else pl.col("No") <= 3
        pieces = [result(run(step, name, piece), name) for piece in (ROWS.filter(first), ROWS.remove(first))]
        assert_frame_equal(pl.concat(pieces).sort("No", maintain_order=True), frame)


@pytest.mark.parametrize("name", SETTINGS)
def test_on_blanks_with_and_without_a_type(step, name):
    count = 1 if name == "Compare" else 3
    blanks = pl.DataFrame({column: [None] * count for column in ROWS.columns})
    typed = result(run(step, name, pl.DataFrame(blanks.to_dict(), schema=ROWS.schema)), name)
    untyped = result(run(step, name, blanks), name)
    assert typed.height == untyped.height
    if find_action(name).keeps_rows and not find_action(name).exits and name not in ROUTED_TO:
        assert typed.height == count


@pytest.mark.parametrize("name", FIFTH_ROW_IS_BAD)
def test_on_a_bad_row(step, name):
    rows = ROWS.drop_nulls("Key")
    for fused in (False, True):
        applied = run(step, name, rows, settings=FIFTH_ROW_IS_BAD, fused=fused)
        assert applied.frame["No"].to_list() == [1, 2, 4, 6]
        as_it_came = applied.exit("error").select(~pl.selectors.starts_with("error "))
        assert_frame_equal(as_it_came, rows.filter(No=5))
    assert run(step, name, rows, settings=FIFTH_ROW_IS_BAD, read_errors=False).status == "failed"
    blanked = run(step, name, rows, "on error: blank", settings=FIFTH_ROW_IS_BAD, read_errors=False)
    assert (blanked.status, blanked.report.exits["error"]) == ("ok", 1)


def test_whatever_works_row_by_row_streams():
    assert [name for name in SETTINGS if find_action(name).reach is Reach.ROW and not find_action(name).fuses] == []
