"""The formulas in a sheet's cells, rewritten in its XML without parsing the rest."""

import re
from collections.abc import Callable
lazy from html import escape, unescape

from ..model.cells import Area, CellRef, column_number
from ..model.problems import Refused
from .references import copied
from .sheet import Sheet

_FORMULA = re.compile(rb"<f(?: ([^>]*?))?(?:/>|>([^<]*)</f>)")
_ADDRESS = re.compile(rb'<c r="([A-Z]+)(\d+)"')
_GROUP = re.compile(rb'\bsi="(\d+)"')
_SHARING = re.compile(rb'\s*\b(?:t|si|ref)="[^"]*"')


def rewritten_cells(
    xml: bytes, change: Callable[[str], str], relevant: re.Pattern[bytes], skip: Area | None = None
) -> tuple[bytes, bool]:
    """The rows with each relevant formula changed and standing alone, and whether any text did change."""
    groups: dict[bytes, tuple[str, int, int]] = {}
    changes: dict[str, str] = {}

    def rewritten(found: re.Match[bytes]) -> bytes:
        attributes, stored = found[1] or b"", found[2] or b""
        group = _GROUP.search(attributes) if b't="shared"' in attributes else None
        if not (relevant.search(stored) if stored else group and group[1] in groups):
            return found[0]
        address = _ADDRESS.match(xml, xml.rindex(b"<c ", 0, found.start()))
        assert address
        row, column = int(address[2]), column_number(address[1].decode())
        if skip and skip.contains(row, column):
            return found[0]
        text = unescape(stored.decode())
        if group:
            if stored:
                groups[group[1]] = (text, row, column)
            first, first_row, first_column = groups[group[1]]
            text, attributes = copied(first, row - first_row, column - first_column), _SHARING.sub(b"", attributes)
        if text not in changes:
            changes[text] = change(text)
        return b"<%b>%b</f>" % ((b"f " + attributes).strip(), escape(changes[text], quote=False).encode())

    return _FORMULA.sub(rewritten, xml), any(old != new for old, new in changes.items())


def unshare(sheet: Sheet) -> None:
    sheet.rows.xml = rewritten_cells(sheet.rows.xml, str, re.compile(b""))[0]


def release(sheet: Sheet, covered: Callable[[Area], int]) -> None:
    """Make cells safe to overwrite. `covered` says how many cells of an area are about to be."""
    cut = [
        (is_shared, area)
        for is_shared, area in sheet.rows.spanning_formulas()
        if 0 < covered(area) < area.height * area.width
    ]
    for is_shared, area in cut:
        if not is_shared:
            raise Refused(
                f"the array formula in {area} cannot be changed in part. Move or delete it first.",
                cell=CellRef(sheet.name, area.top, area.left),
            )
    if cut:
        unshare(sheet)
