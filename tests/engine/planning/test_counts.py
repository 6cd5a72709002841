"""Counts and percentages that are typed as text."""

import pytest

from chainsheet.engine.model.problems import ChainsheetError
from chainsheet.engine.planning.binding import error_allowance
from chainsheet.engine.planning.parameters import parse_option


@pytest.mark.parametrize(("typed", "allowed"), [("2.5%", 25), ("2,5 %", 25), ("1,200", 1200), (" 7 ", 7)])
def test_max_errors_takes_a_decimal_comma_for_what_it_is(typed, allowed):
    assert error_allowance(typed, 1000) == allowed


def test_a_fraction_is_no_count():
    assert parse_option("preview limit", None, "10,000", None) == 10_000
    with pytest.raises(ChainsheetError, match="not a count"):
        error_allowance("2,5", 1000)
    with pytest.raises(ChainsheetError, match="whole number"):
        parse_option("log runs", None, "2,5", None)
