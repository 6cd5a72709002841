"""Which cells take the value of the merged cell that covers them."""

from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime, time, timedelta
from itertools import compress
from operator import attrgetter
from types import NoneType

import polars as pl

from ..model.cells import Area
from ..model.names import plural
from ..values.inference import Note
from .headers import HEAD_ROWS
from .options import ReadOptions

_SIDES = ("top", "left", "bottom", "right")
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
) -> pl.DataFrame | None:
    """The `row` and `column` of each, and the `top` and `left` that its value is in.

    An amount that is merged over two rows is still one amount, so by default only labels are repeated.
    """
    if options.merged == "none" or max(map(attrgetter("top"), merges), default=0) < body.top:
        return None
    top, left, bottom, right = map(pl.col, _SIDES)
    areas = pl.DataFrame({side: list(map(attrgetter(side), merges)) for side in _SIDES})
    areas = areas.filter(top.is_between(body.top, body.bottom), left.is_between(body.left, body.right))
    types = list(map(type, values_at(areas["top"], areas["left"])))
    chosen = ~pl.lit(pl.Series(list(map({NoneType}.__contains__, types)), dtype=pl.Boolean))
    if options.merged == "labels":
        is_label = pl.Series(list(map(_LABELS.__contains__, types)), dtype=pl.Boolean)
        chosen, right = chosen & (bottom > top) & ((left == body.left) | is_label), left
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
