import pytest

from chainsheet.engine.xlsx.blank import new_workbook
from support.book_contract import BookContract


class TestLiveBook(BookContract):
    @pytest.fixture
    def book(self, excel, tmp_path):
        new_workbook(tmp_path / "Book.xlsx", "First")
        return excel.open(tmp_path / "Book.xlsx")
