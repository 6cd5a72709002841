"""Dates and times as Excel stores them: a count of days, known for a date only by its number format."""

import re
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import Literal

Temporal = date | datetime | time | timedelta
Showing = Literal["number", "date", "time", "datetime", "duration"]

BUILT_IN_FORMATS = {
    0: "General",
    1: "0",
    2: "0.00",
    3: "#,##0",
    4: "#,##0.00",
    5: '"$"#,##0_);("$"#,##0)',
    6: '"$"#,##0_);[Red]("$"#,##0)',
    7: '"$"#,##0.00_);("$"#,##0.00)',
    8: '"$"#,##0.00_);[Red]("$"#,##0.00)',
    9: "0%",
    10: "0.00%",
    11: "0.00E+00",
    12: "# ?/?",
    13: "# ??/??",
    # Excel shows 14 and 22, and the Asian and Thai dates below, in its reader's own style.
    # The form that no reader can mistake stands in for them.
    14: "yyyy-mm-dd",
    15: "d-mmm-yy",
    16: "d-mmm",
    17: "mmm-yy",
    18: "h:mm AM/PM",
    19: "h:mm:ss AM/PM",
    20: "h:mm",
    21: "h:mm:ss",
    22: "yyyy-mm-dd h:mm",
    **dict.fromkeys((27, 28, 29, 30, 31, 36, 50, 51, 52, 53, 54, 57, 58, 71, 72, 73, 74, 81), "yyyy-mm-dd"),
    **dict.fromkeys((32, 33, 34, 35, 55, 56, 75, 76), "h:mm:ss"),
    37: "#,##0_);(#,##0)",
    38: "#,##0_);[Red](#,##0)",
    39: "#,##0.00_);(#,##0.00)",
    40: "#,##0.00_);[Red](#,##0.00)",
    45: "mm:ss",
    46: "[h]:mm:ss",
    47: "mm:ss.0",
    48: "##0.0E+0",
    49: "@",
}
USUAL_FORMATS: dict[Showing, str] = {
    "date": "yyyy-mm-dd",
    "datetime": "yyyy-mm-dd hh:mm:ss",
    "time": "hh:mm:ss",
    "duration": "[h]:mm:ss",
}

_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[(?!h+\]|m+\]|s+\])[^\]]*\]|general|am/pm|a/p')
_DAY = timedelta(days=1)


def epoch(date1904: bool) -> datetime:
    return datetime(1904, 1, 1) if date1904 else datetime(1899, 12, 30)


def first_day(date1904: bool) -> date:
    """Earlier dates are written as text: Excel has none, or counts them a day out."""
    return date(1904, 1, 1) if date1904 else date(1900, 3, 1)


@lru_cache(maxsize=1024)
def showing(number_format: str) -> Showing:
    """What a format makes of a number."""
    codes = _LITERALS.sub("", number_format.lower()).partition(";")[0]
    if "[" in codes:
        return "duration"
    has_time = "h" in codes or "s" in codes
    if "y" in codes or "d" in codes or ("m" in codes and not has_time):
        return "datetime" if has_time else "date"
    return "time" if has_time else "number"


def from_serial(serial: float, shown: Showing, date1904: bool) -> Temporal | float:
    """A number that is no date to Excel stays a number."""
    try:
        span = timedelta(milliseconds=round(serial * 86_400_000))
        if shown == "duration" or (shown == "time" and not timedelta(0) <= span < _DAY):
            return span
        if shown == "time" or (timedelta(0) <= span < _DAY and not date1904):
            return (datetime.min + span).time()
        if serial < 0:
            return serial
        # Excel counts a 29 February 1900 that never was.
        moment = epoch(date1904) + span + (_DAY if serial < 60 and not date1904 else timedelta(0))
    except OverflowError:
        return serial
    return moment.date() if shown == "date" and moment.time() == time.min else moment


def to_serial(value: Temporal, date1904: bool) -> float | None:
    """The clock time as it stands, whatever its zone. None for a date that Excel does not have."""
    if isinstance(value, timedelta):
        return value / _DAY
    if isinstance(value, time):
        return (datetime.combine(date.min, value, None) - datetime.min) / _DAY
    moment = value.replace(tzinfo=None) if isinstance(value, datetime) else datetime.combine(value, time.min)
    return (moment - epoch(date1904)) / _DAY if moment.date() >= first_day(date1904) else None


def usual_format(value: Temporal) -> str:
    if isinstance(value, datetime):
        return USUAL_FORMATS["datetime"]
    if isinstance(value, date):
        return USUAL_FORMATS["date"]
    return USUAL_FORMATS["time" if isinstance(value, time) else "duration"]


def suits(number_format: str, usual: str) -> bool:
    """Whether a cell's format can stay for values whose own format is `usual`, without misleading."""
    if number_format in ("General", "@"):
        return number_format == usual
    shown = {showing(number_format), showing(usual)}
    return len(shown) == 1 or shown in ({"date", "datetime"}, {"time", "duration"})
