"""Every action's worked example is a test."""

import pytest

from chainsheet.engine.actions.registry import all_actions
from chainsheet.engine.values.plain import plain
from support.examples import run_example


def assert_table(frame, expected, *, whole=True):
    header, *rows = expected
    if whole:
        assert frame.columns == list(header)
    assert plain(frame.select(header).rows()) == plain(rows)


@pytest.mark.parametrize("fused", [False, True], ids=["stepwise", "fused"])
@pytest.mark.parametrize("action", all_actions(), ids=lambda action: action.name)
def test_example(action, fused, tmp_path):
    example = action.example
    assert example.after or example.exits or example.fails
    applied = run_example(action, tmp_path, fused=fused)
    if example.fails:
        assert applied.status == "failed"
        assert example.fails in applied.report.message
        return
    if example.after:
        assert_table(applied.frame, example.after)
    for name, rows in example.exits.items():
        assert_table(applied.exit(name), rows, whole=name != "error")


@pytest.mark.parametrize("action", all_actions(), ids=lambda action: action.name)
def test_every_setting_has_help(action):
    assert action.summary().endswith(".")
    assert [spec.name for spec in action.own_settings() if not spec.help] == []
