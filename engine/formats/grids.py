"""Rows of cells, from a sheet or an HTML table, as a block."""

from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import compress, count, repeat
from operator import and_, itemgetter, ne, not_
from types import NoneType
from typing import Any

import polars as pl
from msgspec import Struct, field

from ..model.cells import Area, ErrorValue, column_letters
from ..model.limits import EXCEL_DIGITS
from ..model.names import plural
from ..model.problems import ChainsheetError
from ..values.inference import Note
from ..values.kinds import Kind
from ..values.lanes import Lanes, split_lanes
from .blocks import Block, Flaw, numbers_from
from .footers import TAIL_ROWS, footer_size
from .headers import NUMBER, Header, column_names, find_header, is_empty, label, sort_of
from .kept import kept_values
from .options import ReadOptions
from .other_tables import first_table
from .totals import without_total

Position = tuple[int, int]
Shown = Callable[[dict[str, Lanes], Mapping[int, str], pl.Series], dict[str, Lanes]]


class Cells(Struct):
    rows: list[list[Any]]
    """From A1, all of one length, with None for an empty cell."""
    text_sort: str
    sheet: str = ""
    merges: Sequence[Area] = ()
    error_type: type = ErrorValue
    untrusted: Mapping[Position, tuple[str, str]] = field(default_factory=dict)
    """Formula cells whose value is missing or stale: what is wrong, and the fix."""
    shown: Shown | None = None
    """Turns the columns that are wanted as text into what Excel shows."""
    more: bool = False


def grid_block(
    cells: Cells, options: ReadOptions, note: Note, area: Area | None = None, *, declared: bool = False
) -> Block:
    """In a `declared` area, such as an Excel table, the first row is the header and all the rest is data."""
    top, left = (area.top, area.left) if area else (1, 1)
    for down, across in cells.untrusted:
        cells.rows[down - 1][across - 1] = ErrorValue("=")
    rows = list(map(itemgetter(slice(left - 1, area.right)), cells.rows[top - 1 : area.bottom])) if area else cells.rows
    merges = [
        Area(one.top - top + 1, one.left - left + 1, one.bottom - top + 1, one.right - left + 1)
        for one in cells.merges
        if area is None or area.contains(one.top, one.left)
    ]
    if declared and rows and not options.header and options.header_rows is None:
        header = Header(list(map(label, rows[0])), 1, 0)
    else:
        header = find_header(rows, options, note, merges, top)
    _refuse_untrusted_header(cells, header, top, left)
    _fill_merged(rows, [one for one in merges if one.top > header.body], options, note)
    body, numbers = _body(
        rows, header, top, options, note, has_footer=not cells.more and (not declared or bool(options.skip_last))
    )
    values = list(zip(*body, strict=True)) or [()] * len(header.names)
    types = [set(map(type, column)) - {NoneType} for column in values]
    names = column_names(header, [bool(found) for found in types], options, note)
    columns, flaws = {}, dict[int, Flaw]()
    for place, name in names.items():
        column, found = (values[place], types[place]) if place < len(values) else ((), set())
        if found & {cells.error_type, ErrorValue}:
            cleaned = _without_errors(cells, column, name, place + left, numbers, flaws, options)
            columns[name] = cell_lanes(cleaned, cells.text_sort)
        else:
            columns[name] = cell_lanes(column, cells.text_sort, found)
    if cells.shown:
        columns = cells.shown(columns, {place + left: name for place, name in names.items()}, numbers)
    block = Block(columns, numbers, flaws, cells.sheet, more=cells.more)
    if not declared and header.names:
        block = first_table(block, options, note)
    if not declared and not block.more:
        block = without_total(block, options, note)
    places = {place + left - 1: name for place, name in names.items()}
    return block.with_constants(kept_values(options.keep, cells.rows, places, cells.text_sort, whole=not cells.more))


def cell_lanes(values: Sequence[Any], text_sort: str, types: set[type] | None = None) -> Lanes:
    """A sheet holds every number as a fraction, so a column is whole if all its values are."""
    types = types or set(map(type, values))
    if str in types and "" in values:
        values = [None if value == "" else value for value in values]
        types = set(map(type, values))
    lanes = split_lanes(values, text_sort, types)
    if Kind.NUMBER in lanes and Kind.WHOLE not in lanes:
        lanes |= narrowed(lanes.pop(Kind.NUMBER))
    return lanes


def narrowed(numbers: pl.Series) -> Lanes:
    first = numbers[0]
    if first is None or first.is_integer():
        whole = numbers.cast(pl.Int64, strict=False)
        if whole.cast(pl.Float64).equals(numbers) and max(whole.max(), -whole.min()) < 10**EXCEL_DIGITS:  # type: ignore[operator, type-var]
            return {Kind.WHOLE: whole}
    return {Kind.NUMBER: numbers}


def _body(
    rows: list[list[Any]], header: Header, top: int, options: ReadOptions, note: Note, *, has_footer: bool
) -> tuple[list[list[Any]], pl.Series]:
    """The rows of data, and their numbers."""
    width = len(rows[0]) if rows else 0
    body = rows[header.body :]
    # A row of formulas that all give "" is as empty as one of blanks.
    blank = list(map(not_, map(any, body)))
    for place in compress(count(), blank):
        blank[place] = is_empty(body[place])
    while blank and blank[-1]:
        blank.pop()
    body = body[: len(blank)]
    if has_footer:
        named = [place for place, name in enumerate(header.names) if name] or [0, width - 1]
        tail = body[-TAIL_ROWS - 2 * (options.skip_last or 0) :]
        body = body[: len(body) - footer_size(tail, named[-1] - named[0] + 1, options, note)]
    numbers = numbers_from(top + header.body, len(body))
    titles = rows[header.last] if sum(map(bool, header.names)) > 1 else None
    empty, repeats = sum(blank[: len(body)]), body.count(titles) if titles else 0
    if empty:
        note(f"skipped {plural(empty, 'empty row')}.")
    if repeats:
        note(f"skipped {plural(repeats, 'repeat')} of the header.")
    if empty or repeats:
        keep = list(map(and_, map(not_, blank), map(ne, body, repeat(titles)), strict=False))
        return list(compress(body, keep)), numbers.filter(keep)
    return body, numbers


def _fill_merged(rows: list[list[Any]], merges: Collection[Area], options: ReadOptions, note: Note) -> None:
    inside = [area for area in merges if area.top <= len(rows) and area.left <= len(rows[0])]
    for area in repeated_merges(inside, lambda row, column: rows[row - 1][column - 1], options, note):
        value = rows[area.top - 1][area.left - 1]
        columns = range(area.left - 1, min(area.right, len(rows[0])) if options.merged == "all" else area.left)
        for row in rows[area.top - 1 : area.bottom]:
            row[columns.start : columns.stop] = [value] * len(columns)


def repeated_merges(
    merges: Collection[Area], value_at: Callable[[int, int], object], options: ReadOptions, note: Note
) -> list[Area]:
    """An amount that is merged over two rows is still one amount, so by default only labels are repeated."""
    chosen = []
    for area in merges if options.merged != "none" else ():
        value = value_at(area.top, area.left)
        is_amount = area.left > 1 and sort_of(value) == NUMBER and not isinstance(value, str)
        if value is not None and (options.merged == "all" or not (is_amount or area.height == 1)):
            chosen.append(area)
    if chosen:
        note(f"repeated the value of {plural(len(chosen), 'merged cell')} in each row that it covers.")
    return chosen


def error_flaw(cells: Cells, row: int, column: int, code: str, name: str) -> Flaw:
    fix = f"Mend the cell, declare [{name}] as text, list {code} in blanks"
    return Flaw(code, f"{_place(cells, row, column)} holds {code}", fix, name)


def _place(cells: Cells, row: int, column: int) -> str:
    return f"{column_letters(column)}{row}" + (f" on '{cells.sheet}'" if cells.sheet else "")


def _refuse_untrusted_header(cells: Cells, header: Header, top: int, left: int) -> None:
    for (row, column), (fault, fix) in cells.untrusted.items():
        if row == top + header.last and 0 <= column - left < len(header.names):
            raise ChainsheetError(f"the formula in {_place(cells, row, column)}, in the header, {fault}. {fix}.")


def _without_errors(
    cells: Cells,
    values: Sequence[Any],
    name: str,
    column: int,
    numbers: pl.Series,
    flaws: dict[int, Flaw],
    options: ReadOptions,
) -> list[Any]:
    """An error value makes a bad row, unless its column is wanted as text or `blanks` lists it."""
    cleaned = list(values)
    as_text = options.declares_text(name)
    kinds = {cells.error_type, ErrorValue}
    for place in compress(range(len(values)), map(kinds.__contains__, map(type, values))):
        row, code = numbers[place], label(values[place])
        cleaned[place] = None
        if untrusted := cells.untrusted.get((row, column)):
            message = f"the formula in {_place(cells, row, column)} {untrusted[0]}"
            flaws.setdefault(place, Flaw("no result", message, untrusted[1], name))
        elif as_text:
            cleaned[place] = code
        elif code not in options.blanks:
            flaws.setdefault(place, error_flaw(cells, row, column, code, name))
    return cleaned
