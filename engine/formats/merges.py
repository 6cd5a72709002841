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
from .headers import HEAD_ROWS, YEAR
from .options import ReadOptions

_SIDES = ("top", "left", "bottom", "right")
_NO_AMOUNT = rf"^(?:{YEAR.pattern}|0[0-9]+|[0-9]{{10,}}|\+[0-9 ]+)$|[0-9][eE][0-9]|\.[0-9]{{1,2}}\."
"""A year, a code, a telephone number or a date."""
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
    parsed_columns: Sequence[int] = (),
) -> pl.DataFrame | None:
    """The `row` and `column` of each, and the `top` and `left` that its value is in.

    An amount that is merged over two rows is still one amount, so by default only labels are repeated.
    In `parsed_columns`, a text may become a number.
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
        is_label &= ~(areas["left"].is_in(parsed_columns) & _are_amounts(values))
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


def _are_amounts(values: Sequence[object]) -> pl.Series:
    """Texts such as $1,200.00."""
    texts = text_series(where(are(str, values), values, repeat(None))).str.strip_chars()
    return (texts.str.contains(f"^(?:{NUMBER_LIKE.pattern})$") & ~texts.str.contains(_NO_AMOUNT)).fill_null(False)
