"""Waiting and trying again, without ceasing to listen for Cancel."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from threading import Event, Thread
from typing import Protocol

from ..model.problems import Cancelled, ChainsheetError, Unavailable
from ..model.touch import Touch

FIRST_PAUSE = 0.5
LONGEST_PAUSE = 30.0
_POLL = 0.1


class Caller(Protocol):
    """What a service asks of the step that uses it."""

    def tick(self) -> None: ...

    def note(self, message: str) -> None: ...

    def permit(self, touch: Touch) -> None: ...


class Passing(Unavailable):
    """A fault that may well be gone at the next try, and after which another try is safe."""

    def __init__(self, message: str, *, wait: float = 0.0, setting: str | None = None) -> None:
        super().__init__(message, setting=setting)
        self.wait = wait


class InDoubt(ChainsheetError):
    """What was sent may or may not have taken effect, so it must not be sent again unasked."""


def retrying[Result](attempt: Callable[[], Result], retries: int, caller: Caller) -> Result:
    """Try again after each `Passing` fault, with pauses that double."""
    tries = 0
    while True:
        try:
            return attempt()
        except Passing as fault:
            tries += 1
            if tries > retries:
                tried = f" It was tried {tries} times." if retries else ""
                raise Unavailable(fault.message + tried, setting=fault.setting) from None
            seconds = max(fault.wait, min(FIRST_PAUSE * 2 ** (tries - 1), LONGEST_PAUSE))
            caller.note(f"trying again in {seconds:.3g} s: {fault.message.partition('. ')[0].rstrip('.')}")
        pause(seconds, caller)


def pause(seconds: float, caller: Caller) -> None:
    end = time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        caller.tick()
        time.sleep(min(left, _POLL))


def abandoned_on_cancel[Result](work: Callable[[], Result], caller: Caller) -> Result:
    """Do blocking work on another thread, so that Cancel need not wait for a time-out."""
    outcome: Future[Result] = Future()

    def work_aside() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    Thread(target=work_aside, daemon=True).start()
    while not wait([outcome], _POLL).done:
        caller.tick()
    return outcome.result()


@contextmanager
def interrupted_on_cancel(interrupt: Callable[[], object], caller: Caller) -> Iterator[None]:
    """Call `interrupt` from another thread if the user cancels during the block."""
    ended = Event()

    def watch() -> None:
        try:
            while not ended.wait(_POLL):
                caller.tick()
        except Cancelled, ChainsheetError:
            # If it cannot be interrupted, the block ends at its next tick.
            with suppress(Exception):
                interrupt()

    watcher = Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        ended.set()
        watcher.join()
