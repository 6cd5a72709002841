"""The edits give the same cells in a workbook that Excel has open as in a file."""

import shutil

from chainsheet.engine.commands import editing
from chainsheet.engine.commands.editing import AddStep, DeleteSteps, MoveSteps, SetStep, SettingText
from support.editing import HEADER, chain
from support.excel import running_excel


def test_edits_and_undo_agree_with_the_file(tmp_path):
    saved = chain(
        tmp_path, "a | Sort | | x | | | Ann\nb | Lookup | with | a\n | | on | 007", header=HEADER + " | Owner"
    )
    edits = [
        AddStep("A", "Drop", after=0),
        SetStep("A", "a", name="1/2", settings=[SettingText("", "=1+1"), SettingText("blanks", "first", off=True)]),
        editing.DuplicateSteps("A", ["b"]),
        MoveSteps("A", ["Drop"], "bottom"),
        DeleteSteps("A", ["b"]),
    ]
    with running_excel() as excel:
        live = excel.open(shutil.copy(saved.path, tmp_path / "open.xlsx"))
        start = editing.fingerprint(live, "Chain A")
        for edit in edits:
            assert editing.apply_edit(live, edit) == saved.do(edit)
            assert editing.fingerprint(live, "Chain A") == editing.fingerprint(saved.book, "Chain A")
        for _ in edits:
            editing.undo(live)
        assert editing.fingerprint(live, "Chain A") == start
