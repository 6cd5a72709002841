"""Where each cell of an HTML table belongs, once the cells before and above it have spread."""

from itertools import takewhile

import polars as pl

from ..model.limits import EXCEL_COLUMNS, SHEET_CELLS
from ..model.problems import ChainsheetError
from ..values.bulk import for_each
from .blocks import numbers_from


def first_columns(sizes: pl.Series, heights: pl.Series, widths: pl.Series) -> pl.Series:
    """For each cell, from 1. `sizes` are the rows' numbers of cells. All rows are filled together, from the left."""
    rows, ends = numbers_from(0, len(sizes)), sizes.cum_sum()
    following, taken, lefts = ends - sizes, sizes * 0, widths * 0
    while (waiting := following < ends).any():
        column = int(taken.filter(waiting).min()) + 1  # type: ignore[arg-type]
        check_size(len(rows), column)
        has_room = waiting & (taken < column)
        cells = following * waiting
        starts = _path(rows + 1 + (heights.gather(cells) - 1) * has_room)
        owners = starts.gather(starts.search_sorted(rows, "right") - 1)
        is_placed = has_room & (owners == rows)
        lefts.scatter(cells.filter(is_placed), column)
        rights = ((widths.gather(cells) + column - 1) * is_placed).gather(owners)
        following, taken = following + is_placed, rights.zip_with(rights > taken, taken)
    return lefts


def check_size(height: int, width: int) -> None:
    if width > EXCEL_COLUMNS:
        raise ChainsheetError(f"the table has more than {EXCEL_COLUMNS:,} columns. Read a smaller one.")
    if height * width > SHEET_CELLS:
        raise ChainsheetError(f"the table spreads over more than {SHEET_CELLS:,} cells. Read a smaller one.")


def _path(jumps: pl.Series) -> pl.Series:
    """The rows that are reached from the first, when each names the next. The list grows as it is read."""
    path = [0]
    for_each(path.append, takewhile(len(jumps).__gt__, map(jumps.to_list().__getitem__, path)))
    return pl.Series(path)
