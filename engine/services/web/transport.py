"""One exchange with a site: no redirects, no second try, and no credentials but those given."""

import re
import time
import zlib
from collections.abc import Callable, Iterator
from gzip import BadGzipFile, GzipFile
from io import BytesIO
from pathlib import Path
from typing import Any

import requests
import urllib3
from msgspec import Struct, field
from requests.adapters import HTTPAdapter
from urllib3.connection import HTTPSConnection

from ...model.problems import ChainsheetError, Unavailable
from ..places import site_of
from ..secrets import redact
from ..waiting import Caller, InDoubt, Passing, abandoned_on_cancel
from .headers import next_link
from .messages import Reply, Request, refuse_beyond_limit

TIMEOUTS_IN_ALL = 30
"""A reply that keeps trickling is given up after this many time-outs' worth."""
_CHUNK_BYTES = 256 * 1024
_BROKEN = (
    *(requests.ConnectionError, requests.Timeout, urllib3.exceptions.HTTPError, TimeoutError),
    *(EOFError, BadGzipFile, zlib.error),
)


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """requests would otherwise read a redirect's whole body, however large."""


class _NotSecured(OSError):
    """The connection failed before it could carry a request."""


class _SecureConnection(HTTPSConnection):
    def connect(self) -> None:
        """urllib3 reports a handshake's time-out or reset just as it does a reply's."""
        try:
            super().connect()
        except OSError as error:
            raise _NotSecured from error


class Connections(HTTPAdapter):
    def get_connection_with_tls_context(self, *arguments: Any, **options: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*arguments, **options)
        if pool.ConnectionCls is HTTPSConnection:
            pool.ConnectionCls = _SecureConnection
        return pool


class Transport(Struct):
    caller: Caller
    timeout: float
    certificate: Path | None
    connections: Connections
    _sessions: dict[str, _Session] = field(default_factory=dict)
    """One for each site, since cookies do not tell one port from another."""

    def exchange(self, request: Request) -> Reply:
        site = redact(site_of(request.address))
        try:
            return abandoned_on_cancel(lambda: self._exchange(request), self.caller)
        except _BROKEN as error:
            causes = list(_causes(error))
        except requests.RequestException, UnicodeError, ValueError:
            raise ChainsheetError(f"{redact(request.address)} is not a valid address. Correct it.") from None
        if untrusted := next((each for each in causes if hasattr(each, "verify_message")), None):
            raise Unavailable(
                f"the certificate of {site} cannot be trusted: {untrusted.verify_message.rstrip('.')}. "
                "If your company issued it, name the issuer's file in the setting certificate."
            )
        if any(getattr(each, "library", None) in ("X509", "PEM") for each in causes):
            issuers = self.certificate or "the list of issuers"
            raise ChainsheetError(f"{issuers} is not a PEM file. Name another.", setting="certificate")
        # After each of the next three, nothing was sent.
        if tunnel := re.search(r"Tunnel connection failed: (.*)", str(causes[-1])):
            raise Passing(f"the proxy did not connect to {site}: {redact(tunnel[1])}. Check HTTPS_PROXY.")
        if any(isinstance(each, _NotSecured) for each in causes):
            raise Passing(f"no secure connection to {site} could be made. Check that it serves https on that port.")
        # NewConnectionError is a kind of ConnectTimeoutError.
        if any(isinstance(each, urllib3.exceptions.ConnectTimeoutError) for each in causes):
            why = next((each.strerror for each in causes if getattr(each, "strerror", None)), "timed out")
            raise Passing(f"{site} cannot be reached ({why}). Check the address and the network.")
        if any(isinstance(each, TimeoutError | urllib3.exceptions.ReadTimeoutError) for each in causes):
            fault, fix = f"{site} did not answer in time", f"Raise timeout above {self.timeout:g} seconds."
        else:
            fault, fix = f"the reply from {site} was cut off or damaged", "Try again later."
        if request.repeatable:
            raise Passing(f"{fault}. {fix}")
        raise InDoubt(f"{fault}, so the request may have taken effect. Check there before you send it again.")

    def _exchange(self, request: Request) -> Reply:
        session = self._sessions.get(site_of(request.address))
        if session is None:
            session = self._sessions[site_of(request.address)] = _Session()
            session.headers.update({"User-Agent": "Chainsheet", "Accept-Encoding": "gzip"})
            session.mount("http://", self.connections)
            session.mount("https://", self.connections)
        with session.request(
            request.method,
            request.address,
            headers={name: value.encode() for name, value in request.headers.items()},
            data=request.body,
            # With no `auth`, requests would add a password from the user's .netrc.
            auth=lambda prepared: prepared,
            timeout=self.timeout,
            allow_redirects=False,
            stream=True,
            verify=str(self.certificate) if self.certificate else True,
        ) as response:
            return Reply(
                request.address,
                response.status_code,
                response.reason or "",
                response.headers,
                self._body(response),
                next_link(response.headers),
            )

    def _body(self, response: requests.Response) -> bytes:
        refuse_beyond_limit(response.raw.length_remaining or 0)
        # urllib3 would unpack half a gzip stream without a word.
        packed = response.headers.get("Content-Encoding", "").strip().lower() in ("gzip", "x-gzip")
        body = self._all_of(lambda size: response.raw.read1(size, decode_content=not packed))
        return self._all_of(GzipFile(fileobj=BytesIO(body)).read) if packed else body

    def _all_of(self, read: Callable[[int], bytes]) -> bytes:
        deadline = time.monotonic() + self.timeout * TIMEOUTS_IN_ALL
        chunks, size = [], 0
        while chunk := read(_CHUNK_BYTES):
            self.caller.tick()
            chunks.append(chunk)
            size += len(chunk)
            refuse_beyond_limit(size)
            if time.monotonic() > deadline:
                raise TimeoutError
        return b"".join(chunks)


def _causes(error: BaseException | None) -> Iterator[Any]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__
