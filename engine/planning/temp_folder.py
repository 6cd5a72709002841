"""A run's private temporary folder, made only if it is used."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from ..values.publishing import is_stray

_PREFIX = "chainsheet-run-"


class TempFolder:
    def __init__(self) -> None:
        self.path = Path(tempfile.gettempdir(), f"{_PREFIX}{os.getpid()}-{os.urandom(8).hex()}")
        self._made = False

    def make(self) -> Path:
        if not self._made:
            self._clear_strays()
            self.path.mkdir(mode=0o700, exist_ok=True)
            self._made = True
        return self.path

    def remove(self) -> None:
        if self._made:
            shutil.rmtree(self.path, ignore_errors=True)
            self._made = False

    def _clear_strays(self) -> None:
        """Remove the folders of runs that were killed."""
        for folder in self.path.parent.glob(f"{_PREFIX}*-*"):
            with suppress(OSError, ValueError, OverflowError):
                if is_stray(folder, int(folder.name.removeprefix(_PREFIX).partition("-")[0])):
                    shutil.rmtree(folder, ignore_errors=True)
