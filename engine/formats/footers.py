"""What lies below the data: remarks and closing balances."""

import re
from collections.abc import Sequence

from ..values.inference import Note
from .headers import TEXT, Row, is_empty, label, sort_of, summary
from .options import ReadOptions

TAIL_ROWS = 40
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
