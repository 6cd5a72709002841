"""The sheet `ETL Problems`."""

from collections.abc import Sequence

from ..model.chain import PROBLEMS_SHEET
from ..model.changes import Change, FreezeRows, Style
from ..model.problems import Problem
from . import look
from .ownership import PROBLEM_HEADERS
from .page import Page, fresh_sheet


def problems_sheet(problems: Sequence[Problem], chains: Sequence[str] = ()) -> list[Change]:
    """`chains` are those that were checked, if not all were."""
    page = Page(PROBLEMS_SHEET)
    page.add(PROBLEM_HEADERS, look.HEADER)
    for problem in problems:
        cell = problem.cell
        values = [problem.severity.value, *((cell.sheet, cell.address) if cell else ("", "")), problem.message]
        page.add(values, Style(vertical="top", wrap=True))
        page.style(look.SEVERITY_STYLES[problem.severity], 1)
        page.link(3, cell)
    if not problems:
        where = f" in {', '.join(chains)}" if chains else ""
        page.add([f"No problems were found{where}."], Style(colour=look.GOOD))
    return [*fresh_sheet(PROBLEMS_SHEET, {1: 11, 2: 26, 3: 8, 4: 100}), *page.changes(), FreezeRows(PROBLEMS_SHEET, 1)]
