"""The workbooks that the resident has been shown, and the one job that each may have under way."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from threading import Lock

from msgspec import Struct

from ...engine.model.book import Book
from ...engine.model.problems import Refused
from ...engine.model.report import Monitor
lazy from ...engine.commands.opening import open_book


class Busy(Refused):
    """The workbook already has a job under way."""


class Job(Struct, frozen=True):
    title: str
    monitor: Monitor


class Desk:
    """Any thread may use it, and the Books that it gives."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._openers: dict[str, Callable[[], Book]] = {}
        self._jobs: dict[str, Job] = {}
        self._visited: dict[str, tuple[str, Book]] = {}
        self._last_used = time.monotonic()
        self.closed = False

    def add(self, name: str, opener: Callable[[], Book]) -> str:
        """Give the key of the workbook with this full name. The ribbon and the panel get the same one."""
        key = sha256(os.fsencode(os.path.normcase(name))).hexdigest()[:16]
        self._openers[key] = opener
        return key

    def add_file(self, path: Path) -> str:
        return self.add(str(path), lambda: open_book(path))

    def book(self, key: str, visit: str = "") -> Book:
        """The workbook as it is now. Ask again for each request, and never keep it.

        A visit lasts while the user stays in the panel, and so away from the cells. Its requests share one live
        Book, so that Excel does not save a copy of the data for each key that is pressed.
        """
        if key not in self._openers:
            raise Refused("this page has lost its workbook. Open the panel again.")
        if (known := self._visited.get(key)) and known[0] == visit:
            return known[1]
        book = self._openers[key]()
        if visit and book.live:
            self._visited[key] = visit, book
        return book

    @contextmanager
    def job(self, key: str, title: str, monitor: Monitor | None = None) -> Iterator[None]:
        """Hold the workbook for a run or an edit. A second one is refused, not queued."""
        with self._lock:
            if self.closed:
                raise Refused("the background process is restarting. Try again.")
            if running := self._jobs.get(key):
                raise Busy(f"{running.title} is still at work on this workbook. Wait for it, or cancel it.")
            self._jobs[key] = Job(title, monitor or Monitor())
        try:
            yield
        finally:
            self.touch()
            self._visited.pop(key, None)
            with self._lock:
                del self._jobs[key]

    def running(self, key: str) -> Job | None:
        return self._jobs.get(key)

    def cancel(self, key: str) -> bool:
        """Whether there was a job to cancel."""
        if job := self.running(key):
            job.monitor.cancel()
        return job is not None

    def touch(self) -> None:
        self._last_used = time.monotonic()

    def close_if_idle(self, seconds: float) -> bool:
        with self._lock:
            if not self._jobs and time.monotonic() - self._last_used >= seconds:
                self.closed = True
            return self.closed
