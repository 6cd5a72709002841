from math import inf, nan

import polars as pl
import pytest

from chainsheet.engine.values.plain import plain
from chainsheet.engine.values.plain_text import plain_text


def test_a_report_tells_infinity_from_a_blank():
    assert plain([1.5, inf, {"a": -inf}, nan, None]) == [1.5, "Infinity", {"a": "-Infinity"}, None, None]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ([1.0, inf, -inf, nan, None, -2.5e-30], '[1.0,"Infinity","-Infinity",null,null,-2.5e-30]'),
        ({"^a$": [{"*": inf, "b": "inf"}], "c": "1.5"}, '{"^a$":[{"*":"Infinity","b":"inf"}],"c":"1.5"}'),
    ],
)
def test_json_text_tells_infinity_from_a_blank(value, text):
    rows = pl.DataFrame({"a": [value, None]})
    assert rows.select(plain_text(pl.col("a"), rows["a"].dtype)).to_series().to_list() == [text, None]
