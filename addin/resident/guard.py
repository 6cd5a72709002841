"""Lets in only this user's own requests, and gives each view its workbook."""

from hmac import compare_digest
from typing import Any
from urllib.parse import urlencode

from flask import Flask, Response, abort, current_app, g, request

from ...engine.model.book import Book
from .contact import HOST, PROOF_HEADER, TOKEN_HEADER, Contact
from .desk import Desk

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' blob:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def guard(app: Flask, desk: Desk, contact: Contact) -> None:
    app.extensions.update(desk=desk, contact=contact)

    # A script imports others by relative address, which keeps the path but not the query.
    @app.url_value_preprocessor
    def take_token_from_path(endpoint: str | None, values: dict[str, Any] | None) -> None:
        g.token = (values or {}).pop("token", "")

    # No cookie carries the token: browsers send a cookie to every port of its host.
    def has_token() -> bool:
        token = request.headers.get(TOKEN_HEADER) or request.args.get("token") or g.token
        return compare_digest(token.encode(), contact.token.encode())

    @app.before_request
    def refuse_strangers() -> None:
        own_host = request.headers.get("Host") == f"{HOST}:{contact.port}"
        own_page = request.headers.get("Origin", contact.origin) == contact.origin
        if not (own_host and own_page and has_token()):
            abort(403, "this address is out of date. Open the panel again.")
        desk.touch()

    @app.after_request
    def add_headers(response: Response) -> Response:
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        if has_token():
            response.headers[PROOF_HEADER] = contact.proof
        return response

    @app.url_defaults
    def carry_query(endpoint: str, values: dict[str, Any]) -> None:
        values["token"] = contact.token
        if not endpoint.endswith(".static"):
            values["book"] = current_key()


def current_desk() -> Desk:
    desk: Desk = current_app.extensions["desk"]
    return desk


def current_key() -> str:
    return request.args.get("book", "")


def current_book() -> Book:
    return current_desk().book(current_key(), request.args.get("visit", ""))


def panel_page(contact: Contact, key: str, **query: str) -> str:
    return f"{contact.origin}/panel/?{urlencode({'token': contact.token, 'book': key, **query})}"
