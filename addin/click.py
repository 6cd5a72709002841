"""What the ribbon's launcher starts: hands one click to the resident. It must stay light."""

import sys
from collections.abc import Sequence
lazy import ctypes
lazy import subprocess

from .resident.client import Unreachable, ask, connect
lazy from .wording import sentence


def main(arguments: Sequence[str]) -> int:
    try:
        answer = ask(connect(), "/click", {"click": " ".join(arguments)})
    except (Unreachable, OSError) as error:
        answer = {"error": str(error)}
    # Under pythonw there is no standard output, and print does nothing.
    for line in answer.get("said", ()):
        print(line)
    if "error" in answer:
        _show_failure(answer["error"])
        return 1
    return int(answer["exit_code"])


def _show_failure(message: str) -> None:
    """For what could not be said through Excel. A click has no terminal."""
    text = sentence(message)
    if sys.platform == "win32":
        warning_in_front = 0x30 | 0x10000 | 0x40000
        ctypes.windll.user32.MessageBoxW(None, text, "Chainsheet", warning_in_front)
    elif sys.platform == "darwin":
        script = 'on run words_\ndisplay alert "Chainsheet" message (item 1 of words_)\nend run'
        subprocess.run(["/usr/bin/osascript", "-e", script, "--", text], check=False)
    else:
        print(text, file=sys.stderr)
