import json
from http.client import HTTPConnection

import psutil
import pytest

from chainsheet.addin.resident.contact import PROOF_HEADER, TOKEN_HEADER
from chainsheet.addin.resident.desk import Busy, Desk
from chainsheet.engine.model.problems import Cancelled, Refused
from chainsheet.engine.model.report import Monitor
from chainsheet.engine.services.secrets import get_secret
from support.resident import running_resident


@pytest.fixture(scope="module")
def server():
    with running_resident() as running:
        yield running


def post(server, path, headers, body=None, method="POST"):
    connection = HTTPConnection("127.0.0.1", server.contact.port)
    try:
        connection.request(method, path, json.dumps(body), {"Content-Type": "application/json", **headers})
        response = connection.getresponse()
        return response.status, response.headers, response.read().decode()
    finally:
        connection.close()


def test_it_listens_on_loopback_only(server):
    sockets = psutil.Process().net_connections()
    ours = [one.laddr for one in sockets if one.status == "LISTEN" and one.laddr.port == server.contact.port]
    assert [address.ip for address in ours] == ["127.0.0.1"]


def test_the_token_opens_it_in_a_header_or_the_query(server):
    token = server.contact.token
    assert post(server, "/alive", {TOKEN_HEADER: token, "Origin": server.contact.origin})[0] == 200
    assert post(server, f"/alive?token={token}", {})[0] == 200


@pytest.mark.parametrize("path", ["/alive", "/click", "/stop", "/panel/", "/nowhere", "/alive?token=%C3%A9"])
@pytest.mark.parametrize("method", ["GET", "POST", "OPTIONS"])
def test_nothing_is_served_without_the_token(server, path, method):
    status, headers, text = post(server, path, {}, method=method)
    assert (status, headers[PROOF_HEADER]) == (403, None)
    assert server.contact.token not in text


@pytest.mark.parametrize(
    "header", [{"Host": "example.test"}, {"Host": "127.0.0.1:1"}, {"Origin": "http://example.test"}, {"Origin": "null"}]
)
def test_another_host_or_origin_is_refused_even_with_the_token(server, header):
    assert post(server, "/alive", {TOKEN_HEADER: server.contact.token, **header})[0] == 403


def test_a_fault_of_our_own_shows_no_trace_and_logs_no_secret(server, monkeypatch, caplog):
    monkeypatch.setenv("CHAINSHEET_SECRET_KEY", "open-sesame-41")
    monkeypatch.setattr(server.desk, "add_file", lambda path: int(get_secret("KEY")))
    status, _, text = post(server, "/books", {TOKEN_HEADER: server.contact.token}, {"path": "x"})
    assert (status, "resident.log" in text, "ValueError" in text) == (500, True, False)
    assert ("ValueError" in caplog.text, "open-sesame" in caplog.text) == (True, False)


def test_a_workbook_has_one_job_at_a_time_which_keeps_the_resident_up():
    desk, monitor = Desk(), Monitor()
    with desk.job("a", "Run", monitor), desk.job("b", "Run"):
        with pytest.raises(Busy), desk.job("a", "Run"):
            pass
        assert not desk.close_if_idle(0)
        assert desk.cancel("a")
    with pytest.raises(Cancelled):
        monitor.raise_if_cancelled()
    assert not desk.close_if_idle(600)
    assert desk.close_if_idle(0)
    with pytest.raises(Refused, match="restarting"), desk.job("a", "Run"):
        pass
