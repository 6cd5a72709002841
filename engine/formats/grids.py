"""Rows of cells, from a sheet or an HTML table, as a block."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import compress, count, repeat
from operator import and_, attrgetter, eq, getitem, itemgetter, ne, not_
from types import NoneType
from typing import Any

import polars as pl
from msgspec import Struct, field

from ..model.cells import Area, ErrorValue
from ..model.limits import EXCEL_DIGITS
from ..model.names import plural
from ..model.problems import ChainsheetError
from ..values.bulk import put, where
from ..values.inference import Note
from ..values.kinds import Kind
from ..values.lanes import LOOSE, Lanes, split_lanes, text_series
from .blocks import Block, Flaw, numbers_from
from .cell_flaws import cell_name, error_flaws, formula_flaws
from .footers import TAIL_ROWS, footer_size
from .headers import Header, column_names, find_header, label
from .kept import kept_values
from .merges import header_merges, repeated_cells
from .options import ReadOptions
from .other_tables import first_table
from .totals import without_total

Position = tuple[int, int]
Shown = Callable[[dict[str, Lanes], Mapping[int, str], pl.Series], dict[str, Lanes]]
_UNTRUSTED = ErrorValue("=")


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
    if cells.untrusted:
        downs, acrosses = map(pl.Series, zip(*cells.untrusted, strict=True))
        put(_lines(cells, downs), (acrosses - 1).to_list(), repeat(_UNTRUSTED))
    rows = _within(cells, area)
    merges = [
        Area(one.top - top + 1, one.left - left + 1, one.bottom - top + 1, one.right - left + 1)
        for one in header_merges(cells.merges, top, options)
        if area is None or area.contains(one.top, one.left)
    ]
    if declared and rows and not options.header and options.header_rows is None:
        header = Header(list(map(label, rows[0])), 1, 0)
    else:
        header = find_header(rows, options, note, merges, top)
    _refuse_untrusted_header(cells, header, top, left)
    if rows and cells.merges:
        _fill_merged(cells, Area(top + header.body, left, top + len(rows) - 1, left + len(rows[0]) - 1), options, note)
        rows = _within(cells, area)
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
            cleaned, own = _without_errors(cells, column, name, place + left, numbers, options)
            flaws = own | flaws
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
        values = where(map(eq, values, repeat("")), repeat(None), values)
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
    # A row of zeros is not.
    doubtful = list(compress(count(), blank))
    put(repeat(blank), doubtful, map({None, ""}.issuperset, map(body.__getitem__, doubtful)))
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


def _within(cells: Cells, area: Area | None) -> list[list[Any]]:
    if area is None:
        return cells.rows
    return list(map(itemgetter(slice(area.left - 1, area.right)), cells.rows[area.top - 1 : area.bottom]))


def _lines(cells: Cells, rows: pl.Series) -> Iterator[list[Any]]:
    return map(cells.rows.__getitem__, (rows - 1).to_list())


def _fill_merged(cells: Cells, body: Area, options: ReadOptions, note: Note) -> None:
    def values_at(rows: pl.Series, columns: pl.Series) -> list[object]:
        return list(map(getitem, _lines(cells, rows), (columns - 1).to_list(), strict=True))

    def has_numbers(column: int) -> bool:
        values = map(itemgetter(column - 1), cells.rows[body.top - 1 : body.bottom])
        return not {int, float}.isdisjoint(map(type, values))

    merged = set(map(attrgetter("left"), cells.merges)).intersection(range(body.left, body.right + 1))
    parsed = [column for column in merged if cells.text_sort == LOOSE or has_numbers(column)]
    if (covered := repeated_cells(cells.merges, body, values_at, options, note, parsed)) is not None:
        values = values_at(covered["top"], covered["left"])
        put(_lines(cells, covered["row"]), (covered["column"] - 1).to_list(), values)


def _refuse_untrusted_header(cells: Cells, header: Header, top: int, left: int) -> None:
    row = top + header.last
    for column in range(left, left + len(header.names)) if cells.untrusted else ():
        if untrusted := cells.untrusted.get((row, column)):
            fault, fix = untrusted
            raise ChainsheetError(
                f"the formula in {cell_name(cells.sheet, row, column)}, in the header, {fault}. {fix}."
            )


def _without_errors(
    cells: Cells, values: Sequence[Any], name: str, column: int, numbers: pl.Series, options: ReadOptions
) -> tuple[list[Any], dict[int, Flaw]]:
    """An error value makes a bad row, unless its column is wanted as text or `blanks` lists it."""
    places = list(compress(count(), map({cells.error_type, ErrorValue}.__contains__, map(type, values))))
    found, rows = list(map(values.__getitem__, places)), numbers.gather(places)
    # Calamine's errors have a value where ours have a code.
    codes = list(map(getattr, found, repeat("value"), map(getattr, found, repeat("code"), repeat(None)), strict=False))
    untrusted = map(cells.untrusted.get, zip(rows.to_list(), repeat(column)), repeat((None, None)))
    faults, fixes = map(text_series, zip(*untrusted, strict=True))
    bad = pl.DataFrame({"place": places, "row": rows, "code": codes, "fault": faults, "fix": fixes})
    flaws = formula_flaws(bad.drop_nulls("fault"), cells.sheet, column, name)
    errors, cleaned = bad.filter(faults.is_null()), list(values)
    put(repeat(cleaned), places, repeat(None))
    if options.declares_text(name):
        put(repeat(cleaned), errors["place"].to_list(), errors["code"].to_list())
        return cleaned, flaws
    return cleaned, flaws | error_flaws(errors.remove(pl.col("code").is_in(options.blanks)), cells.sheet, column, name)
