from datetime import date, datetime
from decimal import Decimal

import polars as pl
import pytest

from chainsheet.engine.model.problems import ChainsheetError
from chainsheet.engine.values.appending import append_by_name
from chainsheet.engine.values.hidden import ORIGIN_ROW


def appended(*tables):
    return append_by_name([pl.LazyFrame(table) for table in tables]).collect().to_dict(as_series=False)


def test_columns_match_whatever_their_case_order_and_spaces():
    result = appended({"Unit price": [1], "*": ["a"]}, {"*": ["b"], ORIGIN_ROW: [7], " unit  PRICE": [2]})
    assert result == {"Unit price": [1, 2], "*": ["a", "b"], ORIGIN_ROW: [None, 7]}


def test_two_columns_that_differ_only_in_case_stay_apart():
    assert appended({"a": [1], "A": [2]}, {"A": [3]}) == {"a": [1, None], "A": [2, 3]}


@pytest.mark.parametrize(
    ("first", "second", "both"),
    [
        (None, "x", [None, "x"]),
        (1, 2.5, [1.0, 2.5]),
        (Decimal("1.5"), Decimal("0.125"), [Decimal("1.5"), Decimal("0.125")]),
        (date(2025, 1, 1), datetime(2025, 1, 1, 5), [datetime(2025, 1, 1), datetime(2025, 1, 1, 5)]),
        ([{"a": 1}], [{"b": "x", "a": 0.5}], [[{"a": 1.0, "b": None}], [{"a": 0.5, "b": "x"}]]),
    ],
)
def test_types_widen_without_loss(first, second, both):
    assert appended({"x": [first]}, {"x": [second]}) == {"x": both}


def test_text_against_numbers_names_the_column_and_the_fix():
    with pytest.raises(ChainsheetError, match=r"\[SKU\] is text in one table and whole number in another.*Convert"):
        appended({"SKU": ["007"]}, {"sku": [7]})
