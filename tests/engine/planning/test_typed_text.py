"""Whatever is typed into a chain sheet, the outcome is a value or a problem at a cell."""

import contextlib
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chainsheet.engine.actions.base import settings_of
from chainsheet.engine.actions.registry import all_actions
from chainsheet.engine.model.links import Link, parse_links, parse_when
from chainsheet.engine.model.problems import ChainsheetError
from chainsheet.engine.model.template import parse_template
from support.chains import all_problems

MARKS = st.lists(st.sampled_from([*"[].,#${}: a", "and", " or ", "ok", "failed", "param", "\n"]), max_size=14).map(
    "".join
)


@settings(max_examples=400)
@given(MARKS | st.text(max_size=20))
def test_links_conditions_and_templates_parse_or_say_why_not(text):
    for parse in (parse_links, parse_when, parse_template):
        with contextlib.suppress(ChainsheetError):
            assert parse(text) is not None


@given(st.text("ab .,#", min_size=1).map(str.strip).filter(bool), st.sampled_from(["", "error", "a.b"]), st.booleans())
def test_a_link_reads_back_as_it_is_written(step, exit, off):
    assert parse_links(f"{Link(step, exit, off)}, Other") == (Link(step, exit, off), Link("Other"))


VALUES = [
    *(
        "A",
        "B",
        "A, B",
        "[A]",
        "T",
        "T.error",
        "Input",
        "A desc",
        "A = B",
        "text",
        "date",
        "1",
        "0",
        "-1",
        "1e400",
        "yes",
    ),
    *(
        "[A] > 1",
        "SUM([A])",
        "T[A]",
        '{"a": [1]}',
        "[",
        "(",
        "*",
        "${A}",
        "${",
        "=A1",
        ",",
        " ",
        "\\",
        "é東",
        2.5,
        True,
        None,
    ),
]


@pytest.mark.parametrize("action", all_actions(), ids=lambda action: action.name)
def test_any_values_in_any_actions_settings(tmp_path, action):
    chance, rows = random.Random(action.name), []
    for _ in range(25):
        specs = [spec for spec in settings_of(action) if spec.required or chance.random() < 0.2]
        names = [chance.choice(["[A]", "[B]", "[New]"]) if spec.bracketed else spec.name for spec in specs]
        given_ = [[name, chance.choice([*spec.choices] or VALUES)] for name, spec in zip(names, specs, strict=True)]
        rows += [[None, action.name, None, None, "T"], *([None, None, *setting] for setting in given_)]
    found = all_problems(tmp_path, rows, tables={"T": [["A", "B"], [1, "x"]]}, trust=False)
    assert [
        str(problem) for problem in found if problem.cell is None or "could not be worked out" in problem.message
    ] == []
