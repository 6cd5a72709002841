"""The resident, served from a thread of the test's own process so that it shares the in-memory Excel."""

import socket
from contextlib import contextmanager, suppress
from threading import Thread

from chainsheet.addin.resident.client import installation_stamp
from chainsheet.addin.resident.contact import HOST
from chainsheet.addin.resident.server import Server


@contextmanager
def running_resident():
    server = Server(installation_stamp())
    thread = Thread(target=server.serve, daemon=True)
    thread.start()
    try:
        yield server
    finally:
        server.desk.closed = True
        # A caller wakes it, so that it need not wait out its poll.
        with suppress(OSError):
            socket.create_connection((HOST, server.contact.port)).close()
        thread.join()
