from datetime import date

import pytest

from chainsheet.engine.actions.converting import Convert
from support.actions import column_of
from support.chains import run_action

ROWS = [["Day", "Qty"], ["03/04/2025", "5"], ["13/04/2025", "five"], [None, " "]]


@pytest.mark.parametrize("fused", [False, True])
@pytest.mark.parametrize("day", ["date", "date dd/mm/yyyy"])
def test_misfits_are_bad_rows_and_blanks_are_not(tmp_path, day, fused):
    applied = run_action(tmp_path, "Convert", [("[day]", day), ("[Qty]", "whole en-GB")], ROWS, fused=fused)
    assert applied.frame.rows() == [(date(2025, 4, 3), 5), (None, None)]
    assert applied.exit("error").select("Day", "Qty", "error message").rows() == [
        ("13/04/2025", "five", "'five' is not a whole number")
    ]


def test_an_ambiguous_column_fails_until_the_workbook_has_a_locale(tmp_path):
    assert "Set locale" in run_action(tmp_path, "Convert", [("[Day]", "date")], ROWS[:2]).report.message
    applied = run_action(tmp_path, "Convert", [("[Day]", "date")], ROWS[:2], parameters={"locale": "en-US"})
    assert applied.rows[0]["Day"] == date(2025, 3, 4)


def test_it_streams_only_when_no_column_must_be_seen_whole():
    assert Convert(types={"a": "date dd/mm/yyyy", "b": "text", "c": "decimal #,##0.00"}).fuses_here()
    assert Convert(types={"a": "number"}, locale="de-DE").fuses_here()
    assert not Convert(types={"a": "number"}).fuses_here()


def test_text_of_digits_is_padded_as_a_number_is(step):
    codes = ["417", " 7 ", "A1", "123456789012345678901", None]
    assert step.values("Convert", column_of("C", *codes), "[C]: text 00000") == ["00417", "00007", *codes[2:]]


@pytest.mark.parametrize("code", ["0.00", "dd/mm/yyyy"])
def test_any_other_format_for_text_is_refused(step, code):
    assert "Convert it to a number or a date first" in step.refusal(
        "Convert", column_of("C", "1.5"), f"[C]: text {code}"
    )
