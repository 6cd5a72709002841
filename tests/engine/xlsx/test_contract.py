import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from support.book_contract import BookContract
from support.workbooks import assert_sound, blank_book, typed_book


class TestNewWorkbook(BookContract):
    @pytest.fixture
    def book(self, tmp_path):
        yield blank_book(tmp_path / "book.xlsx")
        assert_sound(tmp_path / "book.xlsx")


class TestWorkbookOf1904(BookContract):
    @pytest.fixture
    def book(self, tmp_path):
        path = tmp_path / "book.xlsx"
        yield typed_book(path, {"Data": [[1]]}, lambda workbook: setattr(workbook, "epoch", CALENDAR_MAC_1904))
        assert_sound(path)
