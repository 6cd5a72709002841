"""Lets one run at a time have a workbook. The system releases the lock if its process dies."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path

lazy from filelock import FileLock, Timeout

from ..model import limits
from ..model.home import cache_folder
from ..model.problems import Refused
from ..model.report import Monitor

_POLL_SECONDS = 0.1


@contextmanager
def sole_run(workbook: Path, monitor: Monitor) -> Iterator[None]:
    name = sha256(os.fsencode(os.path.normcase(workbook.resolve()))).hexdigest()[:32]
    lock = FileLock(cache_folder() / f"run-{name}.lock")
    for _ in range(int(limits.WAIT_FOR_ANOTHER_RUN_SECONDS / _POLL_SECONDS)):
        try:
            lock.acquire(blocking=False)
            break
        except Timeout:
            monitor.waiting(f"Waiting for another run of {workbook.name} to end")
            monitor.wait(_POLL_SECONDS)
            monitor.raise_if_cancelled()
    else:
        raise Refused(f"another run of {workbook.name} has not ended. Wait for it or cancel it, and run again.")
    try:
        yield
    finally:
        lock.release()
