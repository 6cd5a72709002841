import gzip
import io
import socket
from base64 import b64encode
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from threading import Barrier, Timer
from urllib.parse import parse_qsl, unquote
from xml.etree import ElementTree

import pytest

from chainsheet.engine.commands.options import Options
from chainsheet.engine.model import limits
from chainsheet.engine.model.report import Monitor
from chainsheet.engine.services import waiting
from chainsheet.engine.services.web import client
from support.chains import all_problems, book_with, make_book, preview_book, problems, run_chain
from support.servers import DROP, HANG, Answer, certified, files_holding, free_port, in_turn, web_server

NASTY = "a \"b\" 'c'\r\n&x=1#/?<é>\\%2F${d}"
SECRET = 'k3y/+ 9f27"c1'
ONE = [{"n": 1}]


@pytest.fixture
def site():
    with web_server({}) as site:
        yield site


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The waits that were asked for, none of which is made."""
    asked = []
    for module in (waiting, client):
        monkeypatch.setattr(module, "pause", lambda seconds, _, name=module.__name__: asked.append((name, seconds)))
    monkeypatch.setenv("CHAINSHEET_SECRET_KEY", SECRET)
    return lambda module: [seconds for name, seconds in asked if name == module.__name__]


def steps(address, settings=None, from_=None):
    return [["Web", "Read URL", "", address, from_], *(["", "", *each] for each in (settings or {}).items())]


@pytest.fixture
def read(tmp_path, site):
    def read(path="/", settings=None, sets=None, **more):
        chain = steps(site.url + path, settings, sets and "Sets")
        return run_chain(tmp_path, chain, tables=sets and {"Sets": sets}, **more)

    return read


def failure(ran):
    assert ran.status == "failed"
    return ran.step("Web").message


def numbers(ran):
    return ran.frame["n"].to_list()


def page(*values, **more):
    return {"data": [{"n": value} for value in values], **more}


def test_any_format_of_read_file(read, site, tmp_path):
    workbook = make_book(tmp_path / "source.xlsx", {"Data": [["n", "t"], [1, "é"]]}).read_bytes()
    for answer in (
        Answer("n;t\n1;é\n".encode("cp1252"), headers={"Content-Type": "text/csv; charset=windows-1252"}),
        Answer(gzip.compress("n,t\n1,é\n".encode()), headers={"Content-Encoding": "gzip"}),
        [{"n": 1, "t": "é"}],
        "<rows><row><n>1</n><t>é</t></row></rows>",
        "<html><body><table><tr><th>n<th>t<tr><td>1<td>&eacute;</table></body></html>",
        workbook,
    ):
        site.routes["/export.php"] = answer
        assert read("/export.php?id=3").rows == [{"n": 1, "t": "é"}]


def test_no_content_is_an_empty_step(read, site):
    site.routes["/"] = Answer(status=204)
    assert read().step("Web").status == "empty"


def test_next_links_go_on_past_an_empty_page(read, site):
    site.routes |= {
        "/v1/a": page(1, links={"next": "b"}),
        "/v1/b": page(links={"next": {"href": f"{site.url}/v1/c?x=%2F"}}),
        "/v1/c": page(2),
    }
    assert numbers(read("/v1/a", {"records": "data", "next": "links.next"})) == [1, 2]
    assert site.heard[-1].target == "/v1/c?x=%2F"
    assert "Did you mean 'links.next'?" in failure(read("/v1/a", {"next": "link.nxt"}))
    assert "'links.next' shows that there are more pages" in failure(read("/v1/a"))


def test_a_link_header_is_followed_unasked(read, site):
    site.routes |= {
        "/": Answer("n\n1\n", headers={"Link": '</0>; rel="prev", </2?a=b,c>; rel="next last"'}),
        "/2": "n\n2\n",
    }
    assert numbers(read()) == [1, 2]
    assert numbers(read("/", {"next": "none"})) == [1]


@pytest.mark.parametrize(
    "link",
    [
        '</é;s=1>; title="a=b"; rel="next"',
        "</é;s=1>; crossorigin; REL = Next",
        '</0>; title="x, </1>; rel=next"; rel=prev, </é;s=1>;rel=next',
    ],
)
def test_every_form_of_a_link_header(read, site, link):
    site.routes |= {"/": Answer("n\n1\n", headers={"Link": link.encode().decode("latin-1")}), "/%C3%A9;s=1": "n\n2\n"}
    assert numbers(read()) == [1, 2]


def test_more_pages_that_only_the_headers_show(read, site):
    site.routes |= {"/": Answer(page(1), headers={"Link": "</2>; rel=next"}), "/part": Answer(page(1), 206)}
    assert "its Link header leads on" in failure(read("/", {"next": "nxt"}))
    assert "206 shows that there are more pages" in failure(read("/part"))
    assert numbers(read("/part", {"next": "none"})) == [1]


def test_paging_changes_nothing_else_in_a_body(read, site):
    site.routes["/"] = in_turn('{"data": [{"n": 1}], "at": 1700000000.123456}', page(2))
    assert numbers(read("/", {"cursor": "at", "body": '{"cursor":null,"x":0.12345678901234567890}'})) == [1, 2]
    assert site.heard[-1].body == b'{"cursor":1700000000.123456,"x":0.12345678901234567890}'
    assert numbers(read("/", {"body": "{ prices { n } }", "[Content-Type]": "application/graphql"})) == [2]


def test_half_a_gzip_stream_is_not_half_a_table(read, site):
    packed = gzip.compress("\n".join(map(str, range(5000))).encode())
    site.routes["/"] = Answer(packed[: len(packed) // 2], headers={"Content-Encoding": "gzip"})
    assert "cut off or damaged" in failure(read())


def test_a_site_with_more_pages_never_passes_for_one_page(read, site):
    site.routes |= {"/": page(1, links={"next": {"href": "/2"}}), "/2": page(2), "/c": page(1, next_cursor="abc")}
    assert numbers(read()) == [1, 2]
    assert "'next_cursor' shows that there are more pages" in failure(read("/c"))
    assert numbers(read("/c", {"next": "none"})) == [1]


@pytest.mark.parametrize(("charset", "body"), [("binary", "n\n1\n"), ("iso-8859-1", "\ufeffn\n1\n")])
def test_a_charset_that_cannot_be_right_is_ignored(read, site, charset, body):
    site.routes["/"] = Answer(body, headers={"Content-Type": f"text/csv; charset={charset}"})
    assert numbers(read()) == [1]


def test_cursors_in_the_address_or_the_body(read, site):
    pages = {None: page(1, after=NASTY), NASTY: page(after="z"), "z": page(2, after="")}
    site.routes["/"] = lambda heard: pages[(heard.json if heard.body else heard.query).get("from")]
    settings = {"records": "data", "cursor": "after", "cursor parameter": "from"}
    assert numbers(read("/?size=1", settings)) == [1, 2]
    assert site.heard[-1].query == {"size": "1", "from": "z"}
    assert numbers(read("/", settings | {"body": '{"from": null}'})) == [1, 2]
    assert site.heard[-1].method == "POST"


@pytest.mark.parametrize(
    ("settings", "asked"),
    [({}, 5), ({"total": "total"}, 3), ({"total pages": "header X-Pages"}, 3), ({"more": "more"}, 3)],
)
def test_page_numbers(read, site, settings, asked):
    def answer(heard):
        number = int(heard.query["p"])
        rows = {1: [1, 2], 3: [3]}.get(number, [])
        return Answer(page(*rows, total=3, more=number < 3), headers={"X-Pages": 3})

    site.routes["/"] = answer
    assert numbers(read("/", {"records": "data", "page parameter": "p", **settings})) == [1, 2, 3]
    assert len(site.heard) == asked


def test_offsets_and_a_total_that_is_not_reached(read, site):
    site.routes["/"] = lambda heard: page(*range(5)[int(heard.query["skip"]) :][:2], total=6)
    settings = {"records": "data", "offset parameter": "skip"}
    assert numbers(read("/", settings)) == [0, 1, 2, 3, 4]
    assert "6 rows, but only 5 came" in failure(read("/", settings | {"total": "total"}))


@pytest.mark.parametrize(
    ("settings", "asked"), [({"next": "next"}, 2), ({"cursor": "next"}, 2), ({"page parameter": "p"}, 2)]
)
def test_a_paging_loop(read, site, settings, asked):
    site.routes["*"] = page(1, next="/b")
    assert "go round in a loop" in failure(read("/a", {"records": "data", **settings}))
    assert len(site.heard) == asked


def test_a_site_that_ignores_the_page_number_but_stamps_each_reply(read, site):
    site.routes["*"] = lambda _: page(1, stamp=len(site.heard))
    assert "go round in a loop" in failure(read("/", {"records": "data", "page parameter": "p"}))


def test_the_cap_on_pages_fails_and_a_preview_stops_early(read, site, tmp_path):
    site.routes["*"] = lambda heard: page(1, 2, next=f"{heard.path}x")
    settings = {"records": "data", "next": "next", "max pages": "3"}
    assert "more than 3 pages" in failure(read("/", settings))
    site.heard.clear()
    shown = preview_book(book_with(tmp_path, steps(site.url, settings)), limit=3, options=Options(trust=True))
    assert (shown.rows.height, shown.partial, len(site.heard)) == (3, True, 2)


def test_a_missing_page_fails_the_step(read, site):
    site.routes["/"] = page(1, next="/gone")
    assert "404 Not Found (no such page). That is page 2" in failure(read("/", {"next": "next"}))


@pytest.mark.parametrize("trouble", [Answer(status=500), Answer("n\n" + "1\n" * 99, cut=True), DROP, HANG])
def test_passing_faults_are_retried_with_back_off(read, site, pauses, trouble):
    site.routes["/"] = in_turn(trouble, trouble, ONE)
    settings = {"timeout": "1"} if trouble is HANG else {}
    assert read("/", settings).rows == ONE
    assert pauses(waiting)[:2] == [0.5, 1]
    site.routes["/"] = trouble
    site.heard.clear()
    assert "tried 2 times" in failure(read("/", settings | {"retries": "1"}))
    assert len(site.heard) == 2


def test_retry_after_is_honoured(read, site, pauses):
    soon = format_datetime(datetime.now(UTC) + timedelta(seconds=500), usegmt=True)
    site.routes["/"] = in_turn(*(Answer(status=429, headers={"Retry-After": wait}) for wait in (7, soon)), ONE)
    assert read().rows == ONE
    assert pauses(waiting)[0] == 7
    assert 300 < pauses(waiting)[1] <= 500
    site.routes["/"] = Answer(status=503, headers={"Retry-After": 86_400})
    assert "asks for a wait of 86,400 seconds" in failure(read())


def test_a_closed_port_and_a_refusal(read, site, tmp_path):
    assert "cannot be reached (Connection refused)" in failure(
        run_chain(tmp_path, steps(f"http://127.0.0.1:{free_port()}"))
    )
    site.routes["/"] = Answer({"error": "who?"}, 401)
    assert '401 Unauthorized ({"error": "who?"}). Check the sign-in' in failure(read())
    assert len(site.heard) == 1


def test_the_size_of_a_reply_is_limited(read, site, monkeypatch):
    monkeypatch.setattr(limits, "RESPONSE_BYTES", 100_000)
    packed = Answer(gzip.compress(b"1\n" * 5_000_000), headers={"Content-Encoding": "gzip"})
    endless = lambda heard: page("x" * 60_000, next=f"{heard.path}x")  # noqa: E731
    for answer in (b"1\n" * 60_000, packed, endless):
        site.routes["*"] = answer
        assert "sends more than" in failure(read("/", {"next": "next"}))


def test_cancel_does_not_wait_for_a_hang(read, site):
    monitor = Monitor()
    site.routes["/"] = lambda _: Timer(0, monitor.cancel).start() or HANG
    assert read("/", {"timeout": "3000"}, options=Options(trust=True, monitor=monitor)).status == "cancelled"


def test_sets_are_read_at_once_in_stable_order_and_at_a_pace(read, site, pauses):
    together = Barrier(3, timeout=60)
    site.routes["*"] = lambda heard: [{"n": int(heard.path[1:]), "turn": together.wait()}]
    ran = read("/${id}", {"requests per minute": "0.1"}, sets=[["id"], [3], [1], [2]])
    assert [(row["id"], row["n"]) for row in ran.rows] == [(3, 3), (1, 1), (2, 2)]
    assert [round(seconds / 600) for seconds in sorted(pauses(client))] == [0, 1, 2]


def test_a_value_stays_a_value_everywhere(read, site):
    site.routes["*"] = ONE
    sets = [["v", "q"], [NASTY, 'a "b" é']]
    read("/a/${v}/b?v=${v}", {"[X-Note]": "${q}", "body": '{"in": "<${v}>", "bare": ${v}}'}, sets)
    read("/", {"body": "v=${v}&w=1"}, sets)
    read("/", {"body": '<q a="${v}">${v}</q>'}, sets)
    first, form, xml = site.heard
    assert list(map(unquote, first.path.split("/"))) == ["", "a", NASTY, "b"]
    assert first.query == {"v": NASTY}
    assert first.headers["X-Note"].encode("latin-1").decode() == sets[1][1]
    assert first.json == {"in": f"<{NASTY}>", "bare": NASTY}
    assert parse_qsl(form.body.decode()) == [("v", NASTY), ("w", "1")]
    element = ElementTree.parse(io.BytesIO(xml.body)).getroot()
    assert (element.get("a"), element.text) == (NASTY, NASTY)
    assert "line break" in failure(read("/", {"[X-Note]": "${v}"}, sets))
    assert "another address" in failure(read("/a/${v}/b", sets=[["v"], [".."]]))
    assert len(site.heard) == 3


def test_basic_and_bearer_and_no_netrc(read, site, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password mine")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    site.routes["/"] = ONE
    read("/", {"user": "ann", "password": "${secret:KEY}"})
    run_chain(tmp_path, steps(site.url.replace("//", "//ann:${secret:KEY}@")))
    read("/", {"token": "${secret:KEY}"})
    read()
    basic = f"Basic {b64encode(f'ann:{SECRET}'.encode()).decode()}"
    assert [heard.headers["Authorization"] for heard in site.heard] == [basic, basic, f"Bearer {SECRET}", None]


def test_oauth_gets_one_token_and_another_when_it_expires(read, site):
    tokens = in_turn({"access_token": "token-one-1"}, {"access_token": "token-two-2"})
    site.routes["/token"] = lambda heard: tokens(heard) if b"client_secret" in heard.body else Answer(status=401)
    site.routes["/a"] = page(1, next="/b")
    site.routes["/b"] = lambda heard: (
        page(heard.headers["Authorization"]) if "two" in str(heard) else Answer(status=401)
    )
    settings = {"token address": f"{site.url}/token", "client id": "app", "client secret": "${secret:KEY}"}
    assert numbers(read("/a", settings | {"scope": "read all", "next": "next"})) == ["1", "Bearer ****"]
    assert [heard.path for heard in site.heard] == ["/token", "/token", "/a", "/b", "/token", "/token", "/b"]
    form = {"grant_type": "client_credentials", "scope": "read all", "client_id": "app", "client_secret": SECRET}
    assert dict(parse_qsl(site.heard[1].body.decode())) == form


@pytest.mark.parametrize("by_redirect", [True, False])
def test_credentials_stay_behind_when_a_site_leads_to_another_port(read, site, by_redirect):
    def lead_to(address):
        headers = {"Location": address, "Set-Cookie": "session=abc"}
        site.routes["/"] = Answer(page(next=address), 302 if by_redirect else 200, headers)

    settings = {"token": "${secret:KEY}", "[X-Api-Key]": "typed-key", "next": "next"}
    with web_server({"*": page(1)}) as other:
        lead_to(f"{other.url}/data")
        assert numbers(read("/", settings)) == [1]
        assert not any(word in str(other.heard[0]) for word in ("Authorization", "typed-key", "session"))
        lead_to(f"{other.url}/data?key={b64encode(SECRET.encode()).decode()}")
        assert "meant for the first" in failure(read("/", settings))
        lead_to("file:///data.csv")
        assert "not a web address" in failure(read("/", settings))
        assert len(other.heard) == 1
    site.routes["/moved"] = page(2)
    lead_to("/moved")
    assert numbers(read("/", settings)) == [2]
    assert site.heard[-1].headers["X-Api-Key"] == "typed-key"


@pytest.mark.parametrize("packed", [False, True])
def test_an_echoed_secret_reaches_nothing(site, tmp_path, private_home, packed):
    def echo(heard):
        text = f"target,login\n{heard.target},{heard.headers['Authorization']}\n".encode()
        return gzip.compress(text) if packed else text

    site.routes |= {"/echo": echo, "/fail": lambda heard: Answer(str(heard), 400)}
    chain = steps(site.url + "/echo?key=${secret:KEY}", {"user": "ann", "password": "${secret:KEY}"})
    ran = run_chain(tmp_path, [*chain, ["", "Write sheet", "", "Out"], ["", "Write file", "", "out.csv"]])
    assert ran.rows == [{"target": "/echo?key=****", "login": "Basic ****"}]
    preview_book(ran.path, "Web", options=Options(trust=True), save=True)
    assert files_holding("9f27", tmp_path, private_home) == []
    assert "/fail?key=****" in failure(run_chain(tmp_path, steps(site.url + "/fail?key=${secret:KEY}")))
    assert files_holding("9f27", tmp_path, private_home) == []


def test_a_whole_address_as_a_secret_keeps_its_login_and_hides_its_key(site, tmp_path, monkeypatch):
    monkeypatch.setenv(
        "CHAINSHEET_SECRET_FEED", site.url.replace("//", "//ann:pass-7741@") + "/a?key=0123456789abcdefgh"
    )
    site.routes["/a"] = page(1, next="/gone?key=0123456789abcdefgh")
    assert "/gone?key=**** answered 404" in failure(run_chain(tmp_path, steps("${secret:FEED}", {"next": "next"})))
    assert [heard.headers["Authorization"] for heard in site.heard] == ["Basic YW5uOnBhc3MtNzc0MQ=="] * 2


def test_a_query_keeps_its_body_when_moved_but_not_when_answered_elsewhere(read, site):
    moves = {"/q": "/q/", "/q/": "/result"}
    site.routes["*"] = lambda heard: Answer(status=302, headers={"Location": moves[heard.path]})
    site.routes["/result"] = ONE
    assert read("/q", {"body": "a=1"}).rows == ONE
    assert [(heard.method, heard.body) for heard in site.heard] == [("POST", b"a=1"), ("POST", b"a=1"), ("GET", b"")]


def test_a_type_is_not_taken_for_a_header(tmp_path):
    [problem] = problems(tmp_path, steps("pages.json", {"[Price]": "number"}))
    assert "Convert" in problem.message


def test_tls_is_verified(tmp_path):
    with web_server({"/": ONE}, certified(tmp_path / "issuer.pem")) as site:
        assert "cannot be trusted" in failure(run_chain(tmp_path, steps(site.url)))
        assert run_chain(tmp_path, steps(site.url, {"certificate": "issuer.pem"})).rows == ONE


def test_faults_before_a_secure_connection_name_their_cause(site, tmp_path, monkeypatch):
    (tmp_path / "notes.txt").write_text("no certificate")
    plain = steps(site.url.replace("http", "https"), {"timeout": "1", "retries": "0"})
    assert "no secure connection" in failure(run_chain(tmp_path, plain))
    with web_server({"/": ONE}, certified(tmp_path / "issuer.pem")) as secure:
        assert "not a PEM file" in failure(run_chain(tmp_path, steps(secure.url, {"certificate": "notes.txt"})))
        monkeypatch.setenv("https_proxy", site.url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        assert f"the proxy did not connect to {secure.url}: 501" in failure(run_chain(tmp_path, steps(secure.url)))


def test_a_silent_handshake_is_told_from_a_silent_reply(tmp_path):
    quick = {"timeout": "1", "retries": "0", "certificate": "issuer.pem"}
    with web_server({"/": HANG}, certified(tmp_path / "issuer.pem")) as secure:
        assert "did not answer in time" in failure(run_chain(tmp_path, steps(secure.url, quick)))
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"https://127.0.0.1:{silent.getsockname()[1]}"
        assert "no secure connection" in failure(run_chain(tmp_path, steps(address, quick)))


def test_validation_fetches_nothing(site, tmp_path):
    found = all_problems(
        tmp_path, [*steps(site.url, {"token": "${secret:NOT_STORED}"}), ["", "Write sheet", "", "Out"]]
    )
    assert {problem.severity for problem in found} == {"note"}
    assert site.heard == []


def test_saved_pages_need_no_approval_and_stay_in_their_folder(tmp_path):
    (tmp_path / "api").mkdir()
    (tmp_path / "api" / "1.json").write_text('{"data": [{"n": 1}], "next": "2.json"}')
    (tmp_path / "api" / "2.json").write_text('{"data": [{"n": 2}]}')
    assert numbers(run_chain(tmp_path, steps("api/1.json", {"next": "next"}), trust=False)) == [1, 2]
    (tmp_path / "api" / "2.json").write_text('{"data": [], "next": "../book.xlsx"}')
    assert "not in its folder" in failure(run_chain(tmp_path, steps("api/1.json", {"next": "next"})))
