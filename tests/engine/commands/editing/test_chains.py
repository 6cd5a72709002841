import pytest

from chainsheet.engine.commands.editing import AddStep, DeleteTest, DescribeChain, NewChain, SetTest, undo
from chainsheet.engine.model.problems import Refused
from chainsheet.engine.sheets.reading import read_definitions
from support.editing import Editable, chain


def test_new_chains_get_free_names_and_take_steps(tmp_path):
    book = chain(tmp_path, "| Finish")
    assert book.do(NewChain()).sheet == "Chain 1"
    assert str(book.do(NewChain(description="Monthly.")).cell) == "'Chain 2'!B4"
    book.do(AddStep("2", "Sort"))
    made = read_definitions(book.book).chain("2")
    assert (made.description, [step.name for step in made.steps]) == ("Monthly.", ["Sort"])
    assert not book.sheet("Chain 2")["B4"].font.bold


@pytest.mark.parametrize(
    ("name", "message"),
    [("a", "already a sheet"), ("Chain A", "already"), ("x" * 26, "25 characters"), ("a/b", "cannot hold")],
)
def test_a_new_chain_never_takes_a_used_or_impossible_name(tmp_path, name, message):
    with pytest.raises(Refused, match=message):
        chain(tmp_path, "| Finish").do(NewChain(name))


def test_an_undone_chain_can_be_made_again(tmp_path):
    book = chain(tmp_path, "| Finish")
    book.do(NewChain("B"))
    assert "is now empty" in undo(book.book).notes[0]
    assert book.do(NewChain("B")).sheet == "Chain B"


def test_a_description_takes_a_row_for_each_line(tmp_path):
    book = chain(tmp_path, "Finish", header="Action")
    book.do(DescribeChain("A", "One\nTwo"))
    assert book.lines() == ["One", "Two", "Action", "Finish"]
    book.do(DescribeChain("A", "Only"))
    assert book.lines() == ["Only", "", "Action", "Finish"]


def test_a_description_never_replaces_a_number(tmp_path):
    book = Editable(tmp_path / "book.xlsx", {"Chain A": [["Rate", 0.2], ["Action"]]})
    with pytest.raises(Refused, match="'Chain A'!B1"):
        book.do(DescribeChain("A", "New"))


def test_tests_are_added_changed_and_deleted(tmp_path):
    book = chain(tmp_path, "| Finish")
    book.do(SetTest("Chain A", "One", input='[{"a": 1}]'))
    book.do(SetTest("A", "Two", input="Rows", parameters="Day=2025-03"))
    book.do(SetTest("A", "one", name="First", expected="[]"))
    assert book.body("ETL Tests") == ['A|First||[{"a": 1}]|[]', "A|Two||Rows||Day=2025-03"]
    book.do(DeleteTest("A", "First"))
    assert book.body("ETL Tests") == ["A|Two||Rows||Day=2025-03"]
    undo(book.book)
    assert [test.name for test in read_definitions(book.book).tests] == ["First", "Two"]
    with pytest.raises(Refused, match="already has a test called Two"):
        book.do(SetTest("A", "First", name="Two"))
    with pytest.raises(Refused, match="Expected: this is not JSON at line 2, column 7"):
        book.do(SetTest("A", "First", expected='[\n{"a": }]'))


def test_deleting_a_test_keeps_the_cells_beside_it(tmp_path):
    book = chain(tmp_path, "| Finish", ETL_Tests="Chain | Test | | Qty\nA | One | | 5")
    book.do(DeleteTest("A", "One"))
    assert book.body("ETL Tests") == ["|||5"]
