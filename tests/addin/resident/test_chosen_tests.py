import pytest

from chainsheet.addin.resident.chosen_tests import choose_test, chosen_test
from chainsheet.engine.xlsx.file_book import FileBook
from support.chains import make_book


@pytest.fixture
def book(tmp_path):
    def make(name="a.xlsx", chain="Sales", tested=None, given='{"Qty": 2}'):
        tests = [["Chain", "Test", "Input"], [tested or chain, "Two", given]]
        sheets = {f"Chain {chain}": "| Finish", "Chain Other": "| Finish", "ETL Tests": tests}
        return FileBook(make_book(tmp_path / name, sheets))

    choose_test(make(), "Sales", "Two")
    return make


@pytest.mark.parametrize(
    ("name", "chain", "tested"),
    [("a.xlsx", "Orders", "Sales"), ("a.xlsx", "Orders", None), ("b.xlsx", "Sales", None), ("b.xlsx", "Orders", None)],
)
def test_a_choice_follows_a_new_name_until_it_is_blanked(book, name, chain, tested):
    renamed = book(name, chain, tested)
    assert (chosen_test(renamed, chain), chosen_test(renamed, "Other")) == ("Two", None)
    choose_test(renamed, chain, None)
    assert chosen_test(renamed, chain) is None


def test_a_copy_and_its_original_are_blanked_each_by_itself(book):
    kept, blanked = book("b.xlsx"), book("c.xlsx")
    choose_test(blanked, "Sales", None)
    assert [chosen_test(each, "Sales") for each in (book(), kept, blanked)] == ["Two", "Two", None]
    choose_test(book(), "Sales", None)
    assert [chosen_test(each, "Sales") for each in (book(), kept)] == [None, "Two"]


def test_a_blanked_choice_does_not_come_back_with_another_name(book, tmp_path):
    (tmp_path / "a.xlsx").unlink()
    choose_test(book("b.xlsx"), "Sales", None)
    assert chosen_test(book("c.xlsx"), "Sales") is None


def test_an_unrelated_workbook_takes_no_choice(book):
    assert chosen_test(book("b.xlsx", "Stock", given='{"Bin": 1}'), "Stock") is None
