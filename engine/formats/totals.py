"""Rows of totals, which would double every sum."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from itertools import product

import polars as pl

from ..model.problems import ChainsheetError
from ..values.inference import Note
from ..values.lanes import Lanes
from ..values.number_texts import declared_digits
from ..values.readings import parsed
from .blocks import Block
from .headers import NUMBER, label, sort_of, summary
from .options import ReadOptions

_WORDS = "totals?|sum|summe|gesamt(?:summe|ergebnis)?|totale|totaal|totalt|suma"
_TOTAL = re.compile(rf"(?i)(?:grand |overall |report )?(?:{_WORDS})(?: general| général| generale)?\s?:?")
_NAMED = (
    rf"(?i)(?:^|[\s-])(?:sub|zwischen|teil)?(?:{_WORDS}|ergebnis)\s?:?\s*$|^\s*(?:sub-?|zwischen)?(?:{_WORDS})[\s:]"
)
"""As in North Total, Subtotal, or Total for May."""
_ALSO_A_NAME = re.compile("(?i)total|suma?")
_SAY_WHICH = "Set skip last to leave it out, or total row to keep if it is data."
_CENT = 0.011
_TWO_GROUPS = 4
"""The fewest rows that two groups and their subtotals take."""
_BEYOND_CHANCE = 20
"""With so many rows, sums do not agree by chance."""
_SHOWN = 0.005
"""The share by which an average is off when it is shown to three digits."""

type _AllBlocks = Callable[[], Iterable[Block]]
type _Figure = tuple[str, str]
"""A column, and the decimal mark that it is read with. Types are not settled yet, so both are tried."""


def without_total(block: Block, options: ReadOptions, note: Note, all_blocks: _AllBlocks | None = None) -> Block:
    """Unless the block is the whole table, `all_blocks` reads that again, last row and all."""
    if options.total_row == "keep" or len(block) < (1 if all_blocks else 2):
        return block
    last = {name: value for name, value in zip(block.columns, block.row(-1), strict=True) if value is not None}
    title = label(next(iter(last.values()), None))
    figures = list(last)[1:]
    if not _TOTAL.fullmatch(title) or not figures or any(sort_of(last[name]) != NUMBER for name in figures):
        return _left_out(block, last, note) if _is_named_total(block, last, all_blocks) else block
    end = block.rows_between(len(block) - 1, len(block))
    totals = {(name, mark): _sum(end.columns[name], mark) for name in figures for mark in ".,"}
    above = _Above({figure: total for figure, total in totals.items() if total is not None})
    for each in all_blocks() if all_blocks else [block]:
        above.add(each)
    shown = _shown(block, last)
    has_odd_blank = any(above.filled[name] >= above.count for name in block.columns.keys() - last.keys())
    is_unlike_data = has_odd_blank or not _ALSO_A_NAME.fullmatch(title)
    # Such a row is no record, so its figures may be off by the rounding of the others, or by lines that are broken.
    if above.adds_up(rounded=is_unlike_data) or (is_unlike_data and (above.is_flawed or above.counts_or_averages())):
        return _left_out(block, last, note)
    if above.holds_subtotals():
        raise _subtotals(f"{shown} is half the sum of the rows above, so these seem to hold")
    if _is_named_total(block, last, all_blocks):
        return _left_out(block, last, note)
    if is_unlike_data:
        raise ChainsheetError(
            f"{shown} looks like a total, but is not the sum of the rows above. Check that none is missing. "
            + _SAY_WHICH
        )
    note(f"{shown} is not the sum of the rows above, so it was kept. Set skip last to leave it out.")
    return block


def _is_named_total(block: Block, last: dict[str, object], all_blocks: _AllBlocks | None) -> bool:
    """Whether a last row such as North Total is the sum of the others. If several are named so, they are refused."""
    title = next((name for name, value in last.items() if isinstance(value, str) and re.search(_NAMED, value)), None)
    figures = list(product((name for name, value in last.items() if sort_of(value) == NUMBER), ".,"))
    if title is None or not figures:
        return False
    sums, counts, filled = defaultdict[tuple[bool, _Figure], float](float), Counter[bool](), Counter[str]()
    for each in all_blocks() if all_blocks else [block]:
        is_named = pl.repeat(False, len(each), eager=True)
        for lane in each.columns[title].values():
            is_named |= lane.str.contains(_NAMED).fill_null(False) if lane.dtype == pl.String else False
        filled.update(_filled(each))
        for named, rows in ((True, is_named), (False, ~is_named)):
            counts[named] += int(rows.sum())
            for name, mark in figures:
                lanes = {sort: lane.filter(rows) for sort, lane in each.columns[name].items()}
                sums[named, (name, mark)] += _sum(lanes, mark) or 0
    fitting = {
        figure[0]
        for figure in figures
        if sums[True, figure] and math.isclose(sums[True, figure], sums[False, figure], abs_tol=_CENT)
    }
    # A figure of a product such as Colgate Total may fit by chance.
    has_odd_blank = any(filled[name] >= counts[False] for name in block.columns.keys() - last.keys())
    is_sure = has_odd_blank or counts[False] >= _BEYOND_CHANCE
    if not fitting or not (is_sure or (counts[False] > 1 and len(fitting) == len(dict(figures)))):
        return False
    if counts[True] > 1:
        raise _subtotals(f"{_shown(block, last)} and the rows named like it add up to the others, so they seem to be")
    if not is_sure:
        raise ChainsheetError(
            f"{_shown(block, last)} may be a total, since it is the sum of the rows above. {_SAY_WHICH}"
        )
    return True


def _subtotals(evidence: str) -> ChainsheetError:
    return ChainsheetError(
        f"{evidence} subtotals, which would count twice. Set total row to keep, and leave out the totals with a Filter."
    )


def _left_out(block: Block, last: dict[str, object], note: Note) -> Block:
    note(f"{_shown(block, last)} is a total and was left out. Set total row to keep if it is data.")
    return block.rows_between(0, len(block) - 1)


def _shown(block: Block, last: dict[str, object]) -> str:
    return f"row {block.rows[-1]}, {summary(list(last.values()))},"


def _filled(block: Block) -> dict[str, int]:
    return {name: sum(map(pl.Series.count, lanes.values())) for name, lanes in block.columns.items()}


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
        self.filled.update(_filled(block))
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
