"""Rows of totals, which would double every sum."""

import re
from collections.abc import Callable, Iterable
from itertools import pairwise

from ..model.problems import ChainsheetError
from ..values.inference import Note
from .blocks import Block
from .headers import NUMBER, label, sort_of, summary
from .options import ReadOptions
from .total_sums import Sums, is_named

_WORDS = "totals?|insgesamt|summe|gesamt(?:summe|ergebnis)?|totale|totaal|totalt"
_TOTAL = re.compile(rf"(?i)(?:grand |overall |report )?(?:{_WORDS}|suma?)(?: general| général| generale)?\s?:?")
_ALSO_A_NAME = re.compile("(?i)total|suma?")
_OPENS = rf"(?i)^[\s*]*(?:sub-?|sous-|zwischen)?(?:{_WORDS})(?:[\s:(*]|$)"
_NAMED = rf"{_OPENS}|\s(?:sub-?)?(?:{_WORDS}|ergebnis)\s?:?\s*$|^(?:\*+|all)$"
"""As in Subtotal, Total for May or North Total. A record may be named so too."""
_ROWS_SEARCHED, _COLUMNS_SEARCHED, _MOST_TRIED = 3_000, 3, 6
_FEW_ROWS = 3
_SAY_WHICH = "Set skip last to leave it out, or total row to keep if it is data."
_COUNT_TWICE = "subtotals, which would count twice. Set total row to keep, and leave out the totals with a Filter."

type Blocks = Callable[[], Iterable[Block]]


def without_total(block: Block, options: ReadOptions, note: Note, all_blocks: Blocks | None = None) -> Block:
    """Unless the block is the whole table, `all_blocks` reads that again, last row and all."""
    if options.total_row == "keep" or len(block) < (1 if all_blocks else 2):
        return block
    block = _without_last_total(block, note, all_blocks)
    if not all_blocks:
        refuse_inner_totals(block, options, note)
    return block


def refuse_inner_totals(top: Block, options: ReadOptions, note: Note, all_blocks: Blocks | None = None) -> None:
    """Totals that lead the table or stand within it. The first few are tried, as sums of the rows on either side."""
    if options.total_row == "keep":
        return
    for titled, lanes in list(top.columns.items())[:_COLUMNS_SEARCHED]:
        named = is_named(lanes, _NAMED, min(len(top), _ROWS_SEARCHED)).arg_true().head(_MOST_TRIED).to_list()
        above = {place: (after + 1, place + 1) for after, place in pairwise([-1, *named])}
        below = {place: (place, end) for place, end in pairwise([*named, len(top)])}
        for side, groups in (("above", above), ("below", below)):
            tried = {place: top.rows_between(start, end) for place, (start, end) in groups.items() if end - start > 2}
            totals = [place for place, group in tried.items() if _is_sum(_sums(top, place, titled, [group]))]
            if 2 * len(totals) > len(tried):
                raise _counts_twice(top, totals[0], side)
        if named[:1] == [0]:
            sums = _sums(top, 0, titled, all_blocks() if all_blocks else [top])
            is_bare = _TOTAL.fullmatch(label(_filled(top, 0)[titled]))
            if _is_sum(sums) or (is_bare and sums.adds_up_in_a_long_figure(rounded=True)):
                raise _counts_twice(top, 0, "below")
            if is_bare:
                note(f"{_shown(top, 0)} is not the sum of the rows below, so it was kept.")


def _is_sum(sums: Sums) -> bool:
    """A record is far likelier to fit by chance somewhere within a table than at its end."""
    return sums.surely_adds_up() and (sums.has_odd_blank or sums.adds_up_in_a_long_figure())


def _counts_twice(block: Block, place: int, side: str) -> ChainsheetError:
    return ChainsheetError(f"{_shown(block, place)} is the sum of rows {side} it, so there seem to be {_COUNT_TWICE}")


def _sums(block: Block, place: int, titled: str, group: Iterable[Block]) -> Sums:
    sums = Sums(block.rows_between(place, place + 1), _figures(_filled(block, place)), titled, _NAMED)
    for each in group:
        sums.add(each)
    return sums


def _shown(block: Block, place: int) -> str:
    return f"row {block.rows[place]}, {summary(block.row(place))},"


def _filled(block: Block, place: int) -> dict[str, object]:
    return {name: value for name, value in zip(block.columns, block.row(place), strict=False) if value is not None}


def _figures(row: dict[str, object]) -> list[str]:
    return [name for name, value in row.items() if sort_of(value) == NUMBER]


def _without_last_total(block: Block, note: Note, all_blocks: Blocks | None) -> Block:
    place = len(block) - 1
    last = _filled(block, place)
    if not (figures := _figures(last)):
        return block
    is_bare = figures == list(last)[1:] and _TOTAL.fullmatch(label(next(iter(last.values()))))
    titled = next((name for name, value in last.items() if is_bare or re.search(_NAMED, label(value))), None)
    first = next(iter(block.columns))
    # AutoSum leaves only figures, and no label.
    if titled is None and (first in last or figures != list(last)):
        return block
    sums = _sums(block, place, titled or first, all_blocks() if all_blocks else [block])
    shown, title = _shown(block, place), label(last.get(titled or first))
    if titled is None:
        is_total = _is_autosum(sums, place)
    else:
        is_total = (_is_bare_total if is_bare else _is_named_total)(sums, title, shown)
    if is_total:
        note(f"{shown} is a total and was left out. Set total row to keep if it is data.")
        return block.rows_between(0, place)
    if is_bare or (sums.has_odd_blank and re.search(_OPENS, title)):
        note(f"{shown} is not the sum of the rows above, so it was kept. Set skip last to leave it out.")
    return block


def _is_autosum(sums: Sums, rows_above: int) -> bool:
    is_no_chance = rows_above > _FEW_ROWS or sums.adds_up_in_a_long_figure()
    return sums.surely_adds_up() and sums.has_odd_blank and is_no_chance


def _is_bare_total(sums: Sums, title: str, shown: str) -> bool:
    is_unlike_data = sums.has_odd_blank or not _ALSO_A_NAME.fullmatch(title)
    # Such a row is no record, so its figures may be off by the rounding of the others, or by lines that are broken.
    if sums.adds_up(rounded=is_unlike_data) or (is_unlike_data and (sums.is_flawed or sums.counts_or_averages())):
        return True
    if sums.is_half():
        raise ChainsheetError(f"{shown} is half the sum of the rows above, so these seem to hold {_COUNT_TWICE}")
    _refuse_subtotals(sums, shown)
    if is_unlike_data:
        raise ChainsheetError(
            f"{shown} looks like a total, but is not the sum of the rows above. Check that none is missing. "
            + _SAY_WHICH
        )
    return False


def _is_named_total(sums: Sums, title: str, shown: str) -> bool:
    _refuse_subtotals(sums, shown)
    if not sums.surely_adds_up():
        return False
    if sums.has_odd_blank and re.search(_OPENS, title):
        return True
    raise ChainsheetError(f"{shown} may be a total, since it is the sum of the rows above. {_SAY_WHICH}")


def _refuse_subtotals(sums: Sums, shown: str) -> None:
    if sums.named_rows_add_up():
        raise ChainsheetError(f"{shown} and the rows named like it add up to the others, so seem to be {_COUNT_TWICE}")
