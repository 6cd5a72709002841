import io
import shutil

import keyring
import pytest
from keyring.backend import KeyringBackend
from keyring.errors import PasswordDeleteError

from support.chains import command_json, command_line, make_book
from support.servers import Answer, free_port, web_server


def book_for(path, address, more=""):
    return make_book(path, {"Chain A": f"| Read URL | | {address}\n{more}| Write sheet | | Out"})


@pytest.fixture
def site():
    with web_server({"*": [{"n": 1}]}) as site:
        yield site


def test_nothing_is_reached_until_it_is_approved(tmp_path, site, monkeypatch):
    monkeypatch.setenv("CHAINSHEET_SECRET_KEY", "api-key-5512")
    book = book_for(tmp_path / "a.xlsx", site.url)
    for command in (["run", book], ["preview", book, "A"], ["batch", book]):
        code, out, err = command_line(*command)
        assert code == 2
        assert f"connect to {site.url}" in out + err
    assert command_json("trust", book, "--list")[1] == {"approved": [], "needed": [f"connect to {site.url}"]}
    assert site.heard == []
    assert [command_line("run", book, *flag)[0] for flag in (["--trust"], [])] == [0, 2]

    assert command_line("trust", book)[0] == 0
    book_for(book, f"{site.url}/other?page=2", "| Sort | | n\n")
    assert command_line("run", book)[0] == 0
    assert command_line("run", shutil.copy(book, tmp_path / "copy.xlsx"))[0] == 2

    site.heard.clear()
    book_for(book, site.url + "/?key=${secret:KEY}")
    assert f"send the secret KEY to {site.url}" in command_line("run", book)[2]
    command_line("trust", book, "--revoke")
    assert command_line("run", book_for(book, site.url))[0] == 2
    assert site.heard == []


def test_a_host_that_only_a_run_shows_is_asked_for_too(tmp_path, site):
    with web_server({"*": Answer(status=302, headers={"Location": site.url})}) as first:
        book = book_for(tmp_path / "a.xlsx", first.url)
        command_line("trust", book)
        code, _, err = command_line("run", book)
        assert code != 0
        assert f"connect to {site.url}" in err
        assert site.heard == []
        assert f"connect to {site.url}" in command_line("trust", book)[1]
        assert command_line("run", book)[0] == 0


@pytest.mark.parametrize("action", ["Read URL | | ${Site} | Rows", "Send request | | ${Site}"])
def test_a_secret_does_not_go_to_a_host_that_is_in_the_data(tmp_path, site, monkeypatch, action):
    monkeypatch.setenv("CHAINSHEET_SECRET_KEY", "api-key-5512")
    chain = f"Rows | Read sheet | | Sites\n| {action}\n| | token | ${{secret:KEY}}"
    book = make_book(tmp_path / "a.xlsx", {"Chain A": chain, "Sites": [["Site"], [site.url]]})
    command_line("trust", book)
    assert f"send the secret KEY to {site.url}" in command_line("run", book)[2]
    assert site.heard == []


def test_every_kind_of_need_is_listed_in_plain_words(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "code.py").write_text("def f(rows): return rows")
    local = f"127.0.0.1:{free_port()}"
    chain = f"""
        | Read SQL | | SELECT 1
        | | connection | postgresql://ann:${{secret:DB}}@{local}/sales
        | Python | | code.py
        | Write SQL | | t
        | | connection | ${{temp}}/own.sqlite
        | | mode | append
        | Write file | | ../out/a.csv
        | Send mail | | a@example.com
        | | server | {local}
        | | from | b@example.com
    """
    book = make_book(tmp_path / "in" / "a.xlsx", {"Chain A": chain})
    assert command_json("trust", book, "--list")[1]["needed"] == [
        f"read and change the database postgresql://ann@{local}/sales",
        f"send the secret DB to postgresql://ann@{local}/sales",
        f"run the Python code in {tmp_path}/in/code.py",
        f"write files in {tmp_path}/out",
        f"send mail through smtp://{local}",
    ]


@pytest.fixture
def kept():
    class InMemory(KeyringBackend):
        priority = 0

        def get_password(self, service, name):
            return passwords.get(name)

        def set_password(self, service, name, value):
            passwords[name] = value

        def delete_password(self, service, name):
            if passwords.pop(name, None) is None:
                raise PasswordDeleteError

    passwords, usual = {}, keyring.get_keyring()
    keyring.set_keyring(InMemory())
    yield passwords
    keyring.set_keyring(usual)


def test_a_secret_is_stored_used_listed_and_deleted(tmp_path, site, kept, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("from-the-keyring\n"))
    assert command_line("secret", "set", "feed key")[:2] == (0, "Stored FEED_KEY.\n")
    assert {"name": "FEED_KEY", "source": "keyring"} in command_json("secret", "list")[1]["secrets"]
    book = book_for(tmp_path / "a.xlsx", site.url + "/?key=${secret:Feed key}")
    command_line("run", book, "--trust")
    monkeypatch.setenv("CHAINSHEET_SECRET_FEED_KEY", "from-the-environment")
    command_line("run", book, "--trust")
    assert [heard.query["key"] for heard in site.heard] == ["from-the-keyring", "from-the-environment"]
    assert [command_line("secret", "delete", "FEED_KEY")[0] for _ in range(2)] == [0, 1]
    assert kept == {}


def test_with_no_keyring_the_message_offers_the_environment(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("value"))
    code, _, err = command_line("secret", "set", "DB")
    assert code == 1
    assert "CHAINSHEET_SECRET_DB" in err


def test_a_secret_needs_a_name():
    code, _, err = command_line("secret", "set", " - ")
    assert (code, "needs a letter or a digit" in err) == (2, True)
