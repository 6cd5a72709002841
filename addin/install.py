"""Puts the add-in where Excel loads it at start-up, for this user alone."""

import os
import platform
from pathlib import Path

from ..engine.model.problems import ChainsheetError, Refused
from ..engine.values.publishing import publishing
from .launcher.build import addin_bytes, mac_script, this_interpreter
from .resident.client import stop
from .resident.contact import read_contact

_ADDIN = "Chainsheet.xlam"
_MAC_OFFICE = "Library/Group Containers/UBF8T346G9.Office/User Content.localized"
_MAC_SCRIPTS = "Library/Application Scripts/com.microsoft.Excel"


def installed_files() -> dict[Path, bytes]:
    """Where each file belongs, and what it should hold. Nothing, on a system that has no Excel."""
    python = this_interpreter()
    if platform.system() == "Windows":
        return {Path(os.environ["APPDATA"], "Microsoft", "Excel", "XLSTART", _ADDIN): addin_bytes(python)}
    if platform.system() == "Darwin":
        return {
            Path.home() / _MAC_SCRIPTS / "chainsheet.applescript": mac_script(python),
            Path.home() / _MAC_OFFICE / "Startup.localized/Excel" / _ADDIN: addin_bytes(python),
        }
    return {}


def build(path: Path) -> None:
    if path.suffix.lower() != ".xlam":
        raise Refused(f"'{path.name}' is no name for an add-in. End it with .xlam.")
    _write(path, addin_bytes(this_interpreter()))


def install() -> list[Path]:
    files = _files_here()
    for path, content in files.items():
        # Excel locks a loaded add-in, so one that is up to date is left alone.
        if not is_current(path, content):
            _write(path, content)
    return list(files)


def uninstall() -> list[Path]:
    present = [path for path in _files_here() if path.exists()]
    for path in reversed(present):
        try:
            path.unlink()
        except OSError as error:
            raise ChainsheetError(
                f"{path} cannot be removed ({error.strerror}). Close Excel, and try again."
            ) from error
    if contact := read_contact():
        stop(contact)
    return present


def is_current(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content


def _files_here() -> dict[Path, bytes]:
    if files := installed_files():
        return files
    raise Refused("the add-in needs Excel for Windows or macOS. Here, use 'chainsheet panel' and 'chainsheet run'.")


def _write(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ChainsheetError(f"the folder {path.parent} cannot be made ({error.strerror}).") from error
    with publishing(path) as temporary:
        temporary.write_bytes(content)
