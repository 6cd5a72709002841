"""Which cells take the value of the merged cell that covers them."""

from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime, time, timedelta
from itertools import compress, repeat
from operator import attrgetter
from types import NoneType

import polars as pl

from ..model.cells import Area
from ..model.names import plural
from ..values.bulk import are, where
from ..values.inference import Note
from ..values.lanes import text_series
from ..values.number_texts import NUMBER_LIKE
from .headers import HEAD_ROWS
from .options import ReadOptions

_SIDES = ("top", "left", "bottom", "right")
_YEAR_OR_CODE = "^(?:(?:19|20)[0-9]{2}|0[0-9]+|[0-9]{10,})$"
_NO_AMOUNT = r"^\+[0-9 ]+$|[0-9][eE][0-9]|\.[0-9]{1,2}\."
"""A telephone number, a code such as 12E3, or a date."""
_LABELS = {str, date, datetime, time, timedelta}


def header_merges(merges: Sequence[Area], first_row: int, options: ReadOptions) -> list[Area]:
    """Those that are high enough to be in the header."""
    last = HEAD_ROWS + (int(options.header) if options.header and options.header.isdecimal() else first_row)
    return list(compress(merges, map(last.__ge__, map(attrgetter("top"), merges))))


def repeated_cells(
    merges: Sequence[Area],
    body: Area,
    values_at: Callable[[pl.Series, pl.Series], Iterable[object]],
    options: ReadOptions,
    note: Note,
    *,
    all_text: bool = False,
) -> pl.DataFrame | None:
    """The `row` and `column` of each, and the `top` and `left` that its value is in.

    An amount that is merged over two rows is still one amount, so by default only labels are repeated.
    `all_text` is for a format that holds numbers as text too.
    """
    if options.merged == "none" or max(map(attrgetter("top"), merges), default=0) < body.top:
        return None
    top, left, bottom, right = map(pl.col, _SIDES)
    areas = pl.DataFrame({side: list(map(attrgetter(side), merges)) for side in _SIDES})
    areas = areas.filter(top.is_between(body.top, body.bottom), left.is_between(body.left, body.right))
    values = list(values_at(areas["top"], areas["left"]))
    types = list(map(type, values))
    chosen = ~pl.lit(pl.Series(list(map({NoneType}.__contains__, types)), dtype=pl.Boolean))
    if options.merged == "labels":
        is_label = pl.Series(list(map(_LABELS.__contains__, types)), dtype=pl.Boolean)
        is_label &= ~_are_amounts(values, all_text)
        tall, repeats = chosen & (bottom > top), (left == body.left) | is_label
        if amounts := areas.filter(tall & ~repeats).height:
            note(f"left {plural(amounts, 'merged figure')} in one row each. Set merged to all if they are labels.")
        chosen, right = tall & repeats, left
    areas = areas.filter(chosen)
    if areas.is_empty():
        return None
    note(f"repeated the value of {plural(areas.height, 'merged cell')} in each row that it covers.")
    spans = areas.select(
        top,
        left,
        row=pl.int_ranges(top, bottom.clip(upper_bound=body.bottom) + 1),
        column=pl.int_ranges(left, right.clip(upper_bound=body.right) + 1),
    )
    return spans.explode("row", empty_as_null=False).explode("column", empty_as_null=False)


def _are_amounts(values: Sequence[object], all_text: bool) -> pl.Series:
    """Texts such as $1,200.00. Where cells can hold numbers, mere digits that are stored as text are a code."""
    texts = text_series(where(are(str, values), values, repeat(None))).str.strip_chars()
    is_code = texts.str.contains(_YEAR_OR_CODE if all_text else "^[0-9]+$") | texts.str.contains(_NO_AMOUNT)
    return (texts.str.contains(f"^(?:{NUMBER_LIKE.pattern})$") & ~is_code).fill_null(False)
