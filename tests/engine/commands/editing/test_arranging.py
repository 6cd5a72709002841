import pytest

from chainsheet.engine.commands.editing import ClearChain, DeleteSteps, MoveSteps
from support.editing import HEADER, chain

FIVE = "\n".join(f"{name} | Sort | | x\n | | [{name}] | y" for name in "abcde")


@pytest.mark.parametrize(
    ("steps", "to", "order"),
    [
        ("c", "up", "acbde"),
        ("bd", "up", "badce"),
        ("abd", "up", "abdce"),
        ("bc", "down", "adbce"),
        ("ae", "down", "bacde"),
        ("ce", "top", "ceabd"),
        ("ac", "bottom", "bdeac"),
        ("ae", 2, "bcaed"),
        ("a", "up", "abcde"),
    ],
)
def test_steps_move_with_all_their_rows(tmp_path, steps, to, order):
    book = chain(tmp_path, FIVE)
    edited = book.do(MoveSteps("A", list(steps), to))
    assert book.body() == [line for name in order for line in (f"{name}|Sort||x", f"||[{name}]|y")]
    assert "".join(edited.steps) == steps


def test_the_users_cells_travel_and_what_lies_apart_stays(tmp_path):
    text = "a | Sort | | x | | | Ann\n | | | | | | and more\n\nb | Drop | | y | | | Bob\n\n | | | | | | my workings"
    book = chain(tmp_path, text, header=HEADER + " | Owner")
    book.do(MoveSteps("A", ["a"], "bottom"))
    assert book.body() == ["", "b|Drop||y|||Bob", "a|Sort||x|||Ann", "||||||and more", "", "||||||my workings"]
    book.do(ClearChain("A"))
    assert book.body() == ["", "", "||||||my workings"]


@pytest.mark.parametrize(
    "reader",
    [
        "r | Sort | | x | a",
        "r | Finish | | | | a.ok",
        "r | Join | with | a",
        "r | Filter | | a[x] > 1",
        "r | Log | | ${a.rows}",
    ],
)
def test_a_move_or_delete_that_breaks_a_link_says_so(tmp_path, reader):
    text = f"a | Sort | | x\nb | Sort | | x\n{reader}"
    assert chain(tmp_path, text).do(MoveSteps("A", ["a"], "down")).notes == ()
    (moved,) = chain(tmp_path, text).do(MoveSteps("A", ["r"], "top")).notes
    assert moved.startswith("'Chain A'!A2: r uses a, which is now below it.")
    (deleted,) = chain(tmp_path, text).do(DeleteSteps("A", ["a"])).notes
    assert deleted.startswith("'Chain A'!A3: r uses a, which is gone.")


def test_deleting_the_head_of_a_branch_keeps_the_rest_on_it(tmp_path):
    book = chain(
        tmp_path, "v | Validate | [r] | TRUE\na | Sort | | x | v.error\nb | Drop | | x\nc | Write sheet | | Bad"
    )
    assert book.do(DeleteSteps("A", ["a", "b"])).notes == ()
    assert book.body() == ["v|Validate|[r]|TRUE", "c|Write sheet||Bad|v.error"]


def test_deleting_a_source_tells_which_step_lost_its_rows(tmp_path):
    book = chain(tmp_path, "a | Records | | []\nb | Records | | []\nc | Drop | | x\nd | Sort | | x")
    (note,) = book.do(DeleteSteps("A", ["b", "c"])).notes
    assert "d took its rows from b" in note
