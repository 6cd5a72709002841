"""The `Status`, `In`, `Out` and `Time` columns of chain sheets."""

from collections.abc import Iterator, Sequence

from ..actions.base import Source
from ..actions.registry import find_action
from ..model.cells import CellValue
from ..model.chain import Definitions, Header
from ..model.changes import Change, Position, SetCells
from ..model.report import Status, StepReport


def status_changes(definitions: Definitions, reports: Sequence[StepReport]) -> Iterator[Change]:
    """For the chains that took part. Their steps that were not reached are cleared."""
    by_step = {(report.cell.sheet, report.step): report for report in reports}
    sheets = {report.cell.sheet for report in reports}
    for chain in definitions.chains.values():
        cells: dict[Position, CellValue] = {}
        for step in chain.steps if chain.sheet in sheets else ():
            for header, value in _values(by_step.get((chain.sheet, step.name))).items():
                if header in chain.columns:
                    cells[step.row, chain.columns[header]] = value
        if cells:
            yield SetCells(chain.sheet, cells)


def rows_in_shown(report: StepReport) -> int | None:
    """Blank for a source with no `From`, where 0 would read as if rows had gone missing."""
    action = find_action(report.action)
    return None if action and issubclass(action, Source) and not report.rows_in else report.rows_in


def _values(report: StepReport | None) -> dict[Header, CellValue]:
    ran = report if report and report.status in (Status.OK, Status.EMPTY, Status.FAILED) else None
    return {
        Header.STATUS: report.status.value if report else None,
        Header.IN: rows_in_shown(ran) if ran else None,
        Header.OUT: ran.rows_out if ran else None,
        Header.TIME: round(ran.seconds, 2) if ran else None,
    }
