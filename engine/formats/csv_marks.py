"""Where a piece of delimited text has its separators, quotes and line ends.

Polars compares bytes many at a time and lets other threads run, which the methods of `bytes` do not.
"""

import polars as pl

_LINE_END, _RETURN, _QUOTE = b'\n\r"'
_LAST_ASCII = 127


def has_even_lines(piece: bytes, separator: str, width: int, lines: int) -> bool:
    """Whether text with no quotes is just this many lines, each of `width` values."""
    codes = _codes(piece)
    is_end = codes == _LINE_END
    ends = is_end.filter(is_end | (codes == ord(separator)))
    return len(ends) == width * lines and ends.sum() == lines and ends.gather_every(width, width - 1).all()


def line_count(piece: bytes) -> int:
    return int((_codes(piece) == _LINE_END).sum())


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


def _codes(piece: bytes) -> pl.Series:
    return pl.Series([piece]).cast(pl.List(pl.UInt8)).explode(empty_as_null=False)
