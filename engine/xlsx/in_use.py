"""Whether Excel or LibreOffice has a workbook open. Both leave a mark beside it, which outlives a crash."""

import os
import sys
from pathlib import Path
lazy import socket

lazy import psutil


def why_in_use(path: Path) -> str | None:
    """A sentence on who has the workbook open, or None if nobody has."""
    excel, libreoffice = path.with_name(f"~${path.name}"), path.with_name(f".~lock.{path.name}#")
    if libreoffice.exists() and not _left_by_a_crash(libreoffice):
        return _open_in("LibreOffice", path, libreoffice)
    if sys.platform == "win32":
        # Here Excel holds the file itself, also over a network, so its mark proves nothing more.
        return f"{path.name} is open in Excel or another program." if _is_held(path) else None
    if excel.exists():
        return _open_in("Excel", path, excel)
    return None


def _open_in(program: str, path: Path, mark: Path) -> str:
    return f"{path.name} is open in {program} (if it is not, delete the hidden file {mark.name} beside it)."


def _is_held(path: Path) -> bool:
    try:
        path.open("rb+").close()
    except PermissionError:
        return os.access(path, os.W_OK)
    except OSError:
        pass
    return False


def _left_by_a_crash(mark: Path) -> bool:
    """The mark names its machine. If that is this one, and LibreOffice is not running, it is stale."""
    try:
        fields = mark.read_text(encoding="utf-8", errors="replace").lower().split(",")
    except OSError:
        return False
    if len(fields) < 5 or fields[2].partition(".")[0] != socket.gethostname().lower().partition(".")[0]:
        return False
    return not any("soffice" in (process.info["name"] or "") for process in psutil.process_iter(["name"]))
