"""Shows how a long run is going, and turns Ctrl-C into a clean cancel."""

import shutil
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread, current_thread, main_thread

from ..model.report import Monitor, StepReport

_QUIET_SECONDS = 0.7
_REFRESH_SECONDS = 0.2


class _Progress(Monitor):
    def __init__(self) -> None:
        super().__init__()
        self.doing = "Checking"

    def waiting(self, reason: str) -> None:
        if self.doing != reason and not sys.stderr.isatty():
            print(f"{reason}.", file=sys.stderr)
        self.doing = reason

    def step_started(self, step: StepReport) -> None:
        self.doing = f"{step.chain} > {step.step}"

    def rows_seen(self, step: StepReport, rows: int) -> None:
        self.doing = f"{step.chain} > {step.step}: {rows:,} rows"


@contextmanager
def watching() -> Iterator[Monitor]:
    progress, ended = _Progress(), Event()
    painter = Thread(target=_paint, args=(progress, ended), daemon=True)
    if sys.stderr.isatty():
        painter.start()

    def interrupt(*_: object) -> None:
        # A second Ctrl-C does not wait for the log to be saved.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        progress.cancel()

    # A scheduler stops a job with SIGTERM.
    signals = (signal.SIGINT, signal.SIGTERM) if current_thread() is main_thread() else ()
    before = {each: signal.signal(each, interrupt) for each in signals}
    try:
        yield progress
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)
        ended.set()
        if painter.is_alive():
            painter.join()


def _paint(progress: _Progress, ended: Event) -> None:
    began, width = time.monotonic(), shutil.get_terminal_size().columns - 1
    if ended.wait(_QUIET_SECONDS):
        return
    while not ended.wait(_REFRESH_SECONDS):
        doing = "".join(filter(str.isprintable, progress.doing))
        print(f"\r{f'{time.monotonic() - began:4.0f} s  {doing}'[:width]:{width}}", end="", file=sys.stderr, flush=True)
    print(f"\r{'':{width}}\r", end="", file=sys.stderr, flush=True)
