"""How to reach the resident. It is kept in a file that only this user can read."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from ...engine.model.home import cache_folder

HOST = "127.0.0.1"
TOKEN_HEADER = "X-Chainsheet-Token"
PROOF_HEADER = "X-Chainsheet-Proof"


class Contact(NamedTuple):
    port: int
    token: str
    """Every request must carry it."""
    proof: str
    """Every answer carries it, which tells the resident from a program that took over its port."""
    stamp: str
    """Stands for the installation that the resident was started from."""
    pid: int

    @property
    def origin(self) -> str:
        return f"http://{HOST}:{self.port}"


def contact_file() -> Path:
    return cache_folder() / "resident.json"


def log_file() -> Path:
    return cache_folder() / "resident.log"


def read_contact() -> Contact | None:
    try:
        return Contact(**json.loads(contact_file().read_bytes()))
    except FileNotFoundError, PermissionError, ValueError, TypeError:
        return None


def write_contact(contact: Contact) -> None:
    path = contact_file()
    path.unlink(missing_ok=True)
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
        json.dump(contact._asdict(), file)
