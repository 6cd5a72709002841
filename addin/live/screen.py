"""What the user sees of a click in Excel: the status bar, dialogs, marks and the selection."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from threading import Timer

from ...engine.model.cells import Area, CellRef
from ...engine.model.chain import Header
from ...engine.model.changes import SetCells
from ...engine.model.names import fold
from ...engine.model.problems import ChainsheetError, Refused
from ...engine.services.secrets import redact
from .book import LiveBook
from .faults import ExcelBusy
from .looks import address, mark_problems
from .native import native
from .workbook import Workbook, is_visible
from .writing import set_cells

_TITLE = "Chainsheet"
_SHOWN_SECONDS = 12.0
_LONGEST_TEXT = 255


class StatusBar:
    """Excel keeps our text until it is told to take the bar back."""

    def __init__(self) -> None:
        self._timer: Timer | None = None

    def show(self, book: LiveBook, text: str | None) -> None:
        self.keep()
        shown = f"{_TITLE}: {redact(text)}"[:_LONGEST_TEXT] if text else False
        try:
            book.with_app(lambda app: setattr(app, "status_bar", shown), patience=0)
        except ChainsheetError as error:
            if text is None and isinstance(error, ExcelBusy):
                self.release_later(book)

    def release_later(self, book: LiveBook) -> None:
        self.keep()
        self._timer = Timer(_SHOWN_SECONDS, self.show, (book, None))
        self._timer.daemon = True
        self._timer.start()

    def keep(self) -> None:
        if self._timer:
            self._timer.cancel()


STATUS_BAR = StatusBar()


class ExcelScreen:
    def __init__(self, book: LiveBook) -> None:
        self._book = book

    def status(self, text: str) -> None:
        STATUS_BAR.show(self._book, text or None)
        if text:
            STATUS_BAR.release_later(self._book)

    def tell(self, text: str, *, fault: bool = False) -> None:
        self._book.with_app(lambda app: app.alert(redact(text), _TITLE, "ok", "critical" if fault else "info"))

    def confirm(self, question: str) -> bool:
        return bool(self._book.with_app(lambda app: app.alert(question, _TITLE, "yes_no", "critical")) == "yes")

    def ask(self, question: str, default: str = "") -> str | None:
        return self._book.with_app(lambda app: native.ask(app, question[:_LONGEST_TEXT], _TITLE, default))

    def select(self, sheet: str, areas: Sequence[Area] = ()) -> None:
        def select(workbook: Workbook) -> None:
            target = workbook.sheet(sheet)
            if not is_visible(target):
                target.visible = True
            workbook.bring_forward(target)
            if areas:
                native.select(target, [address(area) for area in areas])

        # A user who is typing elsewhere is not to be moved, and a fault may name a sheet that was never made.
        with suppress(Refused):
            self._book.with_workbook(select, patience=0)

    def mark(self, faulty: Sequence[CellRef], sheets: Sequence[str]) -> None:
        with suppress(ExcelBusy):
            self._book.with_workbook(lambda workbook: mark_problems(workbook, faulty, sheets), patience=0)

    def progress(self, heading: CellRef, statuses: Callable[[], Mapping[int, str]]) -> bool:
        """Fill rows of the Status column under `heading`, unless the sheet has been rearranged meanwhile."""

        def write(workbook: Workbook) -> None:
            sheet = workbook.sheet(heading.sheet)
            title = sheet.range(heading.address).raw_value
            if fold(str(title)) == fold(Header.STATUS) and not native.protected(sheet):
                cells = {(row, heading.column): status for row, status in statuses().items()}
                with workbook.app.properties(enable_events=False):
                    set_cells(workbook, SetCells(heading.sheet, cells))

        try:
            self._book.with_workbook(write, patience=0)
        except ChainsheetError:
            return False
        return True
