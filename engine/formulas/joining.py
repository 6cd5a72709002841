"""Texts joined end to end."""

from collections.abc import Sequence

import polars as pl

from ..model.limits import EXCEL_CELL_CHARACTERS
from .value import TEXT, WHOLE, Error, Failure, Value


def joined(texts: Sequence[Value]) -> Value:
    """For texts with no blanks. One may be of any length, but a text cannot be doubled without end."""
    failures = tuple(failure for text in texts for failure in text.failures)
    whole = pl.concat_str(text.expr for text in texts)
    long = [text for text in texts if not text.fixed or len(str(text.constant)) > EXCEL_CELL_CHARACTERS]
    if len(long) < 2:
        return Value(whole, TEXT, failures)
    sizes = [text.expr.str.len_bytes().cast(WHOLE) for text in long]
    # A character takes up to four bytes.
    too_long = pl.sum_horizontal(sizes) - pl.max_horizontal(sizes) > 4 * EXCEL_CELL_CHARACTERS
    message = f"joining would add more than {EXCEL_CELL_CHARACTERS:,} characters"
    safe = pl.concat_str(pl.when(~too_long).then(texts[0].expr), *(text.expr for text in texts[1:]))
    return Value(safe, TEXT, (*failures, Failure.of(too_long, Error.VALUE, message)))
