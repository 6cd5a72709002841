"""Requests with their sign-in, redirects, retries and pace. Credentials stay with the site they are for."""

import json
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from threading import Lock
from urllib.parse import quote_plus, unquote, urlencode, urljoin

from msgspec.structs import replace

from ...model.problems import ChainsheetError, Unavailable
from ...model.touch import Place, Touch
from ..places import site_of
from ..secrets import note_sent, redact, remember, secrets_within
from ..waiting import Caller, InDoubt, Passing, pause, retrying
from .headers import asked_wait, location
from .messages import MOST_AT_ONCE, Grant, Reply, Request, basic_login
from .transport import Connections, Transport

LONGEST_WAIT = 600
_MOST_REDIRECTS = 10
_REDIRECTS = (301, 302, 303, 307, 308)
_NOT_ACTED_ON = (408, 429)
_MAY_PASS = (500, 502, 503, 504)
_WEB_ADDRESS = re.compile(r"(https?://)(?:([^/?#]*)@)?([^/?#@\\\s]+(?:[/?#].*)?)", re.IGNORECASE | re.DOTALL)
_FORM = {"Content-Type": "application/x-www-form-urlencoded", "Accept": "application/json"}


@dataclass(slots=True)
class Shared:
    """What all the requests of one step have in common, on whichever thread."""

    connections: Connections = field(default_factory=lambda: Connections(pool_maxsize=MOST_AT_ONCE))
    next_turn: float = 0.0
    turns: Lock = field(default_factory=Lock)
    tokens: dict[Grant, str] = field(default_factory=dict, repr=False)
    signing_in: Lock = field(default_factory=Lock)


class Client:
    def __init__(
        self,
        caller: Caller,
        shared: Shared,
        *,
        timeout: float,
        retries: int,
        counted: Callable[[], None],
        per_minute: float | None = None,
        certificate: Path | None = None,
    ) -> None:
        self._caller = caller
        self._shared = shared
        self._retries = retries
        self._counted = counted
        self._interval = 60 / per_minute if per_minute else 0.0
        self._transport = Transport(caller, timeout, certificate, shared.connections)

    def send(self, request: Request) -> Reply:
        """The reply at the end of any redirects. The caller has had the request's own site approved."""
        request = with_login_as_header(request)
        for _ in range(_MOST_REDIRECTS):
            reply = self._signed_in(request)
            if reply.status not in _REDIRECTS or "Location" not in reply.headers:
                return reply
            link = location(reply.headers)
            target = _joined(request.address, link)
            if not request.reads:
                if reply.status == 303:
                    return replace(reply, status=200)
                if reply.status < 307 or not _same_site(request.address, target):
                    return reply
            elif reply.status == 303 or (reply.status == 302 and _path(request.address) != _path(target)):
                request = replace(request, method="GET", body=None)
            request = self.onward(request, request.address, link)
        raise Unavailable(f"{redact(request.address)} redirects without end. Check the address.")

    def onward(self, first: Request, base: str, link: str) -> Request:
        """The request for a link that a site gave. Another site needs approval, and gets no credentials."""
        first, address = with_login_as_header(first), _joined(base, link)
        if _same_site(first.address, address):
            return with_login_as_header(replace(first, address=address))
        if not _WEB_ADDRESS.fullmatch(address):
            raise ChainsheetError(f"the site leads on to {redact(address)[:200]}, which is not a web address.")
        if first.body is not None or secrets_within(address):
            raise ChainsheetError(
                f"the site leads on to {redact(site_of(address))}, which would be given what was meant for "
                "the first. If you trust it, type its address in the step."
            )
        self._caller.permit(Touch(Place.ADDRESS, address))
        return with_login_as_header(Request("GET", address))

    def _signed_in(self, request: Request) -> Reply:
        if request.grant is None:
            return self._tried(request)
        token = self._token(request.grant, None)
        reply = self._tried(_with_header(request, "Authorization", f"Bearer {token}"))
        if reply.status != 401:
            return reply
        return self._tried(_with_header(request, "Authorization", f"Bearer {self._token(request.grant, token)}"))

    def _token(self, grant: Grant, expired: str | None) -> str:
        with self._shared.signing_in:
            if self._shared.tokens.get(grant) == expired or grant not in self._shared.tokens:
                self._shared.tokens[grant] = self._new_token(grant)
            return self._shared.tokens[grant]

    def _new_token(self, grant: Grant) -> str:
        """Every server must take the client's password as a basic login, but some take it only in the form."""
        form = {"grant_type": "client_credentials"} | ({"scope": grant.scope} if grant.scope else {})
        login = basic_login(quote_plus(grant.client_id), quote_plus(grant.client_secret))
        asking = with_login_as_header(Request("POST", grant.address, _FORM, urlencode(form).encode()))
        reply = self._tried(_with_header(asking, "Authorization", login))
        if reply.status in (400, 401, 403):
            form |= {"client_id": grant.client_id, "client_secret": grant.client_secret}
            reply = self._tried(replace(asking, body=urlencode(form).encode()))
        try:
            token = json.loads(reply.body)["access_token"] if reply.ok else None
        except ValueError, KeyError, TypeError, RecursionError:
            token = None
        if not (isinstance(token, str) and token and token.isprintable()):
            raise Unavailable(
                f"{redact(grant.address)} gave no token: {f'{reply.status}' if reply.ok else reply.complaint()}. "
                "Check token address, client id and client secret.",
                setting="token address",
            )
        remember(token)
        return token

    def _tried(self, request: Request) -> Reply:
        tries = count()

        def attempt() -> Reply:
            self._take_turn()
            repeats_a_key = next(tries) and request.repeatable and not request.reads
            reply = self._transport.exchange(request)
            # To a repeated Idempotency-Key, 409 means that the first try is still at work.
            still_at_work = repeats_a_key and reply.status == 409
            if reply.status not in _NOT_ACTED_ON and reply.status < 500 and not still_at_work:
                return reply
            fault = f"{redact(request.address)} answered {reply.complaint()}"
            if reply.status >= 500 and not request.repeatable:
                raise InDoubt(f"{fault}, and may have acted on the request. Check there before you send it again.")
            if reply.status >= 500 and reply.status not in _MAY_PASS:
                return reply
            wait = asked_wait(reply.headers)
            if wait > LONGEST_WAIT:
                raise Unavailable(f"{fault}, and asks for a wait of {wait:,.0f} seconds. Run it again then.")
            with self._shared.turns:
                self._shared.next_turn = max(self._shared.next_turn, time.monotonic() + wait)
            fix = "Set requests per minute." if reply.status == 429 else "Try again later."
            raise Passing(f"{fault}. {fix}", wait=wait)

        body = (request.body or b"").decode(errors="replace")
        note_sent(site_of(request.address), "\n".join([request.address, *request.headers.values(), body]))
        return retrying(attempt, self._retries, self._caller)

    def _take_turn(self) -> None:
        self._caller.tick()
        with self._shared.turns:
            now = time.monotonic()
            turn = max(now, self._shared.next_turn)
            self._shared.next_turn = turn + self._interval
        pause(turn - now, self._caller)
        self._counted()


def with_login_as_header(request: Request) -> Request:
    """Without `user:password@`, the address shows one host to every parser."""
    match = _WEB_ADDRESS.fullmatch(request.address)
    if not match:
        raise ChainsheetError(f"{redact(request.address)} is not a web address. Type one that starts with https://")
    request = replace(request, address=match[1] + match[3])
    if not match[2]:
        return request
    user, _, password = map(unquote, match[2].partition(":"))
    return _with_header(request, "Authorization", basic_login(user, password))


def _with_header(request: Request, name: str, value: str) -> Request:
    return replace(request, headers={**request.headers, name: value})


def _joined(base: str, link: str) -> str:
    try:
        return urljoin(base, link.strip())
    except ValueError:
        return link


def _path(address: str) -> str:
    return address.partition("?")[0].partition("://")[2].rstrip("/")


def _same_site(first: str, second: str) -> bool:
    """Moving from http to https on the usual ports is staying."""
    return site_of(second) in (site_of(first), re.sub(r"^http(://[^:]+)$", r"https\1", site_of(first)))
