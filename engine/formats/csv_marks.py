"""Where a piece of delimited text has its separators, quotes and line ends.

Polars compares bytes many at a time and lets other threads run, which the methods of `bytes` do not.
"""

from collections.abc import Iterator

import polars as pl
from msgspec import Struct

_LINE_END, _RETURN, _QUOTE = b'\n\r"'
_SLICE_BYTES = 1024**2
"""Polars copies the bytes twice. Copies of this size reuse their memory."""


class Closed(Struct, frozen=True):
    """The lines of a text that its finished records take, and those of a last one whose quote is still open."""

    lines: int
    open_lines: int


def even_lines(piece: bytes, separator: str, width: int) -> int | None:
    """How many lines a text with no quotes has, if each is of `width` values."""
    marks = []
    for codes in _in_slices(piece):
        is_end = codes == _LINE_END
        marks.append(is_end.filter(is_end | (codes == ord(separator))))
    ends = pl.concat(marks).rechunk()
    return int(ends.sum()) if _is_even(ends, width) else None


def even_records(piece: bytes, separator: str, width: int) -> Closed | None:
    """None unless each quote stands around a value or is doubled in one, and each record is of `width` values."""
    marks = []
    for codes in _in_slices(piece):
        is_quote, is_end, is_return = codes == _QUOTE, codes == _LINE_END, codes == _RETURN
        if (is_return[:-1] & ~is_end[1:]).any():
            return None
        is_mark = is_quote | is_end | (codes == ord(separator))
        after_mark = pl.concat([pl.Series([True]), is_mark[:-1]]).rechunk().filter(is_quote)
        before_mark = (is_mark | is_return)[1:].filter(is_quote[:-1])
        marks.append((is_quote.filter(is_mark), is_end.filter(is_mark), after_mark, before_mark))
    is_quote, is_end, may_open, may_close = (pl.concat(each).rechunk() for each in zip(*marks, strict=True))
    # Quotes open and close by turns: a doubled one closes, and opens again.
    if not (may_open.gather_every(2).all() and may_close.gather_every(2, 1).all()):
        return None
    in_quotes = ((is_quote.cum_sum() & 1) == 1).filter(~is_quote)
    is_end = is_end.filter(~is_quote)
    runs_on = in_quotes.filter(is_end)
    ends = is_end.filter(~in_quotes)
    if not ends.any() or not _is_even(ends.head(int(ends.sum()) * width), width):
        return None
    if width > 1 and runs_on.any() and _may_join_rows(is_end, runs_on, width):
        return None
    open_lines = runs_on.reverse().arg_min() or 0
    return Closed(len(runs_on) - open_lines, open_lines)


def without_last_lines(piece: bytes, count: int) -> bytes:
    end = len(piece)
    for _ in range(count):
        end = piece.rfind(b"\n", 0, end - 1) + 1
    return piece[:end]


def _is_even(ends: pl.Series, width: int) -> bool:
    """`ends` says of each mark after a value whether it ends the record."""
    return len(ends) == width * ends.sum() and ends.gather_every(width, width - 1).all()


def _may_join_rows(is_end: pl.Series, runs_on: pl.Series, width: int) -> bool:
    """Whether a record of several lines has a first and a last that could each be a row, as stray quotes leave."""
    places = is_end.arg_true().cast(pl.Int64)
    is_wide, goes_on = places - places.shift(fill_value=-1) >= width, runs_on.shift(fill_value=False)
    firsts, lasts = is_wide.filter(runs_on & ~goes_on), is_wide.filter(goes_on & ~runs_on)
    return (firsts.head(len(lasts)) & lasts).any()


def _in_slices(piece: bytes) -> Iterator[pl.Series]:
    """The bytes, some whole lines at a time."""
    start = 0
    while start < len(piece):
        end = piece.find(b"\n", start + _SLICE_BYTES) + 1 or len(piece)
        yield pl.Series([piece[start:end]]).cast(pl.List(pl.UInt8)).explode(empty_as_null=False)
        start = end
