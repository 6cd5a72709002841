"""Starts the resident, unless this user already has one."""

import sys

from filelock import FileLock, Timeout

from ...engine.model.home import cache_folder
from .contact import contact_file, write_contact
from .server import Server
lazy from ..live.finder import look_in_excel

_HANDOVER_SECONDS = 10


def main(stamp: str) -> None:
    try:
        lock = FileLock(cache_folder() / "resident.lock").acquire(_HANDOVER_SECONDS)
    except Timeout:
        return
    with lock:
        if sys.platform in ("win32", "darwin"):
            look_in_excel()
        server = Server(stamp)
        write_contact(server.contact)
        try:
            server.serve()
        finally:
            contact_file().unlink(missing_ok=True)


if __name__ == "__main__":
    main(sys.argv[1])
