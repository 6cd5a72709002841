"""Where rows, and ranges of them, end up when rows are inserted, deleted or moved."""

from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from ..model.cells import Area
from ..model.limits import EXCEL_ROWS


class RowShift(Struct, frozen=True):
    """`count` rows are taken out at `first`, put in above `before`, or both. Numbers are those of before."""

    count: int
    first: int | None = None
    before: int | None = None

    def row(self, row: int) -> int | None:
        area = self.area(Area.of_cell(row, 1))
        return area.top if area else None

    def area(self, area: Area) -> Area | None:
        """As a reference goes in Excel: it grows or shrinks, and moves if all of it moves."""
        top, bottom, first, before = area.top, area.bottom, self.first, self.before
        if area.height == EXCEL_ROWS:
            return area
        if first is not None:
            end = first + self.count
            if before is not None:
                stays_within = top <= first and end <= bottom + 1 and top <= before <= bottom + 1
                if stays_within:
                    return area
                before = before - self.count if before >= end else before
            if first <= top and bottom < end:
                return (
                    None if before is None else replace(area, top=top + before - first, bottom=bottom + before - first)
                )
            top = top - self.count if top >= end else min(top, first)
            bottom = bottom - self.count if bottom >= end else min(bottom, first - 1)
        if before is not None:
            top, bottom = (row + self.count if row >= before else row for row in (top, bottom))
        if top > EXCEL_ROWS:
            return None
        return replace(area, top=top, bottom=EXCEL_ROWS if area.bottom == EXCEL_ROWS else min(bottom, EXCEL_ROWS))

    def carried(self, area: Area) -> list[Area]:
        """As a format goes: with each of its rows. New rows take that of the row above."""
        if self.first is None and area.bottom + 1 == self.before:
            return [replace(area, bottom=min(area.bottom + self.count, EXCEL_ROWS))]
        if self.first is None or self.before is None:
            return list(filter(None, [self.area(area)]))
        cuts = {area.top, area.bottom + 1, self.first, self.first + self.count, self.before}
        edges = sorted(cut for cut in cuts if area.top <= cut <= area.bottom + 1)
        runs = sorted((self.row(top) or top, end - top) for top, end in pairwise(edges))
        pieces: list[Area] = []
        for top, height in runs:
            joins = pieces and pieces[-1].bottom + 1 == top
            pieces.append(replace(area, top=pieces.pop().top if joins else top, bottom=top + height - 1))
        return pieces

    def keeps_whole(self, area: Area) -> bool:
        """Whether an area's rows stay together and in order, or all go."""
        inside = range(area.top + 1, area.bottom + 1)
        cuts = (self.before, self.first, None if self.first is None else self.first + self.count)
        return not any(cut in inside for cut in cuts if cut)
