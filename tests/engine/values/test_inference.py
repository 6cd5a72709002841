from datetime import date, datetime, time, timedelta
from itertools import product

import polars as pl
import pytest

from chainsheet.engine.model.problems import ChainsheetError
from chainsheet.engine.values.inference import infer_series
from chainsheet.engine.values.number_texts import PLAIN, number_readings
from chainsheet.engine.values.readings import parsed


def inferred(texts, locale=None):
    return infer_series(pl.Series("Value", texts), locale).to_list()


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["1", "-5", "0", None, " "], [1, -5, 0, None, None]),
        (["999999999999999", "-999999999999999"], [999999999999999, -999999999999999]),
        (["1.5", "2", ".5"], [1.5, 2.0, 0.5]),
        (["1e-7", "1.5E+10", "0.30000000000000004"], [1e-7, 1.5e10, 0.30000000000000004]),
        (["$2,400.00", "($18.20)", "-$3", "$-4"], [2400.0, -18.2, -3.0, -4.0]),
        (["$1,250", "$12,500"], [1250, 12500]),
        (["2.000", "-1.480,75", "-3,5"], [2000.0, -1480.75, -3.5]),
        (["12,50 €", "3,00- €", "1\u202f234,5 €"], [12.5, -3.0, 1234.5]),
        (["1'234.50", "12.00-", "−7"], [1234.5, -12.0, -7.0]),
        (["1,00,000.5"], [100000.5]),
        (["7%", "12.5 %", "(0.7%)"], [0.07, 0.125, -0.007]),
        (["+5", "-3"], [5, -3]),
        (["TRUE", "false"], [True, False]),
        (["03/04/2025", "28/5/2025"], [date(2025, 4, 3), date(2025, 5, 28)]),
        (["03/04/2025", "5/28/2025"], [date(2025, 3, 4), date(2025, 5, 28)]),
        (["31.03.25", "01.01.30"], [date(2025, 3, 31), date(1930, 1, 1)]),
        (["3rd March 2025", "03-Mar-25", "Mar 3, 2025", "2025/3/3", "Mon, 3 Mar 2025"], [date(2025, 3, 3)] * 5),
        (["3. März 2025", "3 août 2025"], [date(2025, 3, 3), date(2025, 8, 3)]),
        (["3/14/2025 12:05 AM", "3/14/2025 12:05 PM"], [datetime(2025, 3, 14, 0, 5), datetime(2025, 3, 14, 12, 5)]),
        (["2025-03-01", "2025-03-01 10:00:00.25"], [datetime(2025, 3, 1), datetime(2025, 3, 1, 10, 0, 0, 250000)]),
        (["2025-03-01T10:00:00Z", "2025-03-01T10:00-05:30"], [datetime(2025, 3, 1, 10), datetime(2025, 3, 1, 15, 30)]),
        (["10:30", "9:15 pm"], [time(10, 30), time(21, 15)]),
        (["36:15:00", "-0:00:01.5"], [timedelta(hours=36, minutes=15), timedelta(seconds=-1.5)]),
    ],
)
def test_text_gets_the_type_that_all_of_it_fits(texts, values):
    result = inferred(texts)
    assert result == values
    assert list(map(type, result)) == list(map(type, values))


@pytest.mark.parametrize(
    "odd", ["007", "-01", "12E3", "1234567890123456", "0.12345678901234567891", "NA", "nan", "1_0"]
)
@pytest.mark.parametrize("usual", ["15", "1.5", "$1,500.25"])
def test_one_late_value_that_would_be_lost_keeps_the_column_text(usual, odd):
    texts = [usual] * 3000 + [odd]
    assert inferred(texts) == texts


@pytest.mark.parametrize(
    "texts",
    [
        ["€5", "$5"],
        ["+447700900123"],
        ["+44", "+1"],
        ["123 456 789"],
        ["1.2.10", "2.0.1"],
        ["1:10", "3:16"],
        ["2025-03"],
        ["12 High St 2025"],
        ["2025-02-28", "2025-02-30"],
        ["13/01/2025", "31/02/2025"],
        ["2025-03-01 10:00", "2025-03-01 25:00"],
        ["2025-03-01 10:00", "2025-03-01 10:00Z"],
    ],
)
def test_what_only_resembles_a_type_stays_text(texts):
    assert inferred(texts) == texts


def test_the_note_names_the_value_that_kept_a_column_text():
    notes = []
    infer_series(pl.Series("Due", ["2025-04-30"] * 100 + ["2025-04-45"]), note=notes.append)
    assert notes == ["[Due] stays text, because of '2025-04-45'."]


@pytest.mark.parametrize(
    "texts", [["4.000", "1.250"], ["1,250", "7"], ["03/04/2025"], ["01/01/2025"] * 99 + ["1/2/2025"]]
)
def test_an_ambiguous_column_is_refused(texts):
    with pytest.raises(ChainsheetError, match=r"\[Value\].*Set locale"):
        inferred(texts)


@pytest.mark.parametrize("texts", [["1,5", "2.5"], ["25/03/2025", "03/25/2025"]])
def test_a_contradictory_column_is_refused_with_both_values(texts):
    with pytest.raises(ChainsheetError, match="mixes") as refusal:
        inferred(texts[:1] * 100 + texts[1:], "en-GB")
    assert all(text in str(refusal.value) for text in texts)


def test_a_locale_settles_only_what_the_values_leave_open():
    assert inferred(["4.000"], "de-DE") == [4000]
    assert inferred(["4.000"], "en_GB") == [4.0]
    assert inferred(["4.000", "4.5"], "de-DE") == [4.0, 4.5]
    assert inferred(["03/04/2025"], "en-US") == [date(2025, 3, 4)]
    assert inferred(["03/04/2025", "13/04/2025"], "en-US")[0] == date(2025, 4, 3)


def test_a_column_of_plain_numbers_takes_no_other_spelling_that_a_cast_would():
    texts = ["".join(each) for size in range(1, 5) for each in product("01.-+eE \n", repeat=size)]
    texts += ["inf", "-Infinity", "NaN", "0.1234567890123456789", "1234567890123456", "123456789012345"]
    (plain,) = number_readings(["1.5"])
    castable = pl.Series(texts).filter(pl.Series(texts).cast(pl.Float64, strict=False).is_not_null())
    for text in castable:
        expected = float(text) if PLAIN.fullmatch(text) else None
        assert parsed(pl.Series([text]), plain.parse).to_list() == [expected], text
        assert parsed(pl.Series(["2.5", None, text, "x"]), plain.parse).to_list() == [2.5, None, expected, None], text


def test_the_note_on_mixed_currencies_names_the_second():
    notes = []
    infer_series(pl.Series("Value", ["$100.00", "€50.00", "20"]), note=notes.append)
    assert notes == ["[Value] stays text, because of '€50.00'."]
