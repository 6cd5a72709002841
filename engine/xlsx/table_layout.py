"""Where a table's columns and rows go when it is filled, whatever stores the sheet."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from ..model.book import NamedArea
from ..model.cells import Area, CellRef
from ..model.names import find
from ..model.problems import Refused
from .rules import check_position


class OldColumn(Struct, frozen=True):
    header: str
    has_formula: bool = False
    has_values: bool = False
    """Whether its first rows hold anything but formulas."""


class OldTable(Struct, frozen=True):
    place: NamedArea
    columns: Sequence[OldColumn]
    is_blank: bool
    """Whether its body is the one blank row that stands for no rows."""

    @property
    def body(self) -> Area:
        area = self.place.area
        return Area(area.top + 1, area.left, area.bottom - self.place.has_totals, area.right)


class Slot(Struct, frozen=True):
    """A column of the filled table."""

    header: str
    old: int | None
    """Its index among the old columns."""
    source: int | None
    """Its index among the incoming columns. With none, it is the user's formula, or is left blank."""
    is_formula: bool = False


class Layout(Struct, frozen=True):
    slots: Sequence[Slot]
    area: Area
    """With the header and any totals row."""
    body: Area
    first_row: int
    """Where the incoming rows start."""
    room: Sequence[Area]
    """The cells that the table gains, which must be empty."""
    dropped: Sequence[int]
    """The indexes of the old columns that go."""
    notes: Sequence[str]


def table_at(tables: Iterable[NamedArea], anchor: CellRef) -> NamedArea | None:
    """The one of a sheet's tables whose header starts at this cell."""
    for table in tables:
        if table.area.contains(anchor.row, anchor.column):
            start = CellRef(table.sheet, table.area.top, table.area.left)
            if (start.row, start.column) != (anchor.row, anchor.column):
                raise Refused(
                    f"this cell is inside the table {table.name}. To refill it, write to {start}.", cell=anchor
                )
            return table
    return None


def lay_out(anchor: CellRef, headers: Sequence[str], count: int, old: OldTable | None, append: bool) -> Layout:
    """Lay out `count` rows. With no headers at all, an old table keeps its columns."""
    columns = old.columns if old else ()
    matches = _matches(headers, [column.header for column in columns])
    slots = _slots(headers, columns, matches, keep_all=append or not headers)
    first_row = old.body.bottom + 1 if old and append and not old.is_blank else anchor.row + 1
    right = anchor.column + len(slots) - 1
    body = Area(anchor.row + 1, anchor.column, max(first_row + count - 1, anchor.row + 1), right)
    area = Area(anchor.row, anchor.column, body.bottom + bool(old and old.place.has_totals), right)
    check_position(anchor.sheet, area.bottom, area.right)
    if old is None:
        return Layout(slots, area, body, first_row, [area], (), ())

    was, name = old.place.area, old.place.name
    below = Area(was.bottom + 1, area.left, area.bottom, area.right)
    beside = Area(area.top, was.right + 1, min(was.bottom, area.bottom), area.right)
    room = [gained for gained in (beside, below) if gained.height > 0 and gained.width > 0]
    dropped = sorted(set(range(len(columns))) - {slot.old for slot in slots})
    notes = [
        f"The table {name} keeps its own formula in [{slot.header}], in place of the chain's values."
        for slot in slots
        if slot.is_formula and slot.old in matches.values()
    ]
    if dropped:
        gone = ", ".join(f"[{columns[index].header}]" for index in dropped)
        notes.append(f"The table {name} no longer has {gone}, which the chain does not give.")
    return Layout(slots, area, body, first_row, room, dropped, notes)


def in_the_way(cell: CellRef, area: Area, what: str = "holds something") -> Refused:
    return Refused(
        f"this cell {what}, and the result needs all of {area}. Move it away, or write the result to another place.",
        cell=cell,
    )


def check_clear_of_tables(layout: Layout, others: Iterable[NamedArea]) -> None:
    for table in others:
        if table.area.overlaps(layout.area):
            corner = CellRef(table.sheet, table.area.top, table.area.left)
            raise in_the_way(corner, layout.area, f"starts the table {table.name}")


def _matches(headers: Sequence[str], old_headers: Sequence[str]) -> dict[int, int]:
    """For each incoming column that the table has already, its old index."""
    free = {header: index for index, header in enumerate(old_headers)}
    matches = {source: free.pop(header) for source, header in enumerate(headers) if header in free}
    for source, header in enumerate(headers):
        if source not in matches and (alike := find(header, free)) is not None:
            matches[source] = free.pop(alike)
    return matches


def _slots(headers: Sequence[str], columns: Sequence[OldColumn], matches: dict[int, int], keep_all: bool) -> list[Slot]:
    given: list[Slot] = []
    for source, header in enumerate(headers):
        if (index := matches.get(source)) is None:
            given.append(Slot(header, None, source))
            continue
        column = columns[index]
        # Formulas find a column whatever its letter case, but not if its spaces change.
        if keep_all or header.casefold() != column.header.casefold():
            header = column.header
        is_formula = column.has_formula and not column.has_values
        given.append(Slot(header, index, None if is_formula else source, is_formula))

    by_old = {slot.old: slot for slot in given}
    kept = [by_old.get(index, Slot(old.header, index, None, old.has_formula)) for index, old in enumerate(columns)]
    if keep_all:
        return kept + [slot for slot in given if slot.old is None]
    # The user's columns at the right stay at the right; one in the middle keeps its place.
    last_given = max((index for index, slot in enumerate(kept) if not slot.is_formula), default=-1)
    for index, slot in enumerate(kept):
        if slot.is_formula and index not in by_old:
            given.insert(index if index < last_given else len(given), slot)
    return given
