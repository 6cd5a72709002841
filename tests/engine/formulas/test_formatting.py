import random
import struct
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chainsheet.engine.formulas import as_text, format_with, show
from chainsheet.engine.model.cells import ErrorValue
from chainsheet.engine.model.problems import ChainsheetError
from support.formulas import answers


def formatted(values, code):
    series = pl.Series("a", values)
    return series.to_frame().select(format_with(pl.col("a"), series.dtype, code)).to_series().to_list()


@pytest.mark.parametrize(
    ("value", "code", "text"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (1e15, "General", "1000000000000000"),
        (1e20, "General", "1E+20"),
        (-1.5e-7, "General", "-0.00000015"),
        (1.2345678901234e-7, "General", "1.2345678901234E-07"),
        (Decimal("1.50"), "General", "1.5"),
        (True, "0", "TRUE"),
        (None, "0", ""),
        (ErrorValue("#N/A"), "General", "#N/A"),
        (date(2025, 3, 1), "General", "2025-03-01"),
        (date(2025, 3, 1), "mm-dd-yy", "2025-03-01"),
        (date(2025, 3, 1), "[$-409]mmm\\-yy;@", "Mar-25"),
        (date(2025, 3, 1), "0", "45717"),
        (45717, "mmmmm yyyy", "M 2025"),
        (datetime(2025, 3, 31, 23, 59, 59, 900_000), "yyyy-mm-dd", "2025-03-31"),
        (datetime(1961, 4, 13, 12, 34, 56), "yyyy/mm/dd hh:mm:ss.000", "1961/04/13 12:34:56.000"),
        (time(0, 5), "h:mm AM/PM", "12:05 AM"),
        (time(0, 5, 7), "mm:ss", "05:07"),
        (timedelta(hours=36, minutes=15), "[h]:mm", "36:15"),
        (timedelta(minutes=-90), "[h]:mm", "-1:30"),
        (1.5, "[s]", "129600"),
        (2.675, "0.00", "2.68"),
        (-0.001, "0.00", "0.00"),
        (999.999, "#,##0.00", "1,000.00"),
        (0.5, "#.00", ".50"),
        (12.5, ".0", "12.5"),
        (2**63 - 1, "#,##0", "9,223,372,036,854,775,807"),
        (Decimal("12345678901234567.895"), "0.00", "12345678901234567.90"),
        (1e22, "0", "1" + "0" * 22),
        (123, "00000", "00123"),
        (5551234567, "(000) 000-0000", "(555) 123-4567"),
        (-1234.5, "#,##0.00_);[Red](#,##0.00)", "(1,234.50)"),
        (0, '_-[$£-809]* #,##0_-;-[$£-809]* #,##0_-;_-[$£-809]* "-"_-;_-@_-', " £- "),
        (-3, "0;;", ""),
        (-3, '0 "units"', "-3 units"),
        (2_500_000, '[>=1000000]0.0,,"M";[>=1000]0,"k";0', "2.5M"),
        (-7, '[>=1000000]0.0,,"M";[>=1000]0,"k";0', "-7"),
        (9.996, "0.00E+00", "1.00E+01"),
        (0.00012345, "##0.0E+0", "123.5E-6"),
        (0, "0.0E+00", "0.0E+00"),
        (0.3, "?/?", "2/7"),
        (1.99, "# ?/?", "2    "),
        (2.3, "# ?/8", "2 2/8"),
        (0.25, "0/100", "25/100"),
        (3.14159265, "# ???/???", "3  16/113"),
        (5, 'General" kg"', "5 kg"),
    ],
)
def test_show(value, code, text):
    assert show(value, code) == text


def test_each_row_takes_its_own_section():
    assert formatted([1234.5, -2.0, 0.0, None], '#,##0;(0.0);"nil"') == ["1,235", "(2.0)", "nil", None]
    assert formatted(["a", "7", None], '0.0;;;"<"@">"') == ["<a>", "7.0", None]
    assert formatted([-1, 45717], "yyyy") == [None, "2025"]


@pytest.mark.parametrize(
    "code",
    [
        "TT.MM.JJJJ",
        "[$-407]mmmm",
        "[DBNum1]0",
        "bbbb",
        '0 "x',
        "0 yyyy",
        "0;0;0;@;0",
        "0E+",
        "0.0/0",
        "[h] d",
        "0" * 256,
    ],
)
def test_a_code_that_is_not_supported_is_an_error(code):
    with pytest.raises(ChainsheetError, match="is not supported"):
        format_with(pl.col("a"), pl.Float64(), code)


def test_columns_and_single_numbers_print_alike():
    chance = random.Random(1)
    numbers = [chance.uniform(-1, 1) * 10 ** chance.randint(-7, 14) for _ in range(20_000)]
    numbers += [float(f"{chance.randint(1, 10**12)}e{power}") for power in range(-320, 295)]
    numbers += [0.0, -0.0, 999999999999999.9, 0.09999999999999999, 1e19, 5e-324, 1.7976931348623157e308]
    numbers += struct.unpack("500d", chance.randbytes(4000))
    texts = pl.DataFrame({"a": numbers}).select(as_text(pl.col("a"), pl.Float64())).to_series()
    assert [(n, text) for n, text in zip(numbers, texts, strict=True) if text != show(n)] == []


PIECES = [*'0#?.,%/;@ -()"\\_*[]$:1eE+', "yy", "m", "mmm", "d", "h", "s", "AM/PM", "[h]", "[>1]", "E+", "General", ".0"]
VALUES = [
    [0.0, -1234.567, 0.004, 1e300, 5e-324, None],
    [0, -(2**63), 45717],
    [Decimal("-1.25")],
    [datetime.max, datetime.min],
    [timedelta(hours=-30)],
    ["a", "1"],
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES) | st.characters(), max_size=8).map("".join), st.sampled_from(VALUES))
def test_any_code_gives_text_or_a_problem(code, values):
    try:
        format_with(pl.col("a"), pl.Float64(), code)
    except ChainsheetError:
        return
    together = formatted(values, code)
    assert together == [formatted([value], code)[0] for value in values]


def test_text_is_read_by_the_locale_when_each_row_has_its_own_code():
    rows = {"V": ["1.234", "1,5", "03.04.2025", "1,5", "n/a"], "C": ["0.0", "0.00", "yyyy-mm-dd", '@"!"', "0"]}
    assert answers("TEXT([V], [C])", rows, locale="de-DE") == ["1234.0", "1.50", "2025-04-03", "1,5!", "n/a"]
    assert answers('TEXT("1,234", [C])', {"C": ["0", "@", "0;0;0;0"]}) == ["1234", "1,234", "#VALUE!"]
