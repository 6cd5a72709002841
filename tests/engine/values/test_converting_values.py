from datetime import date, datetime, time
from decimal import Decimal

import polars as pl
import pytest

from chainsheet.engine.model.problems import ChainsheetError
from chainsheet.engine.values.converting import conversion, convert_value, parse_declaration
from chainsheet.engine.values.inference import Clues
from chainsheet.engine.values.kinds import Kind


@pytest.mark.parametrize(
    ("declaration", "before", "after"),
    [
        ("whole number", ["007", "1.0", "1.5", "1e3", "x", "$1,200", None], [7, 1, None, 1000, None, 1200, None]),
        ("whole", ["9007199254740993", "9" * 20], [9007199254740993, None]),
        ("whole", [1.005 * 1000, 1.5, 1e30], [1005, None, None]),
        ("number #.##0,00", ["1.234", "2.5"], [1234.0, None]),
        ("number de-DE", ["1.234", "5 %"], [1234.0, 0.05]),
        ("decimal 2", ["1.005", "(3.5)"], [Decimal("1.01"), Decimal("-3.50")]),
        ("decimal 0.00", [2.675, -0.125], [Decimal("2.68"), Decimal("-0.13")]),
        ("decimal", ["1.50", "12345678901234567.891"], [Decimal("1.5"), Decimal("12345678901234567.891")]),
        ("date yyyymmdd", [20250301, 20251301], [date(2025, 3, 1), None]),
        ("date mmm-yy", ["Mar-25"], [date(2025, 3, 1)]),
        ("date en-GB", ["03/04/2025", "2025-01-02 10:00", "12/25/2025"], [date(2025, 4, 3), date(2025, 1, 2), None]),
        ("date", ["03/04/2025", "x", "13/04/2025"], [date(2025, 4, 3), None, date(2025, 4, 13)]),
        ("date time d mmm yy h:mm AM/PM", ["1 Mar 25 5:04 PM"], [datetime(2025, 3, 1, 17, 4)]),
        ("date-time", [45000.5, -1.0], [datetime(2023, 3, 15, 12), None]),
        ("number", [date(2023, 3, 15)], [45000.0]),
        ("time hhmm", ["1030", "2560"], [time(10, 30), None]),
        ("true/false", ["Yes", "0", "maybe"], [True, False, None]),
    ],
)
def test_a_declared_type_gives_a_blank_for_each_misfit(declaration, before, after):
    rows = pl.LazyFrame({"x": before})
    assert (
        rows.select(conversion(rows, "x", parse_declaration(declaration), Clues())).collect().to_series().to_list()
        == after
    )


@pytest.mark.parametrize(
    ("declaration", "values", "words"),
    [
        ("nmber", ["1"], "Did you mean 'number'"),
        ("number euros", ["1"], "not a number format"),
        ("date hh", ["1"], "not a format"),
        ("date", ["03/04/2025"], "Set locale"),
        ("number", ["1,5", "2.5"], "mixes"),
        ("date", [True], "cannot become"),
    ],
)
def test_what_cannot_be_converted_is_refused(declaration, values, words):
    with pytest.raises(ChainsheetError, match=words):
        conversion(pl.LazyFrame({"x": values}), "x", parse_declaration(declaration), Clues())


def test_one_value():
    texts = ["007", "5", "1.250", "2025-03-01", "2025-03", ""]
    assert [convert_value(text, None) for text in texts] == ["007", 5, 1.25, date(2025, 3, 1), "2025-03", None]
    assert convert_value("03/04/2025", Kind.DATE, "en-GB") == date(2025, 4, 3)
    assert convert_value(5.0, Kind.TEXT) == "5"
    assert convert_value("a, b", Kind.LIST) == ["a", "b"]
    with pytest.raises(ChainsheetError, match="two ways"):
        convert_value("03/04/2025", None)
    with pytest.raises(ChainsheetError, match="'five' is not a number"):
        convert_value("five", Kind.NUMBER)
