from itertools import chain, count, product

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chainsheet.engine.formats.html_spans import first_columns
from chainsheet.engine.model.problems import ChainsheetError
from support.reading import read

SPAN = st.sampled_from([1, 1, 1, 2, 3, 5])


def placed_one_by_one(rows):
    """As the HTML standard forms a table: each cell takes the next slot of its row that nothing covers."""
    covered, lefts = set(), []
    for top, cells in enumerate(rows):
        for height, width in cells:
            left = next(column for column in count(1) if (top, column) not in covered)
            covered |= set(product(range(top, top + height), range(left, left + width)))
            lefts.append(left)
    return lefts


@settings(max_examples=200)
@given(st.lists(st.lists(st.tuples(SPAN, SPAN), max_size=5), min_size=1, max_size=7).filter(any))
def test_cells_go_where_a_browser_puts_them(rows):
    heights, widths = map(pl.Series, zip(*chain(*rows), strict=True))
    assert first_columns(pl.Series(map(len, rows)), heights, widths).to_list() == placed_one_by_one(rows)


def test_a_row_span_of_zero_reaches_the_last_row_and_other_odd_spans_are_one():
    page = "<table><tr><th>a<th>b<tr><td rowspan=0>x<td colspan=0>1<tr><td rowspan=two>2<tr><td colspan=-1>3</table>"
    assert read(page).table == [["a", "b"], ["x", 1], ["x", 2], ["x", 3]]


@pytest.mark.parametrize("cells", ["<td colspan=1000>1" * 17, "<td>1" * 16_385])
def test_a_table_wider_than_a_sheet_is_refused(cells):
    with pytest.raises(ChainsheetError, match="more than 16,384 columns"):
        read(f"<table><tr>{cells}</table>")
