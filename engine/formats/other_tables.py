"""A second table below the first, whose rows would pass for more of its data."""

import re
from collections.abc import Callable, Sequence

import polars as pl
from msgspec.structs import replace

from ..model.names import fold
from ..model.problems import ChainsheetError
from ..values.inference import Note
from .blocks import Block
from .footers import TAIL_ROWS, footer_size
from .headers import PLACEHOLDER, TEXT, Row, label, sort_of, summary
from .options import ReadOptions

_MOST_TRIED = 10
"""Of each sort of suspect row in a block."""
_TITLE_ROWS = 3
_ROWS_BELOW = 3
_WORD = r"^\s*\pL"
_FOR_A_FIGURE = re.compile(
    "free|included|unlimited|varies|poa|on request|sold out|out of stock|closed|absent|refused|don.t know|not .+|no .+"
)
_UNNAMED = re.compile("Column [0-9]+")


def first_table(block: Block, options: ReadOptions, note: Note, previous_row: int | None = None) -> Block:
    """The block itself, if no other table starts in it. `previous_row` is the last of the block before."""
    if options.other_tables == "keep" or len(block) < 2 or len(block.columns) < 2:
        return block
    for place in _suspects(block, previous_row):
        end = _end_above(block, place, previous_row)
        if not _is_header(block, place, end):
            continue
        row = block.rows[place]
        shown = f"row {row}, {summary(block.row(place))},"
        if options.other_tables == "refuse":
            raise ChainsheetError(
                f"{shown} looks like the header of another table. Set other tables to skip to stop above it, or "
                f"to keep if it is data. To read that table instead, set header to {row}."
            )
        note(f"{shown} starts another table, so all from there on was skipped.")
        return _down_to(block, place if end is None else end, options, note)
    return block


def _down_to(block: Block, end: int, options: ReadOptions, note: Note) -> Block:
    """Without the remarks above `end`, and without the columns that only the other table fills."""
    upper = block.rows_between(0, end)
    columns = {name: lanes for name, lanes in upper.columns.items() if lanes or not _UNNAMED.fullmatch(name)}
    upper = replace(upper, columns=columns, more=False)
    tail = list(map(upper.row, range(end)[-TAIL_ROWS - (options.skip_last or 0) :]))
    return upper.rows_between(0, end - footer_size(tail, len(columns), options, note))


def _suspects(block: Block, previous_row: int | None) -> list[int]:
    """Rows with words where the first has figures, rows after the first gaps, and the first broken lines."""
    places = sorted(block.flaws)[:_MOST_TRIED]
    before = block.rows[0] - 1 if previous_row is None else previous_row
    if block.rows[-1] - before > len(block):
        gaps = (block.rows - block.rows.shift(fill_value=before) > 1).arg_true().head(_MOST_TRIED)
        places += [place + below for place in gaps for below in range(_TITLE_ROWS)]
    figures = _figures(block.row(0))
    typed = [lanes for column, lanes in enumerate(block.columns.values()) if column in figures][:2]
    texts = [lane for lanes in typed for lane in lanes.values() if lane.dtype == pl.String]
    # Comparing is far cheaper than a pattern, and every letter sorts after every digit.
    worded = [lane for lane in texts if str(lane.max() or "") >= "A"]
    if worded:
        words = [lane.str.contains(_WORD) & ~lane.str.contains(f"^(?:{PLACEHOLDER.pattern})$") for lane in worded]
        places += pl.select(pl.all_horizontal(words)).to_series().arg_true().head(_MOST_TRIED).to_list()
    return sorted({place for place in places if (0 if previous_row else 1) <= place < len(block)})


def _end_above(block: Block, place: int, previous_row: int | None) -> int | None:
    """Where the rows above end, if a gap or a title sets this one apart from them."""
    top = place
    while top > max(place - _TITLE_ROWS, 1) and len(_words(block.row(top - 1))) == 1 == len(
        _filled(block.row(top - 1))
    ):
        top -= 1
    for start in range(top, place + 1):
        if block.rows[start] - (block.rows[start - 1] if start else previous_row or 0) > 1:
            return start
    return top if top < place else None


def _is_header(block: Block, place: int, end: int | None) -> bool:
    row = block.row(place)
    words = _words(row)
    below = [block.row(later) for later in range(place + 1, min(place + 1 + _ROWS_BELOW, len(block)))]
    has_rows = block.more or any(len(_filled(one)) > 1 for one in below)
    if not (has_rows and 1 < len(set(words.values())) == len(_filled(row))):
        return False
    first, last = block.row(0), block.row(max((place if end is None else end) - 1, 0))
    nearby = {cell for one in (first, last, *below) for cell in _words(one).items()}
    names = {column: word for column, word in words.items() if (column, word) not in nearby}
    if len(set(names.values()) & set(map(fold, block.columns))) > 1:
        return True
    # A header names all that is below it, though its corner may be empty.
    if _in_all(below, _filled) - words.keys() - {0}:
        return False
    headings = {column for column, word in names.items() if not _FOR_A_FIGURE.fullmatch(word)}
    were_figures = headings & _in_all([first, last], _figures)
    new_figures = headings & _in_all(below, _figures) - _figures(last)
    if end is None:
        # With nothing to set it apart and no change below, it is a record with words for figures, as in a survey.
        return len(were_figures) > 1 and bool(new_figures - _figures(first))
    return bool(were_figures or new_figures) or len(row) != len(last) == len(block.columns)


def _in_all(rows: Sequence[Row], columns_of: Callable[[Row], set[int]]) -> set[int]:
    return set.intersection(*map(columns_of, rows)) if rows else set()


def _words(row: Row) -> dict[int, str]:
    texts = {column: fold(label(value)) for column, value in enumerate(row) if sort_of(value) == TEXT}
    return {column: text for column, text in texts.items() if not PLACEHOLDER.fullmatch(text)}


def _figures(row: Row) -> set[int]:
    return {column for column, value in enumerate(row) if sort_of(value) not in (TEXT, None)}


def _filled(row: Row) -> set[int]:
    return {column for column, value in enumerate(row) if sort_of(value) is not None}
