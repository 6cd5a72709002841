from datetime import date

import pytest

from chainsheet.engine.commands.editing import DuplicateSteps, PasteSteps, copy_steps
from chainsheet.engine.model.problems import Refused
from support.editing import HEADER, Editable, chain


def test_pasted_steps_get_free_names_and_keep_their_links_to_each_other(tmp_path):
    book = chain(tmp_path, "Sales | Records | | []\n | Sort | | x\nSales 2 | Join | with | Sales | Sort")
    copy_steps(book.book, "A", range(2, 5))
    edited = book.do(PasteSteps("A"))
    assert book.body() == [
        "Sales|Records||[]",
        "Sort|Sort||x",
        "Sales 2|Join|with|Sales|Sort",
        "Sales 3|Records||[]",
        "Sort 2|Sort||x",
        "Sales 4|Join|with|Sales 3|Sort 2",
    ]
    assert (edited.rows, edited.notes) == ((5, 6, 7), ())


def test_pasting_into_another_workbook_matches_columns_by_name(tmp_path):
    source = chain(tmp_path, "a | Sort | | x\nb | Drop | | 007 | a | | Ann | ok", header=HEADER + " | Owner | Status")
    target = chain(tmp_path, "x | Select", header="value | ACTION", name="other.xlsx")
    copy_steps(source.book, "A", ["b"])
    (note,) = target.do(PasteSteps("A")).notes
    assert target.lines() == ["value|ACTION|From|Owner|Step", "x|Select", "007|Drop|a|Ann|b"]
    assert "b uses a, which is not above it" in note


def test_dates_and_formulas_are_pasted_only_as_what_they_meant(tmp_path):
    rows = [
        ["Action", "Setting", "Value"],
        ["Set fields", "[a]", date(2025, 3, 1)],
        [None, "[b]", "=Inputs!A1"],
        [None, "[c]", "=C2"],
    ]
    book = Editable(tmp_path / "book.xlsx", {"Chain A": rows, "Inputs": [[1]]})
    (note,) = book.do(DuplicateSteps("A", [2])).notes
    assert book.body()[3:] == ["Set fields|[a]|2025-03-01 00:00:00", "|[b]|=Inputs!A1", "|[c]"]
    assert note.startswith("'Chain A'!C7: the result of =C2 was pasted")


def test_pasting_before_copying(tmp_path):
    with pytest.raises(Refused, match="nothing to paste"):
        chain(tmp_path, "| Finish").do(PasteSteps("A"))
