"""Verified TLS to real PostgreSQL and MariaDB servers."""

from urllib.parse import urlsplit

import pytest

from support.chains import run_chain
from support.databases import encrypted_server
from support.servers import certified

pytestmark = pytest.mark.xdist_group("databases")

VERSION = {
    "postgresql": "SELECT version FROM pg_stat_ssl WHERE pid = pg_backend_pid()",
    "mysql": "SHOW SESSION STATUS LIKE 'Ssl_version'",
}


class Server:
    def __init__(self, kind, folder):
        self.kind, self._folder = kind, folder
        self.url, self.issuer, self.sockets = encrypted_server(kind)

    def trusting(self, issuer):
        return f"{'sslrootcert' if self.kind == 'postgresql' else 'ssl_ca'}={issuer}"

    def outcome(self, *options, url=None):
        """The version of TLS that the server sees, or else the step's message."""
        connection = f"{url or self.url}?{'&'.join(options)}".rstrip("?")
        ran = run_chain(self._folder, [["", "Read SQL", "", VERSION[self.kind]], ["", "", "connection", connection]])
        return ran.frame.row(0)[-1] or "plain" if ran.status == "ok" else ran.report.message


@pytest.fixture(params=["postgresql", "mysql"])
def server(request, tmp_path):
    return Server(request.param, tmp_path)


@pytest.fixture
def remote(monkeypatch):
    monkeypatch.setattr("chainsheet.engine.services.sql.database.is_this_machine", lambda _: False)


@pytest.fixture
def stranger(tmp_path):
    certified(tmp_path / "stranger.pem")
    return tmp_path / "stranger.pem"


def only(kind):
    return pytest.mark.parametrize("server", [kind], indirect=True)


@pytest.mark.usefixtures("remote")
def test_a_certificate_from_the_named_issuer_is_accepted(server):
    assert server.outcome(server.trusting(server.issuer)).startswith("TLSv1.")


@pytest.mark.usefixtures("remote")
def test_an_issuer_that_the_machine_trusts_is_accepted(server, monkeypatch):
    monkeypatch.setenv("PGSSLROOTCERT" if server.kind == "postgresql" else "SSL_CERT_FILE", str(server.issuer))
    assert server.outcome().startswith("TLSv1.")


@pytest.mark.usefixtures("remote")
def test_an_unknown_issuer_is_refused(server, stranger):
    assert "certificate verify failed" in server.outcome()
    assert "certificate verify failed" in server.outcome(server.trusting(stranger))


def test_a_named_issuer_counts_on_this_machine_too(server, stranger):
    assert "certificate verify failed" in server.outcome(server.trusting(stranger))


def test_a_certificate_for_another_host_is_refused(server):
    # Both options reach the same server without looking the name up.
    route = "hostaddr=127.0.0.1" if server.kind == "postgresql" else f"unix_socket={server.sockets / 'socket'}"
    url, trusting = server.url.replace("127.0.0.1", "db.invalid"), server.trusting(server.issuer)
    message = server.outcome(route, trusting, url=url)
    assert "no encryption that can be verified" in message
    assert "does not match host name" in message or "Hostname mismatch" in message
    any_host = "sslmode=verify-ca" if server.kind == "postgresql" else "ssl_check_hostname=false"
    assert server.outcome(route, trusting, any_host, url=url).startswith("TLSv1.")


@only("postgresql")
@pytest.mark.usefixtures("remote")
def test_a_host_given_outside_the_url_is_verified_too(server, monkeypatch):
    url = server.url.replace("127.0.0.1", "")
    assert "certificate verify failed" in server.outcome("hostaddr=127.0.0.1", url=url)
    monkeypatch.setenv("PGHOST", "127.0.0.1")
    assert "certificate verify failed" in server.outcome(url=url)


@only("postgresql")
@pytest.mark.usefixtures("remote")
def test_a_host_in_a_service_file_is_verified_too(server, tmp_path, monkeypatch):
    place = f"host=127.0.0.1\nport={urlsplit(server.url).port}\n"
    services = {"bare": "", "trusting": server.trusting(server.issuer), "open": "sslmode=disable"}
    (tmp_path / "services").write_text("".join(f"[{name}]\n{place}{more}\n" for name, more in services.items()))
    monkeypatch.setenv("PGSERVICEFILE", str(tmp_path / "services"))
    url = "postgresql://test@/postgres"
    assert "certificate verify failed" in server.outcome("service=bare", url=url)
    assert server.outcome("service=trusting", url=url).startswith("TLSv1.")
    assert server.outcome("service=open", url=url) == "plain"
    monkeypatch.setenv("PGSERVICE", "bare")
    assert "certificate verify failed" in server.outcome(url=url)


@only("mysql")
@pytest.mark.usefixtures("remote")
def test_only_an_option_that_says_so_turns_verifying_off(server):
    own = server.sockets / "server.pem"
    for option in ("ssl_disabled=false", "ssl=true", "ssl_cipher=HIGH", f"ssl_cert={own}"):
        assert "certificate verify failed" in server.outcome(option)
    assert server.outcome(server.trusting(server.issuer), "ssl_verify_identity=true").startswith("TLSv1.")
    assert server.outcome("ssl_verify_cert=false").startswith("TLSv1.")
    assert server.outcome("ssl_disabled=true") == "plain"
    assert "whole path of each PEM file" in server.outcome(server.trusting("missing.pem"))
