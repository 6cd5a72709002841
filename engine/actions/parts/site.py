"""The settings that every step which calls a site has, and the request that they make."""

import re
from collections.abc import Callable, Iterator, Sequence
from html import escape
from typing import cast
from urllib.parse import quote_plus

from pydantic import BaseModel, ConfigDict, Field

from ...model.names import fold
from ...model.problems import ChainsheetError
from ...model.template import Template
from ...model.touch import Place, Touch
from ...services.secrets import hide_passwords
from ...services.web.messages import Grant, Request, basic_login
from ...values.kinds import KIND_NAMES
from ..context import Context, Piece, Row
from ..settings import FilePath, Text
from .addresses import address_of, secrets_in
from .json_templates import json_of
lazy from ...services.web.client import Client, Shared

_HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_FRAMING = ("host", "content-length", "transfer-encoding")


class CallsSites(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, arbitrary_types_allowed=True)

    address: Text = Field(description="The address. A ${name} is encoded, unless it begins the address.")
    headers: dict[str, Text] = Field(
        default_factory=dict, title="Header", description="A header's value, such as ${secret:KEY}."
    )
    body: Text | None = Field(
        default=None, description="JSON, XML or a form (a=1&b=2). A ${name} in it is escaped to suit."
    )
    user: Text | None = Field(default=None, description="The user's name, for a basic sign-in.")
    password: Text | None = Field(default=None, description="That user's password, as ${secret:NAME}.")
    token: Text | None = Field(default=None, description="A bearer token, as ${secret:NAME}.")
    token_address: Text | None = Field(default=None, description="Where OAuth2 client credentials get a token.")
    client_id: Text | None = Field(default=None, description="The OAuth2 client's id.")
    client_secret: Text | None = Field(default=None, description="Its secret, as ${secret:NAME}.")
    scope: str = Field(default="", description="The OAuth2 scope to ask for.")
    timeout: float = Field(default=60, gt=0, le=86_400, description="Seconds of silence before giving up.")
    requests_per_minute: float | None = Field(default=None, gt=0, description="The fastest pace to keep.")
    certificate: FilePath | None = Field(
        default=None, description="A PEM file of issuers to trust, for a company's own certificates."
    )

    def site_touches(self, context: Context, row: Row | None = None, *, writes: bool = False) -> Iterator[Touch]:
        # A token is as good as the secret that got it, so that secret counts as going to both sites.
        granting = secrets_in([self.token_address, self.client_id, self.client_secret])
        own = secrets_in([self.address, self.body, self.user, self.password, self.token, *self.headers.values()])
        yield Touch(Place.ADDRESS, self.shown_address(context, row), writes=writes, secrets=own + granting)
        if self.token_address:
            shown = hide_passwords(address_of(context.pieces(self.token_address, row)))
            yield Touch(Place.ADDRESS, shown, secrets=granting)
        if self.certificate:
            yield Touch(Place.FILE, str(context.path(self.certificate, row)))

    def shown_address(self, context: Context, row: Row | None = None) -> str:
        return hide_passwords(address_of(context.pieces(self.address, row)))

    def check_site_settings(self) -> None:
        ways = [name for name in ("user", "token", "token_address") if getattr(self, name)]
        if len(ways) > 1:
            raise ChainsheetError("there are two ways to sign in. Keep one.", setting=ways[1].replace("_", " "))
        if self.password and not self.user:
            raise ChainsheetError("a password needs a user. Add that setting.", setting="password")
        oauth = {"token address": self.token_address, "client id": self.client_id, "client secret": self.client_secret}
        if any(oauth.values()) and not all(oauth.values()):
            lacking = " and ".join(name for name, given in oauth.items() if not given)
            raise ChainsheetError(f"an OAuth2 sign-in also needs {lacking}. Add it.")
        for name, value in self.headers.items():
            if fold(value.text) in KIND_NAMES:
                raise ChainsheetError(
                    f"[{name}] is a header here, not a column. Give a column its type with Convert.",
                    setting=f"[{name}]",
                )
            if not _HEADER_NAME.fullmatch(name) or fold(name) in _FRAMING:
                raise ChainsheetError(
                    f"[{name}] is not a header that a step can set. Type one such as [X-Api-Key].", setting=f"[{name}]"
                )

    def request(self, method: str, context: Context, row: Row | None = None) -> Request:
        def revealed(template: Template | None) -> str:
            return context.text(template, row, reveal=True).strip() if template else ""

        headers = {name: header_value(name, revealed(value)) for name, value in self.headers.items()}
        if self.user:
            headers["Authorization"] = basic_login(revealed(self.user), revealed(self.password))
        if self.token:
            headers["Authorization"] = header_value("token", f"Bearer {revealed(self.token).removeprefix('Bearer ')}")
        body = None
        if self.body:
            pieces = context.pieces(self.body, row, reveal=True)
            media_type = content_type(headers, _media_type_of(pieces))
            body = _filled(pieces, media_type).encode()
        grant = None
        if self.token_address:
            source = address_of(context.pieces(self.token_address, row, reveal=True))
            grant = Grant(source, revealed(self.client_id), revealed(self.client_secret), self.scope)
        address = address_of(context.pieces(self.address, row, reveal=True))
        return Request(method, address, headers, body, grant)

    def client(self, context: Context, retries: int, counted: Callable[[], None] = lambda: None) -> Client:
        certificate = context.path(self.certificate) if self.certificate else None
        if certificate and not certificate.is_file():
            raise ChainsheetError(f"there is no file {certificate}. Check the path.", setting="certificate")
        return Client(
            context,
            _shared_by_step(context),
            timeout=self.timeout,
            retries=retries,
            counted=counted,
            per_minute=self.requests_per_minute,
            certificate=certificate,
        )


def _shared_by_step(context: Context) -> Shared:
    return cast(Shared, context.memory.get("web") or context.memory.setdefault("web", Shared()))


def content_type(headers: dict[str, str], usual: str) -> str:
    """The user's, or else the usual one, which is then added."""
    name = next((name for name in headers if fold(name) == "content-type"), "Content-Type")
    return headers.setdefault(name, usual).lower()


def header_value(name: str, value: str) -> str:
    if re.search(r"[\x00-\x08\x0a-\x1f\x7f]", value):
        raise ChainsheetError(
            f"the value for {name} holds a line break or other control character. Remove it with CLEAN."
        )
    return value


def _media_type_of(pieces: Sequence[Piece]) -> str:
    typed = "".join(piece.text if piece.literal else "x" for piece in pieces).lstrip()
    if typed.startswith(("{", "[")) or any(isinstance(piece.value, dict | list) for piece in pieces[:1]):
        return "application/json"
    if typed.startswith("<"):
        return "application/xml; charset=utf-8"
    return "application/x-www-form-urlencoded" if re.match(r"[^\s=]+=", typed) else "text/plain; charset=utf-8"


def _filled(pieces: Sequence[Piece], media_type: str) -> str:
    if "json" in media_type:
        return json_of(pieces)
    encode = _xml_escaped if "xml" in media_type else quote_plus if "urlencoded" in media_type else str
    return "".join(piece.text if piece.literal else encode(piece.text) for piece in pieces).strip()


def _xml_escaped(text: str) -> str:
    """A parser turns a bare line break in an attribute into a space."""
    return escape(text).replace("\r", "&#13;").replace("\n", "&#10;").replace("\t", "&#9;")
