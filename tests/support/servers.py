"""Web and mail servers of the tests' own, on free loopback ports."""

import json
import socket
import ssl
import zipfile
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from email import message_from_bytes, policy
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from urllib.parse import parse_qsl, urlsplit

from . import needs


@dataclass
class Heard:
    method: str
    target: str
    headers: Message
    body: bytes

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query, keep_blank_values=True))

    @property
    def json(self):
        return json.loads(self.body)

    def __str__(self):
        return f"{self.method} {self.target}\n{self.headers}{self.body.decode(errors='replace')}"


@dataclass
class Answer:
    body: object = b""
    """Bytes, text, or anything else as JSON."""
    status: int = 200
    headers: dict | None = None
    cut: bool = False
    """Close the connection halfway through the body."""


HANG = object()
"""Say nothing until the server stops."""
DROP = object()
"""Close the connection without a word."""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def in_turn(*answers):
    """A route that gives these answers one by one, and then the last for ever."""
    left = list(answers)
    return lambda _: left.pop(0) if len(left) > 1 else left[0]


def folder_routes(folder):
    return {f"/{file.name}": file.read_bytes() for file in folder.iterdir()}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        site = self.server
        heard = Heard(self.command, self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"] or 0)))
        site.heard.append(heard)
        answer = site.routes.get(heard.path, site.routes.get("*", Answer("no such page", 404)))
        answer = answer(heard) if callable(answer) else answer
        if answer is HANG:
            site.stopping.wait()
        if answer is HANG or answer is DROP:
            self.close_connection = True
            return
        answer = answer if isinstance(answer, Answer) else Answer(answer)
        body, headers = answer.body, {}
        if not isinstance(body, bytes | str):
            body, headers = json.dumps(body), {"Content-Type": "application/json"}
        body = body.encode() if isinstance(body, str) else body
        self.send_response(answer.status)
        for name, value in ({"Content-Length": len(body)} | headers | (answer.headers or {})).items():
            self.send_header(name, str(value))
        self.close_connection = answer.cut
        with suppress(ConnectionError):
            self.end_headers()
            self.wfile.write(body[: len(body) // 2] if answer.cut else body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer  # noqa: N815

    def log_message(self, *_):
        pass


@contextmanager
def web_server(routes, tls=None):
    """`routes` maps a path, or `*`, to an answer or to a function of the `Heard` request that gives one."""
    site = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    site.routes, site.heard, site.stopping = routes, [], Event()
    site.handle_error = lambda *_: None
    site.url = f"http{'s' if tls else ''}://127.0.0.1:{site.server_port}"
    if tls:
        site.socket = tls.wrap_socket(site.socket, server_side=True)
    Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield site
    finally:
        site.stopping.set()
        site.shutdown()
        site.server_close()


def certified(issuer_file, host="127.0.0.1"):
    """A server's TLS context, from a new issuer whose certificate is written to the file."""
    issuer = needs.module("trustme").CA()
    issuer.cert_pem.write_to_path(issuer_file)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    issuer.issue_cert(host).configure_cert(context)
    return context


class Mailbox:
    """What a mail server has taken. `refuse` maps a recipient to the replies that it gets, in turn."""

    def __init__(self):
        self.envelopes = []
        self.refuse = {}
        self.drop_after_taking = False
        self.address = ""

    @property
    def mails(self):
        return [message_from_bytes(each.content, policy=policy.default) for each in self.envelopes]

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        if self.refuse.get(address):
            return self.refuse[address].pop(0)
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        self.envelopes.append(envelope)
        if self.drop_after_taking:
            server.transport.abort()
        return "250 OK"


@contextmanager
def mail_server(**options):
    """`options` are those of aiosmtpd's Controller."""
    mailbox, port = Mailbox(), free_port()
    mailbox.address = f"127.0.0.1:{port}"
    options = {"server_hostname": "localhost", "ready_timeout": 30, **options}
    controller = needs.module("aiosmtpd.controller").Controller(mailbox, "127.0.0.1", port, **options)
    controller.start()
    try:
        yield mailbox
    finally:
        controller.stop()


def files_holding(text, *folders):
    """The files, and the parts of workbooks, in which this text can be found."""
    found = []
    for path in (path for folder in folders for path in folder.rglob("*") if path.is_file()):
        contents = [path.read_bytes()]
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                contents = [archive.read(name) for name in archive.namelist()]
        found += [path] * any(text.encode() in content for content in contents)
    return found
