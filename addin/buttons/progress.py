"""Shows how a run is going, in the status bar and the chain's Status column."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Lock, Thread

from ...engine.model.cells import CellRef
from ...engine.model.chain import Chain, Header
from ...engine.model.names import plural
from ...engine.model.report import Monitor, RunReport, Status, StepReport
from .screen import Screen

_REFRESH_SECONDS = 0.4


class Progress(Monitor):
    """The run only leaves word here. A thread of its own tells Excel, so a busy Excel never slows the run."""

    def __init__(self, screen: Screen) -> None:
        super().__init__()
        self._screen = screen
        self._lock = Lock()
        self._run: RunReport | None = None
        self._doing = ""
        self._rows = 0
        self._statuses: dict[CellRef, str] = {}
        self._unshown: set[str] = set()

    def run_started(self, run: RunReport) -> None:
        self._run = run

    def waiting(self, reason: str) -> None:
        self._doing = reason

    def step_started(self, step: StepReport) -> None:
        self._doing, self._rows = f"{step.chain}, {step.step}", 0
        self._note(step.cell, Status.IN_PROGRESS)

    def step_ended(self, step: StepReport) -> None:
        self._note(step.cell, step.status)

    def rows_seen(self, step: StepReport, rows: int) -> None:
        self._rows = rows

    @contextmanager
    def shown(self, title: str, chains: list[Chain]) -> Iterator[None]:
        """The Status columns of `chains` follow the run."""
        finished = Event()
        started = time.monotonic()

        def refresh() -> None:
            while not finished.wait(_REFRESH_SECONDS):
                rows = plural(self._rows, "row") if self._rows else ""
                parts = (self._doing, rows, f"{time.monotonic() - started:.0f} s")
                self._screen.status(f"{title}: {', '.join(filter(None, parts))}. Cancel stops it.")
                for chain in chains:
                    self._show_statuses(chain)

        thread = Thread(target=refresh, daemon=True)
        thread.start()
        try:
            yield
        finally:
            finished.set()
            thread.join()

    def _note(self, cell: CellRef, status: Status) -> None:
        with self._lock:
            self._statuses[cell] = status.value
            self._unshown.add(cell.sheet)

    def _show_statuses(self, chain: Chain) -> None:
        if chain.sheet not in self._unshown or Header.STATUS not in chain.columns:
            return

        def statuses() -> dict[int, str]:
            # A run that has ended writes the column itself, and a dry run leaves it alone.
            if not self._run or self._run.dry_run or self._run.status is not Status.IN_PROGRESS:
                return {}
            with self._lock:
                self._unshown.discard(chain.sheet)
                return {step.row: self._statuses.get(step.cell, "") for step in chain.steps}

        heading = CellRef(chain.sheet, chain.header_row, chain.columns[Header.STATUS])
        if not self._screen.progress(heading, statuses):
            self._unshown.add(chain.sheet)
