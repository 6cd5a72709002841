"""Refreshes the PivotTables that read a table which was filled."""

from collections.abc import Sequence

from ...engine.model.names import find
from .native import native
from .workbook import Workbook


def refresh_pivots(workbook: Workbook, sheets: Sequence[str]) -> None:
    """Call it with Excel's alerts on, so that Excel asks before a PivotTable grows over other cells."""
    pivots = [pivot for sheet in workbook.sheets.values() for pivot in sheet.pivot_tables]
    if not pivots:
        return
    workbook.recalculate()
    names = [named.name for named in workbook.named_areas() if find(named.sheet, sheets)]
    for pivot in pivots:
        with workbook.or_else_note(f"The PivotTable {pivot.name} could not be refreshed. Refresh it yourself."):
            sheet, _, name = native.pivot_source(pivot).rpartition("!")
            if find(name.partition("[")[0], names) or find(sheet.strip("'").replace("''", "'"), sheets):
                pivot.refresh()
