"""A last row of totals, which would double every sum."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable

import polars as pl

from ..model.problems import ChainsheetError
from ..values.inference import Note
from ..values.lanes import Lanes
from ..values.number_texts import declared_digits
from ..values.readings import parsed
from .blocks import Block
from .headers import NUMBER, label, sort_of, summary
from .options import ReadOptions

_TOTAL = re.compile(
    r"(?i)(?:grand |overall |report )?(?:totals?|sum|summe|gesamt(?:summe|ergebnis)?|totale|totaal|totalt|suma)"
    r"(?: general| général| generale)?\s?:?"
)
_ALSO_A_NAME = re.compile("(?i)total|suma?")
_CENT = 0.011
_TWO_GROUPS = 4
"""The fewest rows that two groups and their subtotals take."""
_SHOWN = 0.005
"""The share by which an average is off when it is shown to three digits."""

type _Figure = tuple[str, str]
"""A column, and the decimal mark that it is read with. Types are not settled yet, so both are tried."""


def without_total(
    block: Block, options: ReadOptions, note: Note, all_blocks: Callable[[], Iterable[Block]] | None = None
) -> Block:
    """Unless the block is the whole table, `all_blocks` reads that again, last row and all."""
    if options.total_row == "keep" or len(block) < (1 if all_blocks else 2):
        return block
    last = {name: value for name, value in zip(block.columns, block.row(-1), strict=True) if value is not None}
    title = label(next(iter(last.values()), None))
    if not _TOTAL.fullmatch(title):
        return block
    figures = list(last)[1:]
    if not figures or any(sort_of(last[name]) != NUMBER for name in figures):
        return block
    end = block.rows_between(len(block) - 1, len(block))
    totals = {(name, mark): _sum(end.columns[name], mark) for name in figures for mark in ".,"}
    above = _Above({figure: total for figure, total in totals.items() if total is not None})
    for each in all_blocks() if all_blocks else [block]:
        above.add(each)
    shown = f"row {block.rows[-1]}, {summary(list(last.values()))},"
    has_odd_blank = any(above.filled[name] >= above.count for name in block.columns.keys() - last.keys())
    is_unlike_data = has_odd_blank or not _ALSO_A_NAME.fullmatch(title)
    # Such a row is no record, so its figures may be off by the rounding of the others, or by lines that are broken.
    if above.adds_up(rounded=is_unlike_data) or (is_unlike_data and (above.is_flawed or above.counts_or_averages())):
        note(f"{shown} is a total and was left out. Set total row to keep if it is data.")
        return block.rows_between(0, len(block) - 1)
    if above.holds_subtotals():
        raise ChainsheetError(
            f"{shown} is half the sum of the rows above, so these seem to hold subtotals, which would count twice. "
            "Set total row to keep, and leave out the totals with a Filter."
        )
    if is_unlike_data:
        raise ChainsheetError(
            f"{shown} looks like a total, but is not the sum of the rows above. Check that none is missing. "
            "Set skip last to leave it out, or total row to keep if it is data."
        )
    note(f"{shown} is not the sum of the rows above, so it was kept. Set skip last to leave it out.")
    return block


class _Above:
    """What the rows above the last come to, once all the blocks are added."""

    def __init__(self, totals: dict[_Figure, float]) -> None:
        self._totals = totals
        self._sums = {figure: -total for figure, total in totals.items()}
        self.count = -1
        self.filled = Counter[str]()
        self.is_flawed = False

    def add(self, block: Block) -> None:
        self.count += len(block) - len(block.flaws)
        self.is_flawed |= bool(block.flaws)
        self.filled.update({name: sum(map(pl.Series.count, lanes.values())) for name, lanes in block.columns.items()})
        for name, mark in self._sums:
            self._sums[name, mark] += _sum(block.columns[name], mark) or 0

    def adds_up(self, *, rounded: bool) -> bool:
        """A 0 below a column of zeros proves nothing, if there is another figure to go by."""
        telling = {figure: total for figure, total in self._totals.items() if total} or self._totals
        for figure, total in telling.items():
            # Read with the wrong decimal mark, the rows come to 0, which any small total is near.
            may_be_off = rounded and self._sums[figure]
            rounding = (1 if total.is_integer() else _CENT) * math.sqrt(max(self.count, 0)) if may_be_off else 0
            if math.isclose(self._sums[figure], total, abs_tol=max(rounding, _CENT)):
                return True
        return False

    def holds_subtotals(self) -> bool:
        doubled = {figure: 2 * total for figure, total in self._totals.items() if total and self.count >= _TWO_GROUPS}
        return any(math.isclose(self._sums[figure], twice, abs_tol=_CENT) for figure, twice in doubled.items())

    def counts_or_averages(self) -> bool:
        """Under rates or ids, a row of totals holds these instead."""
        return any(
            total == self.count or math.isclose(self._sums[name, mark], total * (self.filled[name] - 1), rel_tol=_SHOWN)
            for (name, mark), total in self._totals.items()
            if total
        )


def _sum(lanes: Lanes, mark: str) -> float | None:
    """None if there are no numbers. Other values count for nothing, as in Excel's SUM."""
    numbers = [
        parsed(lane, lambda text: declared_digits(text, mark)) if lane.dtype == pl.String else lane
        for lane in lanes.values()
        if lane.dtype == pl.String or lane.dtype.is_numeric()
    ]
    sums = [float(lane.cast(pl.Float64, strict=False).sum()) for lane in numbers if lane.count()]
    return sum(sums) if sums else None
