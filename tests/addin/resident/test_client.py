import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from chainsheet.addin import click
from chainsheet.addin.resident import client
from chainsheet.addin.resident.contact import contact_file, read_contact, write_contact
from chainsheet.addin.resident.server import Server
from chainsheet.engine.xlsx.file_book import FileBook
from support.book_contract import values
from support.editing import chain
from support.resident import running_resident


@pytest.fixture
def started(monkeypatch):
    """The processes that the test's clients start. They end with it."""
    processes, popen = [], subprocess.Popen

    def record(*arguments, **options):
        processes.append(popen(*arguments, **options))
        return processes[-1]

    monkeypatch.setattr(subprocess, "Popen", record)
    monkeypatch.setattr(client, "installation_stamp", lambda: "first")
    yield processes
    for process in processes:
        process.kill()
        process.wait()


def request(control, path, sheet="Chain A"):
    return ".".join([control, *(str(name).encode("utf-16-be").hex() for name in (path, sheet)), "A2", ""])


def test_it_is_started_once_kept_and_replaced_after_a_death_or_an_upgrade(started, monkeypatch):
    with ThreadPoolExecutor() as pool:
        first, also = pool.map(lambda _: client.connect(), range(2))
    assert first == also == client.connect()
    assert contact_file().stat().st_mode & 0o077 == 0

    for process in started:
        process.kill()
        process.wait()
    second = client.connect()
    assert (second.pid, second.token) != (first.pid, first.token)

    monkeypatch.setattr(client, "installation_stamp", lambda: "upgraded")
    third = client.connect()
    assert third.stamp == "upgraded"
    assert started[-2].wait(30) == 0
    assert client.stop(third)
    assert started[-1].wait(30) == 0
    assert read_contact() is None


def test_a_click_works_on_a_file_and_ignores_modules_in_the_current_folder(started, tmp_path, monkeypatch, capsys):
    book = chain(tmp_path, 'Rows | Records | | {"n": 41}\n | Write sheet | | Out')
    (tmp_path / "flask.py").write_text("raise SystemExit('imported')")
    monkeypatch.chdir(tmp_path)
    assert click.main([request("run", book.path)]) == 0
    assert values(FileBook(book.path), "Out") == [["n"], [41]]
    assert "A: ok" in capsys.readouterr().out


def test_an_outdated_resident_stays_until_its_run_ends(started):
    with running_resident() as server, server.desk.job("book", "Run"):
        write_contact(server.contact)
        assert client.connect() == server.contact
    assert started == []


def test_a_program_that_took_over_the_port_is_not_taken_for_the_resident():
    with running_resident() as server, pytest.raises(client.Unreachable):
        client.ask(server.contact._replace(proof="the dead resident's"), "/alive", {})


def test_a_failure_to_start_is_reported(started, monkeypatch, capsys):
    monkeypatch.setattr(sys, "executable", "/bin/false")
    assert click.main(["run"]) == 1
    assert "did not start" in capsys.readouterr().err


def test_it_exits_when_idle():
    server = Server()
    server.serve(idle_seconds=0.01)
    with pytest.raises(client.Unreachable):
        client.ask(server.contact, "/alive", {})


def test_the_stamp_follows_the_code(tmp_path, monkeypatch):
    module = tmp_path / "addin/resident/client.py"
    module.parent.mkdir(parents=True)
    (tmp_path / "engine/deep").mkdir(parents=True)
    monkeypatch.setattr(client, "__file__", str(module))
    before = client.installation_stamp()
    (tmp_path / "engine/deep/new.py").touch()
    assert client.installation_stamp() != before


def test_a_click_imports_nothing_heavy(tmp_path):
    script = """
import sys
from chainsheet.addin.resident import client
client.installation_stamp = lambda: sys.argv[3]
import chainsheet.__main__
try:
    chainsheet.__main__.main()
finally:
    print(*{name.partition(".")[0] for name in sys.modules} - set(sys.stdlib_module_names))
"""
    with running_resident() as server:
        write_contact(server.contact)
        script = script.replace("sys.argv[3]", repr(server.contact.stamp))
        command = [sys.executable, "-c", script, "click", request("cancel", tmp_path / "book.xlsx")]
        said, imported = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert said == "nothing is running in this workbook."
    assert {name for name in imported.split() if not name.startswith("_")} == {"chainsheet", "platformdirs"}
