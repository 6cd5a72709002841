"""What changes do to a grid, worked out in memory."""

from collections.abc import Iterable

from msgspec.structs import replace

from ...model.cells import Area, Cell, Grid
from ...model.changes import Change, ClearSheet, DeleteRows, InsertRows, MoveRows, SetCells

RowChange = InsertRows | DeleteRows | MoveRows


def row_after(row: int, changes: Iterable[RowChange]) -> int | None:
    """Where a row ends up, or None if it is deleted."""
    for change in changes:
        match change:
            case InsertRows(before=before, count=count) if row >= before:
                row += count
            case DeleteRows(first=first, count=count) if row >= first:
                if row < first + count:
                    return None
                row -= count
            case MoveRows(first=first, count=count, before=before):
                if first <= row < first + count:
                    row += _landing(change) - first
                elif before <= row < first:
                    row += count
                elif first < row < before:
                    row -= count
    return row


def opposite(change: RowChange) -> RowChange:
    match change:
        case InsertRows():
            return DeleteRows(change.sheet, change.before, change.count)
        case DeleteRows():
            return InsertRows(change.sheet, change.first, change.count)
        case MoveRows():
            back = change.first + change.count if change.before < change.first else change.first
            return MoveRows(change.sheet, _landing(change), change.count, back)


def _landing(move: MoveRows) -> int:
    return move.before if move.before < move.first else max(move.before - move.count, move.first)


def grid_after(grid: Grid, change: Change) -> Grid:
    """Formulas keep their text and their last result: only a real Book makes references follow."""
    if isinstance(change, RowChange):
        moved = {row_after(row, [change]): cells for row, cells in grid.rows.items()}
        merges = filter(None, (_merge_after(area, change) for area in grid.merges))
        return Grid(grid.sheet, {row: moved[row] for row in sorted(filter(None, moved))}, tuple(merges))
    if isinstance(change, SetCells):
        return _with_cells(grid, change)
    return Grid(grid.sheet) if isinstance(change, ClearSheet) else grid


def _merge_after(area: Area, change: RowChange) -> Area | None:
    rows = list(filter(None, (row_after(row, [change]) for row in range(area.top, area.bottom + 1))))
    return replace(area, top=min(rows), bottom=max(rows)) if rows else None


def _with_cells(grid: Grid, change: SetCells) -> Grid:
    rows = {row: dict(cells) for row, cells in grid.rows.items()}
    for (row, column), new in change.cells.items():
        cell = new if isinstance(new, Cell) else Cell(new, None, grid.cell(row, column).number_format)
        if cell.formula or cell.value not in (None, ""):
            rows.setdefault(row, {})[column] = cell
        else:
            rows.get(row, {}).pop(column, None)
    return replace(grid, rows={row: dict(sorted(rows[row].items())) for row in sorted(rows) if rows[row]})
