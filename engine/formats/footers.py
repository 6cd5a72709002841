"""What lies below the data: remarks, closing balances and total rows."""

import math
import re
from collections.abc import Sequence

import polars as pl

from ..model.problems import ChainsheetError
from ..values.inference import Note, infer_series
from ..values.lanes import Lanes
from .blocks import Block
from .headers import NUMBER, TEXT, Row, is_empty, label, sort_of, summary
from .options import ReadOptions

TAIL_ROWS = 40
_TOTAL = re.compile(
    r"(?i)(?:grand |overall |report )?(?:totals?|sum|summe|gesamt(?:summe|ergebnis)?|totale|totaal|totalt|suma)"
    r"(?: general| général| generale)?\s?:?"
)
_REMARK = re.compile(
    r"(?i)[#*]+(?:\s|$)|[©`]|\(.*\)$|-{3}|={3}|(?:notes?|sources?|eof|totals?)$"
    r"|(?:end of|(?:report )?(?:generated|exported|printed|created)(?= (?:on|by|at|from|with|[0-9]))"
    r"|page [0-9]+|total (?:rows|records|lines))\b|[0-9,.]+ (?:rows?|records?)\b|[^:]+:(?: |$)"
)


def footer_size(tail: Sequence[Row], width: int, options: ReadOptions, note: Note) -> int:
    """How many of the last rows are not data. A line of text that does not fit the header has another length."""
    if options.skip_last is not None:
        filled = [place for place, row in enumerate(tail) if not is_empty(row)]
        start = filled[-options.skip_last :][0] if options.skip_last and filled else len(tail)
    else:
        start = _footer_start(tail, width) if width > 1 else len(tail)
    if skipped := [summary(row) for row in tail[start:] if not is_empty(row)]:
        note(f"skipped below the data: {', '.join(skipped[:5])}. Set skip last if that is wrong.")
    return len(tail) - start


def without_total(block: Block, options: ReadOptions, note: Note, *, whole: bool) -> Block:
    """A last row that is labelled as a total would double every sum. `whole` says that this is every row."""
    if options.total_row == "keep" or len(block) < 2:
        return block
    last = {name: value for name, lanes in block.columns.items() if (value := _last(lanes)) is not None}
    if not last or not _TOTAL.fullmatch(label(next(iter(last.values())))):
        return block
    figures = list(last)[1:]
    if not figures or any(sort_of(last[name]) != NUMBER for name in figures):
        return block
    always_filled = [
        name for name, lanes in block.columns.items() if sum(lane.count() for lane in lanes.values()) == len(block) - 1
    ]
    sure = not whole or not last.keys() >= set(always_filled)
    shown = f"row {block.rows[-1]}, {summary(list(last.values()))},"
    if sure or any(_adds_up(block.columns[name], options.locale) for name in figures):
        note(f"{shown} is a total and was left out. Set total row to keep if it is data.")
        return block.without_last_row()
    note(f"{shown} is not the sum of the rows above, so it was kept. Set skip last to leave it out.")
    return block


def _footer_start(tail: Sequence[Row], width: int) -> int:
    data = next((row for row in tail if len(row) >= width and 2 * sum(map(bool, map(label, row))) > width), ())
    start, remarks_only, opens_with_remark, lone_texts = len(tail), True, False, False
    for place in reversed(range(len(tail))):
        row = tail[place]
        if is_empty(row):
            if lone_texts and not opens_with_remark:
                break
            # Rows above a gap are data unless another gap, or their own words, set them apart.
            start = place if place or data else start
            remarks_only, lone_texts = True, False
            continue
        cells = [(column, value) for column, value in enumerate(row) if label(value)]
        if not cells or sort_of(cells[0][1]) != TEXT:
            break
        column, first = cells[0]
        usual = data[column] if column < len(data) else None
        out_of_place = sort_of(usual) not in (TEXT, None) and len(cells) <= 2
        opens_with_remark = remark = _is_remark(first) and not _is_remark(usual)
        loose = len(row) < width or (len(cells) == 1 and (remark or out_of_place or label(first).count(" ") > 3))
        if not (loose or (out_of_place and 2 * len(cells) <= width) or (remark and len(row) > width)):
            if len(cells) > 1:
                break
            lone_texts = True
        remarks_only = remarks_only and remark and (len(cells) == 1 or len(row) < width)
        start = place if remarks_only else start
    return start


def _is_remark(value: object) -> bool:
    return isinstance(value, str) and _REMARK.match(value.strip()) is not None


def _last(lanes: Lanes) -> object:
    return next((value for lane in lanes.values() if (value := lane[-1]) is not None), None)


def _adds_up(lanes: Lanes, locale: str | None) -> bool:
    try:
        numbers = [infer_series(lane, locale) if lane.dtype == pl.String else lane for lane in lanes.values()]
    except ChainsheetError:
        return False
    numbers = [lane for lane in numbers if lane.dtype.is_numeric()]
    total = next((float(lane[-1]) for lane in numbers if lane[-1] is not None), math.nan)
    return math.isclose(sum(float(lane.head(-1).sum()) for lane in numbers), total, abs_tol=0.011)
