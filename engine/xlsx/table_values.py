"""Columns of results as a sheet can hold them, whatever stores the sheet."""

import re
from typing import cast

import polars as pl
from msgspec import Struct

from ..model.cells import CellRef
from ..model.limits import EXCEL_CELL_CHARACTERS, EXCEL_DIGITS
from ..values.hidden import only_visible
from ..values.plain_text import plain_text
from .rules import check_text, loses_digits, table_headers
from .serials import USUAL_FORMATS, suits

_WIDTH_SAMPLE = 1000
_NARROWEST, _WIDEST = 9, 60
_FILTER_BUTTON = 3
_GENERAL_DIGITS = 11
_UNTOUCHED_BY_FORMATS = (pl.String, pl.Boolean, pl.Null)
_CAPITAL, _ASIAN = re.compile("[A-Z]"), re.compile("[\u2e80-\U0001faff]")


class SheetColumn(Struct, frozen=True):
    header: str
    values: pl.Series
    """Text, whole numbers, numbers, true/false, dates, date-times with no zone, times, durations or nulls."""
    number_format: str

    def accepts(self, number_format: str) -> bool:
        """Whether a format that a cell already has can stay."""
        return suits(number_format, self.number_format) or isinstance(self.values.dtype, _UNTOUCHED_BY_FORMATS)

    def width(self) -> float:
        """In characters, to fit the header and a sample of the values."""
        if self.values.dtype.is_temporal():
            longest: float = len(self.number_format)
        else:
            sample = self.values[:: len(self.values) // _WIDTH_SAMPLE + 1].cast(pl.String)
            longest = max((_text_width(text[:_WIDEST]) for text in set(sample.to_list()) if text), default=0)
            if self.values.dtype.is_float():
                longest = min(longest, _GENERAL_DIGITS) if self.number_format == "General" else longest + 2
        header = max(map(len, self.header.splitlines())) * 1.1 + _FILTER_BUTTON
        return round(min(max(longest + 2, header + 1, _NARROWEST), _WIDEST), 1)

    def check_lengths(self, first: CellRef) -> None:
        """Refuse text that is too long for its cell. `first` is where the first value goes."""
        if self.values.dtype == pl.String:
            for index in (self.values.str.len_bytes() > EXCEL_CELL_CHARACTERS).arg_true():
                check_text(self.values[index], CellRef(first.sheet, first.row + index, first.column))


def sheet_columns(rows: pl.DataFrame) -> list[SheetColumn]:
    rows = only_visible(rows)
    headers = table_headers(rows.columns)
    return [SheetColumn(header, *_storable(values)) for header, values in zip(headers, rows, strict=True)]


def _text_width(text: str) -> float:
    """Capitals are wider than the digits that widths are counted in, and Asian scripts twice as wide."""
    return len(text) + len(_CAPITAL.findall(text)) * 0.3 + len(_ASIAN.findall(text))


def _storable(values: pl.Series) -> tuple[pl.Series, str]:
    values, dtype = values.alias("value"), values.dtype
    if dtype.is_integer():
        largest = max(abs(cast(int, end or 0)) for end in (values.min(), values.max()))
        if loses_digits(largest):
            return values.cast(pl.String), "General"
        return values, "0" if largest >= 10**_GENERAL_DIGITS else "General"
    if isinstance(dtype, pl.Decimal):
        return _storable_decimals(values, dtype.scale)
    if isinstance(dtype, pl.Datetime):
        return values.dt.replace_time_zone(None), USUAL_FORMATS["datetime"]
    if dtype.is_temporal():
        return values, USUAL_FORMATS["date" if dtype == pl.Date else "time" if dtype == pl.Time else "duration"]
    if dtype.is_nested():
        return pl.select(plain_text(pl.lit(values), dtype)).to_series(), "General"
    if dtype == pl.Binary:
        return values.bin.encode("base64"), "General"
    if dtype.is_float() or dtype in (pl.Boolean, pl.Null):
        return values, "General"
    return values.cast(pl.String), "General"


def _storable_decimals(values: pl.Series, scale: int) -> tuple[pl.Series, str]:
    """If one value has more digits than Excel keeps, all go as text, so that no total is partly right."""
    text = values.cast(pl.String)
    digits = text.str.replace(".", "", literal=True).str.strip_chars("-0").str.len_bytes()
    if (digits > EXCEL_DIGITS).any():
        return text, "General"
    return text.cast(pl.Float64), f"0.{'0' * scale}".rstrip(".") if scale <= 6 else "General"
