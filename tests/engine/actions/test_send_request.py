import math
from datetime import date
from decimal import Decimal

import pytest

from chainsheet.engine.services import waiting
from support.actions import Step
from support.chains import run_chain
from support.servers import DROP, HANG, Answer, in_turn, web_server

ORDERS = [["Order", "Shop"], [1, "a"], [2, "a"], [3, "a"], [4, "b"]]


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setattr(waiting, "FIRST_PAUSE", 0)
    with web_server({"*": {}}) as site:
        yield site


@pytest.fixture
def send(tmp_path, site):
    step = Step(tmp_path)
    return lambda rows, *settings, path="/", **more: step.run("Send request", rows, site.url + path, *settings, **more)


def test_each_row_goes_as_json_with_its_types(send, site):
    send([["a", "b", "c", "d"], ['"x"\n', Decimal("12345678901234567.10"), date(2025, 3, 1), 0.1 + 0.2]])
    assert site.heard[0].body == rb'{"a":"\"x\"\n","b":12345678901234567.10,"c":"2025-03-01","d":0.3}'
    assert site.heard[0].headers["Content-Type"] == "application/json"


def test_infinity_stops_the_step_before_any_row_has_gone(tmp_path, site):
    ran = run_chain(tmp_path, f"| Send request | | {site.url}", tables={"Rows": [["a"], [1.0], [math.inf]]}, trust=True)
    assert ("infinity" in ran.report.message, site.heard) == (True, [])


def test_a_batch_never_mixes_rows_for_different_addresses(send, site):
    sent = send(ORDERS, "batch: 2", 'body: {"orders":${rows}}', "method: PUT", path="/${Shop}")
    assert [(each.method, each.path, [row["Order"] for row in each.json["orders"]]) for each in site.heard] == [
        ("PUT", "/a", [1, 2]),
        ("PUT", "/a", [3]),
        ("PUT", "/b", [4]),
    ]
    assert sent.ran.report.published == [f"{site.url}: 4 rows sent"]


@pytest.mark.parametrize("trouble", [Answer(status=500), Answer(status=503), Answer("{ }", cut=True), DROP, HANG])
def test_what_may_have_taken_effect_is_not_repeated(send, site, trouble):
    site.routes["*"] = in_turn({}, trouble, {})
    sent = send(ORDERS, "retries: 5", f"timeout: {2 if trouble is HANG else 60}")
    assert sent.status == "failed"
    assert "row 2: " in sent.report.message
    assert "Check there before you send it again" in sent.report.message
    assert len(site.heard) == 2
    assert sent.ran.report.published == [f"{site.url}: 1 row sent"]


def test_it_is_repeated_after_429_or_with_a_key(send, site):
    site.routes["*"] = in_turn(Answer(status=429), {})
    assert send(ORDERS[:2]).status == "ok"
    site.routes["*"] = in_turn(DROP, Answer(status=500), {})
    assert send(ORDERS[:2], "key: order-${Order}").status == "ok"
    assert [each.headers["Idempotency-Key"] for each in site.heard] == [None, None, *["order-1"] * 3]


def test_a_conflict_with_its_own_first_try_is_waited_out(send, site):
    site.routes["*"] = in_turn(DROP, Answer(status=409), {}, Answer(status=409))
    sent = send(ORDERS[:3], "key: order-${Order}")
    assert [each.json["Order"] for each in site.heard] == [1, 1, 1, 2]
    assert sent.exit("error").select("Order", "error code").rows() == [(2, "409")]


@pytest.mark.parametrize(
    ("setting", "message"), [("key: ${Shop}", "the same for two"), ("[X-Shop]: ${Shop}", "line break")]
)
def test_nothing_goes_if_a_later_row_cannot(send, site, setting, message):
    assert message in send([*ORDERS, [5, "c\nd"]], setting).report.message
    assert site.heard == []


def test_refused_rows_are_bad_rows_and_replies_are_kept(send, site, monkeypatch):
    monkeypatch.setenv("CHAINSHEET_SECRET_KEY", "tok-83651-x")
    site.routes["*"] = lambda heard: Answer("no", 422) if heard.json["Order"] == 2 else heard.headers["Authorization"]
    sent = send(ORDERS[:4], "reply: Answer", "token: ${secret:KEY}")
    assert sent.frame.rows() == [(order, "a", "Bearer ****", 200) for order in (1, 3)]
    assert sent.exit("error").select("Order", "error code").rows() == [(2, "422")]
    site.heard.clear()
    assert "row 2: " in send(ORDERS, "token: ${secret:KEY}", read_errors=False).report.message
    assert len(site.heard) == 2


def test_a_redirect_never_turns_a_post_into_a_get_or_moves_it_elsewhere(send, site):
    with web_server({"*": {}}) as other:
        for status, location, outcome in [
            (307, "/new", "ok"),
            (303, "/done", "ok"),
            (301, "/new", "failed"),
            (307, other.url, "failed"),
        ]:
            site.routes["/"] = Answer(status=status, headers={"Location": location})
            assert send(ORDERS[:2]).status == outcome
        assert other.heard == []
    assert [(each.method, each.path) for each in site.heard if each.path != "/"] == [("POST", "/new")]


def test_a_dry_run_sends_nothing(site, tmp_path):
    ran = run_chain(tmp_path, f"It | Send request | | {site.url}/${{Order}}", tables={"Rows": ORDERS}, dry_run=True)
    assert ran.step("It").notes == [f"would send 4 requests, the first to {site.url}/1"]
    assert site.heard == []
