"""The resident, served from a thread of the test's own process so that it shares the in-memory Excel."""

from contextlib import contextmanager
from threading import Thread

from chainsheet.addin.resident.client import installation_stamp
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
        thread.join()
