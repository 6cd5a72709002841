"""A step that holds each worker's task until a test lets it go. The workers import this too."""

import os
import time
from pathlib import Path
from typing import ClassVar

from pydantic import Field

from chainsheet.engine.actions.base import Action, Category, Example

PATIENCE_SECONDS = 120


def wait_until(happened):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := happened()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


class Gate(Action):
    """Leaves a file named after its process in the folder, and waits for one called `open`."""

    name = "Gate"
    category = Category.ROWS
    example: ClassVar = Example([])
    folder: str = Field(description="Where the files are.")

    def apply(self, rows, context):
        if rows.collect().height:
            Path(self.folder, f"{os.getpid()}.pid").touch()
            wait_until(Path(self.folder, "open").exists)
        return rows
