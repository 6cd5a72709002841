"""What a benchmark is. Each `cases_*.py` beside this file has `cases()`, which gives `Case`s."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache
from multiprocessing import get_context
from pathlib import Path


@dataclass
class Race:
    """Our way and the peer's, each timed as one call."""

    ours: Callable[[], object]
    peer: Callable[[], object]
    check: Callable[[object, object], None]
    """Gets what the two calls returned, and asserts that the answers agree."""
    reset: Callable[[], object] = lambda: None
    """Called, untimed, before each timed call."""


@dataclass
class Case:
    name: str
    peer: str
    prepare: Callable[[Path, float], Race | dict[str, Race] | AbstractContextManager[Race]]
    """Gets an empty folder and a scale, 1 for full size, and makes the inputs from a seed.

    It may give several races by name. A call that they share is timed once for all.
    """
    goal: float | None = None
    """The most that our time may be, as a share of the peer's."""
    memory_goal: float | None = None
    """Likewise for peak memory, where both calls return a `Finished`."""


@dataclass
class Finished:
    output: str
    peak_bytes: int


def process(*command, cwd=None, env=None, cap=None):
    """Run a whole process to its end. With a `cap`, the system refuses it more bytes of memory than that."""
    command = ["prlimit", f"--data={cap}", *command] if cap else command
    return launcher().submit(_launch, command, cwd, {**os.environ, **(env or {})}).result()


@cache
def launcher():
    """A process starts out with its parent's peak memory, so the timed ones need a parent that stays small."""
    pool = ProcessPoolExecutor(1, get_context("spawn"))
    pool.submit(os.getpid).result()
    return pool


def _launch(command, cwd, environment):
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        child = subprocess.Popen(list(map(str, command)), cwd=cwd, env=environment, stdout=output, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0), errors.seek(0)
        assert child.returncode == 0, f"{command} failed: {output.read()[-2000:]}{errors.read()[-2000:]}"
        return Finished(output.read(), usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))


def chainsheet(*arguments, **options):
    return process(sys.executable, "-m", "chainsheet", *arguments, **options)


def script(code, **options):
    return process(sys.executable, "-c", code, **options)


def step_runner(folder, action, settings, rows, tables=None):
    """A call that validates and runs one step through the engine, on rows in memory, and gives its rows."""
    from chainsheet.engine.commands.options import Options
    from chainsheet.engine.commands.setting_up import set_up
    from chainsheet.engine.commands.validate import check_before_running
    from chainsheet.engine.values.hidden import only_visible
    from chainsheet.engine.xlsx.file_book import FileBook
    from support.chains import book_with, engine_for_tests

    first, *rest = settings or [(None, None)]
    chain = [["It", action, *first, None if rows is None else "Rows"], *([None, None, *each] for each in rest)]
    path = book_with(folder, chain, tables={**(tables or {}), **({} if rows is None else {"Rows": rows})})

    def run_step():
        options = Options(trust=True)
        with engine_for_tests(), set_up(FileBook(path), options) as setup:
            main = setup.workspace.chain("Main")
            run = setup.new_run([main], check_before_running(setup, [main]).found, options, publishes=True)
            done = setup.execute(run, main)
            assert done.failure is None, done.failure
            return only_visible(done.result().lazy().collect())

    return run_step
