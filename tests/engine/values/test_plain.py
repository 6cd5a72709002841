from datetime import timedelta

import pytest

from chainsheet.engine.values.plain import plain


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(59.999999, "PT0H0M59.999999S"), (0.000001, "PT0H0M0.000001S"), (-3610, "-PT1H0M10S"), (0, "PT0H0M0S")],
)
def test_a_duration_keeps_every_digit(seconds, text):
    assert plain(timedelta(seconds=seconds)) == text
