"""A cell that is merged down over several steps speaks for them all, so an edit must not cut through it."""

from collections.abc import Sequence

from ...model.cells import Area, CellRef, Grid
from ...model.chain import Chain
from ...model.changes import Change, DeleteRows, InsertRows, MoveRows, SetCells
from ...model.problems import Refused


def check_merges(chain: Chain, grid: Grid, changes: Sequence[Change]) -> None:
    for area in grid.merges:
        is_shared = any(area.top < step.row <= area.bottom for step in chain.steps)
        if is_shared and any(_cuts(change, area) for change in changes):
            raise Refused(
                f"{area} is merged over several steps, so this edit would change others too. Unmerge it first.",
                cell=CellRef(chain.sheet, area.top, area.left),
            )


def _cuts(change: Change, area: Area) -> bool:
    if isinstance(change, SetCells):
        return any(area.contains(*position) for position in change.cells)
    edges = [change.before] if isinstance(change, InsertRows | MoveRows) else []
    edges += [change.first, change.first + change.count] if isinstance(change, DeleteRows | MoveRows) else []
    return any(area.top < edge <= area.bottom for edge in edges)
