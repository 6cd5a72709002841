"""Single values as JSON and as text, for reports."""

import json
import math
from datetime import date, time, timedelta
from decimal import Decimal

import polars as pl

from ..model.limits import EXCEL_DIGITS

_INFINITIES = {math.inf: "Infinity", -math.inf: "-Infinity"}


def plain(value: object) -> object:
    """What JSON can hold: numbers as numbers, dates as ISO text, infinity as text, blanks as None."""
    if isinstance(value, pl.Series):
        value = value.to_list()
    if isinstance(value, dict):
        return {str(name): plain(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    if isinstance(value, Decimal):
        return int(value) if value == value.to_integral_value() else float(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else _INFINITIES.get(value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        minutes, seconds = divmod(abs(value.total_seconds()), 60)
        sign = "-" if value < timedelta() else ""
        return f"{sign}PT{minutes // 60:.0f}H{minutes % 60:.0f}M{f'{seconds:.6f}'.rstrip('0').rstrip('.')}S"
    return value if value is None or isinstance(value, str | int) else str(value)


def shown_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return f"{value:.{EXCEL_DIGITS}g}"
    if isinstance(value, dict | list):
        return json.dumps(plain(value), ensure_ascii=False)
    return "" if value is None else str(value)
