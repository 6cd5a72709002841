"""Putting a finished file in its place, so that the place holds the whole old file or the whole new one."""

import errno
import os
import re
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..model.problems import ChainsheetError

_TEMPORARY = re.compile(r"\.chainsheet-(\d+)-[0-9a-f]{8}\.tmp")
_ATTEMPTS = 6
_ADVICE = {
    errno.ENOSPC: "the disk is full. Free some space, or write somewhere else",
    errno.EDQUOT: "your share of the disk is full. Free some space, or write somewhere else",
    errno.EFBIG: "it is larger than this disk allows a file to be. Write somewhere else",
    errno.EROFS: "the disk is read-only. Write somewhere else",
    errno.EACCES: "it or its folder is read-only, or another program has it open. Close it, or write elsewhere",
    errno.EISDIR: "that is a folder or a device. Give the name of a file",
    errno.ENOENT: "its folder does not exist. Make the folder, or correct the path",
}


class Publication:
    """A file in the making: write `temporary`, then `publish` it. Always `discard` afterwards."""

    def __init__(self, path: Path) -> None:
        # The file behind a link is replaced, so that the link still leads to it.
        self.path = Path(os.path.realpath(path))
        self.temporary = self.path.with_name(f".chainsheet-{os.getpid()}-{os.urandom(4).hex()}.tmp")
        with explaining_write_faults(self.path):
            replaces = self.path.exists()
            if replaces and not self.path.is_file():
                raise IsADirectoryError(errno.EISDIR, "")
            if replaces and not os.access(self.path, os.W_OK):
                raise PermissionError(errno.EACCES, "")
            _clear_strays(self.path.parent)
            self.temporary.touch(0o600 if replaces else 0o666, exist_ok=False)

    def publish(self) -> None:
        with explaining_write_faults(self.path):
            with self.temporary.open("rb+") as file:
                os.fsync(file.fileno())
            _replace(self.temporary, self.path)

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
    except OSError as error:
        advice = _ADVICE.get(error.errno or 0) or error.strerror or str(error)
        raise ChainsheetError(f"cannot write {path}: {advice}. Nothing was changed there.") from error


def _clear_strays(folder: Path) -> None:
    """Delete what killed runs left. Deleting another machine's unfinished file only fails that write."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            found = _TEMPORARY.fullmatch(entry.name)
            if found and int(found[1]) != os.getpid():
                import psutil

                if not psutil.pid_exists(int(found[1])):
                    Path(entry.path).unlink()


if sys.platform == "win32":

    def _replace(temporary: Path, path: Path) -> None:
        # Virus scanners and sync clients hold a new file for a moment.
        for attempt in range(_ATTEMPTS - 1):
            with suppress(OSError):
                return _replace_once(temporary, path)
            time.sleep(0.05 * 2**attempt)
        return _replace_once(temporary, path)

    def _replace_once(temporary: Path, path: Path) -> None:
        """Unlike a rename, ReplaceFileW keeps the access list and the mark of the internet."""
        import ctypes

        if not path.exists():
            temporary.replace(path)
            return
        # With no backup's name, a failure half way would lose the old file.
        backup = path.with_name(f"{path.name}{temporary.stem}.old")
        kernel = ctypes.WinDLL("kernel32", use_last_error=True)
        if not kernel.ReplaceFileW(str(path), str(temporary), str(backup), 0, None, None):
            error = ctypes.WinError(ctypes.get_last_error())
            if backup.exists() and not path.exists():
                backup.rename(path)
            raise error
        with suppress(OSError):
            backup.unlink()

else:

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
        temporary.replace(path)
        with suppress(OSError):
            folder = os.open(path.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)
