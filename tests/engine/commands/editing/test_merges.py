import openpyxl
import pytest

from chainsheet.engine.commands.editing import AddStep, DeleteSteps, DraftBook, EnableSteps, MoveSteps
from chainsheet.engine.model.problems import Refused
from chainsheet.engine.sheets.reading import read_definitions
from support.editing import HEADER, chain


@pytest.fixture
def book(tmp_path):
    """One mark switches off both b and c."""
    steps = "a | Records | | []\nb | Sort | | x | | | x\nc | Sort | | y\nd | Sort | | z"
    book = chain(tmp_path, steps, header=HEADER + " | Off")
    workbook = openpyxl.load_workbook(book.path)
    workbook["Chain A"].merge_cells("G3:G4")
    workbook.save(book.path)
    return book


@pytest.mark.parametrize(
    "edit",
    [DeleteSteps("A", ["b"]), MoveSteps("A", ["d"], "up"), AddStep("A", "Drop", "b"), EnableSteps("A", ["c"])],
)
def test_an_edit_that_cuts_a_shared_cell_is_refused(book, edit):
    with pytest.raises(Refused, match="G3:G4 is merged over several steps"):
        book.do(edit)


def test_a_shared_cell_follows_edits_above_it(book):
    draft = DraftBook(book.book)
    draft.edit(AddStep("A", "Drop", "a"))
    foreseen = read_definitions(draft).chain("A").steps
    draft.save()
    for steps in (foreseen, read_definitions(book.book).chain("A").steps):
        assert [step.name for step in steps if step.off] == ["b", "c"]
