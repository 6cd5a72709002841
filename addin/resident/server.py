"""Serves the resident's application on a free port of this machine, until it has been idle for long."""

import os
import secrets
import socket
from typing import Any

from waitress import wasyncore
from waitress.server import create_server

from .app import create_app
from .contact import HOST, Contact
from .desk import Desk

IDLE_SECONDS = 30 * 60
_THREADS = 16
_POLL_SECONDS = 0.25


class Server:
    def __init__(self, stamp: str = "") -> None:
        listener = socket.create_server((HOST, 0))
        token, proof = secrets.token_urlsafe(32), secrets.token_urlsafe(16)
        self.contact = Contact(listener.getsockname()[1], token, proof, stamp, os.getpid())
        self.desk = Desk()
        self._sockets: dict[int, Any] = {}
        self._waitress = create_server(
            create_app(self.desk, self.contact), map=self._sockets, sockets=[listener], threads=_THREADS
        )

    def serve(self, idle_seconds: float = IDLE_SECONDS) -> None:
        while not self.desk.close_if_idle(idle_seconds):
            wasyncore.loop(_POLL_SECONDS, map=self._sockets, count=1)
        self._waitress.task_dispatcher.shutdown()
        # One more turn sends the last answers.
        wasyncore.loop(0, map=self._sockets, count=1)
        wasyncore.close_all(self._sockets)
