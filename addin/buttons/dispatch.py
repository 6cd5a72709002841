"""Turns a click into a job on its workbook. The engine is imported only once the job can be cancelled."""

import webbrowser
from pathlib import Path

from ...engine.model.cells import Area
from ...engine.model.problems import Cancelled, ChainsheetError
from ..live.book import LiveBook
from ..live.faults import ExcelBusy, ExcelGone
from ..live.screen import ExcelScreen
from ..resident.contact import Contact
from ..resident.desk import Busy, Desk
from ..resident.guard import panel_page
from ..wording import sentence
from .progress import Progress
from .request import Click
from .screen import Screen, Transcript
lazy from .press import Press
lazy from .table import press_button

_PANEL_VIEWS = {"panel": "steps", "add_step": "add", "edit_step": "edit"}
_MOST_LINES = 12


def handle_click(desk: Desk, contact: Contact, text: str) -> dict[str, object]:
    """A fault that cannot be told through Excel is raised, and the launcher's process shows it."""
    click = Click.parse(text)
    transcript = Transcript()
    screen: Screen = transcript
    if (window := click.window) is None:
        key = desk.add_file(Path(click.workbook).resolve())
    else:
        key = desk.add(click.workbook, lambda: LiveBook(click.workbook, window))
        screen = ExcelScreen(LiveBook(click.workbook, window))
    exit_code = 0
    try:
        if click.control == "cancel":
            screen.status("stopping." if desk.cancel(key) else "nothing is running in this workbook.")
        elif click.control in _PANEL_VIEWS:
            _open_panel(click, contact, key, screen)
        else:
            exit_code = _work(click, desk, key, screen)
    except Busy as busy:
        # A dialog would hold up the job that is under way.
        screen.status(str(busy))
        exit_code = busy.exit_code
    except Cancelled:
        screen.status("cancelled.")
        exit_code = 130
    except ExcelBusy, ExcelGone:
        raise
    except ChainsheetError as error:
        _explain(error, screen)
        exit_code = error.exit_code
    return {"exit_code": exit_code, "said": transcript.said}


def _work(click: Click, desk: Desk, key: str, screen: Screen) -> int:
    progress = Progress(screen)
    with desk.job(key, click.control.replace("_", " ").title(), progress):
        screen.status("")
        return press_button(Press(click, desk.book(key), screen, progress))


def _open_panel(click: Click, contact: Contact, key: str, screen: Screen) -> None:
    row = str(click.selection[0].top if click.selection else 1)
    screen.status("")
    if not webbrowser.open(panel_page(contact, key, view=_PANEL_VIEWS[click.control], sheet=click.sheet, row=row)):
        raise ChainsheetError(
            "no browser could be opened. Choose a default browser, or use Add Step in Cells, under More."
        )


def _explain(error: ChainsheetError, screen: Screen) -> None:
    if error.cell:
        screen.select(error.cell.sheet, [Area.of_cell(error.cell.row, error.cell.column)])
    lines = str(error).splitlines()
    more = [f"And {len(lines) - _MOST_LINES} more."] if len(lines) > _MOST_LINES else []
    screen.tell(sentence("\n".join(lines[:_MOST_LINES] + more)), fault=True)
