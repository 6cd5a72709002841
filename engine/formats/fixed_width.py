"""Text in columns of fixed width, which is turned into delimited text."""

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise

import polars as pl

from .csv_layout import NO_SEPARATOR

_RULE = r"^[\s+|]*[-=]{2}[-=\s+|]*$"


def guess_widths(text: str) -> tuple[int, ...]:
    """Columns start after the gaps that run down every line. Nothing, if the text is not laid out so."""
    lines = [line.rstrip() for line in text.split("\n")[:200]]
    lines = [line for line in lines if line and not re.match(_RULE, line)]
    spaced = [line for line in lines if re.search(r"\S {2,}\S", line)]
    if len(spaced) < 2 or 2 * len(spaced) <= len(lines):
        return ()
    used = {place for line in spaced for place, character in enumerate(line) if character != " "}
    starts = [place for place in sorted(used) if place - 1 not in used][1:]
    # A gap with no name over what follows it, or no values under it, is only a space between words.
    ends = dict(pairwise([*starts, max(used) + 1]))
    starts = [
        start
        for start in starts
        if spaced[0][start : ends[start]].strip()
        and (start - 2 not in used or any(line[start : ends[start]].strip() for line in spaced[1:]))
        and (start - 2 not in used or any(line[start - 2 : start + 1].count(" ") > 1 for line in spaced))
    ]
    if len(starts) == 1 and lines[0] != spaced[0]:
        return ()
    return tuple(end - start for start, end in pairwise([0, *starts, max(used) + 1])) if starts else ()


def as_delimited(piece: bytes, widths: Sequence[int], *, open_ended: bool) -> bytes:
    """Unless the last column is `open_ended`, text beyond it becomes a field too many."""
    line = pl.col("line")
    starts = [0, *accumulate(widths)]
    spans: list[tuple[int, int | None]] = [*zip(starts, widths, strict=False), (starts[-1], None)]
    if open_ended:
        spans[-2:] = [(starts[-2], None)]
    lines = pl.Series("line", [piece[:-1].decode()]).str.split("\n").explode(empty_as_null=False).to_frame()
    values = lines.select(pl.when(~line.str.contains(_RULE)).then(line)).select(
        line.str.slice(start, width).str.strip_chars().replace("", None).alias(str(start)) for start, width in spans
    )
    return values.write_csv(include_header=False, separator=NO_SEPARATOR).encode()
