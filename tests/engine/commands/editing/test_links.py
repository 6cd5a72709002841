import pytest

from chainsheet.engine.commands.editing import AddLink, RemoveLink, SwapSides, SwitchLink
from chainsheet.engine.model.problems import Refused
from support.editing import chain

ABOVE = "a | Filter | | TRUE\nb | Sort | | x\n"


@pytest.mark.parametrize(
    ("step", "edit", "after"),
    [
        ("c | Drop | | x", AddLink("A", "c", "a.false"), ["c|Drop||x|b, a.false"]),
        ("c | Drop | | x", AddLink("A", "c", "A", replace=True), ["c|Drop||x|a"]),
        ("c | Drop | | x | #a", AddLink("A", "c", "a.true"), ["c|Drop||x|a.true"]),
        ("c | Records | | []", AddLink("A", "c", "a"), ["c|Records||[]|a"]),
        ("c | Drop | | x", AddLink("A", "c", "a.ok"), ["c|Drop||x|b|a.ok"]),
        ("c | Log | | x", AddLink("A", "c", "a.failed"), ["c|Log||x||a.failed"]),
        ("c | Drop | | x | | b.ok", AddLink("A", "c", "a.empty"), ["c|Drop||x||b.ok and a.empty"]),
        ("c | Join | on | x", AddLink("A", "c", "a", setting="with"), ["c|Join|on|x", "||with|a"]),
        ("c | Join | | b", AddLink("A", "c", "a", setting="with"), ["c|Join||a"]),
        ("c | Drop | | x | a, b", RemoveLink("A", "c", "a.true"), ["c|Drop||x|b"]),
        ("c | Drop | | x", RemoveLink("A", "c", "b"), ["c|Drop||x|#b"]),
        ("c | Join | with | a", RemoveLink("A", "c", "a"), ["c|Join|with"]),
        ("c | Drop | | x | | a.ok or b.ok", RemoveLink("A", "c", "a.ok"), ["c|Drop||x|a|b.ok"]),
        ("c | Log | | x | | failed", RemoveLink("A", "c", "failed"), ["c|Log||x"]),
        ("c | Drop | | x", SwitchLink("A", "c", "b"), ["c|Drop||x|#b"]),
        ("c | Drop | | x | #a, b", SwitchLink("A", "c", "a"), ["c|Drop||x|a, b"]),
        ("c | Join | with | a", SwitchLink("A", "c", "a", setting="with"), ["c|Join", "||with|a|||x"]),
        (
            "c | Join | with | a\n | | on | Id, Code = [S, KU]",
            SwapSides("A", "c"),
            ["c|Join|with|b|a", "||on|Id, [S, KU] = Code"],
        ),
    ],
)
def test_link_edits(tmp_path, step, edit, after):
    book = chain(tmp_path, ABOVE + step)
    book.do(edit)
    assert book.body()[2:] == after


def test_a_link_to_a_numbered_step_types_its_name_in(tmp_path):
    book = chain(tmp_path, "| Sort | | x\n | Sort | | y\n | Drop | | z\nc | Finish")
    book.do(AddLink("A", "c", "Sort 2", replace=True))
    assert book.body() == ["|Sort||x", "Sort 2|Sort||y", "|Drop||z", "c|Finish|||Sort 2"]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (AddLink("A", "a", "b"), "only upward"),
        (AddLink("A", "b", "a", setting="with"), "no second input"),
        (RemoveLink("A", "b", "a.error"), "no such link"),
        (SwapSides("A", "b"), "nothing to swap"),
    ],
)
def test_impossible_links_are_refused(tmp_path, edit, message):
    with pytest.raises(Refused, match=message):
        chain(tmp_path, ABOVE).do(edit)
