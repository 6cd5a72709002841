"""Which of a table's columns a chain wrote, so that a column that the user typed is never deleted.

A hidden defined name holds a digest of each header. Unlike a mark on the table, it outlives a save in any program.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from zlib import crc32

from ..model.cells import Area, CellRef
from ..model.names import fold
from ..model.problems import Refused
from .table_layout import Layout, OldTable

# A text in a formula has at most 255 characters, and the formula 8,192.
_DIGESTS_IN_A_TEXT = 40
_MOST_DIGESTS = 1_200
_ALL = '"all"'


def record_name(table: str) -> str:
    return f"_Chainsheet.{table}"[:255]


def new_record(layout: Layout, record: str) -> str:
    """The name's formula, with no `=`, once the table is filled. `record` is the one before, or ""."""
    digests = [
        _digest(slot.header)
        for slot in layout.slots
        if slot.source is not None or (not slot.is_formula and _has(record, slot.header))
    ]
    if len(digests) > _MOST_DIGESTS:
        return _ALL
    starts = range(0, len(digests), _DIGESTS_IN_A_TEXT)
    return "&".join(f'"{"".join(digests[start : start + _DIGESTS_IN_A_TEXT])}"' for start in starts) or '""'


def check_nothing_typed_is_lost(
    old: OldTable, layout: Layout, record: str, first_filled: Callable[[Area], tuple[int, int] | None]
) -> None:
    body = old.body
    refilled = {slot.old for slot in layout.slots if slot.source is not None or slot.is_formula}
    for index, column in enumerate(old.columns if layout.first_row == body.top else ()):
        if index in refilled or _has(record, column.header):
            continue
        if filled := first_filled(Area(body.top, body.left + index, body.bottom, body.left + index)):
            raise Refused(
                f"the column [{column.header}] of the table {old.place.name} does not come from the chain, and "
                "what it holds would be lost with the old rows. Move it to a table of its own, beside a key, and "
                "bring it in with Lookup. If it is not needed, delete the column.",
                cell=CellRef(old.place.sheet, *filled),
            )


def _has(record: str, header: str) -> bool:
    return record == _ALL or _digest(header) in _digests_in(record)


@lru_cache(1)
def _digests_in(record: str) -> frozenset[str]:
    return frozenset(re.findall("[0-9a-f]{6}", record))


def _digest(header: str) -> str:
    return f"{crc32(fold(header).encode(errors='replace')) >> 8:06x}"
