"""Values that lie outside the rows, found by their label or their cell."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import chain, compress, filterfalse
from typing import Any
from unicodedata import normalize

from ..model.cells import Area
from ..model.names import find, fold, no_such_column
from ..model.problems import ChainsheetError
from ..values.bulk import are
from ..values.lanes import LOOSE, Lanes, split_lanes
from .blocks import Block
from .headers import Row, error_code, label


def kept_values(
    keep: Mapping[str, str],
    rows: Sequence[Row],
    names: Mapping[int, str],
    text_sort: str,
    *,
    whole: bool = True,
    addressable: int | None = None,
) -> dict[str, Lanes]:
    """The `addressable` rows start at row 1. Unless the `whole` file was seen, what is not found is blank."""
    kept = {}
    for name, where in keep.items():
        if find(name, names.values()):
            raise ChainsheetError(f"there is already a column [{name}]. In keep, write Another name = {where}.")
        found = _by_label(where, rows, names) or _by_address(where, rows[:addressable])
        if not found and whole:
            raise ChainsheetError(
                f"no cell is labelled '{where}'. In keep, give the text to the left of the value, or a cell."
            )
        if len({label(value) for value, _ in found}) > 1:
            raise ChainsheetError(f"'{where}' labels several different values. In keep, give the cell instead.")
        value, cut_out = found[0] if found else (None, False)
        if error_code(value):
            raise ChainsheetError(
                f"the cell for '{where}' holds an error, or a formula with no fresh result. Open the workbook "
                "in Excel, mend the cell and save."
            )
        if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
            value = int(value)
        kept[name] = split_lanes([value if label(value) else None], LOOSE if cut_out else text_sort)
    return kept


def with_kept(block: Block, kept: Mapping[str, Lanes]) -> Block:
    """For values that were found by their paths."""
    if clash := kept.keys() & block.columns.keys():
        raise ChainsheetError(f"there is already a column [{min(clash)}]. In keep, write Another name = the path.")
    return block.with_constants(kept)


def _by_label(where: str, rows: Sequence[Row], names: Mapping[int, str]) -> list[tuple[object, bool]]:
    """Each value, and whether it shared a cell with its label. `Total[Qty]` is the one under that column."""
    wanted, bracket, under = where.removesuffix("]").partition("[")
    places = {name: place for place, name in names.items()}
    if bracket and not find(under, places):
        raise ChainsheetError(no_such_column(under, places))
    wanted = fold(wanted).rstrip(": ")
    found: list[tuple[object, bool]] = []
    for row in _mentioning(wanted, rows):
        for place, cell in enumerate(row):
            if not isinstance(cell, str) or len(cell) < len(wanted):
                continue
            text, _, rest = cell.partition(":")
            if fold(text) != wanted:
                continue
            if bracket:
                column = places[find(under, places) or ""]
                found.append((row[column] if column < len(row) else None, False))
            elif rest.strip():
                found.append((rest.strip(), True))
            else:
                found += [(value, False) for value in row[place + 1 :] if label(value)][:1]
    return found


def _mentioning(wanted: str, rows: Sequence[Row]) -> Iterable[Row]:
    """A quick sift, which passes every row that has the folded label, and few others."""
    cells: list[Any] = list(chain.from_iterable(rows))
    texts = list(set(compress(cells, are(str, cells))))
    words = re.findall(r"\w+", normalize("NFKC", wanted))
    loosely = r"\W*".join(max(words, key=len, default=""))
    plain = map(str.casefold, map(partial(normalize, "NFKC"), texts))
    likely = set(compress(texts, map(re.compile(loosely, re.IGNORECASE).search, plain)))
    return filterfalse(likely.isdisjoint, rows)


def _by_address(where: str, rows: Sequence[Row]) -> list[tuple[object, bool]]:
    cell = Area.parse(where)
    if cell is None or cell.height * cell.width > 1 or cell.top > len(rows):
        return []
    row = rows[cell.top - 1]
    return [(row[cell.left - 1] if cell.left <= len(row) else None, False)]
