"""Text in columns of fixed width, which is turned into delimited text."""

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise

import polars as pl
from msgspec import Struct

from .csv_layout import NO_SEPARATOR

_RULE = r"^[\s+|]*[-=]{2}[-=\s+|]*$"
_INDENTED = re.compile(r" +\S")


class Gap(Struct, frozen=True):
    """What the first lines have before a column."""

    spaces: int
    is_ragged: bool
    """The column's values start at several places, so it is aligned to the right."""


class Ruler(Struct, frozen=True):
    widths: Sequence[int]
    gaps: Sequence[Gap] = ()
    """Between the columns, if the widths were guessed."""


def guess_ruler(text: str) -> Ruler | None:
    """Columns start after the gaps that run down every line. None, if the text is not laid out so."""
    lines = [line.rstrip() for line in text.split("\n")[:200]]
    lines = [line for line in lines if line and not re.match(_RULE, line)]
    spaced = [line for line in lines if re.search(r"\S {2,}\S", line)]
    if len(spaced) < 2 or 2 * len(spaced) <= len(lines):
        return None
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
    if not starts or (len(starts) == 1 and lines[0] != spaced[0]):
        return None
    widths = [end - start for start, end in pairwise([0, *starts, max(used) + 1])]
    gaps = [
        Gap(
            spaces=start - 1 - max(filter(start.__gt__, used)),
            is_ragged=any(_INDENTED.match(line, start, ends[start]) for line in spaced),
        )
        for start in starts
    ]
    return Ruler(widths, gaps)


def as_delimited(piece: bytes, ruler: Ruler) -> bytes:
    """Where the widths were given, text beyond the last column becomes a field too many."""
    line = pl.col("line")
    starts = [0, *accumulate(ruler.widths)]
    lines = pl.Series("line", [piece[:-1].decode()]).str.split("\n").explode(empty_as_null=False).to_frame()
    lines = lines.select(pl.when(~line.str.contains(_RULE)).then(line))
    cuts = [pl.lit(start) for start in starts]
    if ruler.gaps:
        moved = map(_cut, starts[1:], ruler.gaps, strict=False)
        lines = lines.with_columns(cut.alias(str(place)) for place, cut in enumerate(moved))
        cuts = [cuts[0], *(pl.col(str(place)) for place in range(len(ruler.gaps)))]
    values = [*(line.str.slice(start, end - start) for start, end in pairwise(cuts)), line.str.slice(cuts[-1])]
    table = lines.select(value.str.strip_chars().replace("", None).alias(str(at)) for at, value in enumerate(values))
    return table.write_csv(include_header=False, separator=NO_SEPARATOR).encode()


def _cut(start: int, gap: Gap) -> pl.Expr:
    """Where a column starts in each line. A later figure may be longer than any that the widths were guessed from."""
    line, first, size = pl.col("line"), start - gap.spaces - 1, gap.spaces + 2
    reaches_in = line.str.slice(first + 1, gap.spaces) != " " * gap.spaces
    around = pl.when(reaches_in).then(line).str.slice(first, size).str.strip_chars_end("\r").str.pad_end(size)
    # Two spaces part values surely. One may be within a text, or a thousands mark.
    before = around.str.extract(r"^(.*  )\PL*$")
    if gap.is_ragged:
        before = before.fill_null(around.str.extract(r"^(.* |.)\PL*$"))
    return (before.str.len_chars().cast(pl.Int64) + first).clip(upper_bound=start).fill_null(start)
