"""How the figures in one row of a table compare with the sums of the other rows."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import product
from operator import or_

import polars as pl

from ..values.lanes import Lanes
from ..values.number_texts import declared_digits
from ..values.readings import parsed
from .blocks import Block

_CENT = 0.011
_TWO_GROUPS = 4
"""The fewest rows that two groups and their subtotals take."""
_SHOWN = 0.005
"""The share by which an average is off when it is shown to three digits."""
_VARIED = 3
"""With so many different values in it, a sum does not fit by chance, as one of flags or of a year does."""
_MOST_LEVELS = 3
_LONG = 100

type _Figure = tuple[str, str]
"""A column, and the decimal mark that it is read with. Types are not settled yet, so both are tried."""


class Sums:
    """To be asked once all the rows are added, `row` too. One is named if its `titled` column matches the pattern."""

    def __init__(self, row: Block, figures: Sequence[str], titled: str, pattern: str) -> None:
        self._titled, self._pattern = titled, pattern
        self._blank = [name for name, lanes in row.columns.items() if not lanes]
        found = {(name, mark): _numbers(row.columns[name], mark, 1)[0] for name, mark in product(figures, ".,")}
        self._totals: dict[_Figure, float] = {figure: total for figure, total in found.items() if total is not None}
        self._named, self._others = dict.fromkeys(self._totals, 0.0), dict.fromkeys(self._totals, 0.0)
        self._addends = Counter[_Figure]()
        self._distinct = {figure: set[float]() for figure in self._totals}
        self._count, self._named_rows = -1, 0
        self._filled = Counter[str]()
        self.is_flawed = False

    def add(self, block: Block) -> None:
        self._count += len(block) - len(block.flaws)
        self.is_flawed |= bool(block.flaws)
        self._filled.update({name: sum(map(pl.Series.count, lanes.values())) for name, lanes in block.columns.items()})
        named = is_named(block.columns[self._titled], self._pattern, len(block)).fill_null(False)
        self._named_rows += int(named.sum())
        for figure in self._totals:
            numbers = _numbers(block.columns[figure[0]], figure[1], len(block))
            others = numbers.filter(~named & (numbers != 0))
            self._named[figure] += float(numbers.filter(named).sum())
            self._others[figure] += float(others.sum())
            self._addends[figure] += len(others)
            self._distinct[figure].update(others.unique().head(_VARIED))

    @property
    def _rest(self) -> dict[_Figure, float]:
        """The sums of all rows but the one that is judged."""
        return {figure: self._named[figure] + self._others[figure] - total for figure, total in self._totals.items()}

    @property
    def has_odd_blank(self) -> bool:
        """Whether the row has a blank where no other has."""
        return any(self._filled[name] >= self._count for name in self._blank)

    def adds_up(self, *, rounded: bool) -> bool:
        """A 0 below a column of zeros proves nothing, if there is another figure to go by."""
        telling = {figure: total for figure, total in self._totals.items() if total} or self._totals
        return any(self._is_near(self._rest[figure], total, rounded) for figure, total in telling.items())

    def is_half(self) -> bool:
        doubled = {figure: 2 * total for figure, total in self._totals.items() if total and self._count >= _TWO_GROUPS}
        return any(self._is_near(self._rest[figure], twice, False) for figure, twice in doubled.items())

    def counts_or_averages(self) -> bool:
        """Under rates or ids, a row of totals holds these instead."""
        return any(
            total == self._count
            or math.isclose(self._rest[name, mark], total * (self._filled[name] - 1), rel_tol=_SHOWN)
            for (name, mark), total in self._totals.items()
            if total
        )

    def surely_adds_up(self) -> bool:
        return self._surely_agree(self._rest, self._totals)

    def adds_up_in_a_long_figure(self, *, rounded: bool = False) -> bool:
        totals = (self._totals[figure] for figure in self._fitting(self._rest, self._totals, rounded))
        return any(abs(total) >= _LONG or not total.is_integer() for total in totals)

    def named_rows_add_up(self) -> bool:
        """To the other rows, once for each level of totals. On an invoice, with its tax, only the last one does."""
        if self._named_rows > 1 and self._surely_agree(self._others, self._totals):
            return True
        levels = range(1, min(self._named_rows, _MOST_LEVELS + 1))
        return any(
            self._named_rows < (self._count + 1 - self._named_rows) * level
            and self._surely_agree({figure: each * level for figure, each in self._others.items()}, self._named)
            for level in levels
        )

    def _surely_agree(self, sums: Mapping[_Figure, float], totals: Mapping[_Figure, float]) -> bool:
        """In every figure, or in one that is varied. The others may then be averages or keys."""
        fitting = self._fitting(sums, totals)
        # A figure that all the rows share, such as a year, is a label.
        telling = {figure[0] for figure, total in totals.items() if total and self._distinct[figure] != {total}}
        all_fit = bool(fitting) and {name for name, _ in fitting} == telling
        return all_fit or any(len(self._distinct[figure]) >= _VARIED for figure in fitting)

    def _fitting(
        self, sums: Mapping[_Figure, float], totals: Mapping[_Figure, float], rounded: bool = False
    ) -> list[_Figure]:
        return [
            figure
            for figure, total in totals.items()
            if total
            and self._addends[figure] > 1
            and self._is_near(sums[figure], total, rounded or not total.is_integer())
        ]

    def _is_near(self, added: float, total: float, rounded: bool) -> bool:
        # Read with the wrong decimal mark, the rows come to 0, which any small total is near.
        rounding = (1 if total.is_integer() else _CENT) * math.sqrt(max(self._count, 0)) if rounded and added else 0
        return math.isclose(added, total, abs_tol=max(rounding, _CENT))


def is_named(lanes: Lanes, pattern: str, height: int) -> pl.Series:
    """For the first `height` rows. A blank gives a blank."""
    found = [lane[:height].str.contains(pattern) for lane in lanes.values() if lane.dtype == pl.String]
    return reduce(or_, found) if found else pl.repeat(False, height, eager=True)


def _numbers(lanes: Lanes, mark: str, height: int) -> pl.Series:
    """Other values are blanks, and so count for nothing, as in Excel's SUM."""
    numbers = pl.Series(dtype=pl.Float64).clear(height)
    for lane in lanes.values():
        if lane.dtype == pl.String or lane.dtype.is_numeric():
            own = parsed(lane, lambda text: declared_digits(text, mark)) if lane.dtype == pl.String else lane
            numbers = numbers.fill_null(own.cast(pl.Float64, strict=False))
    return numbers
