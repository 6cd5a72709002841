"""Talks to the resident, and starts it if need be. Every click pays for this module's imports."""

import json
import os
import socket
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any
lazy import subprocess

from .contact import HOST, PROOF_HEADER, TOKEN_HEADER, Contact, log_file, read_contact

_START_SECONDS = 60
_ANSWER_SECONDS = 20
_POLL_SECONDS = 0.02


class Unreachable(Exception):
    """The resident did not start, or stopped before it answered."""


def connect() -> Contact:
    """The running resident. One that has died, or that dates from before an upgrade, is replaced."""
    stamp = installation_stamp()
    contact = read_contact()
    # An outdated resident that is in the middle of a run stays, so that Cancel still reaches that run.
    if contact and _answers(contact) and (contact.stamp == stamp or not stop(contact)):
        return contact
    return _start(stamp, contact)


def stop(contact: Contact) -> bool:
    """Ask the resident to exit. It refuses while it is at work."""
    try:
        return bool(ask(contact, "/stop", {}, _ANSWER_SECONDS)["stopping"])
    except Unreachable:
        return True


def panel_address(path: Path) -> str:
    """Where a browser finds the panel for this workbook."""
    return str(ask(connect(), "/books", {"path": str(path.resolve())}, _ANSWER_SECONDS)["address"])


def ask(contact: Contact, route: str, body: Mapping[str, object], seconds: float | None = None) -> Any:
    # Importing http.client takes longer than a warm preview does.
    data = json.dumps(body).encode()
    head = (
        f"POST {route} HTTP/1.0\r\nHost: {HOST}:{contact.port}\r\n{TOKEN_HEADER}: {contact.token}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(data)}\r\n\r\n"
    )
    try:
        with socket.socket() as connection:
            connection.settimeout(seconds)
            connection.connect((HOST, contact.port))
            connection.sendall(head.encode() + data)
            headers, _, answer = b"".join(iter(lambda: connection.recv(65_536), b"")).partition(b"\r\n\r\n")
    except OSError as error:
        raise _unreachable("stopped before it had finished") from error
    if f"{PROOF_HEADER}: {contact.proof}".encode() not in headers:
        raise _unreachable("stopped before it had finished")
    return json.loads(answer)


def installation_stamp() -> str:
    """Changes whenever Chainsheet's code does."""
    root = Path(__file__).parents[2]
    folders = [str(root / "addin"), str(root / "engine")]
    newest = 0
    for folder in folders:
        for entry in os.scandir(folder):
            if entry.name.endswith(".py"):
                newest = max(newest, entry.stat().st_mtime_ns)
            elif entry.is_dir() and entry.name != "__pycache__":
                folders.append(entry.path)
    return f"{sys.prefix} {newest}"


def _answers(contact: Contact) -> bool:
    try:
        return bool(ask(contact, "/alive", {}, _ANSWER_SECONDS)["alive"])
    except Unreachable:
        return False


def _start(stamp: str, old: Contact | None) -> Contact:
    detached: dict[str, Any] = {"start_new_session": True}
    if sys.platform == "win32":
        detached = {"creationflags": subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP}
    # -P keeps the current folder, which may be a workbook's, off the import path.
    command = [sys.executable, "-P", "-m", "chainsheet.addin.resident", stamp]
    with log_file().open("ab") as log:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, cwd=log_file().parent, **detached
        )
    deadline = time.monotonic() + _START_SECONDS
    # Of two that start at once, the loser exits with 0 and the winner answers both clicks.
    while time.monotonic() < deadline and not process.poll():
        contact = read_contact()
        if contact and contact != old and _answers(contact):
            return contact
        time.sleep(_POLL_SECONDS)
    raise _unreachable("did not start")


def _unreachable(what: str) -> Unreachable:
    return Unreachable(
        f"the background process {what}. Try again; if that fails too, run 'chainsheet doctor' "
        f"and look in {log_file()}."
    )
