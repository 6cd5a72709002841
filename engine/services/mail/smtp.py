"""Sending over SMTP, in a way that tells a mail that was not taken from one that may have been."""

import re
import smtplib
import ssl
from base64 import b64encode
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ...model.problems import ChainsheetError, Unavailable
from ..places import is_this_machine
from ..secrets import redact
from ..waiting import Caller, InDoubt, Passing, abandoned_on_cancel

_SERVER = re.compile(r"(?:(smtps?)://)?(\[[0-9a-f:]+\]|[\w.-]+)(?::([0-9]{1,5}))?/?", re.IGNORECASE)


class NotTaken(ChainsheetError):
    """The server refused this mail for good. Others may still go."""


@dataclass(frozen=True, slots=True)
class Server:
    address: str
    """A host, with a port if it is not 587."""
    security: str | None
    user: str
    password: str = field(repr=False)
    certificate: Path | None
    timeout: float


def parse_server(address: str) -> tuple[str, int, bool]:
    """The host, the port, and whether TLS starts at once."""
    match = _SERVER.fullmatch(address.strip())
    if not match or int(match[3] or 0) > 65_535:
        raise ChainsheetError(
            f"'{redact(address)}' is not a mail server. Type it as smtp.example.com:587.", setting="server"
        )
    at_once = (match[1] or "").lower() == "smtps"
    port = int(match[3] or (465 if at_once else 587))
    return match[2].strip("[]").lower(), port, at_once or port == 465


class Postman:
    """Connects when first needed, and again after a connection is lost."""

    def __init__(self, server: Server, caller: Caller) -> None:
        self._server = server
        self._caller = caller
        self._smtp: smtplib.SMTP | None = None

    def connect(self) -> None:
        if self._smtp is not None:
            return
        name = redact(self._server.address)
        try:
            self._smtp = abandoned_on_cancel(self._connected, self._caller)
        except ssl.SSLCertVerificationError as error:
            raise Unavailable(
                f"the certificate of {name} cannot be trusted: {error.verify_message.rstrip('.')}. "
                "If your company issued it, name the issuer's file in the setting certificate.",
                setting="server",
            ) from None
        except (OSError, UnicodeError) as error:
            raise Passing(
                f"{name} cannot be reached: {_said(error)}. Check the server and its port.", setting="server"
            ) from None

    def send(self, sender: str, recipients: Sequence[str], content: bytes) -> None:
        """To all the recipients or to none. Only after `InDoubt` may the mail have gone."""
        self.connect()
        assert self._smtp is not None
        smtp, handing_over = self._smtp, False
        try:
            _expect(smtp.mail(sender), f"the sender {sender}", stops_all=True)
            for recipient in recipients:
                _expect(smtp.rcpt(recipient), recipient)
            handing_over = True
            try:
                answer: tuple[int, bytes | str] = smtp.data(content)
            except smtplib.SMTPDataError as refusal:
                answer = (refusal.smtp_code, refusal.smtp_error)
            if answer[0] < 0:
                raise smtplib.SMTPServerDisconnected("its answer made no sense")
            _expect(answer, "the mail")
        except ChainsheetError:
            self.close()
            raise
        except OSError as error:
            self.close()
            if handing_over:
                raise InDoubt(f"the mail server broke off ({_said(error)}), and may have taken the mail") from None
            raise Passing(f"the mail server broke off: {_said(error)}. Try again later.") from None

    def close(self) -> None:
        if self._smtp is not None:
            with suppress(OSError):
                self._smtp.quit()
            self._smtp.close()
            self._smtp = None

    def _connected(self) -> smtplib.SMTP:
        server = self._server
        host, port, at_once = parse_server(server.address)
        try:
            # smtplib's own context checks no certificate.
            tls = ssl.create_default_context(cafile=server.certificate)
        except OSError:
            raise ChainsheetError(f"{server.certificate} is not a PEM file.", setting="certificate") from None
        encrypted = server.security == "tls" or (at_once and server.security is None)
        if encrypted:
            smtp: smtplib.SMTP = smtplib.SMTP_SSL(host, port, timeout=server.timeout, context=tls)
        else:
            smtp = smtplib.SMTP(host, port, timeout=server.timeout)
        try:
            smtp.ehlo_or_helo_if_needed()
            if not encrypted and server.security != "none" and smtp.has_extn("starttls"):
                smtp.starttls(context=tls)
                smtp.ehlo_or_helo_if_needed()
                encrypted = True
            if not encrypted:
                self._check_plain_is_allowed(host)
            if server.user:
                self._sign_in(smtp)
        except BaseException:
            smtp.close()
            raise
        return smtp

    def _sign_in(self, smtp: smtplib.SMTP) -> None:
        server = self._server
        try:
            if (server.user + server.password).isascii():
                smtp.login(server.user, server.password)
            else:
                # smtplib signs in only with ASCII, though PLAIN is in UTF-8 (RFC 4616).
                login = f"\0{server.user}\0{server.password}".encode(errors="surrogateescape")
                answer = smtp.docmd("AUTH", f"PLAIN {b64encode(login).decode()}")
                if answer[0] != 235:
                    raise smtplib.SMTPAuthenticationError(*answer)
        except smtplib.SMTPServerDisconnected:
            raise
        except smtplib.SMTPException as error:
            raise Unavailable(
                f"{redact(server.address)} refused the sign-in: {_said(error)}. Check user and password.",
                setting="user",
            ) from None

    def _check_plain_is_allowed(self, host: str) -> None:
        server = self._server
        if is_this_machine(host) and server.security in (None, "none"):
            return
        if server.security != "none":
            raise Unavailable(
                f"{redact(server.address)} offers no encryption, so nothing was sent. Check the port; for a "
                "relay inside your company that has none, set security to none.",
                setting="server",
            )
        if server.user:
            raise ChainsheetError("a password is never sent unencrypted. Remove security.", setting="security")


def _expect(answer: tuple[int, bytes | str], what: str, *, stops_all: bool = False) -> None:
    """4xx asks for another try, and 5xx is final (RFC 5321, section 4.2.1). 530 asks for a sign-in (RFC 4954)."""
    if answer[0] // 100 != 2:
        fault = f"the mail server refused {what}: {_said(smtplib.SMTPResponseException(*answer))}."
        if answer[0] == 530 or (stops_all and answer[0] >= 500):
            raise Unavailable(f"{fault} Check from, user and password.", setting="from")
        raise NotTaken(fault) if answer[0] >= 500 else Passing(f"{fault} Try again later.")


def _said(error: Exception) -> str:
    if isinstance(error, UnicodeError):
        return "its name, or this computer's, is not a valid host name"
    words = [each.decode(errors="replace") if isinstance(each, bytes) else str(each) for each in error.args]
    return " ".join(redact(getattr(error, "strerror", None) or " ".join(words)).split())[:200].rstrip(".")
