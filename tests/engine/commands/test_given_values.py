"""A value that is given for a parameter stays that value, whatever the workbook's locale."""

from datetime import datetime
from decimal import Decimal

import pytest

from chainsheet.engine.api import Workbook
from support.chains import command_line, make_book, sheet_rows


@pytest.fixture(params=[(locale, kind) for locale in (None, "en-GB", "de-DE") for kind in (None, "number")], ids=str)
def book(request, tmp_path):
    locale, kind = request.param
    sheets = {
        "Chain Main": "| Calculate | [X] | Rate * 1\n| Write sheet | | Out",
        "ETL Parameters": [["Name", "Value", "Type"], ["locale", locale], ["Rate", 2, kind]],
        "ETL Tests": [["Chain", "Expected", "Parameters"], ["Main", '{"X": 1.234}', '{"Rate": 1.234}']],
    }
    return make_book(tmp_path / "b.xlsx", sheets)


def test_from_python(book):
    for rate in (1.234, -1234.5, 0.000015, Decimal("1.250"), 1234):
        assert float(Workbook(book, {"Rate": rate}).frame("Main")["X"][0]) == float(rate)


def test_in_a_tests_json(book):
    assert Workbook(book).test()[0].differences == ()


def test_in_a_workbook_of_sets(book):
    sets = make_book(book.with_name("sets.xlsx"), {"Sets": [["Rate"], [1.234]]})
    assert (command_line("batch", book, "--sets", sets)[0], sheet_rows(book, "Out")[1]) == (0, (1.234,))


def test_a_moment_given_as_the_day_loses_its_time(tmp_path):
    path = make_book(tmp_path / "b.xlsx", {"Chain Main": "| Calculate | [X] | run_date = DATE(2025, 1, 2)"})
    assert Workbook(path, day=datetime(2025, 1, 2, 9, 30)).preview("Main").rows.item() is True


@pytest.mark.parametrize("kind", [None, "number", "decimal", "text"])
def test_its_text_has_a_point_in_any_locale(tmp_path, kind):
    sheets = {
        "Chain Main": "| Set fields | [X] | at ${Rate}",
        "ETL Parameters": [["Name", "Value", "Type"], ["locale", "de-DE"], ["Rate", 2, kind]],
    }
    assert Workbook(make_book(tmp_path / "b.xlsx", sheets), {"Rate": 1.5}).frame("Main")["X"][0] == "at 1.5"
