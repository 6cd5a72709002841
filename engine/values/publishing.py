"""Putting a finished file in its place, so that the place holds the whole old file or the whole new one."""

import errno
import os
import re
import shutil
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
lazy import ctypes

lazy import psutil

from ..model.problems import ChainsheetError

_OUR_FILE = re.compile(r"(?P<backed_up>.*)\.chainsheet-(?P<process>\d{1,9})-[0-9a-f]{8}\.(?:tmp|old)")
_STRAY_AFTER_SECONDS = 7 * 86_400
_ENTRIES_SWEPT_FOR_A_WRITE = 100
_ATTEMPTS = 6
_ADVICE = {
    errno.ENOSPC: "the disk is full. Free some space, or write somewhere else",
    errno.EDQUOT: "your share of the disk is full. Free some space, or write somewhere else",
    errno.EFBIG: "it is larger than this disk allows a file to be. Write somewhere else",
    errno.EROFS: "the disk is read-only. Write somewhere else",
    errno.EACCES: "it or its folder is read-only, or another program has it open. Close it, or write elsewhere",
    errno.EPERM: "it is locked or belongs to somebody else. Write somewhere else",
    errno.EISDIR: "that is a folder or a device. Give the name of a file",
    errno.ENOENT: "its folder does not exist. Make the folder, or correct the path",
}

_writes_until_sweep: Counter[Path] = Counter()


class _WriteFault(ChainsheetError):
    def __init__(self, path: Path, advice: str) -> None:
        super().__init__(f"cannot write {path}: {advice}. Nothing was changed there.")
        self.path, self.advice = path, advice


class Publication:
    """A file in the making: write `temporary`, then `publish` it. Always `discard` afterwards."""

    def __init__(self, path: Path, copy_of: Path | None = None) -> None:
        """A new copy of a file is as private as that one, and as little trusted."""
        self._copy_of = copy_of
        # The file behind a link is replaced, so that the link still leads to it.
        self.path = Path(os.path.realpath(path))
        self.temporary = self.path.with_name(f".chainsheet-{os.getpid()}-{os.urandom(4).hex()}.tmp")
        with explaining_write_faults(self.path):
            replaces = self.path.exists()
            if replaces and not self.path.is_file():
                raise IsADirectoryError(errno.EISDIR, "")
            # An administrator may write to anything, but a file is marked read-only for a reason.
            if replaces and not (os.access(self.path, os.W_OK) and self.path.stat().st_mode & 0o222):
                raise PermissionError(errno.EACCES, "")
            _clear_strays(self.path.parent)
            self.temporary.touch(0o600 if replaces else _new_mode(copy_of), exist_ok=False)

    def publish(self, unless: Callable[[], bool] = bool) -> bool:
        """`unless` is asked at the last moment, when the slow wait for the disk is over."""
        with explaining_write_faults(self.path):
            with self.temporary.open("rb+") as file:
                os.fsync(file.fileno())
            if self._copy_of:
                _copy_internet_mark(self._copy_of, self.temporary)
            if unless():
                return False
            _replace(self.temporary, self.path)
            return True

    def discard(self) -> None:
        with suppress(OSError):
            self.temporary.unlink()


@contextmanager
def publishing(path: Path) -> Iterator[Path]:
    """Give an empty temporary file, which takes the place of `path` if the block ends without an error."""
    publication = Publication(path)
    try:
        with explaining_write_faults(path):
            yield publication.temporary
        publication.publish()
    finally:
        publication.discard()


@contextmanager
def explaining_write_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except _WriteFault as fault:
        # A workbook is made in a temporary file, whose name would mean nothing to the user.
        if _OUR_FILE.fullmatch(fault.path.name):
            raise _WriteFault(path, fault.advice) from fault
        raise
    except Exception as error:
        system = _system_error(error)
        if system is None:
            raise
        raise _WriteFault(path, _ADVICE.get(system.errno or 0) or system.strerror or str(system)) from error


def _system_error(error: Exception) -> OSError | None:
    """polars gives the system's number for an error only in its message."""
    if not isinstance(error, ChainsheetError) and (found := re.search(r"\(os error (\d+)\)", str(error))):
        return OSError(int(found[1]), str(error), None, int(found[1]))
    return error if isinstance(error, OSError) else None


def is_stray(path: Path, process: int) -> bool:
    """Whether the process that made this was killed. Its number may have gone to another since."""
    if time.time() - path.lstat().st_mtime > _STRAY_AFTER_SECONDS:
        return True
    if process == os.getpid():
        return False
    return not psutil.pid_exists(process)


def _new_mode(copy_of: Path | None) -> int:
    return copy_of.stat().st_mode & 0o666 | 0o600 if copy_of and copy_of.exists() else 0o666


def _clear_strays(folder: Path) -> None:
    """Delete what killed runs left. Deleting another machine's unfinished file only fails that write."""
    # Writing thousands of files must not list their folder thousands of times.
    if _writes_until_sweep[folder]:
        _writes_until_sweep[folder] -= 1
        return
    with suppress(OSError):
        names = os.listdir(folder)  # noqa: PTH208
        _writes_until_sweep[folder] = len(names) // _ENTRIES_SWEPT_FOR_A_WRITE
        for found in filter(None, map(_OUR_FILE.fullmatch, names)):
            with suppress(OSError):
                # A backup is the only copy for as long as its file is missing.
                if (folder / found["backed_up"]).exists() and is_stray(folder / found[0], int(found["process"])):
                    (folder / found[0]).unlink()


if sys.platform == "win32":
    # A share that grants only "Change" lets nobody set an access list, and the file then has its folder's.
    _IGNORE_ACCESS_LIST_ERRORS = 4

    def _copy_internet_mark(original: Path, copy: Path) -> None:
        with suppress(OSError):
            Path(f"{copy}:Zone.Identifier").write_bytes(Path(f"{original}:Zone.Identifier").read_bytes())

    def _replace(temporary: Path, path: Path) -> None:
        # Virus scanners and sync clients hold a new file for a moment.
        for attempt in range(_ATTEMPTS - 1):
            with suppress(OSError):
                return _replace_once(temporary, path)
            time.sleep(0.05 * 2**attempt)
        return _replace_once(temporary, path)

    def _replace_once(temporary: Path, path: Path) -> None:
        """Unlike a rename, ReplaceFileW keeps the access list and the mark of the internet."""
        if not path.exists():
            temporary.replace(path)
            return
        # With no backup's name, a failure half way would lose the old file.
        backup = path.with_name(f"{path.name}{temporary.stem}.old")
        kernel = ctypes.WinDLL("kernel32", use_last_error=True)
        if not kernel.ReplaceFileW(str(path), str(temporary), str(backup), _IGNORE_ACCESS_LIST_ERRORS, None, None):
            error = ctypes.WinError(ctypes.get_last_error())
            if backup.exists() and not path.exists():
                backup.rename(path)
            raise error
        with suppress(OSError):
            backup.unlink()

else:

    def _copy_internet_mark(original: Path, copy: Path) -> None:
        """Only Excel for Windows heeds one."""

    def _replace(temporary: Path, path: Path) -> None:
        if path.exists():
            old = path.stat()
            for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
                with suppress(OSError):
                    os.chown(temporary, owner, group)
            # Some shares have no permissions to copy. The times are copied too, and must not be.
            with suppress(OSError):
                shutil.copystat(path, temporary)
                os.utime(temporary)
            if sys.platform == "darwin":
                # Here copystat leaves out the access list (1) and the extended attributes (4).
                ctypes.CDLL(None).copyfile(bytes(path), bytes(temporary), None, 1 | 4)
        temporary.replace(path)
        with suppress(OSError):
            folder = os.open(path.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)
