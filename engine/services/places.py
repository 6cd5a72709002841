"""Where a path or an address really leads, found without going there."""

import os
import re
from pathlib import Path

from ..model.problems import ChainsheetError

_SHARE = re.compile(r"(?:[\\/]{2}(?:[?.][\\/]UNC[\\/])?|\\\?\?\\UNC\\)([^\\/]+)[\\/]*([^\\/]*)", re.IGNORECASE)
_LONG_DRIVE = re.compile(r"^\\\\\?\\(?=[A-Za-z]:)")
_AUTHORITY = re.compile(r"(?:([A-Za-z][A-Za-z0-9+.-]*)://)?([^/?#]*)")
_USUAL_PORTS = {"http": ":80", "https": ":443"}
_MOST_LINKS = 40


def share_of(path: str | Path) -> str | None:
    r"""`\\server\share`, if the path is on one."""
    match = _SHARE.match(_LONG_DRIVE.sub("", str(path)))
    return rf"\\{match[1]}\{match[2]}".casefold() if match else None


def real_path(path: str | Path) -> Path:
    """The path with its links and `..` resolved.

    `Path.resolve` would open a network share, and on Windows that alone sends the user's credentials to it.
    """
    current = Path(_LONG_DRIVE.sub("", str(path)))
    for _ in range(_MOST_LINKS):
        if share_of(current):
            return Path(os.path.normpath(str(current).replace("\\", "/")))
        # Windows drops `..` before it follows links; other systems do so after.
        current = Path(os.path.normpath(current.absolute())) if os.name == "nt" else current.absolute()
        walked = Path(current.anchor)
        for position, part in enumerate(current.parts[1:], 2):
            walked = walked.parent if part == ".." else walked / part
            try:
                target = _LONG_DRIVE.sub("", str(walked.readlink()))
            except OSError, ValueError:
                continue
            current = Path(walked.parent, target, *current.parts[position:])
            break
        else:
            return walked
    raise ChainsheetError(f"the links in {path} lead round in a circle. Use the real path.")


def is_this_machine(host: str) -> bool:
    return host.lower() in ("localhost", "127.0.0.1", "::1")


def site_of(address: str) -> str:
    """The scheme, host and port of an address: all that decides who receives a request."""
    match = _AUTHORITY.match(address.strip())
    assert match
    if not match[1]:
        return match[2]
    scheme = match[1].lower()
    host = match[2].rpartition("@")[2].lower()
    return f"{scheme}://{host.removesuffix(_USUAL_PORTS.get(scheme, ''))}"
