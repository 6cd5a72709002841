"""Clearing up after killed runs, and the calls that saving makes on Windows, against a stand-in for the system."""

import ctypes
import errno
import os
import runpy
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from chainsheet.engine.model.problems import ChainsheetError
from chainsheet.engine.values import publishing

MARK = b"[ZoneTransfer]\r\nZoneId=3\r\n"
NO_PROCESS = 999_999_999


def save(path, module=publishing, **options):
    publication = module.Publication(path, **options)
    try:
        publication.temporary.write_text("new")
        publication.publish()
    finally:
        publication.discard()


def test_only_what_a_dead_run_left_is_cleared(tmp_path):
    ending = "-0123abcd"
    kept = [f".chainsheet-{os.getppid()}{ending}.tmp", f"lost.xlsx.chainsheet-{NO_PROCESS}{ending}.old", "a.xlsx"]
    long_ago = f".chainsheet-{os.getpid()}{ending}.tmp"
    for name in (
        *kept,
        long_ago,
        f".chainsheet-{NO_PROCESS}{ending}.tmp",
        f"a.xlsx.chainsheet-{NO_PROCESS}{ending}.old",
    ):
        (tmp_path / name).touch()
    os.utime(tmp_path / long_ago, (1e9, 1e9))
    save(tmp_path / "a.xlsx")
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(kept)


@pytest.fixture
def windows(monkeypatch):
    """The module as Windows loads it. `faults` lists where each of the next calls of ReplaceFileW fails."""
    system = SimpleNamespace(faults=[], calls=0)

    def replace_file(old, new, backup, flags, *_):
        assert not flags & 2, "ignoring merge errors could lose the mark of the internet"
        system.calls += 1
        fault = system.faults.pop(0) if system.faults else None
        if fault != "at once":
            Path(old).rename(backup)
        return not fault and bool(Path(new).rename(old))

    stand_ins = {
        "WinDLL": lambda *_, **__: SimpleNamespace(ReplaceFileW=replace_file),
        "get_last_error": lambda: errno.EACCES,
        "WinError": lambda number: OSError(number, ""),
    }
    for name, stand_in in stand_ins.items():
        monkeypatch.setattr(ctypes, name, stand_in, raising=False)
    monkeypatch.setattr(time, "sleep", lambda _: None)
    with monkeypatch.context() as loading:
        loading.delitem(sys.modules, publishing.__name__)
        loading.setattr(sys, "platform", "win32")
        system.Publication = runpy.run_module(publishing.__name__)["Publication"]
    return system


def test_windows_replaces_with_the_call_that_keeps_marks_and_waits_for_a_virus_scanner(tmp_path, windows):
    (path := tmp_path / "book.xlsx").write_text("old")
    windows.faults = ["at once", "half way"]
    save(path, windows)
    assert (windows.calls, path.read_text(), list(tmp_path.iterdir())) == (3, "new", [path])


@pytest.mark.parametrize("fault", ["at once", "half way"])
def test_windows_keeps_the_old_file_if_it_cannot_be_replaced(tmp_path, windows, fault):
    (path := tmp_path / "book.xlsx").write_text("old")
    windows.faults = [fault] * 100
    with pytest.raises(ChainsheetError, match="another program has it open"):
        save(path, windows)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_windows_marks_a_copy_of_a_file_from_the_internet(tmp_path, windows):
    (path := tmp_path / "book.xlsm").write_text("old")
    Path(f"{path}:Zone.Identifier").write_bytes(MARK)
    publication = windows.Publication(tmp_path / "copy.xlsm", copy_of=path)
    publication.publish(unless=lambda: True)
    assert Path(f"{publication.temporary}:Zone.Identifier").read_bytes() == MARK
