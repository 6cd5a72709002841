import random
from datetime import date

import pytest

from chainsheet.engine.commands import editing
from chainsheet.engine.commands.editing import (
    AddStep,
    DeleteSteps,
    DraftBook,
    EnableSteps,
    MoveSteps,
    SetStep,
    SettingText,
    redo,
    undo,
    undo_labels,
)
from chainsheet.engine.model.problems import Refused
from chainsheet.engine.sheets.reading import read_definitions
from support.editing import HEADER, Editable, chain

THREE = "a | Records | | [] | | | Ann\nb | Lookup | with | a\n | | on | x | | | why\n\n | Sort | | x | b"


def names(book):
    return [step.name for step in read_definitions(book).chain("A").steps]


def any_edit(chance, steps):
    some = chance.sample(steps, chance.randint(1, min(2, len(steps))))
    settings = [
        SettingText(f"[{name}]", "1", off=chance.random() < 0.3) for name in chance.sample("pqrs", chance.randint(0, 3))
    ]
    return chance.choice(
        [
            AddStep("A", chance.choice(["Sort", "Join", "Records"]), after=chance.randint(0, 9)),
            MoveSteps("A", some, chance.choice(["up", "down", "top", "bottom", 1])),
            SetStep("A", some[0], name=f"n{chance.randrange(10**6)}", settings=settings),
            editing.DuplicateSteps("A", some),
            editing.DebugSteps("A", some),
            editing.DescribeChain("A", "x\n" * chance.randint(1, 2) + str(chance.random())),
            *[DeleteSteps("A", some)] * (len(steps) > 2),
        ]
    )


@pytest.mark.parametrize("seed", range(2))
def test_any_edits_are_undone_and_redone_exactly_and_a_draft_foresees_them(tmp_path, seed):
    chance, book = random.Random(seed), chain(tmp_path, THREE, header=HEADER + " | Mine")
    draft, states = DraftBook(book.book), [book.lines()]
    for _ in range(10):
        edit = any_edit(chance, names(book.book))
        draft.edit(edit)
        book.do(edit)
        assert editing.fingerprint(draft, "Chain A") == editing.fingerprint(book.book, "Chain A")
        states += [book.lines()] * (book.lines() != states[-1])
    for state in reversed(states[:-1]):
        undo(book.book)
        assert book.lines() == state
    for state in states[1:]:
        redo(book.book)
        assert book.lines() == state


def test_undoing_a_delete_brings_back_dates_and_the_formulas_that_it_broke(tmp_path):
    rows = [["Action", "Setting", "Value"], ["Set fields", "[a]", date(2025, 3, 1)], ["Set fields", "[b]", "=C2"]]
    book = Editable(tmp_path / "book.xlsx", {"Chain A": rows})
    before = book.lines()
    book.do(DeleteSteps("A", [2]))
    assert undo(book.book).summary == "Undone: Deleted Set fields."
    assert book.lines() == before


def test_steps_that_come_back_under_the_header_do_not_take_its_look(tmp_path):
    book = chain(tmp_path, THREE)
    book.do(editing.TidyChains())
    book.do(editing.ClearChain("A"))
    undo(book.book)
    header, action, value = (book.sheet()[address] for address in ("B1", "B2", "D4"))
    assert (header.fill.fill_type, action.fill.fill_type, action.font.b) == ("solid", None, False)
    assert (action.value, value.value, value.number_format) == ("Records", "x", "@")


def test_undo_is_refused_once_the_cells_have_changed_but_not_for_a_run(tmp_path):
    book = chain(tmp_path, "a | Sort | | x", header=HEADER + " | Status")
    book.do(EnableSteps("A", ["a"]))
    book.type("Chain A", "G2", "ok")
    book.type("Chain A", "D2", "typed")
    with pytest.raises(Refused, match="have changed since"):
        undo(book.book)
    book.type("Chain A", "D2", "x")
    undo(book.book)
    assert book.body() == ["a|Sort||x|||ok"]


def test_each_workbook_has_its_own_history_and_a_new_edit_ends_redo(tmp_path):
    one, other = chain(tmp_path, THREE), chain(tmp_path, THREE, name="other.xlsx")
    one.do(DeleteSteps("A", ["Sort"]))
    with pytest.raises(Refused, match="nothing to undo"):
        undo(other.book)
    undo(one.book)
    assert undo_labels(one.book) == (None, "Deleted Sort.")
    one.do(EnableSteps("A", ["a"]))
    assert undo_labels(one.book) == ("Disabled a.", None)


def test_a_draft_saves_nothing_until_it_saves_all_as_one_step(tmp_path):
    book = chain(tmp_path, THREE)
    before, draft = book.path.read_bytes(), DraftBook(book.book)
    draft.edit(AddStep("A", "Drop"))
    draft.edit(SetStep("A", "Drop", name="Last"))
    draft.fork().edit(DeleteSteps("A", ["a"]))
    with pytest.raises(Refused):
        draft.edit(SetStep("A", "Last", action="Select", name="a"))
    draft.edit(editing.NewChain("B"))
    assert (names(draft), book.path.read_bytes()) == (["a", "b", "Sort", "Last"], before)
    assert list(read_definitions(draft).chains) == ["a", "b"]
    draft.save()
    assert book.body()[-1] == "Last|Drop|columns"
    undo(book.book)
    assert names(book.book) == ["a", "b", "Sort"]


def test_a_draft_overwrites_nothing_that_changed_meanwhile(tmp_path):
    book = chain(tmp_path, THREE)
    draft = DraftBook(book.book)
    names(draft)
    book.type("Chain A", "D2", "theirs")
    draft.base = book.book
    draft.edit(SetStep("A", "a", settings=[SettingText("", "mine")]))
    with pytest.raises(Refused, match="changed while you were editing"):
        draft.save()
    assert book.sheet()["D2"].value == "theirs"
