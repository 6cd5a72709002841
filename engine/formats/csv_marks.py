"""Where a piece of delimited text has its separators, quotes and line ends.

Polars compares bytes many at a time and lets other threads run, which the methods of `bytes` do not.
"""

from collections.abc import Iterator

import polars as pl

_LINE_END, _RETURN, _QUOTE = b'\n\r"'
_LAST_ASCII = 127
_SLICE_BYTES = 1024**2
"""Polars copies the bytes twice. Copies of this size reuse their memory."""


def even_lines(piece: bytes, separator: str, width: int) -> int | None:
    """How many lines a text with no quotes has, if each is of `width` values."""
    marks = []
    for codes in _in_slices(piece):
        is_end = codes == _LINE_END
        marks.append(is_end.filter(is_end | (codes == ord(separator))))
    ends = pl.concat(marks).rechunk()
    lines = int(ends.sum())
    return lines if len(ends) == width * lines and ends.gather_every(width, width - 1).all() else None


def line_count(piece: bytes) -> int:
    return sum(int((codes == _LINE_END).sum()) for codes in _in_slices(piece))


def outline(piece: bytes, separator: str) -> pl.Series:
    """One text with all the marks, and little else. A pattern about quotes finds the same in it, and sooner."""
    codes = _codes(piece)
    touchy = (codes == _QUOTE) | (codes == _RETURN)
    # The neighbours of these show whether they touch another mark. Letters of several bytes must stay whole.
    kept = touchy | touchy.shift(1, fill_value=False) | touchy.shift(-1, fill_value=False) | (codes > _LAST_ASCII)
    kept |= (codes == _LINE_END) | (codes == ord(separator))
    return codes.filter(kept).implode().cast(pl.Binary).cast(pl.String)


def without_last_lines(piece: bytes, count: int) -> bytes:
    end = len(piece)
    for _ in range(count):
        end = piece.rfind(b"\n", 0, end - 1) + 1
    return piece[:end]


def _in_slices(piece: bytes) -> Iterator[pl.Series]:
    return (_codes(piece[start : start + _SLICE_BYTES]) for start in range(0, len(piece), _SLICE_BYTES))


def _codes(piece: bytes) -> pl.Series:
    return pl.Series([piece]).cast(pl.List(pl.UInt8)).explode(empty_as_null=False)
